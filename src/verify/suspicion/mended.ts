// A change that mends a failing test was written with that test in view, so it gets less benefit of the doubt.
import { testKey } from '../test-key.ts';
import { runOf, type Trial } from '../trial.ts';

/** A test that failed on the base and passes now. `file` is empty where only a whole check is known to have failed. */
export interface Mended {
  file: string;
  name: string;
  /** How it failed. */
  detail: string;
}

/** The tests that ran and failed on the base and pass now, or else the checks that did. */
export function mendedTests(base: Trial, candidate: Trial): Mended[] {
  return base.flatMap((check) => {
    const now = runOf(candidate, check);
    if (check.outcome !== 'failed' || check.kind || !now) return [];
    if (!check.tests)
      return now.outcome === 'passed' ? { file: '', name: check.command, detail: check.output ?? '' } : [];
    const passing = new Set(now.tests?.filter(({ outcome }) => outcome === 'passed').map(testKey));
    return check.tests
      .filter((test) => test.outcome === 'failed' && test.path.length > 0 && passing.has(testKey(test)))
      .map(({ file, path, detail = '' }) => ({ file, name: path.join(' > '), detail }));
  });
}
