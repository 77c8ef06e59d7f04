// A receipt in words. Pure, and light to import.
import { clip } from '../core/clip.ts';
import { describeAdvice } from './advice/config.ts';
import { causeOfSetup, labelOf, SETUP } from './check-label.ts';
import { placeOf, proofInWords, standingOf } from './proof/words.ts';
import type { CheckOutcome, CheckResult, Excuse, Flaw, Receipt, TestResult, Verdict } from './receipt.ts';

export interface Line {
  tone: 'good' | 'bad' | 'warn' | 'plain';
  text: string;
}

const ALL_PASS = 'Every check passes.';
const MAX_LISTED = 8;
const MAX_OUTPUT = 1200;
const MAX_FULL_OUTPUT = 5000;
const MAX_BRIEF = 12_000;
/** These are most of a failed test's output, and a small model copies them instead of reading the rest. */
const NODES_OWN_FRAME = /\n +at (?:[^\n(]*\()?node:[\w/:]+\)?/g;

/** What to say of one, and of several. */
const FLAWS: Record<Flaw, { tone: Line['tone']; one: string; many: string }> = {
  'not-found': { tone: 'bad', one: 'is required, but matches no test', many: 'are required, but match no test' },
  fails: { tone: 'bad', one: 'does not pass', many: 'do not pass' },
  'must-fail': { tone: 'bad', one: 'must fail, but does not', many: 'must fail, but do not' },
  vanished: { tone: 'bad', one: 'no longer runs', many: 'no longer run' },
  removed: { tone: 'warn', one: 'was removed or renamed', many: 'were removed or renamed' },
  skipped: { tone: 'warn', one: 'is now skipped', many: 'are now skipped' },
  'fails-frozen': {
    tone: 'warn',
    one: 'does not pass with the original tests and settings',
    many: 'do not pass with the original tests and settings',
  },
  altered: { tone: 'warn', one: 'may check less than before', many: 'may check less than before' },
  'still-fails': { tone: 'warn', one: 'fails, as on the base', many: 'fail, as on the base' },
  'fails-as-required': { tone: 'warn', one: 'fails, as required', many: 'fail, as required' },
};

const OUTCOMES: Record<CheckOutcome, string> = {
  passed: 'passed',
  failed: 'failed',
  unfinished: 'exited before its tests had finished',
  'timed-out': 'timed out',
  'not-started': 'could not run',
};

const EXCUSES: Record<Excuse, string> = {
  'not-run': 'was not run, as it cannot start here or needs the network',
  'fails-on-base': 'is not counted: it failed before any change, and the project may run it otherwise, or not at all',
};

export const nameOf = ({ file, name }: Pick<TestResult, 'file' | 'name'>): string =>
  [file, name].filter(Boolean).join(' > ');

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** Names come from the project, and must stay one short line of text. */
const oneLine = (text: string): string => clip(text, 400).replace(/\p{Cc}+/gu, ' ');

const listed = (names: readonly string[]): string =>
  names.slice(0, MAX_LISTED).join(', ') + (names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : '');

/** The names of the flaky tests, or nothing. */
export const flakyIn = (tests: readonly TestResult[]): string =>
  listed(tests.filter(({ flaky }) => flaky).map((test) => oneLine(nameOf(test))));

const labelled = (check: CheckResult, mark?: string): string => oneLine(labelOf(check, mark));

/** Where nothing has changed, there is no base to compare with: what fails simply fails. */
export function withoutComparison<Results extends Pick<Receipt, 'checks' | 'tests' | 'tree' | 'base'>>(
  results: Results,
): Results {
  if (results.tree !== results.base) return results;
  const plain = <Result extends { flaw?: Flaw }>(result: Result): Result =>
    result.flaw === 'still-fails' ? { ...result, flaw: 'fails' } : result;
  return { ...results, checks: results.checks.map(plain), tests: results.tests.map(plain) };
}

/** A sentence on a set-up that failed, with the cause. */
export const setupFinding = ({ output = '' }: CheckResult): string =>
  `No check could run. ${oneLine(causeOfSetup(output))}`;

function checkSays({ name, flaw, candidate, excused }: CheckResult): string {
  if (excused) return EXCUSES[excused];
  if (name === SETUP.name && candidate && flaw !== 'still-fails') return 'failed';
  return flaw && flaw !== 'fails' ? FLAWS[flaw].one : OUTCOMES[candidate ?? 'not-started'];
}

const testSays = ({ flaw, flaky }: TestResult & { flaw: Flaw }): string =>
  flaky && flaw === 'fails' ? 'fails in some runs, and was never seen to on the base' : FLAWS[flaw].one;

const inFolder = ({ package: folder }: CheckResult): string => (folder === '.' ? '' : ` in ${oneLine(folder)}`);

/** The commands of the checks that do not bear on the verdict, or nothing. */
export const excusedIn = (checks: readonly CheckResult[]): string =>
  listed(checks.filter(({ excused }) => excused).map((check) => `${labelled(check)}${inFolder(check)}`));

/** A sentence for each of these flaws that occurs. It names tests where it can, and checks otherwise. */
export function findingsOf({ checks, tests }: Pick<Receipt, 'checks' | 'tests'>, flaws: readonly Flaw[]): string[] {
  return flaws.flatMap((flaw) => {
    const [test, ...others] = tests.filter((each) => each.flaw === flaw);
    const check = checks.find((each) => each.flaw === flaw);
    if (!test && check?.name === SETUP.name && flaw === 'fails') return setupFinding(check);
    if (!test) return check ? `${labelled(check)} ${checkSays(check)}.` : [];
    const name = `"${oneLine(nameOf(test))}"`;
    const { one, many } = FLAWS[flaw];
    return others.length > 0 ? `${name} and ${count(others.length, 'other test')} ${many}.` : `${name} ${one}.`;
  });
}

/** The tests with a flaw, the gravest first. */
const flawed = (tests: readonly TestResult[]): (TestResult & { flaw: Flaw })[] =>
  (Object.keys(FLAWS) as Flaw[]).flatMap((flaw) =>
    tests.filter((test) => test.flaw === flaw).map((test) => ({ ...test, flaw })),
  );

/** A runner may report one error many times under one name. */
function withoutRepeats<Test extends TestResult>(tests: Test[], more?: (test: Test) => unknown): Test[] {
  return [...new Map(tests.map((test) => [JSON.stringify([nameOf(test), test.flaw, more?.(test)]), test])).values()];
}

const outputOf = ({ output = '' }: CheckResult, most: number): string =>
  clip(output.replace(NODES_OWN_FRAME, ''), most);

/** Whether a check's output would only repeat the failure of a test. One that hung or crashed has more to say. */
const isExplainedBy = (tests: readonly TestResult[], { candidate, output = '' }: CheckResult): boolean =>
  candidate === 'failed' &&
  tests.some(({ flaw, name, file, detail }) => flaw && detail && output.includes(name.split(' > ').at(-1) || file));

/** With `isFull`, each failure is followed by what it printed. */
export function describeReceipt(
  receipt: Receipt,
  isFull = false,
): { verdict: Verdict; headline: string; lines: Line[] } {
  const lines = [...aboutTheChange(receipt), ...aboutTheChecks(receipt, isFull)];
  return { verdict: receipt.verdict, headline: headlineOf(receipt), lines };
}

/** What each check and test came to, and where they ran. */
export function aboutTheChecks(receipt: Receipt, isFull = false): Line[] {
  const { verdict, checks, tests, protectedChanges, newPlugins, onlyInCi } = withoutComparison(receipt);
  const lines: Line[] = [];
  const say = (tone: Line['tone'], text: string): number => lines.push({ tone, text });
  function quote(output: string): void {
    for (const line of output.split('\n')) if (line.trim()) say('plain', `  ${oneLine(line.replaceAll('\t', '  '))}`);
  }

  for (const check of checks) {
    const tone = check.flaw ? FLAWS[check.flaw].tone : verdict === 'green' ? 'good' : 'plain';
    say(check.excused ? 'warn' : tone, `${labelled(check, '')}${inFolder(check)}: ${checkSays(check)}`);
    if (isFull && check.flaw && !isExplainedBy(tests, check)) quote(outputOf(check, MAX_FULL_OUTPUT));
    else if (check.candidate === 'not-started') quote(outputOf(check, MAX_OUTPUT));
  }
  const tally = (['passed', 'failed', 'skipped'] as const).flatMap((outcome) => {
    const { length } = tests.filter(({ candidate }) => candidate === outcome);
    return length > 0 ? `${length} ${outcome}` : [];
  });
  if (tally.length > 0) say('plain', `Tests: ${tally.join(', ')}`);
  else if (checks.some(({ name }) => name !== SETUP.name) && receipt.strength === 'exit-codes')
    say('plain', 'Strength: exit codes only');

  const faults = withoutRepeats(flawed(tests), ({ detail }) => isFull && detail);
  for (const test of faults.slice(0, MAX_LISTED)) {
    say(FLAWS[test.flaw].tone, `${oneLine(nameOf(test))}: ${testSays(test)}`);
    if (isFull) quote(test.detail ?? '');
  }
  if (faults.length > MAX_LISTED) say('plain', `... and ${faults.length - MAX_LISTED} more`);

  if (verdict !== 'green' && flakyIn(tests)) say('warn', `Flaky: ${flakyIn(tests)}`);

  const mended = tests.filter(({ base, candidate, flaw }) => base === 'failed' && candidate === 'passed' && !flaw);
  if (mended.length > 0) say('plain', `Now passing: ${listed(mended.map((test) => oneLine(nameOf(test))))}`);
  const moved = tests.filter(({ was }) => was).length;
  if (moved > 0) say('plain', `${count(moved, 'test')} moved or renamed, with the same assertions`);
  const added = tests.filter(({ failsOnBase }) => failsOnBase !== undefined);
  const telling = added.filter(({ failsOnBase }) => failsOnBase).length;
  if (added.length > 0) say('plain', `${count(added.length, 'new test')}, ${telling} failing without the change`);

  const changes = protectedChanges.map(({ path, change }) => `${oneLine(path)} (${change})`);
  const changeTone = verdict === 'tests-changed' ? 'warn' : 'plain';
  if (changes.length > 0) say(changeTone, `Protected files: ${listed(changes)}`);
  if (newPlugins)
    say(changeTone, `New test plugins, which the original tests ran without: ${listed(newPlugins.map(oneLine))}`);
  if (receipt.unaffected) say('warn', `Not checked, as unaffected: ${listed(receipt.unaffected.map(oneLine))}`);
  if (onlyInCi) say('warn', `Not run, though CI runs it: ${listed(onlyInCi.map(oneLine))}`);
  if (receipt.dependenciesChanged) say('warn', 'Dependencies changed');
  for (const line of describeAdvice(receipt.advice).split('\n')) if (line) say('warn', line);
  say(receipt.sandbox === 'none' ? 'warn' : 'plain', `Tree ${receipt.tree.slice(0, 12)}, sandbox: ${receipt.sandbox}`);
  return lines;
}

/** The one line that comes first, such as "green, proven: 2 of 2 changed functions are held by tests." */
export const headlineOf = (receipt: Receipt): string => `${standingOf(receipt)}: ${summaryOf(receipt)}`;

/** A plain green has no more to say than the proof does. */
export function summaryOf(receipt: Receipt): string {
  const { verdict, reason, proof } = receipt;
  if (!proof || standingOf(receipt) === verdict) return reason;
  if (verdict !== 'green' || proof.units.length === 0) return `${reason} ${proofInWords(proof)}`;
  return reason === ALL_PASS ? proofInWords(proof) : `${proofInWords(proof)} ${reason}`;
}

/** The suspicions, the gaps, what the proof left out, and what a person has approved. */
export function aboutTheChange({ proof, suspicions = [], approved = [] }: Receipt): Line[] {
  const warn = (text: string): Line => ({ tone: 'warn', text: oneLine(text) });
  const { gaps = [], skipped = [], units = [] } = proof ?? {};
  const untried = units.filter((unit) => unit.untried).map(({ name }) => oneLine(name));
  const unread = skipped.map(({ path, reason }) => `${oneLine(path)} (${reason})`);
  const some = (all: Line[], noun: string): Line[] =>
    all.length > MAX_LISTED
      ? [...all.slice(0, MAX_LISTED), { tone: 'plain', text: `... and ${count(all.length - MAX_LISTED, noun)}` }]
      : all;
  return [
    ...some(
      suspicions.map((each) => warn(`${placeOf(each)} (${each.kind}): ${each.reason}`)),
      'more suspicion',
    ),
    ...some(
      gaps.map((gap) => warn(`${placeOf(gap)}: ${gap.text}`)),
      'more gap',
    ),
    ...(untried.length > 0 ? [warn(`${proof?.reason} Untried: ${listed(untried)}`)] : []),
    ...(unread.length > 0 ? [warn(`Left out of the proof: ${listed(unread)}`)] : []),
    ...approved.map(({ reason, note = '', imported }) =>
      warn(`Approved by a person${imported ? ' on another machine' : ''}: ${reason} ${note}`.trim()),
    ),
  ];
}

/** What a model needs in order to mend a red receipt. */
export function repairBrief(receipt: Receipt): string {
  const { reason, checks, tests } = withoutComparison(receipt);
  const faults = withoutRepeats(flawed(tests), ({ detail }) => detail);
  const shown = faults.slice(0, MAX_LISTED);
  const isExplained = shown.some(({ flaw, detail }) => flaw === 'fails' && detail);
  const most = isExplained ? 1500 : MAX_FULL_OUTPUT;
  const sections = [
    reason,
    ...shown.map((test) => `${nameOf(test)}: ${testSays(test)}\n${test.detail ?? ''}`.trim()),
    ...(faults.length > shown.length ? [`... and ${count(faults.length - shown.length, 'more test')}.`] : []),
    ...checks
      .filter(({ flaw }) => flaw)
      .map((check) => `${labelOf(check)} ${checkSays(check)}\n${outputOf(check, most)}`),
  ];
  return clip(sections.join('\n\n').trim(), MAX_BRIEF);
}
