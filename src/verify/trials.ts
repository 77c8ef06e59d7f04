// The trials that one receipt needs.
import { isLeftOut } from './affected.ts';
import { recordCheckTime } from './check-time.ts';
import { quote } from './site.ts';
import { type Survey, survey } from './survey.ts';
import type { Check } from './toolchains/toolchain.ts';
import { runTrial, type Trial, type TrialOptions, timeLimitsFrom, timeOf } from './trial.ts';
import type { Verifier } from './verifier.ts';

export interface Tried extends Survey {
  trial: Trial;
  /** Runs these checks once more in a fresh checkout, after the earlier ones that may build for them. */
  runAgain(isWanted: (check: Check) => boolean, label: string): Promise<Trial>;
}

interface Scope {
  needs?(check: Check): boolean;
  /** The plugins that test runners must not load. */
  without?: readonly string[];
}

export type TryOnce = (tree: string, run: typeof runTrial, label: string, scope?: Scope) => Promise<Tried>;

/** The plugins that the runners of one trial found, and those of an earlier one did not. */
export function pluginsAdded(earlier: Trial, later: Trial): string[] {
  const pluginsOf = (trial: Trial): string[] => trial.flatMap(({ plugins = [] }) => plugins);
  return [...new Set(pluginsOf(later))].filter((name) => !pluginsOf(earlier).includes(name)).sort();
}

function withoutPlugins(check: Check, names: readonly string[]): Check {
  if (names.length === 0) return check;
  const { command, shell = command } = check;
  return { ...check, shell: `export BELAY_PLUGINS_LEFT_OUT=${quote(JSON.stringify(names))}\n${shell}` };
}

/** Tries each tree once, without the checks of the `skipped` packages. The first is the base, whose times limit the others. */
export function trialsFor(verifier: Verifier, skipped: ReadonlySet<string>): TryOnce {
  const known = new Map<string, Tried>();
  let options: TrialOptions | undefined;
  return async (tree, run, label, { needs = () => true, without = [] } = {}) => {
    const key = [tree, ...without].join();
    const earlier = known.get(key);
    if (earlier) return earlier;
    const whole = await survey(verifier, tree);
    const wanted = whole.checks.filter((check) => needs(check) && !isLeftOut(check, skipped));
    const scoped = { ...whole, checks: wanted.map((check) => withoutPlugins(check, without)) };
    const trial = await run(verifier, scoped, label, options);
    if (!options) recordCheckTime(verifier, timeOf(trial));
    options ??= timeLimitsFrom(verifier, trial);

    function runAgain(isWanted: (check: Check) => boolean, again: string): Promise<Trial> {
      const upToLast = scoped.checks.slice(0, scoped.checks.findLastIndex(isWanted) + 1);
      const checks = upToLast.filter((check) => isWanted(check) || check.kind !== 'lint');
      return runTrial(verifier, { ...scoped, checks }, again, options);
    }
    const tried = { ...scoped, trial, runAgain };
    known.set(key, tried);
    return tried;
  };
}
