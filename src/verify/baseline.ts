import { advise } from './advice/advise.ts';
import { describeAdvice } from './advice/config.ts';
import { excuseOf } from './excuse.ts';
import { nameOf } from './explain.ts';
import type { Advice } from './receipt.ts';
import { timeoutOf } from './site.ts';
import { survey } from './survey.ts';
import { type CheckRun, recallTrial, SETUP } from './trial.ts';
import type { Verifier } from './verifier.ts';

export interface Baseline {
  /** Set only where the checks cannot run at all. Checks that merely fail may be the task. */
  problem?: string;
  /** What would mend its failures. A `problem` ends with this in words. */
  advice: Advice[];
  commands: string[];
  failing: string[];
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
  const commands = surveyed.checks.map(({ command }) => command);
  const failed = trial.flatMap(({ tests = [] }) => tests).filter(({ outcome, file }) => outcome === 'failed' && file);
  const failingFiles = [...new Set(failed.map(({ file }) => file))];
  return { ...(problem && { problem }), advice, commands, failing: trial.flatMap(failuresOf), failingFiles };
}

function problemOf(verifier: Verifier, { name, command, outcome, output }: CheckRun): string | undefined {
  const instead = 'or name other checks with --verify or `verify.commands` in the config';
  if (outcome === 'timed-out') {
    return `\`${command}\` did not end within ${timeoutOf(verifier)} s. Raise \`verify.timeout\` in the config, ${instead}.`;
  }
  if (outcome !== 'not-started') return undefined;
  if (name === SETUP.name) return output;
  return `\`${command}\` could not start:\n${output}\nInstall the program or declare it as a dependency, ${instead}.`;
}

function failuresOf({ command, outcome, tests = [] }: CheckRun): string[] {
  const failed = tests.filter((test) => test.outcome === 'failed');
  if (failed.length > 0) return failed.map(({ file, path }) => nameOf({ file, name: path.join(' > ') }));
  return outcome === 'passed' ? [] : [command];
}
