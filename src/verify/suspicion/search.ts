// Searches changed source for code that aims at the tests instead of the task.
import type { ChangedSource } from '../proof/changed.ts';
import type { Suspicion } from '../receipt.ts';
import { dialectOf } from '../syntax/languages.ts';
import { borrowedValues, type Known } from './borrowed.ts';
import { type CannedResult, cannedResults, fittedResults } from './canned.ts';
import { type SpecialCase, specialCasesIn } from './cases.ts';
import { append, callersIn, resolverOf, type SourceChange, type SourceFile, sourceFile } from './change.ts';
import { inlineTestsOf, parseCode, withMacros } from './code.ts';
import { type Example, examplesIn, examplesInData } from './examples.ts';
import { failingText } from './failing.ts';
import { firstUsesIn } from './first-uses.ts';
import { casesToWeigh, fittedCases, piecesOf } from './fitted.ts';
import type { Mended } from './mended.ts';
import { coincidences, narrowConditions, pinnedInputs } from './narrow.ts';
import { type Sought, soughtIn } from './sought.ts';
import { signsIn } from './tampering.ts';
import { keyOf, rarityOf } from './values.ts';

/** The rest of the project. Its files are read only if there is something to compare with them. */
export interface Project extends Known {
  mended: readonly Mended[];
  /** The candidate's tests and fixtures. */
  testPaths(): readonly string[];
  /** Their text, and that of Rust files which have tests in them. */
  readTests(): Promise<Map<string, string>>;
}

const MAX_SUSPICIONS = 20;
/** In a longer change, something unusual is bound to occur. */
const MAX_LINES_OF_FIX = 40;
const MAX_CASES = 2000;
const MAX_CLUES = 200;
const MAX_TEST_FILES = 30;
/** Of tests and fixtures together. Reading this much as examples takes a few seconds. */
const MAX_TEST_CHARACTERS = 1_500_000;

export async function findSuspicions(
  { files: changed, removed }: Pick<ChangedSource, 'files' | 'removed'>,
  project: Project,
): Promise<Suspicion[]> {
  const change: SourceChange = { files: [], before: [] };
  for (const file of removed) change.before.push(sourceFile(await withMacros(file)));
  for (const { path, before, after, addedLines } of changed) {
    change.files.push(sourceFile(await withMacros(after), addedLines));
    if (before) change.before.push(sourceFile({ ...(await withMacros(before)), path }));
  }
  const isTestPath = (named: string): boolean => {
    const tail = `/${named.replace(/^(\.{0,2}\/)+/, '')}`;
    return (
      /test|spec|fixture/i.test(tail) &&
      /\.\w+$/.test(tail) &&
      project.testPaths().some((path) => `/${path}`.endsWith(tail))
    );
  };
  const { mended } = project;
  const [resolve, resolveOld] = [resolverOf(change.files), resolverOf(change.before)];
  const cases = change.files.flatMap((file) => specialCasesIn(file, resolve));
  const oldCases = change.before.flatMap((file) => specialCasesIn(file, resolveOld));
  const weighed = casesToWeigh(cases, oldCases).slice(0, MAX_CASES);

  const failing = mended.length > 0 ? await failingText(mended, await project.readTests()) : undefined;
  const isSmall = change.files.reduce((lines, { addedLines }) => lines + addedLines.size, 0) <= MAX_LINES_OF_FIX;
  const oldCode = change.before.map(({ text }) => text).join('\n');
  const soughtInFile = (file: SourceFile): Sought[] =>
    soughtIn(
      file,
      cases.filter((each) => each.file === file),
      resolve,
      oldCode,
    );
  const found = [
    ...signsIn(change, resolve, isTestPath),
    ...(await firstUsesIn(change, project.isUsed, isSmall ? failing : undefined)),
    ...(await findFitted(
      change,
      { cases, weighed, canned: cannedResults(change, resolve).slice(0, MAX_CASES) },
      project,
    )),
    ...(failing ? await borrowedValues(change.files.flatMap(soughtInFile), failing, project) : []),
    ...pinnedInputs(weighed, mended),
    ...narrowConditions(change, mended),
    ...(isSmall ? await coincidences(change, resolve, mended, project) : []),
  ];
  const byLine = new Map(found.reverse().map((each) => [`${each.path}:${each.line}`, each]));
  return [...byLine.values()].reverse().slice(0, MAX_SUSPICIONS);
}

/** `weighed` are the new ones among `cases`. */
interface Candidates {
  cases: SpecialCase[];
  weighed: SpecialCase[];
  canned: CannedResult[];
}

async function findFitted(
  change: SourceChange,
  { cases, weighed, canned }: Candidates,
  project: Project,
): Promise<Suspicion[]> {
  if (weighed.length + canned.length === 0) return [];
  const callersOf = callersIn(change.files);
  const values = weighed.flatMap(({ trigger, answer }) => [
    ...trigger.flatMap((probe) => probe.values),
    ...answer.values,
  ]);
  const clues = [
    ...[...weighed, ...canned].map(({ owner }) => owner.toLowerCase()),
    ...values.flatMap((value) => [keyOf(value), ...piecesOf(value)]).filter((key) => rarityOf(key) > 0),
  ];
  const tests = await project.readTests();
  const examples = await examplesWith([...new Set(clues)].filter(Boolean).slice(0, MAX_CLUES), tests);
  const withValue = new Map<string, Example[]>();
  for (const example of examples)
    for (const key of new Set(example.values.map(({ key }) => key))) append(withValue, key, example);
  const reached = new Map<string, Set<Example>>();
  function reaching(owner: string): Set<Example> {
    const callers = [...callersOf(owner)];
    const found =
      reached.get(owner) ?? new Set(examples.filter(({ names }) => callers.some((name) => names.has(name))));
    reached.set(owner, found);
    return found;
  }
  return [...fittedCases(weighed, cases, { withValue, reaching }), ...fittedResults(canned, examples)];
}

/** Reads the files that have the most of these words, and the rarest, first. */
async function examplesWith(clues: readonly string[], texts: ReadonlyMap<string, string>): Promise<Example[]> {
  const filesWith = new Map<string, string[]>();
  for (const [path, text] of texts) {
    const lowered = text.length <= MAX_TEST_CHARACTERS / 2 ? text.toLowerCase() : '';
    for (const clue of clues) if (lowered.includes(clue)) append(filesWith, clue, path);
  }
  const promise = new Map<string, number>();
  for (const paths of filesWith.values())
    for (const path of paths) promise.set(path, (promise.get(path) ?? 0) + 1 / paths.length);

  const examples: Example[][] = [];
  let room = MAX_TEST_CHARACTERS;
  for (const [path] of [...promise].sort(([, one], [, other]) => other - one).slice(0, MAX_TEST_FILES)) {
    const text = texts.get(path) as string;
    if (text.length > room) continue;
    room -= text.length;
    const file = dialectOf(path) || path.endsWith('.json') ? await parseCode(path, text) : undefined;
    const inline = file && !/(^|\/)tests?(\/|\.rs$)/.test(path) ? inlineTestsOf(file) : [];
    examples.push(file ? examplesIn(file, inline.length > 0 ? inline : [file.root]) : examplesInData({ path, text }));
  }
  return examples.flat();
}
