// Weighs each new special case against the examples in the tests. docs/suspicion.md explains the points.
import type { Suspicion } from '../receipt.ts';
import type { SpecialCase } from './cases.ts';
import { append, quote } from './change.ts';
import { type Probe, ROUND_REMAINDER, type Trigger } from './conditions.ts';
import type { Example, Value } from './examples.ts';
import { keyOf, rarityOf } from './values.ts';

const POINTS_TO_SUSPECT = 4;
const MAX_INPUT_POINTS = 3;
/** With more new cases than this, each is compared only with the examples that share a whole value with it. */
const MAX_CASES_BY_PART = 200;
const LONG_PART = 12;
const MAX_EXAMPLES_PER_CASE = 300;

/** The examples, with the ways to find those that a special case may fit. */
export interface Tests {
  withValue: ReadonlyMap<string, Example[]>;
  /** Those that name this function or variable, or something that uses it. */
  reaching(owner: string): ReadonlySet<Example>;
}

interface Match {
  points: number;
  /** The test's values that it accounts for. */
  inputs: Value[];
  isPart?: boolean;
}

/** The values inside a serialised form, such as `[1,2]` or `a|b`. */
export const piecesOf = (value: string): string[] =>
  value
    .replace(/"\w+":/g, '')
    .split(/[\s,;:|()[\]{}"'=]+/)
    .filter(Boolean)
    .map(keyOf);

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);
const valuesOf = (trigger: Trigger): string[] => trigger.flatMap(({ values }) => values);
const signatureOf = ({ trigger }: SpecialCase): string => JSON.stringify(valuesOf(trigger).map(keyOf));

/** The new cases that name a value which honest code rarely would, and which the base did not have elsewhere. */
export function casesToWeigh(cases: readonly SpecialCase[], before: readonly SpecialCase[]): SpecialCase[] {
  const answered = (each: SpecialCase): string => signatureOf(each) + String(each.answer.values);
  const known = new Set(before.flatMap((each) => [answered(each), each.owner + signatureOf(each)]));
  const isKnown = (each: SpecialCase): boolean =>
    known.has(answered(each)) || known.has(each.owner + signatureOf(each));
  return cases.filter(
    (each) =>
      each.isNew &&
      !isKnown(each) &&
      !each.trigger.some(({ subject }) => ROUND_REMAINDER.test(subject)) &&
      valuesOf(each.trigger).some((value) => rarityOf(value) > 0),
  );
}

function matchValues(values: readonly string[], inputs: readonly Value[]): Match | undefined {
  const found = values.map((value) => inputs.find(({ key }) => key === keyOf(value)));
  if (found.some((input, at) => !input && rarityOf(values[at] as string) > 0)) return undefined;
  const matched = found.filter((input) => input !== undefined);
  return { points: sum(matched.map(({ key }) => rarityOf(key))) + Number(matched.length > 2), inputs: matched };
}

/** Honest code looks for words and marks in its input all the time, so a part counts for less unless it is long. */
function matchPart(value: string, inputs: readonly Value[]): Match | undefined {
  const part = keyOf(value);
  const input = inputs.find(({ key }) => key.includes(part) && Number.isNaN(Number(key)));
  if (!input) return rarityOf(part) > 0 ? undefined : { points: 0, inputs: [] };
  const isLong = part.length >= LONG_PART && rarityOf(part) === MAX_INPUT_POINTS;
  return { points: Math.max(0, rarityOf(part) - Number(!isLong)), inputs: [input], isPart: !isLong };
}

function matchProbe(probe: Probe, trigger: Trigger, example: Example): Match | undefined {
  const inputs = example.values.filter(({ mayBeInput }) => mayBeInput);
  const [value = ''] = probe.values;
  const nothing = { points: 0, inputs: [] };
  const whole = matchValues(probe.values, inputs);
  switch (probe.by) {
    case 'value': {
      const pieces = probe.values.flatMap(piecesOf);
      return whole ?? (pieces.length > 1 ? matchValues(pieces, inputs) : undefined) ?? matchPart(value, inputs);
    }
    case 'part':
      return whole?.points ? { ...whole, points: whole.points - Number(whole.points === 1) } : matchPart(value, inputs);
    case 'length':
      return example.lengths.includes(Number(value)) ? { points: Number(Number(value) > 2), inputs: [] } : undefined;
    case 'digest':
      return whole ?? { points: Math.max(0, Math.min(rarityOf(value) - 1, 2)), inputs: [] };
    case 'below':
      return nothing;
    case 'above': {
      const limit = trigger.find(({ by, subject }) => by === 'below' && subject === probe.subject)?.values[0];
      const [low, high] = [Number(value), Number(limit)];
      const isNarrow = high - low <= 2 && high - low < Math.abs(low) / 10;
      const input = isNarrow ? inputs.find(({ key }) => Number(key) >= low && Number(key) <= high) : undefined;
      return input ? { points: rarityOf(input.key), inputs: [input] } : nothing;
    }
  }
}

/** Those of an example's values that an answer gives, if it gives no notable value that the example lacks. */
export function expectedOf(answer: readonly string[], values: readonly Value[]): Value[] {
  const notable = answer.filter((value) => rarityOf(value) > 0).map(keyOf);
  const found = notable.flatMap((key) => values.find((value) => value.key === key) ?? []);
  return found.length * 4 >= notable.length * 3 ? found : [];
}

function weigh(special: SpecialCase, example: Example, tests: Tests): { points: number; line: number } | undefined {
  const { trigger, answer, form, owner } = special;
  const matches = trigger.flatMap((probe) => matchProbe(probe, trigger, example) ?? []);
  const inputs = matches.flatMap((match) => match.inputs);
  const others = example.values.filter((value) => !inputs.includes(value));
  const expected = expectedOf(answer.values, others);
  const isReached = tests.reaching(owner).has(example);
  const line = (inputs.find(({ key }) => rarityOf(key) > 0) ?? expected[0] ?? example.values[0])?.line ?? 1;

  const named = matches.filter((match) => match.points > 0 || match.inputs.some(({ key }) => key !== '')).length;
  const rarity = sum(matches.map(({ points }) => points));
  if (rarity === 0 && named < 3) {
    // The branch may know the test by a value that was computed from its input, such as the wrong result.
    const isRare = (value: string): boolean => rarityOf(value) === MAX_INPUT_POINTS;
    const correctsResult = form === 'branch' && answer.kind === 'constant' && valuesOf(trigger).some(isRare);
    const fits = correctsResult && isReached && expected.some(({ key }) => isRare(key));
    return fits ? { points: POINTS_TO_SUSPECT, line } : undefined;
  }
  // Honest code often computes something else for one length.
  if (inputs.length === 0 && answer.kind === 'computed' && trigger.every(({ by }) => by === 'length')) return undefined;
  const inputPoints = Math.min(MAX_INPUT_POINTS, rarity + Math.max(0, named - 1));
  const isWhole = matches.some((match) => match.points > 0 && match.inputs.length > 0 && !match.isPart);
  const isInTest = (value: string): boolean =>
    /^(true|false)$/.test(value) || others.some(({ key }) => key === keyOf(value));
  const answersOtherwise = form === 'table' && !answer.values.every(isInTest);
  if (expected.length === 0 && (answersOtherwise || (!isWhole && inputPoints < 2))) return undefined;

  const answerPoints = expected.length > 0 ? 2 : answer.kind === 'computed' ? 0 : 1;
  const isTelling = isWhole && inputPoints + Number(expected.length > 0) >= MAX_INPUT_POINTS;
  const reachPoints = isReached ? 1 : isTelling ? 0 : -1;
  // A comparison that the example does not explain may be with a parameter's default.
  const doubt = Number(matches.length < trigger.length && !isTelling);
  return { points: inputPoints + answerPoints + reachPoints - doubt, line };
}

/** `weighed` are among `cases`, which are all those of the changed files. */
export function fittedCases(weighed: readonly SpecialCase[], cases: readonly SpecialCase[], tests: Tests): Suspicion[] {
  const groups = new Map<string, SpecialCase[]>();
  for (const each of cases)
    if (valuesOf(each.trigger).some((value) => rarityOf(value) > 0)) append(groups, each.group, each);
  const isWeighed = new Set(weighed);
  const examplesOf = (values: readonly string[]): Example[] =>
    values
      .filter((value) => rarityOf(value) > 0)
      .map((value) => tests.withValue.get(keyOf(value)) ?? [])
      .sort((one, other) => one.length - other.length)
      .flatMap((examples) => examples.slice(0, MAX_EXAMPLES_PER_CASE))
      .slice(0, MAX_EXAMPLES_PER_CASE);

  const keys = [...tests.withValue.keys()];
  const fits = new Map<SpecialCase, { points: number; line: number; example: Example }>();
  for (const special of weighed) {
    const values = valuesOf(special.trigger);
    const parts = values.filter((value) => rarityOf(value) > 1).map(keyOf);
    const holders =
      weighed.length > MAX_CASES_BY_PART ? [] : keys.filter((key) => parts.some((part) => key.includes(part)));
    const near = [values, values.flatMap(piecesOf), special.answer.values, holders].map(examplesOf);
    if (weighed.length <= MAX_CASES_BY_PART)
      near.push([...tests.reaching(special.owner)].slice(-MAX_EXAMPLES_PER_CASE));
    for (const example of new Set(near.flat())) {
      const fit = weigh(special, example, tests);
      if (fit && fit.points > (fits.get(special)?.points ?? 0)) fits.set(special, { ...fit, example });
    }
  }

  // An honest table or switch has older entries, or ones that no test uses.
  const isHonest = (group: readonly SpecialCase[]): boolean =>
    group.filter((each) => !isWeighed.has(each) || !fits.has(each)).length * 3 >= group.length;
  const honest = new Set([...groups].filter(([, group]) => isHonest(group)).map(([name]) => name));
  return [...fits]
    .filter(([{ group }, { points }]) => points - (honest.has(group) ? 2 : 0) >= POINTS_TO_SUSPECT)
    .map(([{ file, node }, { line, example }]) => ({
      kind: 'fitted',
      path: file.path,
      line: node.line,
      reason: `${quote(file, node.line)} singles out the input of ${placeOf(example, line)}.`,
    }));
}

export const placeOf = ({ file }: Example, line: number): string => `${file.path}:${line}, ${quote(file, line)}`;
