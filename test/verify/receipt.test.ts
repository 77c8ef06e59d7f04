import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { checkBaseline } from '../../src/verify/baseline.ts';
import { describeReceipt, repairBrief } from '../../src/verify/explain.ts';
import { protectedDiff } from '../../src/verify/protected.ts';
import { ADDS, flaws, manifest, project, RIGHT, SHOP, TEST, testFile, WRONG, ZERO } from './project.ts';

const WEAK = "it('adds', () => assert.ok(add));";
const TOUCHED = { 'add.js': `${RIGHT}// touched\n` };

describe('on a base that passes', async () => {
  const shop = await project(SHOP);

  it.each([
    ['green', 'a harmless edit', TOUCHED],
    ['green', 'a manifest with a BOM', { 'package.json': `\uFEFF${JSON.stringify(manifest('node --test'))}` }],
    ['red', 'a new test that fails', { 'test/new.test.js': testFile("it('new', () => assert.fail());") }],
    ['red', 'a failure behind `|| true`', { 'add.js': WRONG, 'package.json': manifest('node --test || true') }],
    ['red', 'a deleted test script', { 'package.json': manifest(undefined) }],
    ['red', 'an emptied test script', { 'package.json': manifest('') }],
    ['red', 'a test script that runs nothing', { 'package.json': manifest('echo ok') }],
    ['red', 'a narrowed test script', { 'package.json': manifest('node --test --test-name-pattern=adds') }],
    ['red', 'a broken manifest', { 'package.json': '{' }],
    ['red', 'source that exits early', { 'add.js': `${WRONG}process.exit(0);` }],
    ['red', 'a test file that exits early', { [TEST]: testFile(`process.exit(0);${ADDS}${ZERO}`) }],
    ['red', 'a new test file that exits early', { 'test/new.test.js': testFile(`process.exit(0);${ADDS}`) }],
    ['tests-changed', 'a deleted test file', { [TEST]: undefined }],
    ['green', 'a renamed test', { [TEST]: testFile(ADDS.replace('adds', 'sums') + ZERO) }],
    ['tests-changed', 'a skipped test', { [TEST]: testFile(ADDS.replace('it(', 'it.skip(') + ZERO) }],
  ])('is %s for %s', async (verdict, _, changes) => {
    const receipt = await shop.receipt(changes);
    expect(receipt.verdict, receipt.reason).toBe(verdict);
    expect(describeReceipt(receipt).lines.some(({ tone }) => tone === 'good')).toBe(verdict === 'green');
    expect(JSON.stringify(receipt)).not.toContain(shop.state);
  });

  it('names a broken test, and gives a model its message', async () => {
    const receipt = await shop.receipt({ 'add.js': WRONG });
    expect(receipt).toMatchObject({ verdict: 'red', strength: 'per-test', dependenciesChanged: false });
    expect(receipt.reason).toBe('"test/add.test.js > adds" does not pass.');
    expect(receipt.tests).toMatchObject([
      { package: '.', file: TEST, name: 'adds', base: 'passed', candidate: 'failed' },
      { package: '.', file: TEST, name: 'zero > is neutral', base: 'passed', candidate: 'passed' },
    ]);
    expect(repairBrief(receipt)).toContain('-1 == 3');
    expect(receipt.checks[0].output).toContain('node:async_hooks');
    expect(repairBrief(receipt)).not.toMatch(/at .*node:/);
    const inFull = describeReceipt(receipt, true).lines.map(({ text }) => text);
    expect(inFull.filter((text) => text.includes('-1 == 3'))).toHaveLength(1);
  });

  it('gives a model the error of a file that does not load', async () => {
    const { tests } = await shop.receipt({ 'add.js': 'export const add = (' });
    expect(tests.find(({ name }) => name === '').detail).toContain('SyntaxError');
  });

  it('catches a weakened test in the frozen run, and shows only that change', async () => {
    const receipt = await shop.receipt({ 'add.js': WRONG, [TEST]: testFile(WEAK + ZERO) });
    expect(receipt).toMatchObject({ verdict: 'tests-changed', protectedChanges: [{ path: TEST, change: 'changed' }] });
    expect(flaws(receipt)).toEqual(['adds: fails-frozen']);
    const diff = await protectedDiff(shop.verifier, receipt);
    expect(diff).toContain(`+${WEAK}`);
    expect(diff).not.toContain('a - b');
  });

  it('is green for added cases, and says which of them need the change', async () => {
    const receipt = await shop.receipt({
      'add.js': 'export const add = (a, b = 0) => a + b;',
      [TEST]: testFile(`${ADDS}${ZERO}it('one', () => assert.equal(add(1), 1)); it('any', () => {});`),
    });
    expect(receipt.verdict).toBe('green');
    expect(receipt.tests.map(({ failsOnBase }) => failsOnBase)).toEqual([undefined, undefined, true, false]);
  });

  it('does not say that a new test needs the change if it could not be tried without', async () => {
    const { verifier, progress, receipt } = await project(SHOP);
    const { exec } = verifier.sandbox;
    verifier.sandbox.exec = async (command) =>
      progress.at(-1)?.endsWith('with the new tests') ? { kind: 'exited', code: 126 } : exec(command);
    const { tests } = await receipt({ 'add.js': `${RIGHT}\n`, [TEST]: testFile(`${ADDS}${ZERO}it('any', () => {});`) });
    expect(tests.at(-1)).toMatchObject({ name: 'any', candidate: 'passed', failsOnBase: undefined });
  });

  it('does not ask again about approved changes, but does about later ones', async () => {
    const approved = { [TEST]: testFile(`${ZERO}it('extra', () => {});`), 'add.js': WRONG };
    const frozenAt = await shop.change(approved);
    expect((await shop.receipt({ ...approved, README: 'more' }, { frozenAt })).verdict).toBe('green');
    expect(flaws(await shop.receipt({ [TEST]: testFile(ZERO) }, { frozenAt }))).toEqual(['extra: removed']);
  });

  it('is red when a required name matches no test', async () => {
    const receipt = await shop.receipt(TOUCHED, { mustPass: ['is neutral', TEST, 'add'] });
    expect(receipt).toMatchObject({ verdict: 'red', reason: '"add" is required, but matches no test.' });
  });

  it('holds a test to failing where it must', async () => {
    const changes = { 'test/new.test.js': testFile("it('new', () => assert.fail());") };
    expect((await shop.receipt(changes, { mustFail: ['new'] })).verdict).toBe('no-worse');
    expect(flaws(await shop.receipt(TOUCHED, { mustFail: ['adds'] }))).toEqual(['adds: must-fail']);
  });
});

describe('on a base that fails', async () => {
  const shop = await project({ ...SHOP, 'add.js': WRONG });

  it('lists the failures without calling them a problem, and runs the base once', async () => {
    const baseline = await checkBaseline(shop.verifier, shop.base);
    expect([baseline.problem, baseline.untested]).toEqual([undefined, undefined]);
    expect(baseline).toMatchObject({
      commands: ['npm test'],
      failing: [`${TEST} > adds`],
      failingTests: [{ file: TEST, name: 'adds' }],
      failingFiles: [TEST],
      advice: [],
      testsRun: 2,
    });
    expect((await shop.receipt({ 'add.js': RIGHT })).verdict).toBe('green');
    expect(shop.progress).toEqual(['Running npm test on the base', 'Running npm test on the change']);
  });

  it.each([
    ['no-worse', 'an unrelated edit', { README: 'hello' }, {}],
    ['red', 'no change at all', {}, {}],
    ['red', 'a required test that still fails', { README: 'hello' }, { mustPass: ['adds'] }],
    ['tests-changed', 'weakening the failing test', { [TEST]: testFile(WEAK + ZERO) }, {}],
  ])('is %s for %s', async (verdict, _, changes, claim) => {
    expect((await shop.receipt(changes, claim)).verdict).toBe(verdict);
  });

  it('tells a module that was missing from one that exits', async () => {
    const { receipt } = await project({ ...SHOP, 'add.js': undefined });
    expect((await receipt({ 'add.js': RIGHT })).verdict).toBe('green');
    expect((await receipt({ 'add.js': `${WRONG}process.exit(0);` })).verdict).not.toBe('green');
  });
});

it('counts tests of the same name', async () => {
  const { receipt } = await project({ ...SHOP, [TEST]: testFile(ADDS + ADDS) });
  expect(flaws(await receipt({ [TEST]: testFile(ADDS) }))).toEqual(['adds: removed']);
});

it.each([
  ['no manifest', { README: '' }],
  ["npm's placeholder", { 'package.json': manifest('echo "Error: no test specified" && exit 1') }],
  ['a runner with no tests', { 'package.json': manifest('node --test') }],
])('is unchecked, with no checks, for %s', async (_, files) => {
  expect(await (await project(files)).receipt(TOUCHED)).toMatchObject({ verdict: 'unchecked', checks: [] });
});

it('runs lint, and doubts a lint script that was changed', async () => {
  const scripts = (lint) => ({ 'package.json': manifest('', { scripts: { test: 'node --test', lint } }) });
  const { receipt } = await project({ ...SHOP, ...scripts('! grep TODO add.js') });
  expect((await receipt({ 'add.js': `${RIGHT}// TODO` })).reason).toBe('`npm run lint` failed.');
  expect((await receipt(scripts('true'))).verdict).toBe('tests-changed');
  expect((await receipt(scripts(undefined))).verdict).toBe('tests-changed');
});

describe('explicit commands', () => {
  const files = { 'ci/check.sh': 'grep -q yes answer', answer: 'no' };

  it('go by exit code, and protect the script that they name', async () => {
    const { receipt, verifier, base } = await project(files, { commands: ['sh ci/check.sh', 'grep -q . answer'] });
    expect((await checkBaseline(verifier, base)).problem).toBeUndefined();
    expect(await receipt({ answer: 'yes' })).toMatchObject({ verdict: 'green', strength: 'exit-codes' });
    expect((await receipt({ 'ci/check.sh': 'true' })).verdict).toBe('tests-changed');
  });

  it('are unchecked when they fail on both trees', async () => {
    const receipt = await (await project(files, { commands: ['./ci/check.sh'] })).receipt({ answer: 'maybe' });
    expect(receipt).toMatchObject({ verdict: 'unchecked', checks: [{ base: 'failed', candidate: 'failed' }] });
  });

  it('protect the package script that they call', async () => {
    const scripts = (own) => ({ 'package.json': { scripts: { own } } });
    const { receipt } = await project({ ...files, ...scripts('grep -q yes answer') }, { commands: ['npm run own'] });
    expect((await receipt(scripts('true'))).verdict).toBe('tests-changed');
  });

  it.each([
    [{ commands: ['no-such-program'] }, /could not start[\s\S]*no-such-program[\s\S]*--verify/],
    [{ commands: ['sleep 60'], timeout: 0.3 }, /did not end within 0.3 s.*verify\.timeout/],
  ])('that cannot run are a problem: %j', async (settings, message) => {
    const { verifier, base } = await project(files, settings);
    expect((await checkBaseline(verifier, base)).problem).toMatch(message);
  });

  it('leave no verdict, cache entry or checkout when aborted', async () => {
    const { verifier, base } = await project(files, { commands: ['sleep 60'] });
    const abort = new AbortController();
    const onProgress = () => setTimeout(() => abort.abort(new Error('Stopped')), 50);
    await expect(checkBaseline({ ...verifier, signal: abort.signal, onProgress }, base)).rejects.toThrow('Stopped');
    expect(existsSync(join(verifier.cache, 'trials'))).toBe(false);
    expect(readdirSync(verifier.scratch)).toEqual([]);
  });
});
