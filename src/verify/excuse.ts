import type { Excuse } from './receipt.ts';
import type { CheckRun } from './trial.ts';

/**
 * Why a check that does not pass is no fault of the project, if it is none. That holds only for one that Belay guessed,
 * and that ends the same way on the base. Guessed tests that start and then fail are still the project's tests.
 */
export function excuseOf({ guessed, kind, outcome }: CheckRun, base: CheckRun): Excuse | undefined {
  if (!guessed || outcome !== base.outcome) return undefined;
  if (outcome === 'not-started') return 'not-run';
  return outcome === 'failed' && kind ? 'fails-on-base' : undefined;
}
