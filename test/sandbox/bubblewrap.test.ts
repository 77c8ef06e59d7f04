import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { diagnose } from '../../src/sandbox/bubblewrap.ts';
import { locate } from '../../src/sandbox/environment.ts';
import { openSandbox, SandboxUnavailable } from '../../src/sandbox/open.ts';
import { closedToOthers } from '../../src/sandbox/view.ts';
import { user } from '../support/belay.ts';
import { folder, repository, writeFiles } from '../support/files.ts';
import { itIn, shell } from './commands.ts';

const confined = itIn('bubblewrap');
const open = (env = {}, hidden = []) => openSandbox('bubblewrap', { hidden, env: { ...process.env, ...env } });

confined('hides the home and the state, but not a workspace inside them', async () => {
  const HOME = folder({ note: 'SEEN', 'state/journal': 'SEEN', 'state/work/f': 'mine' });
  const line = 'cat ~/note ../journal 2>/dev/null; cat f; touch ~/new /tmp/new; test -w /usr || echo " ro"';
  const { output } = await shell(await open({ HOME }, [join(HOME, 'state')]), line, { cwd: join(HOME, 'state/work') });
  expect(output).toBe('mine ro\n');
  expect(readdirSync(HOME)).toEqual(['note', 'state']);
});

confined('covers a socket outside the hidden folders, unless it is lent', async () => {
  mkdirSync('dist', { recursive: true });
  const path = resolve(`dist/${process.pid}.sock`);
  const server = createServer((socket) => socket.end()).listen(path);
  onTestFinished(() => server.close());
  const line = `node -e "net.connect('${path}', () => console.log('open')).on('error', () => console.log('shut'))"`;
  const sandbox = await open();
  expect((await shell(sandbox, line)).output).toBe('shut\n');
  expect((await shell(sandbox, line, { cwd: '/', mounts: [{ path, writable: false }] })).output).toBe('open\n');
});

confined('keeps them hidden inside a mount, and refuses to mount the home itself', async () => {
  const cwd = folder({ 'home/note': 'SEEN', 'a/state/journal': 'SEEN' });
  const sandbox = await open({ HOME: join(cwd, 'home') }, [join(cwd, 'a/state'), join(cwd, 'config')]);
  await shell(sandbox, 'mv a b; mkdir -p config; touch config/planted', { cwd });
  expect(await shell(sandbox, 'grep -r SEEN .', { cwd })).toMatchObject({ code: 1, output: '' });
  expect(readdirSync(join(cwd, 'config'))).toEqual([]);
  expect((await shell(sandbox, 'ls', { cwd: join(cwd, 'home') })).output).toContain('project folder');
});

confined('makes part of a mount read-only, and follows no link out of it', async () => {
  const cwd = folder({ '.git/config': '' });
  symlinkSync(folder({ f: 'SEEN' }), join(cwd, 'link'));
  const mounts = ['.', '.git', 'link', 'absent'].map((name) => ({ path: join(cwd, name), writable: name === '.' }));
  const line = 'exec 2>/dev/null; cat link/f; touch .git/x || echo refused; touch x && echo written';
  expect((await shell(await open(), line, { cwd, mounts })).output).toBe('refused\nwritten\n');
});

confined('shows toolchains and PATH entries read-only, without credentials', async () => {
  const HOME = folder({
    '.cargo/credentials.toml': 'SEEN',
    '.local/share/keys': 'SEEN',
    '.local/bin/x': '',
    '.nvm/versions/node/v1/etc/npmrc': 'SEEN',
    '.cargo/bin/cargo': 'cargo ',
    'kit/bin/tool': '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"',
    'kit/lib/data': 'tool ',
  });
  chmodSync(join(HOME, 'kit/bin/tool'), 0o755);
  symlinkSync(join(HOME, 'kit'), join(HOME, 'current'));
  const sandbox = await open({ HOME, PATH: `${HOME}/current/bin:${HOME}/.local/bin:${HOME}:${process.env.PATH}` });
  const line = 'grep -rs SEEN ~; cat ~/.cargo/bin/cargo; tool; test -w ~/kit/lib || node -p process.version';
  expect((await shell(sandbox, line)).output).toBe(`cargo tool ${process.version}\n`);
});

confined('says why it cannot start', async () => {
  const PATH = folder({ bwrap: '#!/bin/sh\necho no namespaces; exit 1' });
  chmodSync(join(PATH, 'bwrap'), 0o755);
  await expect(open({ PATH })).rejects.toThrow(SandboxUnavailable);
  await expect(open({ PATH })).rejects.toThrow(/no namespaces.*--sandbox none/s);
  await expect(open({ PATH: folder() })).rejects.toThrow(/not installed.*apt install/s);
});

const LOST_MOUNT = "bwrap: Can't bind mount / on /: Unable to apply mount flags";

/** The real bubblewrap, behind one that fails as it does over a vanished mount, as often as `fail` says. */
function stumbling(when = '*') {
  const bin = folder({
    failures: '0',
    bwrap: `#!/bin/sh
      read left <"\${0%/*}/failures"
      case "$*" in ${when}) ;; *) left=0 ;; esac
      [ "$left" = 0 ] && exec ${locate('bwrap', process.env)} "$@"
      echo $((left - 1)) >"\${0%/*}/failures"
      echo "${LOST_MOUNT}" >&2
      exit 1`,
  });
  chmodSync(join(bin, 'bwrap'), 0o755);
  return { PATH: `${bin}:${process.env.PATH}`, fail: (times) => writeFileSync(join(bin, 'failures'), `${times}\n`) };
}

confined('starts again when a mount vanishes under it, and runs the command once', async () => {
  const { PATH, fail } = stumbling();
  fail(3);
  const sandbox = await open({ PATH });
  fail(3);
  expect(await shell(sandbox, 'echo ran >>log; cat log')).toEqual({ kind: 'exited', code: 0, output: 'ran\n' });
  fail(100);
  expect(await shell(sandbox, 'true')).toEqual({
    kind: 'exited',
    code: 126,
    output: `The command could not start: ${LOST_MOUNT}\n`,
  });
});

confined('never repeats a command that only sounds like bubblewrap', async () => {
  const cwd = folder();
  const result = await shell(await open(), `echo ran >>log; echo "${LOST_MOUNT}"; exit 1`, { cwd });
  expect(result).toEqual({ kind: 'exited', code: 1, output: `${LOST_MOUNT}\n` });
  expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('ran\n');
});

confined("does not take its own failure for a check's, in this receipt or a later one", async () => {
  const { PATH, fail } = stumbling('*grep*');
  const { json } = user({}, { PATH });
  const cwd = writeFiles(repository({ state: 'good' }), { state: 'bad' });
  const verify = () => json(['verify', '--sandbox', 'bubblewrap', '--verify', 'grep good state'], { cwd });
  fail(100);
  expect((await verify()).checks).toMatchObject([{ base: 'not-started', candidate: 'not-started' }]);
  fail(0);
  expect(await verify()).toMatchObject({ verdict: 'red', checks: [{ base: 'passed', candidate: 'failed' }] });
});

it('names the kernel setting in the way', () => {
  expect(diagnose('', (name) => (name.includes('apparmor') ? '1' : undefined)).message).toContain('apparmor_parser');
  expect(diagnose('', () => '0').message).toContain('sysctl');
});

it('finds what only root could read in a folder of the system', () => {
  const etc = folder({ hosts: 'a', shadow: 'a', 'ssh/host_key': 'a', 'ssh/host_key.pub': 'a', 'private/key': 'a' });
  const closed = ['private', 'shadow', 'ssh/host_key'].map((name) => join(etc, name));
  for (const name of ['hosts', 'ssh', 'ssh/host_key.pub']) chmodSync(join(etc, name), 0o755);
  for (const path of closed) chmodSync(path, 0o750);
  expect(closedToOthers(etc).sort()).toEqual(closed);
});
