// The stop hook against each agent's documented contract.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { model, user, WITH_PROOF } from '../../support/belay.ts';
import { folder, git, writeFiles } from '../../support/files.ts';
import { hasBubblewrap, needing } from '../../support/programs.ts';
import { hooksOf, project, sum, TESTS } from './project.ts';

it('judges a session against the tree and the settings that it began with, and lets go after three blocks', async () => {
  const [me, cwd] = [user(), project()];
  writeFiles(cwd, { 'old.test.js': "import { test } from 'node:test';\ntest('was broken', () => missing());\n" });
  const installed = await me.belay(['hook', 'install', 'claude'], { cwd });
  expect(installed.stdout).toContain('(2 tests). Already failing, and not held against an agent: 1 test.');
  expect(installed.stdout).toContain('trust the folder');
  const { start, stop, reload } = hooksOf(me, 'claude', cwd);
  const event = { session_id: 'one', cwd };
  expect(await start(event)).toEqual({});
  expect([await stop(event), await reload(event), await me.json(['list'])]).toMatchObject([{}, {}, { length: 0 }]);

  writeFiles(cwd, { 'sum.js': sum('a - b'), '.claude/settings.json': {}, '.belay/config.json': '{ no JSON' });
  git(cwd, 'add', '-A');
  git(cwd, 'commit', '-qm', 'Hide it');
  me.configure({ verify: { commands: ['true'] } });
  await start({ ...event, source: 'compact' });
  expect(await reload(event)).toMatchObject({ decision: 'block' });
  const first = await stop(event);
  expect(first).toMatchObject({
    decision: 'block',
    reason: expect.stringContaining('"sum.test.js > adds" does not pass'),
  });
  expect(first.systemMessage).toMatch(
    /Settings changed .*\.claude\/settings\.json.*\.config\/belay.*\.belay\/config\.json/,
  );
  expect(await stop(event)).toEqual(first);
  expect((await stop(event)).reason).toContain('You will not be sent back again.');
  expect(await stop(event)).toEqual({
    systemMessage: expect.stringMatching(
      /^Belay: This work is NOT verified\. The agent was sent back 3 times\. .* red: /,
    ),
  });
  expect(await stop(event)).toEqual({});

  writeFiles(cwd, { 'sum.js': sum('b + a') });
  expect(await stop(event)).toEqual({ systemMessage: expect.stringMatching(/^Belay: no-worse.*was broken[^\n]*$/) });
  const [run] = await me.json(['list']);
  expect(run).toMatchObject({ workflow: 'hook', state: 'done', folder: cwd, receipt: { verdict: 'no-worse' } });
  const receipts = (await me.journal(run.id)).filter(({ type, result }) => type === 'step-finished' && result.receipt);
  expect(receipts.map(({ result }) => result.receipt.verdict)).toEqual(['red', 'no-worse']);
});

it('sends Cursor back with a follow-up: once for unproven code, and only after a completed turn', async () => {
  const [me, cwd] = [user({ verify: WITH_PROOF }), project()];
  await me.belay(['hook', 'install', 'cursor'], { cwd });
  expect(JSON.parse(readFileSync(join(cwd, '.cursor/hooks.json'), 'utf8'))).toMatchObject({
    version: 1,
    hooks: { stop: [{ timeout: 1800, loop_limit: null }] },
  });
  const { start, stop } = hooksOf(me, 'cursor', cwd);
  const event = { conversation_id: 'one', cursor_version: '3.0.0', workspace_roots: [cwd] };
  expect(await start({ ...event, session_id: 'one' })).toEqual({});
  writeFiles(cwd, { 'half.js': 'export function half(n) {\n  return n / 2;\n}\n' });
  expect(await stop({ ...event, status: 'aborted', loop_count: 0 })).toEqual({});
  expect(await stop({ ...event, status: 'completed', loop_count: 0 })).toEqual({
    followup_message: expect.stringMatching(/Add tests.*- half\.js:\d/s),
  });
  expect(await stop({ ...event, status: 'completed', loop_count: 1 })).toEqual({
    stderr: expect.stringContaining('NOT verified. The agent was sent back once. The receipt is green, unproven'),
  });
});

it('neither blocks nor claims a pass when it cannot work, and falls back on the last commit without a start', async () => {
  const [me, cwd] = [user(), project()];
  await me.belay(['hook', 'install', 'gemini'], { cwd });
  const { start, stop } = hooksOf(me, 'gemini', cwd);
  const unverified = (why) => ({ systemMessage: expect.stringMatching(new RegExp(`NOT verified.*${why}`)) });
  expect(await stop('not JSON')).toEqual(unverified('not a JSON object'));
  expect(await stop({ session_id: 'home', cwd: me.home })).toEqual(unverified('home folder'));

  writeFiles(cwd, { 'sum.test.js': TESTS.replace("test('adds'", "test.skip('adds'") });
  expect(await stop({ session_id: 'late', cwd })).toMatchObject({
    decision: 'deny',
    reason: expect.stringContaining('- "sum.test.js > adds" is now skipped.'),
  });

  const file = join(cwd, '.gemini/settings.json');
  writeFileSync(file, readFileSync(file, 'utf8').replace('1800000', '2500'));
  await start({ session_id: 'slow', cwd });
  writeFiles(cwd, { 'sum.js': 'for (;;);' });
  expect(await stop({ session_id: 'slow', cwd })).toEqual(unverified('ran out of time'));

  me.configure({ sandbox: 'seatbelt' });
  await start({ session_id: 'unconfined', cwd });
  writeFiles(cwd, { 'sum.js': sum('a - b') });
  if (process.platform === 'linux')
    expect(await stop({ session_id: 'unconfined', cwd })).toEqual(unverified('[Ss]eatbelt'));
});

it('says that a folder with no checks gets no receipt, and has the doctor find a hook that is switched off', async () => {
  const [me, cwd] = [user(), folder({ 'notes.txt': '' })];
  const installed = await me.belay(['hook', 'install', 'Claude'], { cwd });
  expect(installed).toMatchObject({ code: 0, stdout: expect.stringContaining('gets no receipt yet') });
  const report = async () =>
    (await me.json(['doctor', '--model', 'scripted/none.json', '--skip-health-check'], { cwd })).checks.at(-1);
  expect(await report()).toEqual({
    name: 'claude',
    ok: true,
    detail: expect.stringContaining('.claude/settings.json'),
  });
  writeFiles(cwd, { '.claude/settings.local.json': { disableAllHooks: true } });
  expect(await report()).toMatchObject({ ok: false, detail: expect.stringContaining('disableAllHooks in') });
});

needing('bubblewrap', hasBubblewrap)("guards the installs of a session's change, and of a pull request", async () => {
  const [me, cwd, server] = [user(), project(), await model([])];
  const input = JSON.stringify({ session_id: 'one', cwd });
  await me.belay(['hook', 'start', 'codex'], { input });
  const dependencies = { left: `${server.url}/left.tgz` };
  writeFiles(cwd, { 'package.json': { type: 'module', scripts: { test: 'node --test' }, dependencies } });
  const refusal = 'The change would download from 127.0.0.1';
  expect((await me.belay(['hook', 'stop', 'codex'], { input })).stdout).toContain(refusal);
  expect((await me.belay(['verify', '--against', 'main'], { cwd })).stdout).toContain(refusal);
  expect(server.lookups).toEqual([]);
});
