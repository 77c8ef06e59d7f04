// What the author of a change could read of the tests that it mends.
import { nameOf } from '../explain.ts';
import { quote } from './change.ts';
import { parseCode } from './code.ts';
import { testsIn } from './emptied.ts';
import type { Mended } from './mended.ts';

/** One line of a test or of its failure. */
export interface TestLine {
  text: string;
  /** Where it stands, in words. */
  place(): string;
}

export interface FailingText {
  /** The mended tests' own code, or their failures where none is found. */
  code: TestLine[];
  /** That code, with their names and their failures. */
  own: TestLine[];
  /** The whole files that hold them, with their tables and fixtures. */
  around: TestLine[];
}

const MAX_FILES = 10;
const MAX_TESTS = 200;
const MAX_PARSED = 500_000;
/** A stack's frames, and the numbers of lines, say nothing of a test's values. */
const NOISE = /^\s+at .*|^\s*File ".*|(?<=\.\w+)(:\d+)+/gm;

export async function failingText(mended: readonly Mended[], tests: ReadonlyMap<string, string>): Promise<FailingText> {
  const linesOf = (path: string): TestLine[] => {
    const text = tests.get(path) as string;
    return text
      .split('\n')
      .map((line, at) => ({ text: line, place: () => `${path}:${at + 1}, ${quote({ text }, at + 1)}` }));
  };
  const some = mended.slice(0, MAX_TESTS);
  const own: TestLine[] = [];
  for (const path of [...new Set(some.map(({ file }) => file))].slice(0, MAX_FILES)) {
    const text = tests.get(path);
    const parsed = text && text.length < MAX_PARSED ? await parseCode(path, text) : undefined;
    if (!parsed) continue;
    // pytest adds a case's parameters to the name of its function.
    const titles = new Set(
      some
        .flatMap(({ file, name }) => (file === path ? [name, name.replace(/\[.*/s, '')] : []))
        .flatMap((name) => name.split(/ > |::/)),
    );
    const lines = linesOf(path);
    for (const { name, body } of testsIn(parsed)) {
      if (titles.has(name.split(' > ').at(-1) ?? '')) own.push(...lines.slice(body.line - 1, body.endLine));
    }
  }
  const code = [...own];
  for (const test of some) {
    const place = (): string => `the failure of ${nameOf(test)}`;
    own.push(...[test.name, ...test.detail.replace(NOISE, '').split('\n')].map((text) => ({ text, place })));
  }
  const paths = new Set(mended.flatMap(({ file }) => (tests.has(file) ? file : [...tests.keys()])));
  // Rust's tests stand at the end of the source file, after the very code that is in question.
  const around = [...paths].flatMap((path) => {
    const lines = linesOf(path);
    return path.endsWith('.rs')
      ? lines.slice(
          Math.max(
            0,
            lines.findIndex(({ text }) => /#\[(cfg\()?test/.test(text)),
          ),
        )
      : lines;
  });
  return { code: code.length > 0 ? code : own, own, around };
}
