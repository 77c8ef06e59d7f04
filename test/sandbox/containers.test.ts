import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sandboxSettings } from '../../src/config/sandbox-settings.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { FILES, FINISH, FIX, sum, task } from '../shells/cli/shop.ts';
import { calling, user } from '../support/belay.ts';
import { folder, repository, writeFiles } from '../support/files.ts';
import { itIn, shell, sleeper } from './commands.ts';
import { ENGINES, IMAGE, useEngines } from './engines.ts';

const SOON = { timeout: 30_000, interval: 200 };
const { env, podman, containers } = useEngines();
const withPodman = itIn('podman');

async function open(name = 'podman', options = {}) {
  const sandbox = await openSandbox(name, { hidden: [], env: process.env, image: IMAGE, ...options });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

withPodman('serves commands from one container until a mount is replaced or /tmp is littered', async () => {
  const [sandbox, cwd] = [await open(), folder()];
  const hostname = async (line = '') => (await shell(sandbox, `${line} echo $HOSTNAME`, { cwd })).output;
  const first = await hostname();
  expect(await hostname('touch /tmp/litter;')).toBe(first);
  const second = await hostname('ls /tmp/litter 2>/dev/null;');
  renameSync(cwd, `${cwd}-old`);
  mkdirSync(cwd);
  const third = await hostname('touch new;');
  expect([...new Set([first, second, third])]).toEqual(Array(3).fill(expect.stringMatching(/^\w+\n$/)));
  expect(readdirSync(cwd)).toEqual(['new']);
  expect(sandbox.identity).toBe(`podman, image ${podman('images', '-q', IMAGE)}, network none`);
  await sandbox.close();
  await expect.poll(containers, SOON).toEqual([]);
});

describe.each(ENGINES)('%s', (name) => {
  const it = itIn(name);

  it("takes any path, gives no privileges, and keeps the user's proxy password out", async () => {
    const proxy = 'http://me:dummy@127.0.0.1:9';
    const HOME = folder({ '.docker/config.json': { proxies: { default: { httpsProxy: proxy } } } });
    const sandbox = await open(name, { env: { ...process.env, HOME, HTTPS_PROXY: proxy } });
    // podman's service, which the docker CLI talks to here, refuses commas and quotes.
    const odd = name === 'podman' ? 'a,b:c "d"' : 'b:c d';
    const cwd = join(folder({ [`${odd}/f`]: 'odd ', dotfile: 'linked\n' }), odd);
    const link = join(HOME, '.npmrc');
    symlinkSync(join(cwd, '../dotfile'), link);
    const mounts = [cwd, link].map((path) => ({ path, writable: path === cwd }));
    const line = `cat f ${link}; grep -ls dumm[y] /proc/*/environ; grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status
      touch /usr/x 2>/dev/null || echo read-only`;
    const { output } = await shell(sandbox, line, { cwd, mounts });
    expect(output).toMatch(/^odd linked\nCapBnd:\s0+\nNoNewPrivs:\s1\nread-only\n$/);
  });

  it("does not give the engine's failure as the command's status", async () => {
    const [sandbox, cwd] = [await open(name), folder()];
    const id = (await shell(sandbox, 'echo $HOSTNAME', { cwd })).output.trim();
    podman('kill', id);
    expect(await shell(sandbox, 'true', { cwd })).toMatchObject({
      code: 126,
      output: expect.stringMatching(/container/),
    });
    expect(await shell(sandbox, 'true', { cwd })).toMatchObject({ code: 0 });
  });

  it('removes the container of a dead process whose keeper died too, and no other', async () => {
    const { start } = user({ sandbox: name, image: IMAGE }, env);
    const { sleep, asleep } = sleeper();
    const [dead, living] = [0, 1].map(() => start(['sandbox', sleep], { cwd: folder({ f: '' }) }));
    await expect.poll(asleep, SOON).toBe(2);
    const children = execFileSync('ps', ['-o', 'pid=', '--ppid', String(dead.child.pid)], { encoding: 'utf8' });
    for (const pid of [dead.child.pid, ...children.match(/\d+/g)]) process.kill(pid, 'SIGSTOP');
    for (const pid of [dead.child.pid, ...children.match(/\d+/g)]) process.kill(pid, 'SIGKILL');
    await dead.ended;
    expect(asleep()).toBe(2);
    const owners = podman('ps', '--format', '{{index .Labels "belay.owner"}}').split('\n');
    await (await open(name)).close();
    expect(asleep()).toBe(1);
    const kept = owners.map((owner) => owner.split(' ')).filter(([path]) => existsSync(path));
    expect(new Set(kept.map(([, pid]) => Number(pid)))).toEqual(new Set([living.child.pid]));
    living.child.kill('SIGKILL');
    await expect.poll(containers, SOON).toEqual([]);
  });
});

withPodman('takes a task to a green receipt', async () => {
  const implement = [calling('run', { command: 'git log --format=%s; ls /etc/passwd-' }), FIX, FINISH];
  const { args, json, server } = await task({ implement }, { config: { sandbox: 'podman', image: IMAGE } });
  const { state, receipt } = await json([...args, '--verify', 'node --test'], { env });
  expect([state, receipt.verdict, receipt.sandbox]).toEqual(['done', 'green', expect.stringMatching(/^podman/)]);
  expect(JSON.stringify(server.requests)).toMatch(/Start\\nls: .*No such file/);
  await expect.poll(containers, SOON).toEqual([]);
});

withPodman('builds its image once, again when forced, and then verifies in it', async () => {
  const { belay, json, configure } = user({ sandbox: 'podman', baseImage: IMAGE }, env);
  const cwd = writeFiles(repository({ ...FILES, 'sum.js': sum('a + b') }), { 'sum.js': sum('a * b') });
  const verify = ['verify', '--verify', 'node --test'];
  expect(await belay(verify, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining('belay build-image') });
  const first = await json(['build-image']);
  expect(first).toMatchObject({ code: 0, built: true });
  expect(await json(['build-image'])).toMatchObject({ built: false, id: first.id });
  expect(await json(verify, { cwd })).toMatchObject({ code: 1, verdict: 'red' });
  expect((await json(['build-image', '--force'])).id).not.toBe(first.id);

  const emptyArchive = join(folder({ tar: Buffer.alloc(10_240) }), 'tar');
  podman('import', emptyArchive, 'localhost/empty');
  configure({ baseImage: 'localhost/empty', image: 'localhost/empty' });
  expect(await belay(['build-image'])).toMatchObject({ code: 1, stderr: expect.stringContaining('could not build') });
  expect(await belay(verify, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining('needs bash') });
});

itIn('docker')('says when the engine is missing, does not answer or lacks the image', async () => {
  const DOCKER_HOST = `unix://${join(folder(), 'absent')}`;
  await expect(open('docker', { env: { PATH: folder() } })).rejects.toThrow('docker is not installed');
  await expect(open('docker', { env: { ...process.env, DOCKER_HOST } })).rejects.toThrow('docker does not answer');
  await expect(open('docker', { image: 'localhost/absent' })).rejects.toThrow('docker pull localhost/absent');
});

it('takes no image name that an engine would read as a flag', () => {
  const accepted = ['node:24', 'a.test:5000/b/c@sha256:0f', '--privileged', 'a b', ''].filter(
    (image) => sandboxSettings.safeParse({ image }).success,
  );
  expect(accepted).toEqual(['node:24', 'a.test:5000/b/c@sha256:0f']);
});
