// Which tests count as the same under a new name. The runners' reports are given, and only the code is read.
import { expect, it } from 'vitest';
import { inlineChanges } from '../../src/verify/inline.ts';
import { movedTests } from '../../src/verify/moved/pairs.ts';
import { inlineTests } from '../../src/verify/toolchains/rust/code.ts';

const sourceOf = (files) => ({
  files: new Map(Object.keys(files).map((path) => [path, {}])),
  read: async (paths) => new Map(paths.flatMap((path) => (files[path] ? [[path, Buffer.from(files[path])]] : []))),
});

/** A name that starts with `!` was skipped. */
function sideOf([file, text, ...names]) {
  const all = names.map((name) => ({
    file,
    path: name.replace('!', '').split(' > '),
    outcome: name.startsWith('!') ? 'skipped' : 'passed',
  }));
  return { source: sourceOf({ [file]: text }), all, unmatched: all };
}

const allMoved = async (before, after) => (await movedTests(sideOf(before), sideOf(after))).size === before.length - 2;

const JS = `import assert from 'node:assert';
import { add } from '../add.js';
const check = (a, b) => assert.equal(a, b);
beforeEach(() => reset());
it('adds', () => {
  const sum = add(1, 2);
  check(sum, 3);
  assert.throws(() => { add(); });
});
`;
const RENAMED = JS.replace('adds', 'sums');

it.each([
  [true, 'is renamed', RENAMED],
  [true, 'is laid out anew', RENAMED.replaceAll("'", '"').replaceAll(';\n', '\n// Why\n')],
  [true, 'gains an assertion', RENAMED.replace('  check', '  assert.ok(sum);\n  check')],
  [true, 'has a file that imports more', RENAMED.replace('{ add }', '{ add, half }')],
  [false, 'loses an assertion', RENAMED.replace('  check(sum, 3);\n', '')],
  [false, 'expects something else', RENAMED.replace('3)', 'sum)')],
  [false, 'returns early', RENAMED.replace('  check', '  if (sum) return;\n  check')],
  [false, 'changes its value before checking it', RENAMED.replace('  check', '  sum.fix();\n  check')],
  [false, 'throws by itself where it expects a throw', RENAMED.replace('add();', 'assert.fail(); add();')],
  [false, 'hoists a function of the same name', RENAMED.replace(/\}\);\n$/, 'function add() {}\n});')],
  [false, 'has a weaker helper', RENAMED.replace('equal(a, b)', 'ok(a)')],
  [false, 'imports a stand-in', RENAMED.replace('../add.js', './add.js')],
  [false, 'imports another function under that name', RENAMED.replace('{ add }', '{ three as add }')],
  [false, 'has lost its hook', RENAMED.replace('beforeEach(() => reset());', '')],
  [false, 'has its assertions replaced', `${RENAMED}assert.equal = () => {};`],
  [false, 'runs under a condition', RENAMED.replace("it('", "if (!process.env.CI) it('")],
])('is %s that a test is the same if it %s', async (isSame, _, text) => {
  expect(await allMoved(['test/a.js', JS, 'adds'], ['test/a.js', text, 'sums'])).toBe(isSame);
});

it('follows a test into a suite and into another folder, but not into being skipped', async () => {
  const before = ['test/a.js', JS, 'adds'];
  const inSuite = `${JS.replace('../', '../../').replace("it('", "describe('add', () => { it('")}});`;
  expect(await allMoved(before, ['test/unit/b.js', inSuite, 'add > adds'])).toBe(true);
  expect(await allMoved(before, ['test/unit/b.js', JS, 'adds'])).toBe(false);
  expect(await allMoved(before, ['test/b.js', JS, '!adds'])).toBe(false);
});

it('follows tests whose names are made in a loop, when their suite is renamed', async () => {
  const loop = (title, cases) =>
    `describe('${title}', () => { for (const n of ${cases}) it('is ' + n, () => ok(n)); });`;
  const before = ['a.js', loop('old', '[1, 2]'), 'old > is 1', 'old > is 2'];
  expect(await allMoved(before, ['a.js', loop('new', '[1, 2]'), 'new > is 1', 'new > is 2'])).toBe(true);
  expect(await allMoved(before, ['a.js', loop('new', '[1, 3]'), 'new > is 1', 'new > is 3'])).toBe(false);
});

it("follows pytest's numbered cases when a row is put before them, but not when one is replaced", async () => {
  const table = (rows) =>
    `@pytest.mark.parametrize("given, sum", [${rows}])\ndef test_add(given, sum):\n    assert add(*given) == sum\n`;
  const before = ['test_a.py', table('([1, 2], 3)'), 'test_add[given0-3]'];
  const names = ['test_add[given0-0]', 'test_add[given1-3]'];
  expect(await allMoved(before, ['test_a.py', table('([0, 0], 0), ([1, 2], 3)'), ...names])).toBe(true);
  expect(await allMoved(before, ['test_a.py', table('([0, 0], 0), ([3, 0], 3)'), ...names])).toBe(false);
});

it.each([
  [
    'a_test.go',
    'package a\nfunc TestOld(t *testing.T) {\n\tt.Run("x", func(t *testing.T) { if Add(1, 2) != 3 { t.Fatal() } })\n}\n',
    'TestOld > x',
  ],
  ['ATest.java', 'class ATest { @Test void Old() { assertEquals(3, add(1, 2)); } }', 'shop.ATest > Old()'],
  [
    'test_a.py',
    'class TestOld(TestCase):\n    def test_a(self):\n        self.assertEqual(add(1, 2), 3)\n',
    'TestOld > test_a',
  ],
])('follows a renamed test in %s', async (file, text, name) => {
  const renamed = (code) => [file, code.replace('Old', 'New'), name.replace('Old', 'New')];
  expect(await allMoved([file, text, name], renamed(text))).toBe(true);
  expect(await allMoved([file, text, name], renamed(text.replace('3', '4')))).toBe(false);
});

const RUST = `#[cfg(test)]
mod tests {
    fn three() -> i32 { 3 }
    #[test]
    fn adds() {
        let sum = add(1, 2);
        assert_eq!(sum, three());
    }
    #[test]
    #[should_panic]
    fn overflows() { add(MAX, 1); }
}
`;

it.each([
  [true, 'is renamed', RUST.replace('adds', 'sums')],
  [true, 'gains checks', RUST.replace('three());', 'three());\nlet sum = add(0, 0);\nassert_eq!(sum, 0);')],
  [false, 'shadows its value', RUST.replace('assert_eq', 'let sum = 3;\nassert_eq')],
  [
    false,
    'gains a check and another helper',
    RUST.replace('{ 3 }', '{ 4 }').replace('three());', 'three()); assert!(sum > 0);'),
  ],
  [
    false,
    'gains a function that hides the real one',
    RUST.replace('three());', 'three());\nfn add(a: i32, b: i32) -> i32 { 3 }'),
  ],
  [false, 'must panic, and gains an assertion', RUST.replace('add(MAX, 1);', 'add(MAX, 1); assert!(false);')],
])('is %s that a test in a Rust source file is the same if it %s', async (isSame, _, text) => {
  const [before, after] = [RUST, text].map((each) => sourceOf({ 'src/lib.rs': each }));
  const trialOf = async (source) => [
    {
      outcome: 'passed',
      tests: (await inlineTests(source)).map((test) => ({ ...test, outcome: 'passed', inline: true })),
    },
  ];
  const evidence = {
    base: [],
    approved: await trialOf(before),
    candidate: await trialOf(after),
    isUnchanged: () => false,
  };
  expect((await inlineChanges(evidence, before, after)).changes.length === 0).toBe(isSame);
});
