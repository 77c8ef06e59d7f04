import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Mount } from '../core/sandbox.ts';
import { companionsOf } from './companions.ts';
import { CERTIFICATES, searchPath } from './environment.ts';
import { isWithin, realPathOf } from './paths.ts';
import { toolchainPaths } from './toolchains.ts';

/** One change to the read-only system that a command sees. The deepest layer over a path decides. */
export type Layer =
  | { kind: 'toolchain' | 'read-only' | 'writable'; path: string }
  | { kind: 'hidden'; path: string; standIn?: string }
  /** Keeps a name working whose own link lies in a hidden folder. */
  | { kind: 'link'; path: string; target: string };

/** Other people's files, other projects, other disks, and the places where services keep their sockets. */
const ALWAYS_HIDDEN = [
  ...['/home', '/root', '/srv', '/var/www', '/workspace', '/workspaces'],
  ...['/mnt', '/media', '/run', '/var/run', '/tmp', '/var/tmp'],
];

const IN_HOME = 'the sandbox never shows the whole home folder. Start Belay in a project folder.';

/** The real paths of $HOME and of the account's home, which may differ. */
export function homesOf(env: NodeJS.ProcessEnv): string[] {
  const homes = [env.HOME];
  try {
    homes.push(userInfo().homedir);
  } catch {
    // A container's user may have no account.
  }
  return present(homes)
    .map((home) => realPathOf(home))
    .filter((home) => home !== '/');
}

export const present = (paths: readonly (string | undefined)[]): string[] =>
  paths.flatMap((path) => (path && isAbsolute(path) && existsSync(path) ? [resolve(path)] : []));

const linksTo = (paths: readonly string[]): Layer[] =>
  paths.flatMap((path) => {
    const target = realPathOf(path);
    return target === path ? [] : [{ kind: 'link', path, target }];
  });

/** What an ordinary user cannot read in a folder. In /etc, that is the system's passwords and private keys. */
export function closedToOthers(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    const stats = entry.isFile() || entry.isDirectory() ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
    if (!stats || (stats.isFile() && stats.size === 0)) return [];
    if (!(stats.mode & 0o004)) return path;
    return stats.isDirectory() ? closedToOthers(path) : [];
  });
}

/** The layers that every command on this host gets. */
export function hostLayers(hidden: readonly string[], env: NodeJS.ProcessEnv): Layer[] {
  const homes = homesOf(env);
  const { shown, credentials } = toolchainPaths(env.HOME ?? homes[0] ?? '/', env);
  const programs = present(searchPath(env));
  const companions = programs.flatMap((entry) => companionsOf(realPathOf(entry), homes));
  const settings = ['/etc/resolv.conf', ...CERTIFICATES.map((name) => env[name])];
  const wanted = present([...shown, ...programs, ...companions, ...settings]);

  const systems = process.getuid?.() === 0 ? closedToOthers('/etc') : [];
  const secret = [...present([...ALWAYS_HIDDEN, ...credentials]), ...systems, ...homes, ...hidden].map((path) =>
    realPathOf(path),
  );
  const toolchains = wanted.map((path) => realPathOf(path)).filter((path) => !secret.includes(path));
  return [
    ...[...new Set(secret)].map((path): Layer => ({ kind: 'hidden', path })),
    ...[...new Set(toolchains)].map((path): Layer => ({ kind: 'toolchain', path })),
    ...linksTo([...present([env.HOME]), ...wanted]),
  ];
}

/** The layers for one command, outermost first, without those that would change nothing. */
export function viewOf(host: readonly Layer[], mounts: readonly Mount[], homes: readonly string[]): Layer[] {
  const covers = mounts.filter(({ hidden, path }) => hidden && existsSync(path)).map(coverFor);
  const shown = mountLayers(mounts.filter(({ hidden }) => !hidden));
  const own = [...shown.filter(({ path }) => !covers.some((cover) => cover.path === path)), ...covers];
  if (own.some(({ path }) => homes.includes(path))) throw new Error(IN_HOME);
  const candidates = [...host.filter(({ path }) => !own.some((mount) => mount.path === path)), ...own];
  const view: Layer[] = [];
  for (const layer of candidates.sort((a, b) => a.path.length - b.path.length)) {
    const under = layerOver(view, layer.path);
    if (!isNeeded(layer, under)) continue;
    const isPinned = layer.kind === 'hidden' || mounts.some(({ pinned, path }) => pinned && path === layer.path);
    if (under?.kind === 'writable' && isPinned) view.push(...pins(under.path, dirname(layer.path)));
    view.push(layer);
  }
  return view;
}

const coverFor = ({ path, standIn }: Mount): Layer => ({
  kind: 'hidden',
  path: realPathOf(path),
  ...(standIn && { standIn }),
});

/** The deepest of these layers that holds a path. */
export const layerOver = (view: readonly Layer[], inner: string): Layer | undefined =>
  view.findLast(({ path }) => isWithin(path, inner));

function isNeeded({ kind, path }: Layer, under: Layer | undefined): boolean {
  if (kind === 'toolchain' || kind === 'link') return under?.kind === 'hidden';
  // Where a command could create a missing state or config folder, it is covered all the same.
  if (kind === 'hidden') return under?.kind === 'writable' || (under?.kind !== 'hidden' && existsSync(path));
  return true;
}

/** A mount point cannot be renamed, so these keep a command from moving a hidden folder out from under its cover. */
function pins(mount: string, folder: string): Layer[] {
  if (folder === mount) return [];
  const above = pins(mount, dirname(folder));
  return existsSync(folder) ? [...above, { kind: 'writable', path: folder }] : above;
}

function mountLayers(mounts: readonly Mount[]): Layer[] {
  const real = mounts
    .map(({ path, writable }) => ({ name: resolve(path), path: realPathOf(path), writable }))
    // A link that a command has left in a writable mount must not choose what the next command sees.
    .filter(({ name, path }, index, all) =>
      all
        .slice(0, index)
        .every((outer) => !outer.writable || !isWithin(outer.name, name) || isWithin(outer.path, path)),
    );
  const uppermost = real.filter(
    ({ path }, index) => !real.slice(index + 1).some((later) => isWithin(later.path, path)),
  );
  return [
    ...uppermost.map(({ path, writable }): Layer => ({ kind: writable ? 'writable' : 'read-only', path })),
    ...linksTo(real.map(({ name }) => name)),
  ];
}
