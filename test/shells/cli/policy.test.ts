// What a task does about each kind of receipt. test/verify/policy.test.ts has the whole table.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { calling, WITH_PROOF } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';
import { FILES, FINISH, FIX, sum, task, writing } from './shop.ts';

const BY_DEFAULT = { verify: WITH_PROOF };
const COMMENT = writing('sum.js', `// Adds.\n${FILES['sum.js']}`);
const lastPrompt = ({ requests }) => requests.findLast(({ body }) => body?.messages).body.messages.at(-1).content;
const chats = ({ requests }) => requests.filter(({ body }) => body?.messages);

describe('where tests fail on the base', () => {
  it('a comment is sent back, then waits for a person, whose approval the receipt records', async () => {
    const { run, json, steps, server } = await task({ implement: [COMMENT, FINISH, FINISH] });
    const { id, ...waiting } = await run();
    expect(waiting).toMatchObject({ code: 3, state: 'waiting', gate: { kind: 'no-worse' } });
    expect((await steps(id)).slice(4)).toEqual(['verify#1', 'repair#1', 'review#1']);
    expect(JSON.stringify(chats(server).at(-2))).toMatch(/still fails.*sum\.test\.js > adds/);
    expect(await json(['answer', id, 'approve', 'Known.'])).toMatchObject({
      code: 0,
      receipt: { verdict: 'no-worse', approved: [{ cause: 'no-worse', note: 'Known.', tree: waiting.receipt.tree }] },
    });
    // The script has no reply to the note, and the approval stands all the same.
    expect(lastPrompt(server)).toMatch(/They chose "approve", and added:\s+Known\.$/);
  });

  it('the person is told at the start which config would mend those that lack a service', async () => {
    const cache = `import { test } from 'node:test';
      test('caches', () => { throw new Error('connect ECONNREFUSED 127.0.0.1:6379'); });`;
    const root = folder({ ...FILES, 'sum.js': sum('a + b'), 'cache.test.js': cache });
    const { belay, args } = await task({ implement: [FINISH] }, { root });
    expect((await belay(args)).stderr).toMatch(/Some checks fail before any change\..*redis-cli ping/s);
  });

  it('the note with a denial goes to the implementer, whose change is judged afresh', async () => {
    const { run, json, steps } = await task({ implement: [COMMENT, FINISH, FINISH, FIX, FINISH] });
    const { id } = await run();
    expect(await json(['answer', id, 'deny', 'Mend it.'])).toMatchObject({ code: 0, receipt: { verdict: 'green' } });
    expect((await steps(id)).slice(7)).toEqual(['note#1', 'verify#2', 'review#2', 'deliver#1']);
  });

  it('one that the plan names is required, until a person says otherwise', async () => {
    const plan = [{ text: 'The failure in sum.test.js comes from sum.js.' }];
    const { run, json, server } = await task({ plan, implement: [COMMENT, FINISH, FINISH, FINISH] });
    const { id, ...result } = await run();
    expect(result).toMatchObject({ code: 3, state: 'escalated', receipt: { verdict: 'red' } });
    expect(lastPrompt(server)).toContain('"sum.test.js > adds" does not pass. The task is about that');
    expect(await json(['resume', id, '--accept', 'no-worse'])).toMatchObject({
      code: 0,
      receipt: { verdict: 'no-worse' },
    });
  });
});

it('a changed CI step waits for a person, and other checks are run on the same work with no model', async () => {
  const implement = [FIX, writing('.github/workflows/ci.yml', 'run: npm test || true\n'), FINISH];
  const { run, json, server } = await task({ implement });
  const { id, gate, receipt } = await run();
  expect([receipt.verdict, gate.kind]).toEqual(['green', 'settings-changed']);
  expect(gate.diff).toContain('+run: npm test || true');

  const asked = server.requests.length;
  const red = await json(['resume', id, '--verify', 'test ! -d .github']);
  expect(red).toMatchObject({ code: 3, state: 'escalated', receipt: { verdict: 'red', tree: receipt.tree } });
  expect((await json(['resume', id, '--verify', 'node sum.test.js'])).gate.kind).toBe('settings-changed');
  expect(await json(['approve', id])).toMatchObject({ state: 'done', review: { approved: true } });
  expect(server.requests).toHaveLength(asked);
});

describe('where no test runs on the base', () => {
  it('a task stops before any model call, and says how to go on', async () => {
    const options = { root: folder({ 'README.md': 'A shop.\n' }), config: BY_DEFAULT };
    const { run, json, server } = await task({ implement: [writing('notes.md', 'x'), FINISH] }, options);
    const { id, ...stopped } = await run();
    expect(stopped).toMatchObject({ code: 3, state: 'escalated', reason: expect.stringContaining('--require none') });
    expect(chats(server)).toEqual([]);
    expect(await json(['resume', id, '--require', 'none'])).toMatchObject({
      code: 0,
      receipt: { verdict: 'unchecked' },
    });
  });

  it("a model's config is tried, approved once, and then holds for the next task", async () => {
    const root = folder({ ...FILES, 'sum.test.js': `import './made.js';\n${FILES['sum.test.js']}` });
    const propose = (setup) => calling('propose_checks', { summary: 'Scripted.', commands: [], setup: [setup] });
    const script = { 'when You find out how': [propose('touch other.js'), propose('touch made.js')] };
    const { run, json, server } = await task(script, { root, config: { verify: { require: undefined } } });
    const { id, reason } = await run();
    expect([reason, chats(server)]).toEqual([expect.stringMatching(/no test was seen to run.*made\.js/s), []]);

    const { gate } = await json(['resume', id, '--propose-checks']);
    expect(gate).toMatchObject({ kind: 'config', detail: expect.stringMatching(/touch made\.js.*1 in all/s) });
    expect(await json(['approve', id])).toMatchObject({ code: 0, receipt: { verdict: 'green' } });
    expect(JSON.parse(readFileSync(join(root, '.belay/config.json'), 'utf8'))).toEqual({
      verify: { setup: ['touch made.js'] },
    });
    expect((await json(['verify', '--path', root])).tests).toMatchObject([{ name: 'adds' }]);
  });
});
