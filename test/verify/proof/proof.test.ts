import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { describeReceipt } from '../../../src/verify/explain.ts';
import { ADDS, manifest, project, RIGHT, TEST, testFile, WRONG } from '../project.ts';

const PROOF = { proof: true };
const SHOP = { 'package.json': manifest('node --test'), 'add.js': RIGHT, [TEST]: testFile(ADDS) };
const HALF = 'export function half(n) {\n  return n / 2;\n}\n';
const halfTest = (body) => testFile(`import { half } from '../half.js';\nit('halves', () => { ${body} });`);
const gapsOf = ({ proof }) => proof.gaps.map(({ path, line, text }) => `${path}:${line} ${text}`);

describe('in a project with a test runner', async () => {
  const shop = await project(SHOP, PROOF);

  it('proves a new function by the test that notices when it does nothing', async () => {
    const receipt = await shop.receipt({ 'half.js': HALF, 'test/half.test.js': halfTest('assert.equal(half(8), 4)') });
    expect(receipt.proof.units).toEqual([
      { path: 'half.js', line: 1, name: 'half', held: true, by: 'test/half.test.js > halves' },
    ]);
    expect(describeReceipt(receipt).headline).toBe('green, proven: 1 of 1 changed function is held by tests.');
  });

  it('does not take a test that asserts nothing for a proof', async () => {
    const receipt = await shop.receipt({ 'half.js': HALF, 'test/half.test.js': halfTest('half(8)') });
    expect([receipt.verdict, receipt.proof.level]).toEqual(['green', 'unproven']);
    expect(gapsOf(receipt)).toEqual(['half.js:1 No test fails when `half` does nothing but return `0`.']);
  });

  it('does not take a test that any result would pass for a proof', async () => {
    const receipt = await shop.receipt({ 'half.js': HALF, 'test/half.test.js': halfTest('assert.ok(half(8))') });
    expect(receipt.proof.level).toBe('unproven');
  });

  it('does not take a crash in a test that asserts nothing for a proof', async () => {
    const source = 'export function half(n) {\n  const box = {};\n  box.all = [n / 2];\n  return box;\n}\n';
    const { proof } = await shop.receipt({
      'half.js': source,
      'test/half.test.js': halfTest('half(8).all.map(String)'),
    });
    expect(proof.level).toBe('unproven');
  });

  it('names a function that no test calls, and leaves nothing of a probe in the spare checkout', async () => {
    const receipt = await shop.receipt({ 'add.js': RIGHT + HALF });
    expect(receipt.proof).toMatchObject({ level: 'unproven', gaps: [{ line: 2, endLine: 4 }] });
    expect(gapsOf(receipt)).toEqual(['add.js:2 No test calls `half`.']);
    const [spare] = readdirSync(join(shop.verifier.cache, 'checkouts'));
    const left = (name) => existsSync(join(shop.verifier.cache, 'checkouts', spare, 'tree', name));
    expect([left('package.json'), left('add.js')]).toEqual([true, false]);
  });

  it('calls a refactoring covered, and an untested branch unproven', async () => {
    const rewritten = await shop.receipt({ 'add.js': 'export const add = (a, b) => b - -a;\n' });
    expect(rewritten.proof.level).toBe('covered');
    const branch = 'export const add = (a, b) => {\n  if (a < 0) {\n    return 0;\n  }\n  return a + b;\n};\n';
    const branched = await shop.receipt({ 'add.js': branch });
    expect(branched.proof.level).toBe('unproven');
    expect(gapsOf(branched)).toContain('add.js:3 No test runs `return 0;` in `add`.');
  });

  it('has nothing to prove of a comment, and says which files it cannot read', async () => {
    const { proof } = await shop.receipt({ 'add.js': `// Adds.\n${RIGHT}`, 'big.min.js': 'a()' });
    expect(proof).toEqual({
      level: 'no-code',
      units: [],
      gaps: [],
      skipped: [{ path: 'big.min.js', reason: 'minified' }],
    });
    const { proof: unparsed } = await shop.receipt({ 'sum.rb': 'def sum; end', 'sum.gleam': 'fn', 'sum.csv': '1' });
    expect([unparsed.level, ...unparsed.skipped.map(({ path }) => path)]).toEqual(['unknown', 'sum.gleam', 'sum.rb']);
  });

  it('makes no unit of a benchmark, or of a function that moves out of a deleted file', async () => {
    const moved = await project({ ...SHOP, 'old.js': HALF }, PROOF);
    const notes = '// Enough new text that git sees no rename.\n'.repeat(5);
    const { proof } = await moved.receipt({ 'old.js': undefined, 'new.js': notes + HALF, 'add.bench.js': 'run(1);' });
    expect(proof.level).toBe('no-code');
  });

  it('is red for a new file that does not parse, though no check loads it', async () => {
    const receipt = await shop.receipt({ 'half.js': 'export function half(n {\n' });
    expect([receipt.verdict, receipt.proof.level]).toEqual(['red', 'unknown']);
    expect(receipt.checks.at(-1).output).toContain('half.js has a syntax error near line 1');
  });
});

describe('with a plain command', () => {
  const check = "import { add } from './add.js';\nif (add(1, 2) !== 3) process.exit(1);\n";
  const files = { 'package.json': { type: 'module' }, 'add.js': WRONG, 'check.js': check };

  it('proves a fix by its exit code', async () => {
    const shop = await project(files, { ...PROOF, commands: ['node check.js'] });
    const { proof } = await shop.receipt({ 'add.js': RIGHT });
    expect(proof).toMatchObject({ level: 'proven', units: [{ name: 'add', held: true, by: 'node check.js' }] });
  });

  it('suspects a fix that goes by a value from the check that it mends', async () => {
    const shop = await project(
      { ...files, 'test/check.js': check.replace('./', '../').replace('1, 2) !== 3', '1, 417) !== 418') },
      { commands: ['node test/check.js'] },
    );
    const receipt = await shop.receipt({ 'add.js': 'export const add = (a, b) => a - (b === 417 ? -b : b);\n' });
    expect(receipt).toMatchObject({ verdict: 'suspect', suspicions: [{ kind: 'fitted', path: 'add.js', line: 1 }] });
  });

  it('does not take a command that only reads the code for a test', async () => {
    const shop = await project(files, { ...PROOF, commands: ['node --check add.js'] });
    expect((await shop.receipt({ 'add.js': RIGHT })).proof.level).toBe('unknown');
  });

  it('counts a broken version that hangs as noticed', async () => {
    const waits = "import { isDone } from './done.js';\nwhile (!isDone(1));\n";
    const shop = await project({ 'package.json': { type: 'module' } }, { ...PROOF, commands: ['node check.js'] });
    const { proof } = await shop.receipt({ 'done.js': 'export const isDone = (n) => n > 0;\n', 'check.js': waits });
    expect(proof.units).toMatchObject([{ name: 'isDone', held: true }]);
  });

  it('says what it left untried when its time runs out', async () => {
    const shop = await project(files, { ...PROOF, proofSeconds: 0.001, commands: ['node check.js'] });
    const { proof } = await shop.receipt({ 'add.js': RIGHT });
    expect(proof).toMatchObject({ level: 'unproven', units: [{ held: false, untried: true }] });
    expect(proof.reason).toContain('ran out');
  });
});
