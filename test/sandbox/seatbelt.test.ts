// What Seatbelt is asked to do. Whether it does so is for the conformance suite, on macOS.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { launch } from '../../src/sandbox/launch.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { selfTest } from '../../src/sandbox/probe.ts';
import { seatbelt } from '../../src/sandbox/seatbelt.ts';
import { folder, writeFiles } from '../support/files.ts';
import { needing, works } from '../support/programs.ts';
import { shell } from './commands.ts';
import { echoServer, post, REACHED } from './servers.ts';

/** sandbox-runtime finds the shell with it. */
const withWhich = needing('which', works('which', 'sh'));

/** With a stand-in for sandbox-exec, which keeps the profile and enforces nothing. */
function unenforced(options = {}) {
  const program = join(folder({ exec: '#!/bin/sh\nprintf %s "$2" >"$0.sb"; shift 2; exec "$@"' }), 'exec');
  execFileSync('chmod', ['+x', program]);
  const sandbox = seatbelt({ hidden: [], env: process.env, ...options }, (command, { through, env }) =>
    launch(command, { env, through: through.map((word) => word.replace('/usr/bin/sandbox-exec', program)) }),
  );
  const profile = () => readFileSync(`${program}.sb`, 'utf8');
  /** The paths in the rules that start so. */
  const paths = (start) =>
    profile()
      .split(/^(?=\()/m)
      .filter((rule) => rule.startsWith(`(${start}\n`))
      .flatMap((rule) => [...rule.matchAll(/\(subpath (".*")\)/g)].map(([, path]) => JSON.parse(path)));
  return { sandbox, paths, profile, network: () => profile().match(/^\(allow network(?!.*unix-socket).*/gm) ?? [] };
}

withWhich('asks for the mounts, toolchains and hidden folders, whatever their names', async () => {
  const HOME = folder({ '.cargo/bin/cargo': 'cargo', '.cargo/credentials.toml': '' });
  const cwd = join(folder(), `it's "$& odd"`);
  writeFiles(cwd, { '.git/config': '', 'state/journal': '' });
  const [git, state, link] = [join(cwd, '.git'), join(cwd, 'state'), join(HOME, "it's")];
  symlinkSync(folder(), link);
  const { sandbox, paths, profile, network } = unenforced({ hidden: [state], env: { ...process.env, HOME } });
  const mounts = [cwd, git, link].map((path) => ({ path, writable: path === cwd }));
  const { output } = await shell(sandbox, 'echo "$TMPDIR"; ls -A ~/.cargo; cat ~/.cargo/bin/cargo', { cwd, mounts });
  const [scratch, ...seen] = output.split('\n');

  expect(seen).toEqual(['bin', 'cargo']);
  expect(existsSync(scratch)).toBe(false);
  const writable = paths('allow file-write*').filter((path) => !path.startsWith('/dev/'));
  expect(writable).toEqual([scratch, cwd]);
  expect(paths('deny file-write*')).toEqual(expect.arrayContaining([git, state]));
  expect(paths('deny file-read*').filter((path) => `${HOME}/`.startsWith(`${path}/`))).toHaveLength(1);
  expect(paths('deny file-read*')).toContain(state);
  expect(paths('allow file-read*').filter((path) => path.startsWith(HOME))).toEqual([join(HOME, '.cargo/bin')]);
  expect(profile()).toContain(`(allow file-read-metadata (literal "${link}"))`);
  expect(network()).toEqual([]);
});

withWhich('keeps mktemp and Claude Code in its own temporary folder', async () => {
  const bin = folder({ mktemp: '#!/bin/sh\necho "$@"' });
  execFileSync('chmod', ['+x', join(bin, 'mktemp')]);
  const { sandbox } = unenforced({ env: { ...process.env, PATH: `${bin}:${process.env.PATH}` } });
  const { output } = await shell(sandbox, 'echo "$CLAUDE_CODE_TMPDIR"; mktemp; mktemp -dt mine; mktemp -d a.XXX');
  const [scratch, ...asked] = output.trim().split('\n');
  expect(asked).toEqual([`${scratch}/tmp.XXXXXXXXXX`, `-d ${scratch}/mine.XXXXXXXXXX`, '-d a.XXX']);
});

withWhich('asks for the proxy and named ports alone, unless more is allowed', async () => {
  const to = join(folder(), 's');
  const [allowed] = [await echoServer(), await echoServer(to)];
  const { sandbox, network } = unenforced({ network: { allow: [`127.0.0.1:${allowed.port}`] } });
  const line = `echo \${HTTP_PROXY##*:}; ${post('tunnel', `127.0.0.1:${allowed.port}`)}${post('direct', '127.0.0.1:28418')}`;
  const { output } = await shell(sandbox, line, { ports: [{ port: 28_418, to }] });
  const proxy = Number.parseInt(output, 10);
  expect(output).toBe(`${proxy}\n${REACHED}${REACHED}`);
  const outbound = (port) => `(allow network-outbound (remote ip "localhost:${port}"))`;
  expect(network()).toEqual([allowed.port, 28_418, proxy].map(outbound));

  await shell(sandbox, ':', { network: { allow: ['localhost'] } });
  expect(network()).toContain(outbound('*'));
  await shell(sandbox, ':', { network: 'unrestricted' });
  expect(network()).toEqual(['(allow network*)']);
});

it('refuses a path that would be read as a pattern', async () => {
  const cwd = join(folder({ '[a]/f': '' }), '[a]');
  expect(await shell(unenforced().sandbox, ':', { cwd })).toMatchObject({
    code: 126,
    output: expect.stringContaining('for a pattern'),
  });
});

withWhich('fails the self-test where nothing is enforced', async () => {
  expect(await selfTest(unenforced().sandbox.exec)).toBe(
    'a command wrote outside its workspace, read a hidden file, reached the network',
  );
});

it.skipIf(process.platform === 'darwin')('says that it needs macOS', async () => {
  await expect(openSandbox('seatbelt', { hidden: [], env: process.env })).rejects.toThrow('needs macOS');
});
