import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import type { Command, Exit, PrivateNetwork, Sandbox } from '../core/sandbox.ts';
import { locate, scrubbed } from './environment.ts';
import { hostSockets } from './host-sockets.ts';
import { launch, notStarted } from './launch.ts';
import { connected, describeNetwork } from './network.ts';
import type { SandboxOptions } from './options.ts';
import { realPathOf } from './paths.ts';
import { probe } from './probe.ts';
import { ownFoldersIn } from './scratch.ts';
import { SandboxUnavailable } from './unavailable.ts';
import { homesOf, hostLayers, type Layer, layerOver, viewOf } from './view.ts';

// No --new-session: the launcher has left the terminal already, and the sandbox's first process must stay in the
// launcher's group, so that it can be killed even before --die-with-parent is armed.
const ISOLATION = '--unshare-user --unshare-pid --unshare-ipc --unshare-uts --cap-drop ALL --die-with-parent';
const SYSTEM = '--ro-bind / / --dev /dev --proc /proc';

/** Kernel settings that keep bubblewrap from starting, each with the value that does so. */
const OBSTACLES = [
  {
    setting: 'kernel/apparmor_restrict_unprivileged_userns',
    value: '1',
    cause: 'AppArmor denies it user namespaces, as on Ubuntu 24.04 and later',
    fix:
      'Allow them for bubblewrap alone:\n' +
      "  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap\n" +
      '  sudo apparmor_parser -r /etc/apparmor.d/bwrap',
  },
  {
    setting: 'kernel/unprivileged_userns_clone',
    value: '0',
    cause: 'user namespaces are turned off',
    fix: 'Turn them on: sudo sysctl -w kernel.unprivileged_userns_clone=1',
  },
  {
    setting: 'user/max_user_namespaces',
    value: '0',
    cause: 'user namespaces are turned off',
    fix: 'Turn them on: sudo sysctl -w user.max_user_namespaces=15000',
  },
];

export async function openBubblewrap({ hidden, env, network = 'none' }: SandboxOptions): Promise<Sandbox> {
  const bwrap = findBubblewrap(env);
  const homes = homesOf(env);
  const host = hostLayers(hidden, env);
  const home = env.HOME && homes.includes(realPathOf(env.HOME)) ? env.HOME : '/tmp';

  function argumentsFor({ mounts, network, cwd, shared = {} }: Command): string[] {
    const { scratch } = shared;
    const view = viewOf(host, mounts, homes);
    const covers = mounts.flatMap(({ hidden, path }) => (hidden ? path : []));
    const isScratch = ({ kind, path }: Layer): boolean => kind === 'hidden' && path === '/tmp';
    const lasting = (folder: string): string[] => [
      ...['--bind', folder, '/tmp'],
      ...ownFoldersIn(folder, view, realPathOf(home)).flatMap((path) => ['--tmpfs', path]),
    ];
    return [
      ...`${ISOLATION} ${SYSTEM}`.split(' '),
      ...(network === 'unrestricted' || shared.network ? [] : ['--unshare-net']),
      ...view.flatMap((layer) => (scratch && isScratch(layer) ? lasting(scratch) : layerArguments(layer))),
      ...hostSockets().flatMap((path) => (layerOver(view, path) ? [] : ['--ro-bind', '/dev/null', path])),
      // What a command wrote into the cover of a folder would be lost without a word.
      ...view.flatMap(({ kind, path }) => (kind === 'hidden' && covers.includes(path) ? ['--remount-ro', path] : [])),
      ...['--dir', realPathOf(home), '--chdir', cwd, '--'],
    ];
  }

  async function run(command: Command, bridge: string[]): Promise<Exit> {
    let through: string[];
    try {
      through = [...(command.shared?.network?.join ?? []), bwrap, ...argumentsFor(command)];
    } catch (error) {
      return notStarted(command, messageOf(error));
    }
    const variables = { ...scrubbed(env, command.network), HOME: home, TMPDIR: '/tmp' };
    return launch(command, { through, bridge, env: variables });
  }

  const exec: Sandbox['exec'] = (command) => connected({ ...command, network: command.network ?? network }, run);
  const openNetwork = async (): Promise<PrivateNetwork> => (await import('./namespace.ts')).openNamespace(bwrap, env);
  const failure = await probe(exec);
  if (failure) throw diagnose(failure, kernelSetting);
  return {
    name: 'bubblewrap',
    confined: true,
    network,
    identity: `bubblewrap, ${describeNetwork(network)}`,
    exec,
    openNetwork,
  };
}

function layerArguments(layer: Layer): string[] {
  const { path } = layer;
  switch (layer.kind) {
    case 'hidden':
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return ['--tmpfs', path];
      return ['--ro-bind', layer.standIn ?? '/dev/null', path];
    case 'toolchain':
    case 'read-only':
      return ['--ro-bind-try', path, path];
    case 'writable':
      return ['--bind', path, path];
    case 'link':
      return ['--symlink', layer.target, path];
  }
}

function findBubblewrap(env: NodeJS.ProcessEnv): string {
  if (process.platform !== 'linux') {
    throw new SandboxUnavailable(`bubblewrap needs Linux, and this is ${process.platform}.`);
  }
  const bwrap = locate('bwrap', env);
  if (bwrap) return bwrap;
  throw new SandboxUnavailable(
    'bubblewrap (bwrap) is not installed.',
    'Install it: sudo apt install bubblewrap (or dnf install, or pacman -S).',
  );
}

function kernelSetting(setting: string): string | undefined {
  const path = join('/proc/sys', setting);
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}

/** Why bubblewrap failed with this output, given the kernel's settings. */
export function diagnose(output: string, read: (setting: string) => string | undefined): SandboxUnavailable {
  const obstacle = OBSTACLES.find(({ setting, value }) => read(setting) === value);
  if (obstacle) return new SandboxUnavailable(`bubblewrap failed because ${obstacle.cause} (${output}).`, obstacle.fix);
  return new SandboxUnavailable(
    `bubblewrap failed (${output}).`,
    'It needs version 0.6 or later and the right to create user namespaces, which containers often withhold.',
  );
}
