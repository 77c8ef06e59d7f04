import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { attentionOf } from '../../../src/core/status.ts';
import { FILES, FINISH, FIX, sum, sumTest, verdict, writing } from '../../shells/cli/shop.ts';
import { calling } from '../../support/belay.ts';
import { contents, git, writeFiles } from '../../support/files.ts';
import { checkout, workspace } from './driver.ts';

const GREEN = { ...FILES, 'sum.js': sum('a + b') };
const EXPLORING = { 'when You explore': [{ text: 'Scripted findings.' }] };
const filesOf = ({ worktree }) => contents(worktree, { except: /^\.git$/ });
const zeroTest = (expected) => sumTest(expected).replace('adds', 'adds nothing').replace('2, 3', '2, 0');
const submit = (...tests) => calling('submit_tests', { summary: 'Scripted tests.', tests });

/** A task at the choice of its first coding step. */
async function ready(files, script) {
  const root = checkout(files);
  const { start, server } = await workspace(root, { ...EXPLORING, ...script });
  const task = await start({ kind: 'explore' });
  return Object.assign(await task.answer('exploration', 'other'), { root, server });
}

it("a denial takes back exactly the agent's changes, and an approval holds for the diff that was shown", async () => {
  const task = await ready(GREEN, {
    implement: [
      calling('run', {
        command: 'mkdir new && touch new/file && chmod +x sum.js && rm sum.test.js && echo x > Makefile',
      }),
      { text: 'The test was in the way.' },
      { text: 'Because.' },
      calling('give_up', { reason: 'Not without that.' }),
      writing('sum.js', sum('b + a')),
      calling('request_permission', { reason: 'May I swap them?' }),
    ],
  });
  writeFiles(task.worktree, { 'notes.txt': 'mine' });
  const before = filesOf(task);
  await task.answer('next-step', 'implement');
  expect(task.gate.detail).toMatch(/^The test was in the way[\s\S]*removed[\s\S]*- Makefile\n- sum.test.js/);
  const checked = task.count('verify');
  await task.answer('permission', 'ask', 'Why?');
  expect(task.count('verify')).toBe(checked);

  writeFiles(task.worktree, { 'notes.txt': 'mine, edited', Makefile: 'x\nmine\n' });
  await task.answer('permission', 'deny', 'Keep the test.');
  expect([task.gate.title, task.gate.diff]).toEqual([
    expect.stringMatching(/You have edited/),
    expect.stringContaining('+mine'),
  ]);
  await task.answer('take-back', 'approve');
  expect(filesOf(task)).toEqual({ ...before, 'notes.txt': 'mine, edited' });
  expect(task.gate.detail).toContain('Not without that.');
  await task.answer('blocked', 'repair');
  expect(task.gate.detail).toMatch(/^May I swap them\?/);

  writeFiles(task.worktree, { 'sum.js': sum('0 + a + b') });
  await task.answer('permission', 'approve');
  expect(task.view.commits).toEqual([]);
  expect(task.gate.diff).toContain('0 + a + b');
  await task.answer('permission', 'approve');
  expect(git(task.root, 'show', `${task.view.input.branch}:sum.js`)).toBe(sum('0 + a + b'));
}, 120_000);

it('repairs twice, then pauses with the diagnostics until a person asks for more', async () => {
  const wrong = (n) => [writing('sum.js', sum(`${n}`)), FINISH];
  const task = await ready(GREEN, {
    'when You refactor': [
      ...wrong(1),
      ...wrong(2),
      ...wrong(3),
      { text: 'It gives 3.' },
      writing('sum.js', sum('b + a')),
      FINISH,
    ],
  });
  await task.answer('next-step', 'refactor');
  expect([task.count('repair'), attentionOf(task.status)]).toEqual([2, 'problem']);
  expect(task.gate.detail).toContain('sum.test.js > adds');
  await task.answer('blocked', 'ask', 'What happened?');
  await task.answer('blocked', 'recheck');
  expect([task.count('repair'), task.view.commits.length]).toEqual([2, 0]);
  await task.answer('blocked', 'ask', 'Mend it, please.');
  expect(task.view.commits).toMatchObject([{ subject: 'Refactor: My task' }]);
}, 120_000);

it('takes only tests that ran and failed, with no others failing, and commits only what was checked', async () => {
  const root = checkout(GREEN);
  const { start } = await workspace(root, {
    'when You write tests': [
      calling('give_up', { reason: 'Nothing to test.' }),
      ...[writing('zero.test.js', 'import "./absent.js";'), submit('zero.test.js')],
      ...[writing('zero.test.js', zeroTest(2)), submit('adds nothing')],
      ...[writing('zero.test.js', zeroTest(9)), writing('other.test.js', sumTest(9)), submit('adds nothing')],
      ...[calling('run', { command: 'rm other.test.js; touch stub.js' }), submit('adds nothing')],
    ],
  });
  const task = await start({ kind: 'tests' });
  expect(task.gate.detail).toBe('Nothing to test.');
  await task.answer('scope', 'revise', 'Test zero.');
  const asked = task.entries.filter(({ type }) => type === 'prompted').map(({ text }) => text);
  expect(asked.slice(2)).toMatchObject(
    [/No test that ran has these names/, /must fail, but does not/].map((text) => expect.stringMatching(text)),
  );
  expect(task.gate.detail).toContain('other.test.js > adds');
  await task.answer('blocked', 'repair');
  expect(task.gate.detail).toMatch(/not tests:\*\*\n\n- stub.js$/);

  chmodSync(join(task.worktree, 'stub.js'), 0o755);
  await task.answer('tests', 'approve');
  expect(task.view.commits).toEqual([]);
  await task.answer('tests', 'approve');
  expect(task.state).toBe('done');
  expect(git(root, 'ls-tree', task.view.input.branch, 'stub.js')).toMatch(/^100755/);
}, 120_000);

it('needs a green baseline to work on existing tests, and passing tests must appear', async () => {
  const task = await ready(FILES, {
    'when You write tests': [writing('zero.test.js', zeroTest(2)), submit('absent'), submit('adds nothing')],
    implement: [FIX, FINISH],
  });
  await task.answer('next-step', 'implement');
  expect(task.count('implement')).toBe(0);
  await task.answer('baseline', 'other');
  await task.answer('next-step', 'passing-tests');
  expect(task.count('repair')).toBe(1);
  await task.answer('tests', 'approve');
  expect(task.view.tests).toEqual(['adds nothing']);
}, 120_000);

it('has checks proposed where none are found, runs none unapproved, and can fix a finding test first', async () => {
  const propose = (command) => calling('propose_checks', { summary: 'Scripted.', commands: [command] });
  const task = await ready(
    { 'list.txt': 'a\n' },
    {
      'when You review a change': [verdict(false, [{ severity: 'low', title: 'Nothing checks for c' }])],
      'when You write tests': [writing('list.txt', 'c\na\nb\n'), submit('sort -c list.txt')],
      'when You find out how': [propose('no-such-program'), propose('sort -c list.txt')],
      implement: [
        writing('list.txt', 'b\na\n'),
        FINISH,
        writing('list.txt', 'a\nb\n'),
        FINISH,
        writing('list.txt', 'a\nb\nc\n'),
        FINISH,
      ],
    },
  );
  await task.answer('next-step', 'implement');
  expect(task.count('verify') + task.count('adopt-checks')).toBe(0);
  await task.answer('checks', 'approve');
  expect(task.gate.detail).toContain('sort -c list.txt');
  await task.answer('checks', 'approve');
  expect(task.count('repair')).toBe(1);
  expect(task.view.receipt).toMatchObject({ verdict: 'green', checks: [{ command: 'sort -c list.txt' }] });

  await task.answer('next-step', 'code-review');
  await task.answer('findings', 'test-first');
  expect(task.server.requests.at(-1).raw).toContain('Nothing checks for c');
  expect(task.gate.detail).toContain('only their exit codes');
  await task.answer('tests', 'approve');
  await task.answer('next-step', 'implement');
  expect([task.view.findings[0].state, task.gate.choices.includes('code-review')]).toEqual(['fixed', true]);
}, 120_000);

it('keeps a finding until it is settled, commits no abandoned work unasked, and reports what was done', async () => {
  const critical = { severity: 'critical', title: 'It trusts its input' };
  const passes = [{ text: 'No verdict.' }, verdict(true, [critical])];
  const turns = [
    ...[writing('sum.js', sum('b + a')), FINISH],
    ...[writing('sum.js', sum('0 + b + a')), calling('give_up', { reason: 'Too hard.' })],
    ...[writing('sum.js', sum('1 * b + a')), calling('give_up', { reason: 'Still too hard.' })],
  ];
  const noisy = { type: 'module', scripts: { test: 'seq 5000 && node --test' } };
  const { start, server } = await workspace(checkout({ ...GREEN, 'package.json': noisy }), ({ tools, messages }) => {
    if (tools.includes('give_up')) return turns.shift();
    if (!tools.includes('verdict')) return FINISH;
    return messages.some(({ role }) => role === 'assistant')
      ? { text: 'No verdict.' }
      : (passes.shift() ?? verdict(true));
  });
  const task = await start({ kind: 'explore' });
  await task.answer('exploration', 'other', 'Mind the floats.');
  await task.answer('next-step', 'implement');
  expect(server.requests[1].raw).toContain('Mind the floats.');
  expect(task.reports()['checks-2.log']).toContain('\n2500\n');

  await task.answer('next-step', 'code-review');
  expect(task.gate.detail).toMatch(
    /^Code review is not done, because the reviewer gave no verdict.*never called verdict/,
  );
  await task.answer('next-step', 'code-review');
  await task.answer('findings', 'fix');
  await task.answer('blocked', 'other');
  await task.answer('next-step', 'code-review');
  expect(task.gate.diff).toContain('0 + b + a');
  await task.answer('leftovers', 'take-back');
  expect([filesOf(task)['sum.js'], task.view.commits.length]).toEqual([sum('b + a'), 1]);
  expect(task.view.findings).toMatchObject([{ ...critical, id: 1, state: 'open' }]);

  await task.answer('findings', 'dismiss-1', 'It is ours.');
  await task.answer('next-step', 'security-review');
  await task.answer('next-step', 'handoff', 'Thank you.');
  expect([task.state, server.requests.at(-1).raw]).toEqual(['done', expect.stringContaining('Thank you.')]);
  expect(task.view.pullRequest).toContain('Implement: My task');

  await task.reopen();
  await task.answer('next-step', 'implement');
  await task.answer('blocked', 'other');
  await task.answer('next-step', 'handoff');
  await task.answer('leftovers', 'keep');
  expect(task.view.commits.at(-1).subject).toBe("Keep an agent's unfinished work: My task");
  expect([task.view.pullRequest, task.reports()['pr-description.md']]).toEqual([undefined, undefined]);

  const copy = checkout({ ...GREEN, 'package.json': noisy });
  git(
    copy,
    'am',
    ...['0001-implement.patch', '0002-handoff.patch'].map((name) => join(task.worktree, '../reports', name)),
  );
  expect(contents(copy, { except: /^\.git$/ })['sum.js']).toBe(sum('1 * b + a'));
}, 120_000);

it('has tests approved unrun where a person goes on without checks', async () => {
  const task = await ready(
    { 'list.txt': 'a\n' },
    {
      'when You find out how': [calling('propose_checks', { summary: 'Scripted.', commands: [] })],
      'when You write tests': [writing('list.test.txt', 'b\n'), submit('has b')],
      implement: [writing('list.txt', 'a\nb\n'), FINISH],
    },
  );
  await task.answer('next-step', 'tests');
  await task.answer('checks', 'skip');
  expect([task.gate.detail, task.count('repair')]).toEqual([expect.stringMatching(/^\*\*These were not run/), 0]);
  await task.answer('tests', 'approve');
  await task.answer('next-step', 'implement');
  expect(task.view.commits.map(({ phase }) => phase)).toEqual(['tests', 'implement']);
}, 120_000);
