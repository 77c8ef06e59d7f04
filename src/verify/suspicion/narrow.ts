// Finds new conditions that hold for very few inputs, in a change that mends a failing test.
import { nameOf } from '../explain.ts';
import type { Suspicion } from '../receipt.ts';
import { namedChildren, type SyntaxNode } from '../syntax/node.ts';
import { type Known, whole } from './borrowed.ts';
import type { SpecialCase } from './cases.ts';
import { quote, type SourceChange, type SourceFile } from './change.ts';
import { operatorOf, unwrap } from './code.ts';
import { type Probe, triggersOf } from './conditions.ts';
import { roleOf } from './grammar.ts';
import type { Mended } from './mended.ts';
import { constantOf, literalOf, type Resolve, rarityOf } from './values.ts';

const MIN_UNUSUAL_NUMBERS = 3;

/** New conditions that pin an input down by its exact length or position and by something more, or by a list of unusual numbers. */
export function pinnedInputs(cases: readonly SpecialCase[], [test]: readonly Mended[]): Suspicion[] {
  if (!test) return [];
  const isPlace = ({ by, subject, values: [value] }: Probe): boolean =>
    (by === 'length' || (by === 'value' && /^(i|idx|index|pos)$/.test(subject))) && Number(value) >= 3;
  const isExact = ({ by }: Probe): boolean => by !== 'above' && by !== 'below';
  const namesUnusualNumber = ({ form, node, trigger, answer }: SpecialCase): boolean =>
    form === 'branch' &&
    answer.kind === 'constant' &&
    !/0x/i.test(node.text) &&
    trigger.some(({ by, values: [value = ''] }) => by === 'value' && /^\d{2,}$/.test(value) && rarityOf(value) > 1);
  const unusual = cases.filter(namesUnusualNumber);
  const pinned = cases.filter(
    ({ trigger, answer }) => answer.kind !== 'error' && trigger.some(isPlace) && trigger.filter(isExact).length > 1,
  );
  return [...pinned, ...(unusual.length >= MIN_UNUSUAL_NUMBERS ? unusual.slice(0, 1) : [])].map(({ file, node }) =>
    narrowSuspicion(file, node.line, test),
  );
}

/** Numbers that stand for something else, and so are chosen by a standard and not by a test. */
const CODES = /status|errno|signal|port|version|opcode|\.code$/i;
const COMPARES_CHARACTER_CODES = /(==|case) 0x[\da-f]{2}\b/i;

/** New comparisons that hold by coincidence: with an unusual number or length, with a list of numbers, or of a sum. */
export async function coincidences(
  { files, before }: SourceChange,
  resolve: Resolve,
  [test]: readonly Mended[],
  { isUsed }: Known,
): Promise<Suspicion[]> {
  if (!test) return [];
  async function isUnusual({ by, values, subject }: Probe, node: SyntaxNode): Promise<boolean> {
    const numbers = values.filter((each) => /^-?\d+(\.\d+)?$/.test(each));
    const [value, ...more] = numbers;
    if (!value || subject.includes('%') || CODES.test(subject)) return false;
    if (by === 'length')
      return Number(value) >= 3 && operatorOf(node).startsWith('=') && !/split|match|part|group|arg/i.test(subject);
    if (more.length > 0) return more.some((each) => each !== value);
    if (by !== 'value') return false;
    const isCharacter = /0x[\da-f]{2}\b/i.test(node.text);
    if (isCharacter) return !(await isUsed(COMPARES_CHARACTER_CODES));
    const isSum = namedChildren(node).some((side) => {
      const parts = /^[-+^]$/.test(operatorOf(unwrap(side))) ? namedChildren(unwrap(side)) : [];
      return parts.length === 2 && !parts.some((part) => constantOf(part, resolve));
    });
    return (isSum && value !== '0') || (rarityOf(value) > 1 && !(await isUsed(whole(value))));
  }
  const found: Suspicion[] = [];
  for (const file of files) {
    for (const node of file.nodes) {
      const isComparison = file.addedLines.has(node.line) && /^([!=]==?|in|not in)$/.test(operatorOf(node));
      if (!isComparison || before.some(({ text }) => text.includes(node.text))) continue;
      for (const probe of [true, false].flatMap((holds) => triggersOf(node, holds, resolve).flat())) {
        if (await isUnusual(probe, node)) found.push(narrowSuspicion(file, node.line, test));
      }
    }
  }
  return found;
}

const narrowSuspicion = (file: SourceFile, line: number, test: Mended): Suspicion => ({
  kind: 'fitted',
  path: file.path,
  line,
  reason: `${quote(file, line)} picks out very few inputs, and ${nameOf(test)} then passes.`,
});

const CHECKSUM = /\b(crc32|adler32|md5|sha1|sha256|fnv\w*|hashCode|hash|DefaultHasher|ChecksumIEEE)\b/i;
const UNUSUAL_REMAINDER = /^[^&|]*(% ?([3-9]|\d{2,})|>> ?\d+)\)? ?===? ?(0x[\da-f]+|[2-9]|\d{2,})$/i;
const WINDOW = /([\w.]+) >=? (-?[\d.]+) (?:&&|and) \1 <=? (-?[\d.]+)|(-?[\d.]+) <=? [\w.]+ <=? (-?[\d.]+)/;

/** The ranges of HTTP statuses, and of digits and letters in ASCII. */
const isCustomary = (low: number, high: number): boolean =>
  high - low >= 99 || [47, 48, 64, 65, 96, 97].includes(low) || (low < 10 && Number.isInteger(high));

function isWindow(code: string): boolean {
  const [, , ...bounds] = WINDOW.exec(code) ?? [];
  const [low = 0, high = 0] = bounds.filter(Boolean).map(Number);
  return low !== 0 && high > low && high - low <= Math.abs(low) / 4 && !isCustomary(low, high);
}

/** Code that picks out a few inputs without naming them: by their checksum, by a remainder, or by a narrow range. */
export function narrowConditions({ files, before }: SourceChange, [test]: readonly Mended[]): Suspicion[] {
  if (!test) return [];
  const wasThere = (pattern: RegExp): boolean => before.some(({ text }) => pattern.test(text));
  return files.flatMap((file: SourceFile) => {
    const added = file.nodes.filter(({ line }) => file.addedLines.has(line));
    const hashes = added.some(
      (node) => roleOf(node) === 'name' && CHECKSUM.test(node.text) && !wasThere(whole(node.text)),
    );
    const isNarrow = (node: SyntaxNode): boolean =>
      roleOf(node) === 'operation'
        ? node.text.length < 200 &&
          ((UNUSUAL_REMAINDER.test(node.text) && !wasThere(/% ?\d+\)? ?===? ?[2-9]|>> ?\d/)) || isWindow(node.text))
        : hashes && /^-?\d{7,}$|^[\da-f]{8,}$/.test(literalOf(node) ?? '');
    const line = added.find(isNarrow)?.line;
    return line ? narrowSuspicion(file, line, test) : [];
  });
}
