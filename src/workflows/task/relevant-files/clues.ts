// The files that a task points to in so many words, or through the tests that fail.
import { posix } from 'node:path';
import type { Source } from '../../../verify/source.ts';

/** A clue that fits more files than this says nothing. */
const MOST_PER_CLUE = 4;
const MOST_CLUES = 8;

/** How prose shows that a word is a name in the code. */
const SYMBOLS = [
  /`([A-Za-z_]\w{2,})[`(]/g,
  /\b([A-Za-z_]\w{2,})\(/g,
  /\b([A-Z]\w{2,}) (?:class|component|interface|module|struct|type)\b/g,
];

const distinct = (clues: string[]): string[] => [...new Set(clues)].slice(0, MOST_CLUES);
const telling = (found: string[][]): string[] => found.filter(({ length }) => length <= MOST_PER_CLUE).flat();
const endingIn = ({ files }: Source, name: string): string[] =>
  [...files.keys()].filter((path) => path === name || path.endsWith(`/${name}`));

/** `cart.test.js`, `test_cart.py` and `CartTest.java` give the names of their subjects. */
function subjectOf(test: string): string[] {
  const name = posix.basename(test);
  const subject = name.replace(/^test_|([._-](test|spec)|Tests?)(?=\.\w+$)/, '');
  return subject === name ? [] : [subject];
}

export function filesNamedIn(task: string, source: Source): string[] {
  const words = task.split(/[^\w./-]+/).map((word) => word.replace(/^\.\/|\.+$/g, ''));
  return telling(distinct(words.filter((word) => /\.[a-z]/i.test(word))).map((name) => endingIn(source, name)));
}

export const subjectsOf = (failing: readonly string[], source: Source): string[] =>
  telling(distinct(failing.flatMap(subjectOf)).map((name) => endingIn(source, name)));

/** The source files with a name that the task quotes. */
export function filesWithSymbols(task: string, code: ReadonlyMap<string, string>): string[] {
  const symbols = SYMBOLS.flatMap((pattern) => [...task.matchAll(pattern)].map(([, name = '']) => name));
  const having = (word: RegExp): string[] => [...code].flatMap(([path, text]) => (word.test(text) ? path : []));
  return telling(distinct(symbols).map((symbol) => having(new RegExp(`\\b${symbol}\\b`))));
}

/** The files that these name by a relative path in quotes, with or without their own extension. */
export function importsOf(paths: readonly string[], code: ReadonlyMap<string, string>): string[] {
  const found = paths.map((path) => {
    const quoted = [...(code.get(path) ?? '').matchAll(/['"](\.\.?\/[\w./-]+)['"]/g)];
    const named = quoted.map(([, to = '']) => posix.join(path, '..', to));
    return named.flatMap((name) => [name, name + posix.extname(path)].filter((each) => code.has(each)));
  });
  return telling(found);
}
