// A small project with a bug, and what a model might do about it.
import { calling, model, user } from '../../support/belay.ts';
import { repository } from '../../support/files.ts';

export const sumTest = (expected) =>
  `import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { sum } from './sum.js';\n` +
  `test('adds', () => assert.equal(sum(2, 3), ${expected}));\n`;

export const sum = (body) => `export const sum = (a, b) => ${body};\n`;

export const FILES = {
  'package.json': { type: 'module', scripts: { test: 'node --test' } },
  'sum.js': sum('a - b'),
  'sum.test.js': sumTest(5),
};

export const writing = (path, content) => calling('write', { path, content });
export const FIX = writing('sum.js', sum('a + b'));
export const FINISH = { text: 'Scripted summary.' };
export const verdict = (approved, findings = []) =>
  calling('verdict', { approved, summary: 'Scripted review.', findings });

/** Sets up a task. `script` replaces sections of a script that fixes the bug at once. */
export async function task(script = {}, { root = repository(FILES), config } = {}) {
  const sections = { plan: [{ text: 'Scripted plan.' }], implement: [FIX, FINISH], review: [verdict(true)], ...script };
  const server = await model(typeof script === 'function' ? script : sections);
  const me = user(config);
  const args = ['run', 'fix sum', '--path', root, ...server.flags];
  const steps = async (id) =>
    (await me.journal(id)).filter(({ type }) => type === 'step-finished').map(({ step }) => step);
  return { ...me, root, server, args, steps, run: (...more) => me.json([...args, ...more]) };
}

/** The test under another name and with a weaker assertion, which a person must approve. */
export const REWRITTEN_TEST = sumTest(5).replace('adds', 'sums').replace('equal', 'ok');
