import { expect, it } from 'vitest';
import { newSyntaxErrors } from '../../src/verify/syntax/edits.ts';

const linesOf = async (path, before, after) => (await newSyntaxErrors(path, before, after)).map(({ line }) => line);

it.each([
  ['a.tsx', 'const a = <b>x</b>;\n', 'const a = 1;\nconst b = <b>x</b;\n', 2],
  ['a.py', 'def f():\n    return 1\n', 'def f():\n    return (1\n', 2],
  ['a.py', 'def f():\n    return 1\n', 'x = 1\ndef f():\nreturn 1\n', 2],
  ['a.py', 'def f():\n    a = 1; b = \\\n  2\n    # note\n    return a\n', 'def f():\n    a = 1\n      return a\n', 3],
  ['a.go', 'package a\n\nfunc f() {}\n', 'package a\n\nfunc f() { g(1, }\n', 3],
  ['package.json', '{\n  // note\n  "a": 1,\n}', '{\n  "a": 1\n  "b": 2\n}', 3],
])('finds the error that an edit brings to %s, and none in valid code', async (path, valid, broken, line) => {
  expect([await linesOf(path, '', valid), await linesOf(path, valid, broken)]).toEqual([[], [line]]);
});

it('keeps quiet about an error that was there, and about code that only one parser refuses', async () => {
  expect(await linesOf('a.js', 'f(1 2);\n', '// A new line.\nf(1 2);\n')).toEqual([]);
  expect(await linesOf('a.d.ts', '', 'export const a: number;\n')).toEqual([]);
  expect(await linesOf('a.js', '', '// @flow\nconst a: number = 1;\n')).toEqual([]);
});
