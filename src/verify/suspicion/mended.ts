// A change that mends a failing test was written with that test in view, so it gets less benefit of the doubt.
import type { Test } from '../toolchains/toolchain.ts';
import { runOf, type Trial } from '../trial.ts';

/** A test that failed on the base and passes now. `file` is empty where only a whole check is known to have failed. */
export interface Mended {
  file: string;
  name: string;
  /** How it failed. */
  detail: string;
}

export const nameOf = ({ file, name }: Mended): string => [file, name].filter(Boolean).join(' > ');

/** The tests that ran and failed on the base and pass now, or else the checks that did. */
export function mendedTests(base: Trial, candidate: Trial): Mended[] {
  const keyOf = ({ file, path }: Test): string => JSON.stringify([file, path]);
  return base.flatMap((check) => {
    const now = runOf(candidate, check);
    if (check.outcome !== 'failed' || check.kind || !now) return [];
    if (!check.tests)
      return now.outcome === 'passed' ? { file: '', name: check.command, detail: check.output ?? '' } : [];
    const passing = new Set(now.tests?.filter(({ outcome }) => outcome === 'passed').map(keyOf));
    return check.tests
      .filter((test) => test.outcome === 'failed' && test.path.length > 0 && passing.has(keyOf(test)))
      .map(({ file, path, detail = '' }) => ({ file, name: path.join(' > '), detail }));
  });
}
