// A network that several of bubblewrap's commands share. This process holds it open by two descriptors, so it ends with
// Belay at the latest, and no process id can come to stand for another one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { ToolError } from '../core/errors.ts';
import type { PrivateNetwork } from '../core/sandbox.ts';
import { locate } from './environment.ts';

// Without --dev, bubblewrap makes only one user namespace, which is then the owner of the network.
const MAKER = '--unshare-user --unshare-net --cap-drop ALL --die-with-parent --ro-bind / / --info-fd 3 --'.split(' ');

export async function openNamespace(bwrap: string, env: NodeJS.ProcessEnv): Promise<PrivateNetwork> {
  const nsenter = locate('nsenter', { PATH: `/usr/bin:/bin:${env.PATH}` });
  if (!nsenter)
    throw new ToolError('Background commands need the program nsenter. Ask the user to install util-linux.');

  const maker = spawn(bwrap, [...MAKER, '/bin/sh', '-c', 'echo; read _'], {
    env: {},
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  const [info, complaint] = [text(maker.stdio[3] as Readable), text(maker.stderr)];
  try {
    const isReady = await Promise.race([once(maker.stdout, 'data'), once(maker, 'close').then(() => false)]);
    if (!isReady) throw new ToolError(`The sandbox could not make a network: ${(await complaint).trim()}`);
    const pid = JSON.parse(await info)['child-pid'];
    const held = ['user', 'net'].map((kind) => ({ kind, descriptor: openSync(`/proc/${pid}/ns/${kind}`, 'r') }));
    const flags = held.map(({ kind, descriptor }) => `--${kind}=/proc/${process.pid}/fd/${descriptor}`);
    return {
      join: [nsenter, '--preserve-credentials', ...flags, '--'],
      node: process.execPath,
      async close() {
        for (const { descriptor } of held.splice(0)) closeSync(descriptor);
      },
    };
  } finally {
    maker.stdin.destroy();
  }
}
