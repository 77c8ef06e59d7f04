import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { hashOf } from '../../../core/hash.ts';
import { shellOnline } from '../../online.ts';
import { quote, SetupError, shell, timeoutOf } from '../../site.ts';
import { type Source, textOf } from '../../source.ts';
import type { Dependencies, FetchSite, Needs, Script } from '../toolchain.ts';
import type { Installer } from './installers.ts';
import { MANAGER, provideManager } from './manager.ts';
import {
  DEPENDENCY_KEYS,
  type Manifest,
  type Package,
  type Packages,
  pnpmSettings,
  readPackages,
  requirementsOf,
  stringsOf,
} from './packages.ts';
import { harmlessNpmrc, isLayoutSetting, usersSettings, withoutRegistries } from './registry.ts';
import { harmlessYarnrc, withUsersYarnrc } from './yarnrc.ts';

/** All of a manifest that bears on an install. With no scripts in it, nothing of the project runs or is cached. */
const INSTALL_KEYS = [
  ...DEPENDENCY_KEYS,
  ...'name version private bin workspaces overrides resolutions peerDependenciesMeta allowScripts'.split(' '),
  ...'installConfig catalog catalogs patchedDependencies'.split(' '),
];
const LOCAL = /^(?:file:|link:|portal:|(?=\.\.?\/))(.+)/;
/** These packages would download a browser in their install script, fail, and keep the others' from running. */
const NO_BROWSERS = {
  CYPRESS_INSTALL_BINARY: '0',
  PUPPETEER_SKIP_DOWNLOAD: '1',
  PUPPETEER_SKIP_CHROMIUM_DOWNLOAD: '1',
  PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: '1',
  CHROMEDRIVER_SKIP_DOWNLOAD: 'true',
};
/** Yarn 2 and later runs the build of a dependency that comes from git, whatever its settings say. */
const FROM_GIT = /#commit=|\.git\b|github(:|\.com\/)|git[+:@]|":"[\w-][\w.-]*\/[\w-]+(#[^"]*)?"/;
const BUILT_BY_YARN = /#commit=|\.git(#|$)|(^|@)(git(\+\w+)?|github|ssh|exec)(:|%3A)|^git@|\/\/github\.com\//;
const GITHUB_RANGE = /^[\w-][\w.-]*\/[\w-]+(#.*)?$/;

export async function dependenciesOf(
  source: Source,
  packages: Packages,
  installer: Installer,
): Promise<Dependencies | undefined> {
  const { program, committed, release, hasOwnShell } = installer;
  const [{ manifest: own }] = packages;
  const callsManager = release && [...stringsOf(own.scripts).values()].some((text) => text.includes(program));
  if (packages.length === 1 && requirementsOf(own).length === 0 && !callsManager && !hasOwnShell) return undefined;

  // A local dependency is an archive, or a folder that the install links to. The loop meets what it adds.
  const linked = new Map(packages.map((each) => [each.folder, each]));
  const root = packages[0].folder;
  const [npmrc, pnpmYaml] = [posix.join(root, '.npmrc'), posix.join(root, 'pnpm-workspace.yaml')];
  const copied = [...installer.lockFiles.map((name) => posix.join(root, name)), ...(committed ? [committed] : [])];
  for (const { folder, manifest } of linked.values()) {
    const paths = requirementsOf(manifest).flatMap(([, range]) => LOCAL.exec(range)?.[1] ?? []);
    const local = paths.map((path) => posix.join(folder, path));
    // Any other file could be a package manager's settings, which can name a program to run.
    copied.push(...local.filter((path) => /\.(tgz|tar|tar\.gz)$/i.test(path)));
    for (const found of await readPackages(source, local)) linked.set(found.folder, found);
  }
  if (program !== 'npm') copied.push(...[...source.files.keys()].filter((path) => path.endsWith('.patch')));

  const files = new Map<string, string | Uint8Array>(await source.read(copied));
  for (const each of linked.values()) {
    // An installer links only commands that exist. The links are relative, so in a checkout they find the real ones.
    for (const path of commandsOf(each)) if (!files.has(path)) files.set(path, '');
    files.set(posix.join(each.folder, 'package.json'), JSON.stringify(forInstall(each.manifest)));
  }
  files.set(npmrc, harmlessNpmrc(textOf((await source.read([npmrc])).get(npmrc))));
  if (files.has(pnpmYaml)) {
    const blocks = [...(await pnpmSettings(source, root))].filter(([key]) => isLayoutSetting(key));
    files.set(pnpmYaml, blocks.map(([, text]) => text.replaceAll('${', '')).join(''));
  }
  if (hasOwnShell) {
    const [yarnrc, lock] = [posix.join(root, '.yarnrc.yml'), posix.join(root, 'yarn.lock')];
    files.set(yarnrc, await harmlessYarnrc(textOf((await source.read([yarnrc])).get(yarnrc)), yarnrc));
    // Yarn takes the nearest folder with a lock file for the project.
    if (!files.has(lock)) files.set(lock, '');
  }
  // The release decides what an install gives, so it is part of what names the cache entry.
  if (release) files.set(posix.join(root, '.release'), `${release.name}@${release.version}`);
  const ranges = [...linked.values()].map(({ manifest }) => [
    manifest.resolutions,
    Object.fromEntries(requirementsOf(manifest)),
  ]);
  const buildsFromGit =
    FROM_GIT.test(JSON.stringify(ranges)) || String(files.get(posix.join(root, 'yarn.lock'))).includes('#commit=');
  const programs = program === 'yarn' ? yarnPrograms(files, root, committed) : undefined;
  const usesGit = [...(programs?.keys() ?? [])].some((key) => key !== committed);
  return {
    files,
    ...(programs && { programs: () => programs }),
    folders: [...linked.keys()].map((folder) => posix.join(folder, 'node_modules')),
    needs: (checkout) => ({
      // pnpm's commands find plugins through this variable, and the path that it wrote into them is that of the fetch.
      env: { ...(program === 'pnpm' && { NODE_PATH: join(checkout, root, 'node_modules/.pnpm/node_modules') }) },
      mounts: [],
      ...(release && { bin: join(checkout, root, MANAGER, 'bin') }),
    }),
    // A package from the registry may itself depend on one from git.
    fetch: (site) => install(site, root, installer, { buildsFromGit, barsGit: !!site.guard && !!programs && !usesGit }),
  };
}

/** What Yarn runs as it fetches: the project's own copy of it, and the builds of dependencies that are not yet packages. */
function yarnPrograms(files: Dependencies['files'], root: string, committed: string | undefined): Map<string, string> {
  const settings = ['yarn.lock', '.yarnrc.yml'].map((name) => posix.join(root, name));
  const texts = [...files].filter(([path]) => settings.includes(path) || posix.basename(path) === 'package.json');
  // A path in `bin` or `workspaces` looks like the short name of a repository.
  const rangesIn = (text: string): string =>
    JSON.stringify({ ...JSON.parse(text || '{}'), bin: undefined, workspaces: undefined });
  const built = texts.flatMap(([path, content]) =>
    [...(path.endsWith('.json') ? rangesIn(String(content)) : String(content)).matchAll(/"((?:[^"\\\n]|\\.)*)"(:)?/g)]
      .flatMap(([, value = '', endsKey]) => (endsKey ? [] : value))
      .filter((value) => BUILT_BY_YARN.test(value) || (!path.endsWith('.lock') && GITHUB_RANGE.test(value))),
  );
  const programs = new Map(built.map((range) => [range, range]));
  return committed ? programs.set(committed, hashOf(files.get(committed) ?? '')) : programs;
}

/** Yarn 2 and later runs no script while the lock file is out of date, so the checkout then gets the install's. */
export function lockScriptsOf([{ folder }]: Packages, { hasOwnShell }: Installer): Script[] {
  const command = `cmp -s ${MANAGER}/yarn.lock yarn.lock || "$PWD"/${MANAGER}/bin/yarn exec true || cp ${MANAGER}/yarn.lock .`;
  return hasOwnShell ? [{ package: folder, command }] : [];
}

function commandsOf({ folder, manifest: { bin } }: Package): string[] {
  const paths = typeof bin === 'string' ? [bin] : [...stringsOf(bin).values()];
  return paths.map((path) => posix.join(folder, path)).filter((path) => !/^\.\.(\/|$)|^\.$|\/$/.test(path));
}

function forInstall(manifest: Manifest): Manifest {
  const pnpm = Object.entries(manifest.pnpm ?? {}).filter(([key]) => isLayoutSetting(key));
  return {
    ...Object.fromEntries(INSTALL_KEYS.map((key) => [key, manifest[key]])),
    // pnpm would copy an injected package of the workspace, of which a fetch has only the manifest.
    ...(!JSON.stringify(manifest.dependenciesMeta ?? {}).includes('injected') && {
      dependenciesMeta: manifest.dependenciesMeta,
    }),
    ...(pnpm.length > 0 && { pnpm: Object.fromEntries(pnpm) }),
  };
}

async function install(
  site: FetchSite,
  cwd: string,
  installer: Installer,
  { buildsFromGit, barsGit }: Record<'buildsFromGit' | 'barsGit', boolean>,
): Promise<void> {
  const { verifier, folder } = site;
  const { program, fetch, build } = installer;
  const user = usersSettings(verifier.env);
  const npmrc = join(folder, cwd, '.npmrc');
  if (user.hasUnboundCredential) writeFileSync(npmrc, withoutRegistries(readFileSync(npmrc, 'utf8')));

  const downloads = join(verifier.cache, 'npm');
  mkdirSync(downloads, { recursive: true });
  const quiet = { npm_config_update_notifier: 'false', npm_config_logs_max: '0' };
  const forNpm: Needs = {
    env: { ...user.env, ...quiet, npm_config_cache: downloads },
    mounts: [...user.mounts, { path: downloads, writable: true }],
  };
  const manager = installer.release && (await provideManager(site, installer, forNpm));
  const bin = manager ? join(manager.folder, 'bin') : '';

  const yarnrc = join(folder, cwd, '.yarnrc.yml');
  const mayAuthenticate = !manager?.isCommitted && !buildsFromGit;
  const forYarn =
    installer.hasOwnShell &&
    (await withUsersYarnrc(readFileSync(yarnrc, 'utf8'), verifier.env, {
      mayAuthenticate,
      registry: user.registry,
      isGuarded: !!site.guard,
    }));
  if (forYarn) writeFileSync(yarnrc, forYarn.yarnrc);
  const { env, mounts } = forYarn || forNpm;
  // Some versions of npm prepare a git dependency in spite of --ignore-scripts, and obey its .npmrc while they do.
  const noScripts = { npm_config_script_shell: 'true', npm_config_git: 'git', YARN_ENABLE_SCRIPTS: 'false' };
  // The user's settings for Yarn go before any install script can read them.
  const script = forYarn ? `trap 'rm .yarnrc.yml' EXIT; ${fetch}` : fetch;
  const { ok, exit, output } = await shellOnline(site, script, {
    cwd,
    env: { ...env, ...noScripts, ...(barsGit && { GIT_ALLOW_PROTOCOL: 'none' }) },
    mounts,
    bin,
  });
  if (exit.kind === 'timed-out') {
    throw new SetupError(
      `${program} install took over ${timeoutOf(verifier)} s. Raise \`verify.timeout\` in the config.`,
    );
  }
  if (exit.code === 127) throw new SetupError(`This project installs with ${program}. Install it, and put it on PATH.`);
  if (!ok) {
    const fix = 'Mend package.json or the lock file, or the registry settings in ~/.npmrc.';
    throw new SetupError(`${program} install failed:\n${output}\n${fix}`);
  }

  // Native modules build against the headers that come with Node, as there is no network to get them from.
  const headers = 'export npm_config_nodedir="$(node -p "path.dirname(path.dirname(process.execPath))")"';
  const built = await shell(site, `${headers}; ${build}`, {
    cwd,
    env: { ...quiet, ...NO_BROWSERS, npm_config_userconfig: '/dev/null' },
    bin,
  });
  if (!built.ok) verifier.onProgress(`A dependency's install script failed without the network:\n${built.output}`);
  if (!manager) return;
  const keepLock = forYarn ? ` && cp yarn.lock ${MANAGER}` : '';
  const kept = await shell(site, `mkdir -p node_modules && mv ${quote(manager.folder)} ${MANAGER}${keepLock}`, { cwd });
  if (!kept.ok) throw new SetupError(`${program} could not be kept with the dependencies:\n${kept.output}`);
}
