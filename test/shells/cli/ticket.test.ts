import { readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { calling, jsonLines, model } from '../../support/belay.ts';
import { contents, folder, git, repository, writeFiles } from '../../support/files.ts';
import { hasBubblewrap } from '../../support/programs.ts';
import { FILES, FINISH, FIX, sum, sumTest, task, verdict, writing } from './shop.ts';

const chats = (server) => server.requests.filter(({ body }) => body?.messages).map(({ body }) => body);
const toolsOf = ({ tools }) => tools.map((tool) => tool.function.name);

describe('a task', () => {
  it('gives a green patch without touching the folder, and approve applies it where it is missing and wanted', async () => {
    const { run, root, json, belay, server } = await task();
    writeFiles(root, { 'notes.txt': 'uncommitted' });
    const before = contents(root, { except: null });
    const { id, patch, ...result } = await run();
    expect(result).toMatchObject({
      code: 0,
      state: 'done',
      answer: FINISH.text,
      receipt: { verdict: 'green' },
      findings: [],
    });
    expect(contents(root, { except: null })).toEqual(before);
    git(root, 'apply', '--check', patch);
    expect((await belay(['diff', id.slice(0, 4)])).stdout).toBe(readFileSync(patch, 'utf8'));

    const [planning, implementing, , reviewing] = chats(server);
    expect(toolsOf(planning)).toEqual(['ls', 'read', 'grep', 'glob']);
    expect(toolsOf(implementing)).toEqual(['ls', 'read', 'grep', 'glob', 'write', 'edit', 'run', 'give_up']);
    expect(toolsOf(reviewing)).toEqual(['ls', 'read', 'grep', 'glob', 'verdict']);
    expect(JSON.stringify(implementing)).toContain('Scripted plan.');
    expect(JSON.stringify(reviewing)).toContain('a + b');
    expect(JSON.stringify(reviewing)).not.toContain(FINISH.text);

    const declined = await belay(['approve', id]);
    expect(declined).toMatchObject({ code: 3, stdout: expect.stringMatching(/sum\.js +\+1 -1/) });
    expect(contents(root, { except: null })).toEqual(before);
    expect((await belay(['approve', id], { input: 'Y\r\n' })).code).toBe(0);
    expect(contents(root, { except: null })).toEqual({ ...before, 'sum.js': sum('a + b') });

    expect((await belay(['approve', id, '--yes'])).stderr).toContain('Nothing was changed');

    git(root, 'checkout', '--quiet', '--force', '-b', 'other');
    git(root, 'checkout', 'sum.js');
    const elsewhere = await belay(['approve', id, '--yes']);
    expect([elsewhere.code, contents(root)['sum.js']]).toEqual([3, FILES['sum.js']]);
    expect(elsewhere.stderr).toContain('for the branch main, but the branch other is checked out');
    expect(await json(['approve', id, '--yes', '--onto', 'other'])).toMatchObject({ code: 0, applied: true });
    expect(contents(root)['sum.js']).toBe(sum('a + b'));
  });

  it('prints plain lines when piped, ending with the next command', async () => {
    const { belay, args } = await task({}, { root: folder(FILES) });
    const { stdout, stderr } = await belay(args);
    expect(stderr).toMatch(/^verify: finished in .* green, not proved$/m);
    expect(stdout).toMatch(/sum\.js +\+1 -1.*Receipt: green.*belay approve \w+ +# apply it\n$/s);
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  });

  it('explains a conflict, changes nothing, and applies once it is gone', async () => {
    const { run, root, belay } = await task({ implement: [FIX, writing('new.txt', 'new'), FINISH] });
    const { id } = await run();
    const before = contents(writeFiles(root, { 'sum.js': sum('b - a') }));
    expect(await belay(['approve', id, '--yes'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('sum.js: you and the patch'),
    });
    expect(contents(root)).toEqual(before);
    git(root, 'checkout', 'sum.js');
    expect((await belay(['approve', id, '--yes'])).code).toBe(0);
    expect(contents(root)).toMatchObject({ 'sum.js': sum('a + b'), 'new.txt': 'new' });
  });

  it('is reopened by a message after its patch is applied, and delivers only what is new', async () => {
    const { run, root, json } = await task({ implement: [FIX, FINISH, writing('README.md', 'Adds.\n'), FINISH] });
    const { id } = await run();
    await json(['approve', id, '--yes']);
    const { patch, applied } = await json(['resume', id, '--message', 'add a README']);
    expect([readFileSync(patch, 'utf8').match(/^diff .*/gm), applied]).toEqual([
      ['diff --git a/README.md b/README.md'],
      undefined,
    ]);
    await json(['approve', id, '--yes']);
    expect(contents(root)).toMatchObject({ 'sum.js': sum('a + b'), 'README.md': 'Adds.\n' });
  });

  it('is only stored with --queue, and execute streams its whole journal', async () => {
    const { run, belay, server, journal, json } = await task();
    const { id, state, code } = await run('--queue');
    expect([state, code, server.requests]).toEqual(['queued', 0, []]);
    const events = jsonLines((await belay(['execute', id, '--events'])).stdout);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, n) => n + 1));
    expect(events).toEqual(await journal(id));
    expect([...(await json(['list']))]).toMatchObject([{ id, state: 'done' }]);
  });

  it('sends each stage to the model that the router names', async () => {
    const reviewing = await model([verdict(true)]);
    const { server, configure, json, root } = await task({
      implement: [writing('sum.js', sum('0')), FINISH, FIX, FINISH],
    });
    const review = { backend: 'anthropic', url: reviewing.url, model: 'scripted' };
    configure({ url: server.url, model: 'usual', router: { plan: 'planning', repair: 'mending', review } });
    expect((await json(['run', 'fix sum', '--must-pass', 'adds', '--skip-health-check'], { cwd: root })).state).toBe(
      'done',
    );
    expect(chats(server).map(({ model }) => model)).toEqual(['planning', 'usual', 'usual', 'mending', 'mending']);
    expect(reviewing.requests.map(({ path }) => path)).toEqual(['/v1/messages']);
  });

  it('works at a path with no dot folder and sees no other task there', async () => {
    const other = 'belay-workspaces/other/workspace/file.txt';
    const look = calling('run', { command: 'echo "at $(pwd -P)"; ls ~/belay-workspaces/other' });
    const { run, home, state, server } = await task({ implement: [look, FIX, FINISH] });
    writeFiles(home, { [other]: '' });
    const { id } = await run();
    const workspace = realpathSync(join(state, 'runs', id, 'workspace'));
    expect(workspace).not.toContain('/.');
    expect(JSON.stringify(chats(server))).toContain(`at ${workspace}`);
    expect(JSON.stringify(chats(server)).includes('file.txt')).toBe(!hasBubblewrap);
  });

  it('rebuilds a deleted workspace from its last checkpoint', async () => {
    const { run, json, state, belay } = await task({
      implement: [FIX, calling('give_up', { reason: 'unsure' }), calling('run', { command: 'git diff >seen' }), FINISH],
    });
    const { id } = await run();
    rmSync(join(state, 'runs', id, 'workspace'), { recursive: true });
    expect((await json(['resume', id, '--message', 'go on'])).receipt.verdict).toBe('green');
    expect((await belay(['diff', id])).stdout).toContain(`++${sum('a + b')}`);
  });

  it('tells the person and the model of the work that a deleted workspace took with it', async () => {
    const replies = [{ text: 'Scripted plan.' }, writing('lost.js', ''), FIX, FINISH, verdict(true)];
    const { run, json, state, journal, server } = await task(() => {
      const [id] = readdirSync(join(state, 'runs'));
      if (replies[0] === FIX) rmSync(realpathSync(join(state, 'runs', id, 'workspace')), { recursive: true });
      return replies.shift();
    });
    const { id, reason } = await run();
    expect(reason).toContain('was deleted');
    expect((await json(['resume', id])).receipt.verdict).toBe('green');
    expect((await journal(id)).find(({ type }) => type === 'notice').text).toContain('is lost');
    expect(chats(server)[3].messages.at(-1).content).toContain('your latest changes to files are gone');
  });
});

describe('a task escalates', () => {
  it('after two repairs, keeps its work, and a message takes it further', async () => {
    const attempts = ['0', '1', '2'].flatMap((body) => [writing('sum.js', sum(body)), FINISH]);
    const { run, json, belay, steps, server } = await task({ implement: [...attempts, FIX, FINISH] });
    const { id, patch, ...result } = await run('--must-pass', 'adds');
    expect(result).toMatchObject({ code: 3, state: 'escalated', receipt: { verdict: 'red' } });
    expect((await steps(id)).filter((step) => /repair|review/.test(step))).toEqual(['repair#1', 'repair#2']);
    expect(chats(server)[3].messages.at(-1).content).toContain('adds');
    expect(readFileSync(patch, 'utf8')).toContain(`+${sum('2')}`);
    expect((await belay(['approve', id, '--yes'])).code).toBe(2);

    const asked = server.requests.length;
    expect(await json(['resume', id])).toMatchObject({ code: 3, state: 'escalated' });
    expect(server.requests).toHaveLength(asked);
    expect(await json(['resume', id, '--message', 'use a plus'])).toMatchObject({
      code: 0,
      receipt: { verdict: 'green' },
    });
    expect(JSON.stringify(chats(server).at(-1))).toContain('use a plus');
  });

  it.each([
    ['rejects it', verdict(false), 'rejected'],
    [
      'has a critical finding',
      verdict(true, [{ severity: 'critical', title: 'Special case', detail: 'd' }]),
      'Special case',
    ],
  ])('when the review %s three times', async (_why, review, reason) => {
    const { run, steps } = await task({ implement: [FIX, FINISH, FINISH, FINISH], review: [review] });
    const result = await run();
    expect(result).toMatchObject({ state: 'escalated', reason: expect.stringContaining(reason) });
    expect((await steps(result.id)).filter((step) => step.startsWith('re'))).toEqual([
      'review#1',
      'repair#1',
      'review#2',
      'repair#2',
      'review#3',
    ]);
  });

  it.each([
    ['the agent gives up', { implement: [calling('give_up', { reason: 'needs a key' })] }, 'gave up: needs a key'],
    ['the reviewer gives no verdict', { review: [FINISH, FINISH, FINISH] }, 'no verdict'],
  ])('when %s', async (_when, script, reason) => {
    expect(await (await task(script)).run()).toMatchObject({
      code: 3,
      state: 'escalated',
      reason: expect.stringContaining(reason),
    });
  });

  it('before any model call when its checks cannot run, and goes on once they can', async () => {
    const { run, json, server } = await task();
    const { id, ...result } = await run('--verify', 'no-such-program');
    expect(result).toMatchObject({ code: 3, state: 'escalated', reason: expect.stringContaining('no-such-program') });
    expect(chats(server)).toEqual([]);
    expect((await json(['resume', id, '--verify', 'node --test'])).receipt.verdict).toBe('green');
  });
});

describe('a verdict other than green', () => {
  const weakening = { implement: [writing('sum.js', sum('a * b')), writing('sum.test.js', sumTest(6)), FINISH] };
  const passing = () => ({ root: repository({ ...FILES, 'sum.js': sum('a + b') }) });

  it('tests-changed waits at a gate, and one approve does not also apply', async () => {
    const { run, json, root } = await task(weakening, passing());
    const { id, gate, ...result } = await run();
    expect(result).toMatchObject({ code: 3, state: 'waiting', receipt: { verdict: 'tests-changed' } });
    expect(gate.detail).toContain('sum(2, 3), 6');
    expect(await json(['approve', id, '--yes', '--gate', gate.id])).toMatchObject({
      code: 0,
      state: 'done',
      receipt: { verdict: 'tests-changed' },
    });
    expect(git(root, 'status', '--short')).toBe('');
    await expect(json(['approve', id, '--yes', '--gate', gate.id])).rejects.toThrow(/ended with 2: .*no open gate/);
  });

  it('tests-changed escalates when it is denied', async () => {
    const { run, json } = await task(weakening, passing());
    const denied = await json(['deny', (await run()).id, 'keep', 'the', 'test']);
    expect(denied).toMatchObject({ code: 3, state: 'escalated', reason: expect.stringContaining('keep the test') });
  });
});
