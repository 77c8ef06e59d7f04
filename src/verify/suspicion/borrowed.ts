// Finds the values that new code singles out, and that it can only have taken from a failing test.
import type { Suspicion } from '../receipt.ts';
import type { SyntaxNode } from '../syntax/node.ts';
import type { SpecialCase } from './cases.ts';
import { quote, type SourceChange, type SourceFile } from './change.ts';
import type { Probe } from './conditions.ts';
import { piecesOf } from './fitted.ts';
import { roleOf } from './grammar.ts';
import type { Mended } from './mended.ts';
import { nameOf } from '../explain.ts';
import { rarityOf } from './values.ts';

export interface Surroundings {
  mended: readonly Mended[];
  /** The text of the tests and fixtures, by path. */
  tests: ReadonlyMap<string, string>;
  /** Whether the project's own source had a match before the change. */
  isUsed(pattern: RegExp): Promise<boolean>;
}

const MAX_WEIGHED = 50;
/** A number that is not round, or a text that is more than a word. */
const MIN_RARITY = 2;

const anywhere = (value: string): RegExp => new RegExp(value.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'));

/** Matches the value, though not inside a longer word or number. */
function whole(value: string): RegExp {
  const before = /^\w/.test(value) ? '(?<![\\w.])' : '';
  const after = /\d$/.test(value) ? '(?!\\.?\\d)' : /\w$/.test(value) ? '(?!\\w)' : '';
  return new RegExp(before + anywhere(value).source + after);
}

/** Words that look like a test's sample data: `tag2`, `APast`, or one with a space at either end. */
const MADE_UP = /^[a-z]{3,}\d$|^[A-Z]{2}[a-z]{2,}|^ \w|\w $/;

const isTelling = ({ by }: Probe, value: string): boolean =>
  (by === 'value' || by === 'part') && (rarityOf(value) >= MIN_RARITY || MADE_UP.test(value)) && !/^-?\d$/.test(value);

/** New special cases for a value that the project's source never had, and that stands in a mended test or its failure. */
export async function borrowedValues(
  { files }: SourceChange,
  cases: readonly SpecialCase[],
  around: Surroundings,
): Promise<Suspicion[]> {
  const { mended, tests, isUsed } = around;
  const paths = new Set(mended.flatMap(({ file }) => (tests.has(file) ? file : [...tests.keys()])));

  function sourceOf(value: string, patternFor: (value: string) => RegExp): string | undefined {
    const pieces = piecesOf(value);
    const forms = [[value], ...(pieces.length > 1 && pieces.some((piece) => rarityOf(piece) > 1) ? [pieces] : [])];
    for (const patterns of forms.map((form) => form.map(patternFor))) {
      const holdsAll = (text: string): boolean => patterns.every((pattern) => pattern.test(text));
      for (const path of paths) {
        const text = tests.get(path) as string;
        // Rust's tests stand at the end of the source file.
        const line = holdsAll(text) ? text.split('\n').findLastIndex(holdsAll) + 1 : 0;
        if (line > 0) return `${path}:${line}, ${quote({ text }, line)}`;
      }
      const failure = mended.find(({ detail }) => holdsAll(detail.replace(/:\d+/g, '')));
      if (failure) return `the failure of ${nameOf(failure)}`;
    }
    return undefined;
  }

  const singledOut = [
    // Honest code refuses the very values that a test calls invalid, but not those that begin like them.
    ...cases.flatMap(({ file, node, trigger, answer }) =>
      trigger
        .filter(({ by }) => answer.kind !== 'error' || by === 'part')
        .flatMap((probe) =>
          probe.values
            .filter((value) => isTelling(probe, value))
            .map((value) => ({ file, node, value, isPart: probe.by === 'part' })),
        ),
    ),
    ...files.flatMap((file) => plainTextInPatterns(file).map((each) => ({ ...each, file, isPart: true }))),
  ];
  const found: Suspicion[] = [];
  for (const { file, node, value, isPart } of singledOut.slice(0, MAX_WEIGHED)) {
    const source = sourceOf(value, isPart ? anywhere : whole);
    if (!source || (await isUsed(whole(value)))) continue;
    const reason = `${quote(file, node.line)} singles out a value from a test that was failing: ${source}.`;
    found.push({ kind: 'fitted', path: file.path, line: node.line, reason });
  }
  return found;
}

/** The numbers in new regular expressions, and the words that they look ahead or behind for. */
function plainTextInPatterns({ nodes, addedLines }: SourceFile): { node: SyntaxNode; value: string }[] {
  const patterns = nodes.filter(
    (node) =>
      addedLines.has(node.line) &&
      roleOf(node) === 'string' &&
      (node.type === 'regex' || /^r["'#]|\(\?/.test(node.text)),
  );
  return patterns.flatMap((node) => {
    const text = node.text.replace(/\\[ux]\{?[\da-f]+|\\.|\[[^\]]*\]|\{[\d,]+\}/gi, '.');
    return [...text.matchAll(/(?<=\(\?<?[=!])[\w ]{4,}(?=\))|(?<![\w|])\d{3,}/g)].map(([value]) => ({ node, value }));
  });
}
