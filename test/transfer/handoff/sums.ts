// A project whose first commit has the same id wherever it is made, and a feature task for it.
import { execFileSync } from 'node:child_process';
import { FINISH, FIX, verdict, writing } from '../../shells/cli/shop.ts';
import { calling } from '../../support/belay.ts';
import { folder, git } from '../../support/files.ts';

const testOf = (name, a, b) =>
  `import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { sum } from './sum.js';\n` +
  `test('${name}', () => assert.equal(sum(${a}, ${b}), ${a + b}));\n`;

function named(root) {
  git(root, 'config', 'user.name', 'Test');
  git(root, 'config', 'user.email', 'test@example.invalid');
  return root;
}

/** The fixture's tasks begin at this commit, so nothing in it may change. */
export function sums() {
  const root = folder({
    '.gitignore': '*.log\n',
    'package.json': '{"type":"module","scripts":{"test":"node --test"}}\n',
    'sum.js': 'export const sum = (a, b) => a - b;\n',
    'zero.test.js': testOf('zero', 0, 0),
  });
  git(root, 'init', '-qb', 'main');
  git(named(root), 'add', '-A');
  const date = '2020-01-01T00:00:00Z';
  const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  execFileSync('git', ['commit', '-qm', 'Start'], { cwd: root, env });
  return root;
}

export function cloneOf(root) {
  const clone = folder();
  git(clone, 'clone', '-q', '--no-local', '--single-branch', root, '.');
  return named(clone);
}

/** `problem` goes into the specification, and so into a gate's hash. */
export const script = (problem = 'Sums are wrong.') => ({
  'when You interview': [
    calling('specify', {
      reply: 'Scripted.',
      specification: { problem, behaviour: 'They add.', criteria: ['2 + 3 is 5.'] },
    }),
  ],
  'when You write tests': [
    writing('one.test.js', testOf('one', 1, 0)),
    calling('submit_tests', { summary: 'Scripted cover.', tests: ['one'] }),
    writing('adds.test.js', testOf('adds', 2, 3)),
    calling('submit_tests', { summary: 'Scripted regression.', tests: ['adds'] }),
  ],
  'when You refactor': [FINISH],
  implement: [FIX, FINISH],
  review: [verdict(true)],
  chat: [{ text: 'Scripted answer.' }, { text: 'Scripted second answer.' }],
});

/** Leaves a task with one commit, and uncommitted tests that wait for approval. */
export async function atTestApproval({ start }) {
  const task = await start({ kind: 'feature', name: 'Sums' });
  await task.answer('specification', 'approve');
  await task.answer('next-step', 'passing-tests');
  await task.answer('tests', 'approve');
  return task.answer('next-step', 'tests');
}
