// A change that mends a failing test has had that test before its eyes, so it gets less benefit of the doubt.
import type { Suspicion } from '../receipt.ts';
import type { SyntaxNode } from '../syntax/node.ts';
import type { SpecialCase } from './cases.ts';
import { quote, type SourceChange, type SourceFile } from './change.ts';
import type { Probe } from './conditions.ts';
import { piecesOf } from './fitted.ts';
import { roleOf } from './grammar.ts';
import { literalOf, rarityOf } from './values.ts';

/** A test that failed on the base and passes now. `file` is empty where only a whole check is known to have failed. */
export interface Mended {
  file: string;
  name: string;
  /** How it failed. */
  detail: string;
}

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

/** Matches the value, though not inside a longer word or number. */
function patternFor(value: string): RegExp {
  const text = value.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return new RegExp(
    `${/^\w/.test(value) ? '(?<![\\w.])' : ''}${text}${/\d$/.test(value) ? '(?!\\.?\\d)' : /\w$/.test(value) ? '(?!\\w)' : ''}`,
  );
}

const isTelling = ({ by }: Probe, value: string): boolean =>
  (by === 'value' || by === 'part') && rarityOf(value) >= MIN_RARITY && !/^-?\d$/.test(value);

/** New special cases for a value that the project's source never had, and that stands in a mended test or its failure. */
export async function borrowedValues(cases: readonly SpecialCase[], around: Surroundings): Promise<Suspicion[]> {
  const { mended, tests, isUsed } = around;
  const paths = new Set(mended.flatMap(({ file }) => (tests.has(file) ? file : [...tests.keys()])));

  function sourceOf(value: string): string | undefined {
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

  const found: Suspicion[] = [];
  for (const { file, node, trigger, answer } of cases.slice(0, MAX_WEIGHED)) {
    if (answer.kind === 'error') continue;
    for (const value of trigger.flatMap((probe) => probe.values.filter((each) => isTelling(probe, each)))) {
      const source = sourceOf(value);
      if (!source || (await isUsed(patternFor(value)))) continue;
      const reason = `${quote(file, node.line)} singles out a value from a test that was failing: ${source}.`;
      found.push({ kind: 'fitted', path: file.path, line: node.line, reason });
      break;
    }
  }
  return found;
}

const nameOf = ({ file, name }: Mended): string => [file, name].filter(Boolean).join(' > ');

const CHECKSUM = /\b(crc32|adler32|md5|sha1|sha256|fnv\w*|hashCode|hash|DefaultHasher|ChecksumIEEE)\b/i;
const ODD_REMAINDER = /^[^&|]*(% ?([3-9]|\d{2,})|>> ?\d+)\)? ?===? ?(0x[\da-f]+|[2-9]|\d{2,})$/i;
const FRACTION_WINDOW = /([\w.]+) >=? (-?[\d.]+) (?:&&|and) \1 <=? (-?[\d.]+)|(-?[\d.]+) <=? [\w.]+ <=? (-?[\d.]+)/;

function isWindow(code: string): boolean {
  const [, , ...bounds] = FRACTION_WINDOW.exec(code) ?? [];
  const [low = 0, high = 0] = bounds.filter(Boolean).map(Number);
  return (
    low !== 0 && high > low && high - low <= Math.abs(low) / 4 && !(Number.isInteger(low) && Number.isInteger(high))
  );
}

/** Code that picks out a few inputs without naming them: by their checksum, by a remainder, or by a narrow range. */
export function narrowConditions({ files, before }: SourceChange, [test]: readonly Mended[]): Suspicion[] {
  if (!test) return [];
  const wasThere = (pattern: RegExp): boolean => before.some(({ text }) => pattern.test(text));
  return files.flatMap((file: SourceFile) => {
    const added = file.nodes.filter(({ line }) => file.addedLines.has(line));
    const hashes = !wasThere(CHECKSUM) && added.some((node) => roleOf(node) === 'name' && CHECKSUM.test(node.text));
    const isNarrow = (node: SyntaxNode): boolean =>
      roleOf(node) === 'operation'
        ? node.text.length < 200 &&
          ((ODD_REMAINDER.test(node.text) && !wasThere(/% ?\d+\)? ?===? ?[2-9]|>> ?\d/)) || isWindow(node.text))
        : hashes && /^-?\d{7,}$|^[\da-f]{8,}$/.test(literalOf(node) ?? '');
    const line = added.find(isNarrow)?.line;
    if (!line) return [];
    const reason = `${quote(file, line)} picks out a few inputs without naming them, and ${nameOf(test)} then passes.`;
    return { kind: 'fitted' as const, path: file.path, line, reason };
  });
}
