import { clip } from '../core/clip.ts';
import { advise } from './advice/advise.ts';
import { describeAdvice } from './advice/config.ts';
import { labelOf, partsOf, SETUP } from './check-label.ts';
import { excuseOf } from './excuse.ts';
import { nameOf } from './explain.ts';
import { failureOutput } from './failure-output.ts';
import type { Advice, TestResult } from './receipt.ts';
import { timeoutOf } from './site.ts';
import { survey } from './survey.ts';
import type { Test } from './toolchains/toolchain.ts';
import { type CheckRun, recallTrial } from './trial.ts';
import type { Verifier } from './verifier.ts';

const FAILED_ASSERTION = /\bAssertion(Error| .*failed)|\bexpected\b.*\b(got|but|to)\b|\bFAIL(ED)?\b|^not ok\b/m;

export interface Baseline {
  /** Set only where the checks cannot run at all. Checks that merely fail may be the task. */
  problem?: string;
  /** What would mend its failures. A `problem` ends with this in words. */
  advice: Advice[];
  /** Set where the checks start, but no test is seen to run. It says why, and ends with the advice too. */
  untested?: string | undefined;
  testsRun: number;
  commands: string[];
  failing: string[];
  /** What the first of those printed. */
  output: string;
  /** The same for the very first alone. */
  firstOutput: string;
  failingTests: Pick<TestResult, 'file' | 'name'>[];
  /** The files of the failing tests. */
  failingFiles: string[];
}

/** Provisions the base and runs its checks, so that a task learns of a broken set-up before it calls a model. */
export async function checkBaseline(verifier: Verifier, base: string): Promise<Baseline> {
  const surveyed = await survey(verifier, base);
  const whole = await recallTrial(verifier, surveyed, 'the base');
  const counted = whole.filter((check) => !excuseOf(check, check));
  const trial = counted.length > 0 ? counted : whole;
  const advice = await advise(verifier, surveyed.source, trial);
  const cause = trial.map((check) => problemOf(verifier, check)).find(Boolean);
  const problem = cause && `${cause}\n${describeAdvice(advice)}`.trim();
  const commands = [...new Set(surveyed.checks.map((check) => partsOf(check).typed))];
  const tests = trial.flatMap(({ tests = [] }) => tests);
  // Runners also report a failed hook or connection as a test. Where a known cause fails them all, none has really run.
  const isBlocked = advice.length > 0 && tests.length > 0 && !tests.some(reachedItsEnd);
  const testsRun = isBlocked ? 0 : tests.filter(({ path, outcome }) => path.length > 0 && outcome !== 'skipped').length;
  const isTested = testsRun > 0 || trial.some((check) => mayHaveRunTests(verifier, check));
  const failed = tests.filter(({ outcome }) => outcome === 'failed');
  return {
    ...(problem && { problem }),
    untested: isTested ? undefined : `${whyUntested(trial)}\n${describeAdvice(advice)}`.trim(),
    advice,
    testsRun,
    commands,
    failing: trial.flatMap(failuresOf),
    output: failureOutput(trial),
    firstOutput: failureOutput(trial, 1),
    failingTests: failed.map(({ file, path }) => ({ file, name: path.join(' > ') })),
    failingFiles: [...new Set(failed.flatMap(({ file }) => file || []))],
  };
}

const reachedItsEnd = ({ outcome, detail = '' }: Test): boolean =>
  outcome === 'passed' || FAILED_ASSERTION.test(detail);

/** For what names no single tests: a check that gives only an exit code, or a test file that is a plain script. */
function mayHaveRunTests({ settings }: Verifier, { kind, outcome, output = '', tests }: CheckRun): boolean {
  if (tests) return tests.some(reachedItsEnd);
  if (kind) return false;
  return outcome === 'passed' || Boolean(settings.commands?.length) || FAILED_ASSERTION.test(output);
}

function whyUntested(trial: readonly CheckRun[]): string {
  const failed = trial.find(({ outcome, kind }) => outcome !== 'passed' && kind !== 'lint');
  if (!failed) return 'No tests were found, so nothing would show that a change is right.';
  return `${labelOf(failed)} fails before any change, and no test was seen to run:\n${clip(failed.output ?? '', 2000).trim()}`;
}

function problemOf(verifier: Verifier, check: CheckRun): string | undefined {
  const { name, outcome, output } = check;
  const instead = 'or name other checks with --verify or `verify.commands` in the config';
  if (outcome === 'timed-out') {
    return `${labelOf(check)} did not end within ${timeoutOf(verifier)} s. Raise \`verify.timeout\` in the config, ${instead}.`;
  }
  if (outcome !== 'not-started') return undefined;
  if (name === SETUP.name) return output;
  return `${labelOf(check)} could not start:\n${output}\nInstall the program or declare it as a dependency, ${instead}.`;
}

function failuresOf(check: CheckRun): string[] {
  const { outcome, tests = [] } = check;
  const failed = tests.filter((test) => test.outcome === 'failed');
  if (failed.length > 0) return failed.map(({ file, path }) => nameOf({ file, name: path.join(' > ') }));
  return outcome === 'passed' ? [] : [labelOf(check, '')];
}
