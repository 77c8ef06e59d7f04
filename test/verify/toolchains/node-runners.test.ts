import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needing } from '../../support/programs.ts';
import { ADDS, flaws, manifest, project, RIGHT, SHOP, TEST, testFile, WRONG, ZERO } from '../project.ts';

const outcomes = ({ tests }) => tests.map(({ file, name, base, candidate }) => [file, name, base, candidate]);
const BROKEN = [
  [TEST, 'adds', 'passed', 'failed'],
  [TEST, 'zero > is neutral', 'passed', 'passed'],
];

describe('node:test', () => {
  it.each([
    'node --test --test-reporter=dot',
    'node --test --test-reporter tap --test-reporter-destination out.tap',
    'node add.js && node --test test/*.test.js',
    'NODE_OPTIONS=--no-warnings node --test',
    'npm run --silent unit',
    `node --check ${TEST} && node --test`,
    `node ${TEST}`,
  ])('reports each test under `%s`', async (test) => {
    const scripts = { test, unit: 'node --test' };
    const { receipt } = await project({ ...SHOP, 'package.json': manifest(test, { scripts }) });
    expect(outcomes(await receipt({ 'add.js': WRONG }))).toEqual(BROKEN);
  });

  it('sees an early exit in a file that is run without --test', async () => {
    const { receipt } = await project({ ...SHOP, 'add.js': undefined }, { commands: [`node ${TEST}`] });
    expect((await receipt({ 'add.js': `${WRONG}process.exit(0);` })).verdict).toBe('red');
  });

  it('reports each test under an explicit command', async () => {
    const { receipt } = await project(SHOP, { commands: ['node --test'] });
    expect(outcomes(await receipt({ 'add.js': WRONG }))).toEqual(BROKEN);
  });

  it('does not count a failing todo, nor the tests of a runner that a test starts', async () => {
    const inner = `import { spawnSync } from 'node:child_process';
      it.todo('later', () => assert.fail());
      it('nests', () => assert.equal(spawnSync('node', ['--test', 'inner.js'], { env: { ...process.env, NODE_TEST_CONTEXT: undefined } }).status, 1));`;
    const files = { ...SHOP, [TEST]: testFile(inner), 'inner.js': "throw new Error('inner');" };
    const receipt = await (await project(files)).receipt({});
    expect(receipt.verdict).toBe('green');
    expect(receipt.tests.map(({ name, candidate }) => `${name} ${candidate}`)).toEqual([
      'later skipped',
      'nests passed',
    ]);
  });

  it('protects a test file of any name', async () => {
    const files = { 'package.json': manifest('node --test qa/*'), 'add.js': RIGHT, 'qa/sums.js': testFile(ADDS) };
    const changes = { 'add.js': WRONG, 'qa/sums.js': testFile("it('adds', () => {});") };
    expect(flaws(await (await project(files)).receipt(changes))).toEqual(['adds: fails-frozen']);
  });
});

describe('Vitest', async () => {
  const installed = join(import.meta.dirname, '../../../node_modules');
  const { verifier, receipt } = await project({
    'package.json': manifest(
      `mkdir node_modules && ln -s '${installed}/vitest' node_modules && '${installed}/.bin/vitest'`,
    ),
    'add.js': RIGHT,
    [TEST]: testFile(ADDS + ZERO, 'vitest'),
    // Vite 6.4 itself refuses to load a file from outside the project.
    'vitest.config.js': `const load = (id) => { if (id.startsWith('/') && !id.startsWith(process.cwd())) throw new Error(id); };
      export default { plugins: [{ name: 'strict', load }] };`,
  });
  // This checkout's own Vitest stands in for an installed one, wherever the checkout lies.
  const { sandbox } = verifier;
  const exec = (command) =>
    sandbox.exec({ ...command, mounts: [...command.mounts, { path: installed, writable: false }] });
  verifier.sandbox = { ...sandbox, exec };

  it('reports each test, with its message', async () => {
    const broken = await receipt({ 'add.js': WRONG });
    expect(outcomes(broken)).toEqual(BROKEN);
    expect(broken.tests[0].detail).toContain('-1 == 3');
  });

  it('is red when a changed config leaves the tests out', async () => {
    const config = "export default { test: { include: ['none'], passWithNoTests: true } };";
    const narrowed = await receipt({ 'vitest.config.js': config });
    expect(narrowed.verdict).toBe('red');
    expect(flaws(narrowed)).toEqual(['adds: vanished', 'zero > is neutral: vanished']);
  });

  it('is red when the source exits early', async () => {
    expect(flaws(await receipt({ 'add.js': `${RIGHT}process.exit(0);` }))).toContain(': fails');
  });
});

for (const runner of ['jest', 'mocha']) {
  needing(runner)(`${runner} reports each test though it is told to bail, and an early exit is red`, async () => {
    const { receipt } = await project({
      'package.json': { scripts: { test: `${runner} --bail` } },
      'add.js': 'exports.add = (a, b) => a + b;',
      [TEST]: `const assert = require('node:assert');\nconst { add } = require('../add.js');\n${ADDS}${ZERO}`,
    });
    expect(outcomes(await receipt({ 'add.js': 'exports.add = (a, b) => a - b;' }))).toEqual(BROKEN);
    expect((await receipt({ 'add.js': 'process.exit(0);' })).verdict).toBe('red');
  });
}

it('lets a test edit a line as it can in a terminal', async () => {
  const typing = `const input = new (require('node:stream').PassThrough)();
    const editor = require('node:readline').createInterface({ input, terminal: true });
    input.write('ab\\x7f');
    setImmediate(() => process.exit(editor.line === 'a' ? 0 : 1));`;
  const { receipt } = await project({ 'check.cjs': typing }, { commands: ['node check.cjs'] });
  expect((await receipt({})).verdict).toBe('green');
});
