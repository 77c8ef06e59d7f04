import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { program } from '../../src/program/program.ts';
import { task } from '../shells/cli/shop.ts';
import { model, user } from '../support/belay.ts';
import { contents, folder } from '../support/files.ts';

/** A PATH with what Belay needs, and no sandbox. */
function pathWithoutSandbox() {
  const path = folder();
  for (const name of ['node', 'npm', 'git', 'bash', 'sh', 'cat', 'env', 'grep', 'rm']) {
    symlinkSync(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim(), join(path, name));
  }
  return path;
}

describe('bad usage', () => {
  it.each([
    [['frobnicate'], 'unknown command'],
    [['run', ' '], 'task is empty'],
    [['run', 'x', '--path', '/no/such/folder'], '/no/such/folder does not exist'],
    [['ask'], 'nothing to ask'],
    [['ask', 'x', '--ollama', '--vllm'], 'cannot be used with'],
    [['ask', 'x', '--context-limit', 'lots'], 'whole number'],
    [['ask', 'x', '--auto-accept', 'yolo'], 'off, safe, all, sandbox'],
    [['ask', 'x', '--config', '/no/such.json'], 'no config file'],
    [['status', 'zzz'], 'No run'],
  ])('%j exits 2 with the cause and no stack', async (args, cause) => {
    const { code, stdout, stderr } = await user().belay(args);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  it('with no model, says in a few lines what was looked for', async () => {
    const { url, close } = await model([]);
    await close();
    const { code, stderr } = await user({}, { OLLAMA_HOST: url, LLAMA_CPP_URL: url, VLLM_URL: url }).belay([
      'ask',
      'hi',
    ]);
    expect([code, stderr.split('\n').length < 12]).toEqual([2, true]);
    for (const looked of [url.replace('http://', ''), 'ANTHROPIC_API_KEY']) expect(stderr).toContain(looked);
  });
});

it('begins its list of commands with the five that most people need', () => {
  const first = program()
    .helpInformation()
    .match(/^Start here:\n(.+\n)+/m)[0];
  expect(first.match(/(?<=^ {2})\w+/gm)).toEqual(['verify', 'hook', 'setup', 'run', 'chat']);
});

it('says so on too old a Node', async () => {
  const pretend = "Object.defineProperty(process.versions, 'node', { value: '20.18.3' })";
  const env = { NODE_OPTIONS: `--require "${join(folder({ 'old.cjs': pretend }), 'old.cjs')}"` };
  expect(await user().belay(['list'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Node 20.19 or later'),
  });
});

it('lets several first runs share a new store', async () => {
  const [{ json }, { flags }] = [user(), await model([{ text: 'Scripted.' }])];
  const runs = await Promise.all([1, 2, 3, 4].map(() => json(['ask', 'hi', ...flags])));
  expect((await json(['list'])).map(({ id }) => id).sort()).toEqual(runs.map(({ id }) => id).sort());
});

describe('with no sandbox to be had', () => {
  it('a task refuses to start, and doctor gives the fix', async () => {
    const { belay, json, args, server } = await task({}, { config: { sandbox: 'bubblewrap' } });
    const env = { PATH: pathWithoutSandbox() };
    expect(await belay(args, { env })).toMatchObject({ code: 2, stderr: expect.stringContaining('--sandbox none') });
    expect(await json(['list'])).toHaveLength(0);
    const { code, checks } = await json(['doctor', ...server.flags], { env });
    expect([code, checks.filter(({ ok }) => !ok).map(({ name }) => name)]).toEqual([1, ['sandbox']]);
  });

  it('the demo says so, and its receipt catches the first attempt', async () => {
    const { belay, json } = user({ sandbox: 'bubblewrap' }, { PATH: pathWithoutSandbox() });
    const { code, stderr } = await belay(['demo']);
    expect(stderr).toMatch(/model is scripted.*no sandbox.*verify: .* suspect.*repair: .*verify: .* green, proven/s);
    expect(code).toBe(0);
    const [{ id, folder: shop, receipt }] = await json(['list']);
    expect(receipt).toMatchObject({ verdict: 'green', sandbox: 'none' });
    await belay(['approve', id, '--yes']);
    expect(contents(shop)['src/paginate.js']).toContain('(page - 1) * size');
  });
});

it("uses a project's model only once its config is trusted", async () => {
  const [mine, theirs] = [await model([{ text: 'mine' }]), await model([{ text: 'theirs' }])];
  const { belay } = user({ url: mine.url, model: 'scripted' });
  const cwd = folder({ '.belay/config.json': { url: theirs.url } });
  expect(await belay(['ask', 'who?'], { cwd })).toMatchObject({
    stdout: 'mine\n',
    stderr: expect.stringContaining('belay trust'),
  });
  await belay(['trust'], { cwd });
  expect((await belay(['ask', 'who?'], { cwd })).stdout).toBe('theirs\n');
});
