import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, describe, expect, onTestFinished, vi } from 'vitest';
import { LastingSandbox } from '../../src/sandbox/lasting.ts';
import { openSandbox, SANDBOX_NAMES } from '../../src/sandbox/open.ts';
import { selfTest } from '../../src/sandbox/probe.ts';
import { folder, writeFiles } from '../support/files.ts';
import { processesWith } from '../support/processes.ts';
import { itIn, shell, sleeper } from './commands.ts';
import { IMAGE, useEngines } from './engines.ts';
import { echoServer, post, REACHED } from './servers.ts';

const SOON = { timeout: 20_000 };
const ELSEWHERE = process.platform === 'darwin' ? ['bubblewrap', 'docker', 'podman'] : ['seatbelt'];

useEngines();

/** Every way of getting away from the shell. Only Linux can follow a process out of its group. */
const strays = (sleep) => [
  `${sleep} &`,
  `(trap '' TERM HUP; exec ${sleep}) &`,
  `(nohup ${sleep} >/dev/null 2>&1 &);`,
  ...(process.platform === 'linux' ? [`(setsid ${sleep} &);`, `(env -i setsid ${sleep} >/dev/null 2>&1 &);`] : []),
];

/** A program that runs one shell line in a sandbox, for a test to kill. */
async function harness() {
  const outfile = join(folder(), 'harness.cjs');
  const contents = `
    import { openSandbox } from './open.ts';
    openSandbox(process.argv[2], { hidden: [], env: process.env, image: '${IMAGE}' }).then(({ exec }) => {
      const signal = new AbortController().signal;
      exec({ argv: ['bash', '-c', process.argv[3]], cwd: '/', mounts: [], timeoutMs: 1e5, signal, onOutput() {} });
      if (process.argv[4]) setTimeout(() => process.kill(process.pid, 'SIGKILL'), Number(process.argv[4]));
    });`;
  const stdin = { contents, resolveDir: join(import.meta.dirname, '../../src/sandbox') };
  await build({
    stdin,
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    loader: { '.sh': 'text', '.cjs': 'text', '': 'text' },
  });
  return outfile;
}

describe.each(SANDBOX_NAMES.filter((name) => !ELSEWHERE.includes(name)))('the sandbox %s', (name) => {
  const it = itIn(name);
  const open = (env = process.env) => openSandbox(name, { hidden: [], env, image: IMAGE });
  const shared = { opened: undefined, cwd: folder() };
  async function run(line, options) {
    shared.opened ??= open();
    return shell(await shared.opened, line, { cwd: shared.cwd, ...options });
  }
  afterAll(async () => (await shared.opened)?.close?.());

  it('gives a command its variables whatever their names, and puts none in the arguments of a process', async () => {
    const value = `dummy-${randomUUID()}`;
    const env = { PASSWORD: `${value} "a"\nb`, 'npm_config_//registry.invalid/:_authToken': value };
    const listed = [];
    const onOutput = () => listed.push(...processesWith(value));
    const { output } = await run('echo "$PASSWORD"; env | grep -c "_authToken=dummy\\|BELAY_SET"; sleep 0.3', {
      env,
      onOutput,
    });
    expect({ output, listed }).toEqual({ output: `${env.PASSWORD}\n1\n`, listed: [] });
  });

  if (name !== 'none') {
    it('covers a hidden file inside a writable mount, with its stand-in if it has one', async () => {
      const cwd = folder({ 'app/.env': 'dummy-secret', config: 'dummy-secret' });
      const standIn = join(folder({ config: 'harmless' }), 'config');
      const mounts = [
        { path: join(cwd, 'app/.env'), writable: false, hidden: true },
        { path: cwd, writable: true },
        { path: join(cwd, 'config'), writable: false, hidden: true, standIn },
      ];
      const { output } = await run('cat app/.env config; echo x >app/.env; rm app/.env; mv app other', { cwd, mounts });
      expect(readFileSync(join(cwd, 'app/.env'), 'utf8')).toBe('dummy-secret');
      if (name !== 'seatbelt')
        expect([output.includes('dummy-secret'), output.includes('harmless')]).toEqual([false, true]);
    });
  }

  it('gives the exit status and both streams in order, /dev/stderr included', async () => {
    const result = await run('echo 1; echo 2 >&2; echo 3 >/dev/stderr; echo 4 >/dev/stdout; exit 7');
    expect(result).toEqual({ kind: 'exited', code: 7, output: '1\n2\n3\n4\n' });
  });

  it('passes arguments as data and writes in the folder', async () => {
    const cwd = folder();
    await run('', { cwd, argv: ['sh', '-c', 'printf %s "$1" >out', 'sh', '$(id) * "\n'] });
    expect(readFileSync(join(cwd, 'out'), 'utf8')).toBe('$(id) * "\n');
  });

  it('delivers all of a large output', async () => {
    expect((await run('head -c 5000000 /dev/zero')).output.length).toBe(5_000_000);
  });

  it('reports a missing program and a signal as a shell does', async () => {
    expect(await run('', { argv: ['no-such-program'] })).toMatchObject({ code: 127 });
    expect(await run('kill -KILL $$')).toMatchObject({ code: 137, output: '' });
    expect(await run('kill -INT $$; sleep 5')).toMatchObject({ code: 130 });
    expect(await run('kill 0; sleep 5')).toMatchObject({ code: 143 });
  });

  it('passes on only allowed variables and those of the command', async () => {
    const host = { ...process.env, OPENAI_API_KEY: 'dummy-key', UNHEARD_OF: 'dummy-value', TZ: 'Asia/Tokyo' };
    const sandbox = await open(host);
    const { output } = await shell(sandbox, 'env', { env: { ADDED: 'a b' } });
    await sandbox.close?.();
    expect(output).not.toContain('dummy');
    expect(output.split('\n')).toEqual(expect.arrayContaining(['ADDED=a b', 'TZ=Asia/Tokyo']));
  });

  it("applies a command's variables to that command alone", async () => {
    const cwd = folder({ 'hook.sh': 'echo ran >>log' });
    await run('', { cwd, argv: ['true'], env: { BASH_ENV: join(cwd, 'hook.sh') } });
    expect((await run('ls', { cwd })).output).toBe('hook.sh\n');
  });

  it('has no input, no terminal and no lifeline to offer', async () => {
    const { output } = await run(
      'exec 2>/dev/null; cat; read x </dev/tty || echo no-tty; for n in 3 4 5; do echo 0 >&$n || echo no-$n; done',
    );
    expect(output).toBe('no-tty\nno-3\nno-4\nno-5\n');
  });

  it('explains a command that cannot start', async () => {
    expect(await run('#'.repeat(3e6))).toMatchObject({ code: 126, output: expect.stringContaining('too long') });
    expect(await run('true', { cwd: join(folder(), 'gone') })).toMatchObject({ code: 126 });
    expect(await run('a\0b')).toMatchObject({ code: 126 });
  });

  it('returns when the shell exits, and ends what it left behind', async () => {
    const { sleep, alive } = sleeper();
    const result = await run(`${strays(sleep).join(' ')} while :; do echo tick; done & sleep 0.2; echo started`);
    expect(result).toMatchObject({ kind: 'exited', code: 0 });
    expect(result.output.includes('started')).toBe(true);
    expect(alive()).toBe(0);
  });

  it('times out, even when the command has stopped itself', async () => {
    const { sleep, alive } = sleeper();
    expect(await run(`${strays(sleep).join(' ')} kill -STOP $$`, { timeoutMs: 500 })).toMatchObject({
      kind: 'timed-out',
    });
    expect(alive()).toBe(0);
  });

  it('ends everything on cancel', async () => {
    const { sleep, asleep, alive } = sleeper();
    const controller = new AbortController();
    const result = run(`echo begun; ${strays(sleep).join(' ')} wait`, { signal: controller.signal });
    await expect.poll(asleep, SOON).toBe(strays(sleep).length);
    controller.abort();
    expect(await result).toEqual({ kind: 'cancelled', output: 'begun\n' });
    expect(alive()).toBe(0);
    expect(await run('echo begun', { signal: controller.signal })).toEqual({ kind: 'cancelled', output: '' });
  });

  it('settles when the command kills its parent', async () => {
    const { sleep, alive } = sleeper();
    expect(await run(`${sleep} & kill -KILL $PPID`)).toMatchObject({ kind: 'exited' });
    expect(alive()).toBe(0);
  });

  it('leaves nothing running when the harness is killed', async () => {
    const { sleep, asleep, alive } = sleeper();
    const child = spawn(process.execPath, [await harness(), name, `${strays(sleep).join(' ')} wait`]);
    await expect.poll(asleep, SOON).toBe(strays(sleep).length);
    child.kill('SIGKILL');
    await expect.poll(alive, SOON).toBe(0);
  });

  it('leaves nothing running when the harness is killed as the command starts', async () => {
    const { sleep, alive } = sleeper();
    const program = await harness();
    const children = [1, 3, 5, 8, 12].map((delay) => spawn(process.execPath, [program, name, sleep, String(delay)]));
    for (const [, signal] of await Promise.all(children.map((child) => once(child, 'exit')))) {
      expect(signal).toBe('SIGKILL');
    }
    await expect.poll(alive, SOON).toBe(0);
  });

  it('keeps commands that run at once apart', async () => {
    const cwd = folder();
    const waiting = run(': >begun; until [ -e done ]; do sleep 0.05; done; echo survived', { cwd });
    await run('until [ -e begun ]; do sleep 0.05; done', { cwd });
    writeFiles(cwd, { done: '' });
    expect((await waiting).output).toBe('survived\n');
  });

  it("lets a conversation's commands reach its server, the allowed hosts and its temporary files", async () => {
    const [allowed, other, cwd] = [await echoServer(), await echoServer(), folder()];
    const network = name === 'none' ? undefined : { allow: [`127.0.0.1:${allowed.port}`] };
    const sandbox = await openSandbox(name, { hidden: [], env: process.env, image: IMAGE, network });
    const [lasting, stop] = [new LastingSandbox(), new AbortController()];
    const inside = { exec: (command) => lasting.exec(sandbox, command) };
    let ports = async () => [];
    const serve = `require('http').createServer((_, reply) => reply.end('served')).listen(0, '127.0.0.1')`;
    const onStarted = (ask) => {
      ports = ask;
    };
    const server = shell(inside, `echo left >"$TMPDIR/note"; node -e "${serve}"`, {
      cwd,
      signal: stop.signal,
      onStarted,
    });
    onTestFinished(async () => {
      stop.abort();
      await server;
      await Promise.all([lasting.close(), sandbox.close?.()]);
    });
    const [port] = await vi.waitUntil(() => ports().then((found) => found.length > 0 && found), {
      ...SOON,
      interval: 300,
    });

    const get = `node -e "require('http').get('http://127.0.0.1:${port}', (reply) => reply.pipe(process.stdout))";`;
    const line = `cat "$TMPDIR/note"; ${get} ${[allowed, other].map((host) => post('direct', `127.0.0.1:${host.port}`)).join('')}`;
    expect((await shell(inside, line, { cwd })).output).toBe(
      `left\nserved${REACHED}${name === 'none' ? REACHED : 'unreachable\n'}`,
    );
    expect(await (await fetch(await lasting.open(sandbox, port, stop.signal))).text()).toBe('served');
  });

  if (name === 'none') return;

  it('passes the self-test', async () => {
    shared.opened ??= open();
    expect(await selfTest((await shared.opened).exec)).toBeUndefined();
  });

  it('gives each command a new home and temporary folder', async () => {
    expect(await run('touch ~/left "$TMPDIR/left"')).toMatchObject({ code: 0 });
    expect((await run('ls ~/left "$TMPDIR/left" 2>/dev/null')).output).toBe('');
  });

  it('keeps a hidden folder inside a mount hidden, and a read-only part read-only', async () => {
    const cwd = folder({ 'a/state/journal': 'SEEN', 'a/state/lent/f': 'lent ', key: 'SEEN', '.git/config': '' });
    const hidden = ['a/state', 'key', 'config'].map((path) => join(cwd, path));
    const sandbox = await openSandbox(name, { hidden, env: process.env, image: IMAGE });
    const mounts = ['.', '.git', 'a/state/lent'].map((path) => ({ path: join(cwd, path), writable: path === '.' }));
    const line = `exec 2>/dev/null; cat a/state/lent/f; mv a b; mkdir config; touch config/x .git/x
      grep -r SEEN .; touch x && echo written`;
    const { output } = await shell(sandbox, line, { cwd, mounts });
    await sandbox.close?.();
    expect(output).toBe('lent written\n');
    expect(readdirSync(cwd, { recursive: true }).filter((path) => path.endsWith('x'))).toEqual(['x']);
  });

  it('reaches a server of the host only when given the network', async () => {
    const line = post('direct', `127.0.0.1:${(await echoServer()).port}`);
    expect((await run(line)).output).toBe('unreachable\n');
    expect((await run(line, { network: 'unrestricted' })).output).toBe(REACHED);
  });

  it('reaches what an allowlist names, and nothing else by any way', async () => {
    const [allowed, other] = [await echoServer(), await echoServer()];
    const network = { allow: [`127.0.0.1:${allowed.port}`] };
    const tries = ({ port }) => ['direct', 'proxy', 'tunnel'].map((way) => post(way, `127.0.0.1:${port}`)).join('');
    expect((await run(tries(allowed), { network })).output).toBe(REACHED.repeat(3));
    expect((await run(tries(other), { network })).output).toContain(`127.0.0.1:${other.port} is not in allowedHosts`);
    expect(other.seen()).toBe(0);
  });

  it('reaches named ports, for that command alone', async () => {
    const to = join(folder(), 's');
    const [named, other] = [await echoServer(), await echoServer(), await echoServer(to)];
    const line = [named.port, 28_417, other.port].map((port) => post('direct', `127.0.0.1:${port}`)).join('');
    const cwd = folder();
    const ports = [{ port: named.port }, { port: 28_417, to }];
    expect((await run(line, { cwd, ports })).output).toBe(`${REACHED}${REACHED}unreachable\n`);
    expect((await run(line, { cwd })).output).toBe('unreachable\n'.repeat(3));
  });
});
