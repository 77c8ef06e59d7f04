// The trials that one receipt needs.
import { isLeftOut } from './affected.ts';
import { recordCheckTime } from './check-time.ts';
import { type Survey, survey } from './survey.ts';
import type { Check } from './toolchains/toolchain.ts';
import { runTrial, type Trial, type TrialOptions, timeLimitsFrom, timeOf } from './trial.ts';
import type { Verifier } from './verifier.ts';

export interface Tried extends Survey {
  trial: Trial;
  /** Runs these checks once more in a fresh checkout, after the earlier ones that may build for them. */
  runAgain(isWanted: (check: Check) => boolean, label: string): Promise<Trial>;
}

export type TryOnce = (
  tree: string,
  run: typeof runTrial,
  label: string,
  needs?: (check: Check) => boolean,
) => Promise<Tried>;

/** Tries each tree once, without the checks of the `skipped` packages. The first is the base, whose times limit the others. */
export function trialsFor(verifier: Verifier, skipped: ReadonlySet<string>): TryOnce {
  const known = new Map<string, Tried>();
  let options: TrialOptions | undefined;
  return async (tree, run, label, needs = () => true) => {
    const earlier = known.get(tree);
    if (earlier) return earlier;
    const whole = await survey(verifier, tree);
    const scoped = { ...whole, checks: whole.checks.filter((check) => needs(check) && !isLeftOut(check, skipped)) };
    const trial = await run(verifier, scoped, label, options);
    if (!options) recordCheckTime(verifier, timeOf(trial));
    options ??= timeLimitsFrom(verifier, trial);

    function runAgain(isWanted: (check: Check) => boolean, again: string): Promise<Trial> {
      const upToLast = scoped.checks.slice(0, scoped.checks.findLastIndex(isWanted) + 1);
      const checks = upToLast.filter((check) => isWanted(check) || check.kind !== 'lint');
      return runTrial(verifier, { ...scoped, checks }, again, options);
    }
    const tried = { ...scoped, trial, runAgain };
    known.set(tree, tried);
    return tried;
  };
}
