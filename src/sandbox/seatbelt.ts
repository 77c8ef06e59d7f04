// macOS. Seatbelt only allows and denies: it has no mounts, and no network or processes of its own.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import type { Command, Exit, Sandbox } from '../core/sandbox.ts';
import { locate, scrubbed } from './environment.ts';
import { withLoopbackGateway } from './gateway.ts';
import { launch } from './launch.ts';
import mktemp from './mktemp.sh?raw';
import { describeNetwork, privateFolder } from './network.ts';
import type { SandboxOptions } from './options.ts';
import { isWithin, realPathOf } from './paths.ts';
import { selfTest } from './probe.ts';
import { SandboxUnavailable } from './unavailable.ts';
import { homesOf, hostLayers, type Layer, layerOver, viewOf } from './view.ts';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
/** Other people's files, other disks, and every program's temporary files. */
const ALWAYS_HIDDEN = ['/Users', '/Volumes', '/private/var/folders'];
const DEVICES = ['/dev/null', '/dev/zero', '/dev/stdout', '/dev/stderr', '/dev/fd', '/dev/tty', '/dev/dtracehelper'];
/** The line of sandbox-runtime's profile that follows its rules for the network and for reading. */
const AFTER_READ_RULES = '\n; File write\n';

export async function openSeatbelt(options: SandboxOptions): Promise<Sandbox> {
  if (!existsSync(SANDBOX_EXEC)) throw new SandboxUnavailable(`Seatbelt needs macOS, with its ${SANDBOX_EXEC}.`);
  const sandbox = seatbelt(options);
  const failure = await selfTest(sandbox.exec);
  if (!failure) return sandbox;
  throw new SandboxUnavailable(`Seatbelt failed its self-test: ${failure}.`, 'Use a container: --sandbox docker.');
}

/** Not yet tested. `start` is what runs the confined command. */
export function seatbelt({ hidden, env, network = 'none' }: SandboxOptions, start = launch): Sandbox {
  const homes = homesOf(env);
  const host = hostLayers([...hidden, ...ALWAYS_HIDDEN], env);

  async function run(command: Command, ports: number[] | 'all'): Promise<Exit> {
    const scratch = privateFolder();
    try {
      const temporary = command.shared?.scratch ?? scratch;
      const own = [...new Set([scratch, temporary])].map((path) => ({ path, writable: true }));
      const view = viewOf(host, [...command.mounts, ...own], homes);
      const line = `exec ${confinedLine(command, { view, ports, scratch })} belay "$@"`;
      const home = standInHome(join(scratch, 'home'), env, view);
      const inherited = scrubbed(env, command.network);
      // On macOS, Claude Code and mktemp pass over TMPDIR for folders that are closed here.
      const places = { HOME: home, TMPDIR: temporary, CLAUDE_CODE_TMPDIR: scratch };
      const PATH = withOwnMktemp(join(scratch, 'bin'), command.env?.PATH ?? inherited.PATH ?? '');
      const variables = { ...command, env: { ...places, ...command.env, PATH } };
      return await start(variables, { through: ['/bin/sh', '-c', line, 'belay'], env: inherited });
    } finally {
      // What a command has made undeletable is left for the system, which clears /tmp.
      await rm(scratch, { recursive: true, force: true }).catch(() => {});
    }
  }

  return {
    name: 'seatbelt',
    confined: true,
    network,
    identity: `seatbelt, ${describeNetwork(network)}`,
    exec: (command) => withLoopbackGateway({ ...command, network: command.network ?? network }, run),
  };
}

/** A PATH whose `mktemp` hands the usual one a template under TMPDIR. */
function withOwnMktemp(folder: string, path: string): string {
  const usual = locate('mktemp', { PATH: path });
  if (!usual) return path;
  mkdirSync(join(folder, 'usual'), { recursive: true });
  symlinkSync(usual, join(folder, 'usual', 'mktemp'));
  writeFileSync(join(folder, 'mktemp'), mktemp, { mode: 0o755 });
  return `${folder}:${path}`;
}

/** An empty home, with links to the toolchains that look for themselves there. */
function standInHome(folder: string, env: NodeJS.ProcessEnv, view: readonly Layer[]): string {
  mkdirSync(folder);
  const home = realPathOf(env.HOME ?? folder);
  for (const { kind, path } of view) {
    const link = join(folder, relative(home, path));
    if (kind !== 'toolchain' || !isWithin(home, path) || existsSync(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
  return folder;
}

interface Grants {
  view: readonly Layer[];
  ports: number[] | 'all';
  scratch: string;
}

/** Shell text that takes a name and a command as further words, and runs that command under the profile. */
function confinedLine({ network, attached, onStarted, shared }: Command, { view, ports, scratch }: Grants): string {
  const pattern = view.find(({ path }) => /[*?[\]]/.test(path));
  if (pattern) throw new Error(`Seatbelt would take ${pattern.path} for a pattern. Use a path without * ? [ or ].`);
  const pathsOf = (...kinds: Layer['kind'][]): string[] =>
    view.flatMap(({ kind, path }) => (kinds.includes(kind) ? path : []));
  const closed = view.filter(
    ({ kind, path }, index) => kind !== 'writable' && layerOver(view.slice(0, index), path)?.kind === 'writable',
  );
  // Nothing can stand in for a file here, and git does not work without its config.
  const unreadable = view.flatMap((layer) => (layer.kind === 'hidden' && !layer.standIn ? layer.path : []));
  const line = wrapCommandWithSandboxMacOS({
    command: 'exec "$@"',
    binShell: '/bin/sh',
    readConfig: { denyOnly: unreadable, allowWithinDeny: pathsOf('toolchain', 'read-only', 'writable') },
    writeConfig: { allowOnly: [...DEVICES, ...pathsOf('writable')], denyWithinAllow: closed.map(({ path }) => path) },
    needsNetworkRestriction: network !== 'unrestricted',
    // Go checks certificates through a system service, which can itself reach the network.
    enableWeakerNetworkIsolation: network === 'unrestricted',
    allowLocalBinding: ports === 'all',
    allowUnixSockets: [scratch, ...(shared?.scratch ? [shared.scratch] : [])],
    allowGitConfig: true,
    allowPty: attached,
  });

  // It has no settings for these. The profile stands in single quotes.
  const rules = [
    ...(ports === 'all' ? [] : ports).map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`),
    // A server may listen on loopback, though it can reach only the ports that it is given.
    ...(onStarted ? ['bind', 'inbound'] : []).map((use) => `(allow network-${use} (local ip "localhost:*"))`),
    ...pathsOf('link').map((path) => `(allow file-read-metadata (literal ${JSON.stringify(path)}))`),
  ];
  return line.replace(AFTER_READ_RULES, (next) => `\n${rules.join('\n').replaceAll("'", `'"'"'`)}${next}`);
}
