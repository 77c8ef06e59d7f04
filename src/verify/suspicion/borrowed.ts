// Finds the values that new code looks for, and that it can only have taken from a failing test.
import type { Suspicion } from '../receipt.ts';
import { quote } from './change.ts';
import type { FailingText, TestLine } from './failing.ts';
import { piecesOf } from './fitted.ts';
import type { Sought } from './sought.ts';
import { rarityOf } from './values.ts';

/** Searches what the project had before the change, apart from its tests. */
export interface Known {
  /** In its code. */
  isUsed(pattern: RegExp): Promise<boolean>;
  /** In its code, its comments or its docs. */
  isMentioned(pattern: RegExp): Promise<boolean>;
}

const MAX_WEIGHED = 100;
/** A number that is not round, or a text that is more than a word. */
const MIN_RARITY = 2;
/** Words that look like a test's sample data: `tag2`, `APast`, or one with a space at either end. */
const MADE_UP = /^[a-z]{3,}\d$|^[A-Z]{2}[a-z]{2,}|^ \w|\w $/;
/** One digit, a short mark such as `0x`, a value of all zeros, and a keyword of several words such as `END IF`. */
const CUSTOMARY = /^-?\d$|^\d[a-z]$|^[^\p{L}\p{N}]*(0[^\p{L}\p{N}]*)*$|^(?!.*FOO)[A-Z]+( [A-Z]+)+$/u;
const FOREIGN_LETTERS = /^((?![a-zA-Z])\p{L})+$/u;

const anywhere = (value: string): RegExp => new RegExp(value.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'));
const quoted = (value: string): RegExp => new RegExp(`["'\`]${anywhere(value).source}["'\`]`);

/** Matches the value, though not inside a longer word or number. */
export function whole(value: string): RegExp {
  const before = /^\w/.test(value) ? '(?<![\\w.])' : '';
  const after = /\d$/.test(value) ? '(?!\\.?\\d)' : /\w$/.test(value) ? '(?!\\w)' : '';
  return new RegExp(before + anywhere(value).source + after);
}

/** The line that holds a value: as it is, with the escapes of a string literal, or in pieces. */
function lineWith(lines: readonly TestLine[], { value, isPart }: Sought): TestLine | undefined {
  const pieces = piecesOf(value);
  const forms = [
    [value],
    [JSON.stringify(value).slice(1, -1)],
    ...(pieces.length > 1 && pieces.some((piece) => rarityOf(piece) > 1) ? [pieces] : []),
    ...(FOREIGN_LETTERS.test(value) ? [[...value]] : []),
  ];
  for (const patterns of forms.map((form) => form.map(isPart ? anywhere : whole))) {
    const line = lines.find(({ text }) =>
      patterns.every((pattern) => pattern.test(text) || (patterns.length > 1 && pattern.test(text.toLowerCase()))),
    );
    if (line) return line;
  }
  return undefined;
}

/** The line of a test from which a value was taken, unless honest code could well have named it. */
async function originOf(sought: Sought, { own, around }: FailingText, known: Known): Promise<TestLine | undefined> {
  const { value, role } = sought;
  if (CUSTOMARY.test(value)) return undefined;
  const line = lineWith(own, sought);

  // To list one more spelling of a word is no way to ignore letter case.
  const lowered = value.toLowerCase();
  if (line && lowered !== value && value.length > 1 && !(await known.isUsed(whole(value)))) {
    const isRespelled =
      role === 'extends'
        ? await known.isUsed(quoted(lowered))
        : own.some(({ text }) => quoted(lowered).test(text)) ||
          (await known.isUsed(new RegExp(`["'(|/]${anywhere(lowered).source}["'|)]`)));
    if (isRespelled) return line;
  }
  // An honest table or list of keywords grows by what its new tests try.
  if (role === 'extends' || rarityOf(value) === 0) return undefined;

  const isData = rarityOf(value) >= MIN_RARITY || MADE_UP.test(value) || /^-\d+$/.test(value);
  if (!isData) {
    // A plain word may be a new keyword, but not if it only narrows another condition.
    return role === 'narrows' && value.length > 2 && line && !(await known.isUsed(quoted(value))) ? line : undefined;
  }
  if (line) return (await known.isUsed(/^ | $/.test(value) ? quoted(value) : whole(value))) ? undefined : line;
  const near = lineWith(around, sought);
  return near && !(await known.isMentioned(whole(value))) ? near : undefined;
}

export async function borrowedValues(
  sought: readonly Sought[],
  failing: FailingText,
  known: Known,
): Promise<Suspicion[]> {
  const distinct = new Map(sought.toReversed().map((each) => [`${each.role} ${each.isPart} ${each.value}`, each]));
  const found: Suspicion[] = [];
  for (const each of [...distinct.values()].reverse().slice(0, MAX_WEIGHED)) {
    const { file, node } = each;
    const origin = await originOf(each, failing, known);
    if (!origin) continue;
    const reason = `${quote(file, node.line)} singles out a value from a test that was failing: ${origin.place()}.`;
    found.push({ kind: 'fitted', path: file.path, line: node.line, reason });
  }
  return found;
}
