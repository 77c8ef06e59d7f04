import { describe, expect, it } from 'vitest';
import { firstBreaksOf } from '../../../src/verify/proof/breaks.ts';
import { faultsOf } from '../../../src/verify/proof/faults.ts';
import { applyEdits } from '../../../src/verify/proof/grammar.ts';
import { probesOf } from '../../../src/verify/proof/probes.ts';
import { questionsFor } from '../../../src/verify/proof/questions.ts';
import { unitsOf } from '../../../src/verify/proof/units.ts';
import { parse } from '../../../src/verify/syntax/parse.ts';

async function units(path, before, after) {
  const old = before === undefined ? undefined : await parse(path, before);
  return unitsOf([{ path, before: old, after: await parse(path, after), addedLines: new Set() }]);
}

describe('a change makes no unit', () => {
  it.each([
    ['comments', 'a.js', 'function f(a) { return a; }', '// Gives a.\nfunction f(a) {\n  return a; /* same */\n}'],
    [
      'layout',
      'a.js',
      "const f = a => { if (a) return 'x' }",
      'const f = (a) => {\r\n  if (a) {\r\n    return "x";\r\n  }\r\n};',
    ],
    [
      'imports',
      'a.js',
      'function f() {}',
      "import a from 'a';\nconst b = require('b');\nfunction f() {}\nmodule.exports = { f };",
    ],
    ['types', 'a.ts', 'function f(a) { return a; }', 'type A = 1;\nfunction f<T>(a?: T): A { return a! as A; }'],
    [
      'hints and docs',
      'a.py',
      'def f(a, b=1):\n    return a\n',
      'import os\n\ndef f(a: int, b: int = 1) -> int:\n    """Gives a."""\n    return (a)\n',
    ],
    [
      'order',
      'a.py',
      'def f():\n    return 1\ndef g():\n    return 2\n',
      'def g():\n    return 2\ndef f():\n    return 1\n',
    ],
    ['a struct', 'a.go', 'package a', 'package a\nimport "io"\ntype T struct{ r io.Reader }'],
    ['inline tests', 'a.rs', 'fn f() {}', 'pub fn f() {}\n#[cfg(test)]\nmod tests {\n #[test]\n fn t() { f(); }\n}'],
    [
      'modifiers',
      'A.java',
      'class A { int f() { return 1; } }',
      'class A { int n; @Override public int f() { return 1; } }',
    ],
    ['a header guard', 'a.h', undefined, '#ifndef A_H\n#define A_H\nint f(int a);\n#endif\n'],
  ])('of %s', async (_, path, before, after) => {
    expect((await units(path, before, after)).map(({ code }) => code.name)).toEqual([]);
  });
});

it.each([
  ['parentheses', 'a.js', 'const f = (a) => (a + 1) * 2;', 'const f = (a) => a + 1 * 2;', ['f']],
  [
    'indentation',
    'a.py',
    'def f(a):\n    if a:\n        g()\n        h()\n',
    'def f(a):\n    if a:\n        g()\n    h()\n',
    ['f'],
  ],
  [
    'a callback',
    'a.jsx',
    'class A { m() { x.map(() => <b />); } }',
    'class A { m() { x.map(() => <i />); } }',
    ['A.m'],
  ],
  [
    'an inner function',
    'a.py',
    'def f():\n    def g():\n        return 1\n    return g\n',
    'def f():\n    def g():\n        return 2\n    return g\n',
    ['g'],
  ],
  ['a constant', 'a.ts', 'export const MAX = 1;', 'export const MAX = 2;', ['top level']],
  ['a default export', 'a.js', 'export default () => 1;', 'export default () => 2;', ['default']],
  ['a method', 'a.go', 'package a', 'package a\nfunc (t *T[K]) F() { g() }', ['T.F']],
  [
    'an overload',
    'A.java',
    'class A { void f() { g(); } void f(int a) { g(); } }',
    'class A { void f() { g(); } void f(int a) { h(); } }',
    ['A.f'],
  ],
])('finds the unit of a change to %s', async (_, path, before, after, names) => {
  expect((await units(path, before, after)).map(({ code }) => code.name)).toEqual(names);
});

describe.each([
  [
    'a.ts',
    'export function f(a: number): string {\n  if (a < 1) throw a;\n  return g(a + 2);\n}',
    "if (true) return '';",
  ],
  ['a.py', 'def f(a):\n    """Docs."""\n    if a < 1: raise a\n    return [a + 2]\n', '"""Docs."""\n    return []\n'],
  [
    'a.go',
    'package a\nfunc f(a int) (*T, error) {\n  if a < 1 { g() }\n  return h(a + 2)\n}',
    'return new(T), *new(error)',
  ],
  ['a.rs', 'fn f(a: u8) -> Result<u8, E> {\n  if a < 1 { g(); }\n  Ok(a + 2)\n}', 'return Ok(0);'],
  ['A.java', 'class A { int f(int a) {\n  if (a < 1) g();\n  else h();\n  return a + 2;\n} }', 'if (true) return 0;'],
  ['a.c', 'char *f(int a) {\n  if (a < 1) g();\n  return h(a + 2);\n}', 'if (1) { return 0; }'],
])('a new function in %s', (path, text, emptied) => {
  it('is first made to return a zero value', async () => {
    const [unit] = await units(path, undefined, text);
    expect(applyEdits(text, firstBreaksOf(unit, true)[0].edits)).toContain(emptied);
  });

  it('still parses with each fault, and with its probes', async () => {
    const [unit] = await units(path, undefined, text);
    const faults = faultsOf(unit, () => false);
    expect(faults.map(({ what }) => what)).toEqual(
      expect.arrayContaining(['`a < 1` is always false', '`a < 1` becomes `a <= 1`']),
    );
    for (const edits of [
      ...faults.map((fault) => fault.edits),
      probesOf([unit], '/a b').flatMap((probe) => probe.edits),
    ]) {
      expect((await parse(path, applyEdits(text, edits))).errorLine, applyEdits(text, edits)).toBeUndefined();
    }
  });
});

it('takes back a body and keeps the new parameters, which the tests may pass', async () => {
  const after = 'def f(a, twice=False):\n    return a * 2 if twice else a\n';
  const [unit] = await units('a.py', 'def f(a):\n    return a\n', after);
  expect(applyEdits(after, firstBreaksOf(unit, false)[0].edits)).toBe('def f(a, twice=False):\n    return a\n');
});

it('leaves logging alone', async () => {
  const [unit] = await units('a.js', 'function f(a) {}', "function f(a) {\n  console.log('got', a + 1);\n}");
  expect(faultsOf(unit, () => false)).toEqual([]);
});

describe('a changed function', () => {
  const OLD = 'function f(a) {\n  return g(a);\n}';
  const [NOTICED, UNNOTICED, UNBUILT] = [{ kind: 'noticed' }, { kind: 'unnoticed' }, { kind: 'unbuilt' }];

  it.each([
    ['is held if a test needs the change', 'g(a + 1)', [NOTICED, UNNOTICED], true],
    ['is not held if no test needs what was added, whatever else they notice', 'g(a + 1)', [UNNOTICED, NOTICED], false],
    ['is held as a refactoring if the tests notice every fault', 'h(a + 1)', [UNNOTICED, NOTICED], true],
    ['is not held as a refactoring if they miss one', 'h(a + 1)', [UNNOTICED, NOTICED, UNNOTICED], false],
    ['is held by a fault if the old code does not build', 'h(a + 1)', [UNBUILT, UNNOTICED, NOTICED], true],
    ['is not held by versions that do not build', 'h(a + 1)', [UNBUILT], false],
  ])('%s', async (_, value, answers, held) => {
    const [unit] = await units('a.js', OLD, OLD.replace('g(a)', value));
    const finding = { unit, unrun: [], gaps: [] };
    const questions = questionsFor(finding, false);
    for (let asked = 0, next = questions.next(); !next.done; asked++)
      next = questions.next(answers[asked] ?? answers.at(-1));
    expect(finding.held).toBe(held);
    expect(finding.gaps.length > 0).toBe(answers.includes(UNNOTICED, 1) || !held);
  });
});
