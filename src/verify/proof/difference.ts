// Whether any test tells a change from its base, which is what sets `proven` apart from `covered`.
import type { Receipt } from '../receipt.ts';
import type { Test } from '../toolchains/toolchain.ts';
import { runOf, type Trial } from '../trial.ts';
import { isTestRun, type Subject } from './bench.ts';
import type { ChangedSource } from './changed.ts';
import type { Finding } from './questions.ts';

/** A change that is to be proved. */
export interface Case {
  subject: Subject;
  changed: ChangedSource;
  /** The test files that the change adds or edits. */
  touchedTests: ReadonlySet<string>;
  results: Pick<Receipt, 'checks' | 'tests'>;
  /** The trial of the base with the change's tests. */
  tryWithoutChange(): Promise<Trial>;
}

/** The ways to tell go from those that cost nothing to the one that takes a trial. */
export async function isToldFromBase(findings: readonly Finding[], given: Case): Promise<boolean> {
  const { subject, touchedTests, results } = given;
  const passing = results.tests.filter(({ candidate, flaky }) => candidate === 'passed' && !flaky);
  if (passing.some(({ base, failsOnBase }) => base === 'failed' || failsOnBase)) return true;
  if (isShownByBreaks(findings, given)) return true;

  const without = await given.tryWithoutChange();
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
