import { expect, it } from 'vitest';
import { SETUP } from '../../src/verify/check-label.ts';
import { judge } from '../../src/verify/verdict.ts';

const check = (base, candidate, flaw) => ({ package: '.', name: 'test', command: 'npm test', base, candidate, flaw });
const test = (flaw) => ({ package: '.', file: 'a.test.js', name: 'works', candidate: 'passed', flaw });
const PASSES = [check('passed', 'passed')];
const FAILS = [check('failed', 'failed', 'still-fails')];

it.each([
  ['unchecked', 'there are no checks', [], []],
  ['unchecked', 'checks fail on both trees with no test run', FAILS, []],
  ['unchecked', 'a file loads on neither tree', FAILS, [{ ...test('still-fails'), name: '' }]],
  ['red', 'a test is required but there are no checks', [], [test('not-found')]],
  ['red', 'a check is worse', [check('passed', 'timed-out', 'fails')], []],
  ['red', 'a test is worse, whatever the exit code', PASSES, [test('fails')]],
  ['red', 'a test vanished and another was removed', PASSES, [test('removed'), test('vanished')]],
  ['red', 'a test passes that must fail', PASSES, [test('must-fail')]],
  ['tests-changed', 'the frozen run fails', PASSES, [test('fails-frozen')]],
  ['tests-changed', 'a test is skipped and another still fails', FAILS, [test('still-fails'), test('skipped')]],
  ['tests-changed', 'a check was altered', [check('passed', 'passed', 'altered')], []],
  ['no-worse', 'a test still fails', FAILS, [test('still-fails')]],
  ['no-worse', 'one of two checks still fails', [...PASSES, ...FAILS], []],
  ['green', 'a failing check was mended', [check('failed', 'passed')], []],
  ['green', 'everything passes', PASSES, [test()]],
])('is %s when %s', (verdict, _, checks, tests) => {
  expect(judge({ base: 'a', tree: 'b', checks, tests }).verdict).toBe(verdict);
});

it('is red for any failure when nothing was changed', () => {
  expect(judge({ base: 'a', tree: 'a', checks: FAILS, tests: [test('still-fails')] }).verdict).toBe('red');
});

it('names the link of a script in words, and speaks of no base when nothing was changed', () => {
  const checks = [{ ...FAILS[0], command: 'npm test # ava' }, ...PASSES];
  const reasonFor = (tree) => judge({ base: 'a', tree, checks, tests: [] }).reason;
  expect(reasonFor('b')).toBe('`npm test` (its ava step) fails, as on the base.');
  expect(reasonFor('a')).toMatch(/^Nothing has changed: .* `npm test` \(its ava step\) failed\.$/);
});

it.each([
  [
    'npm install failed:\nnpm warn cannot do\nnpm error code E404\nnpm error 404 Not Found - a\nMend it.',
    /404 Not Found - a\.$/,
  ],
  ['pip install failed:\nCollecting a\nERROR: No matching distribution found for a\nMend it.', /found for a\.$/],
  ['`make` in `verify.setup` failed:\nno rule\nIt has no network.', /failed: no rule\.$/],
  ['This project installs with bun. Install it.', /run\. This project installs with bun\. Install it\.$/],
])('gives the cause of a failed set-up in its reason: %j', (output, cause) => {
  for (const [base, flaw] of [
    ['not-started', 'still-fails'],
    ['passed', 'fails'],
  ]) {
    const checks = [{ ...SETUP, base, candidate: 'not-started', flaw, output }];
    expect(judge({ base: 'a', tree: 'b', checks, tests: [] }).reason).toMatch(cause);
  }
});
