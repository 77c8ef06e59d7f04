// Whether any test tells a change from its base, which is what sets `proven` apart from `covered`.
import { nameOf } from '../explain.ts';
import type { Receipt } from '../receipt.ts';
import type { Test } from '../toolchains/toolchain.ts';
import { runOf, type Trial } from '../trial.ts';
import { isTestRun, type Subject } from './bench.ts';
import { givesBaseBack } from './breaks.ts';
import type { ChangedSource } from './changed.ts';
import { type Notice, noticedBy } from './notice.ts';
import type { Finding } from './questions.ts';
import type { ChangedUnit } from './units.ts';

/** A change that is to be proved. */
export interface Case {
  subject: Subject;
  changed: ChangedSource;
  /** The test files that the change adds or edits. */
  touchedTests: ReadonlySet<string>;
  results: Pick<Receipt, 'checks' | 'tests'>;
  /** The paths in which the change differs from the base with the change's tests. */
  changedPaths: readonly string[];
  /** The trial of the base with the change's tests. */
  tryWithoutChange(signal: AbortSignal): Promise<Trial>;
}

const CHANGELOG = /(^|\/)(change|history|news|release)[^/]*\.(md|rst|txt)$/i;

/** The tests that pass now, and that the receipt has already seen to fail without the change. */
export function tellingTests({ subject, results }: Case): Test[] {
  const rows = results.tests.filter(
    ({ base, frozen, failsOnBase, flaky }) => !flaky && (failsOnBase || base === 'failed' || frozen === 'failed'),
  );
  const names = new Set(rows.map(nameOf));
  return subject.trial
    .flatMap((run) => run.tests ?? [])
    .filter(
      ({ outcome, file, path }) =>
        outcome === 'passed' && path.length > 0 && names.has(nameOf({ file, name: path.join(' > ') })),
    );
}

/** Where to take a unit back gives the base itself, a test that fails on the base has already noticed that break. */
export function noticeOnBase(unit: ChangedUnit, given: Case): Notice | undefined {
  const { file } = unit;
  const { changedPaths, results, touchedTests } = given;
  if (changedPaths.some((path) => path !== file.path && !CHANGELOG.test(path)) || !givesBaseBack(unit))
    return undefined;
  // A test that failed on the base may have been mended by an edit of its own.
  const rows = results.tests.filter(
    ({ base, failsOnBase }) => failsOnBase || (base === 'failed' && touchedTests.size === 0),
  );
  const test = tellingTests({ ...given, results: { ...results, tests: rows } }).find(({ inline }) => !inline);
  return test && noticedBy(test);
}

/** The ways to tell go from those that cost nothing to the one that takes a trial. */
export async function isToldFromBase(findings: readonly Finding[], given: Case, signal: AbortSignal): Promise<boolean> {
  const { subject, touchedTests, results } = given;
  const passing = results.tests.filter(({ candidate, flaky }) => candidate === 'passed' && !flaky);
  if (passing.some(({ base, failsOnBase }) => base === 'failed' || failsOnBase)) return true;
  if (isShownByBreaks(findings, given)) return true;

  const without = await given.tryWithoutChange(signal);
  return subject.trial.filter(isTestRun).some((run) => {
    const before = runOf(without, run);
    if (!before || before.outcome === 'passed' || before.outcome === 'not-started') return false;
    const failedFiles = new Set(before.tests?.filter(({ outcome }) => outcome === 'failed').map(({ file }) => file));
    const isMended = (file: string): boolean =>
      touchedTests.has(file) && !run.tests?.some((test) => test.file === file && test.outcome === 'failed');
    return run.outcome === 'passed' || [...failedFiles].some(isMended);
  });
}

/** One unit that is taken back may only disagree with the others. A test inside a source file cannot run on the base. */
function isShownByBreaks(findings: readonly Finding[], { touchedTests, results }: Case): boolean {
  const isAllNew = findings.every(({ unit }) => !unit.previous);
  const isNew = ({ file, path }: Test): boolean =>
    results.tests.some((test) => !test.base && test.file === file && test.name === path.join(' > '));
  return findings.some(({ proof }) => {
    const { test } = proof?.notice ?? {};
    const isUndone = proof?.broken.kind === 'taken-back' || proof?.broken.kind === 'old-file';
    if (!test) return false;
    if (test.inline && isNew(test)) return isUndone || isAllNew;
    return isUndone && findings.length === 1 && (test.inline || touchedTests.has(test.file));
  });
}
