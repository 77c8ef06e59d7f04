// Harnesses and tests run under bubblewrap, and see only the system, Node, their own program and one attempt's folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/etc', '/run/systemd/resolve'];
const NODE = dirname(process.execPath);

/** Where an attempt's folder appears. It is the same every time, so that a prompt which names it can stay cached. */
export const INSIDE = '/attempt';

/** Runs a command in `folder`/project, with no inherited environment. Its home is `folder`/home unless one is given. */
export async function confined(argv, { folder, home, shown = [], env = {}, network = false, seconds = 60 }) {
  const flags = [
    ...['--unshare-all', ...(network ? ['--share-net'] : []), '--die-with-parent', '--new-session'],
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...[...SYSTEM, NODE, `${dirname(NODE)}/lib`, ...shown].flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--bind', folder, INSIDE, '--chdir', `${INSIDE}/project`],
    ...(home ? ['--bind', home, `${INSIDE}/home`] : []),
  ];
  const child = spawn('bwrap', [...flags, '--', ...argv], {
    env: { PATH: `${NODE}:/usr/bin:/bin`, HOME: `${INSIDE}/home`, LANG: 'C.UTF-8', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: seconds * 1000,
    killSignal: 'SIGKILL',
  });
  const start = performance.now();
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr, capped: child.killed, seconds: (performance.now() - start) / 1000 };
}
