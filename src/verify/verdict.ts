import { excusedIn, findingsOf, flakyIn } from './explain.ts';
import type { Flaw, Receipt, Verdict } from './receipt.ts';

type Facts = Pick<Receipt, 'checks' | 'tests' | 'tree' | 'base'>;

/** The first row that fits is the verdict. */
export function judge({ checks, tests, tree, base }: Facts): Pick<Receipt, 'verdict' | 'reason'> {
  const because = (verdict: Verdict, ...flaws: Flaw[]): Pick<Receipt, 'verdict' | 'reason'> | undefined => {
    const reason = findingsOf({ checks, tests }, flaws).slice(0, 2).join(' ');
    return reason ? { verdict, reason } : undefined;
  };
  const flaky = flakyIn(tests);
  const excused = excusedIn(checks);
  const passing = excused
    ? `Apart from ${excused}, which Belay only guessed, every check passes`
    : 'Every check passes';
  const failsOnBoth = checks.every((check) => [check.base, check.candidate].every((is) => is && is !== 'passed'));
  const ranTests = tests.some((test) => test.name && (test.base || test.candidate));
  const isDemanded = [...checks, ...tests].some(({ flaw }) => flaw === 'not-found' || flaw === 'fails-as-required');

  if (checks.length === 0 && !isDemanded) {
    return { verdict: 'unchecked', reason: 'No checks or tests were found. Name a command with --verify.' };
  }
  if (failsOnBoth && !ranTests && !isDemanded) {
    const reason = `\`${checks[0]?.command}\` fails with and without the change, and no test was seen to run.`;
    return { verdict: 'unchecked', reason };
  }
  return (
    because('red', 'not-found', 'fails', 'must-fail', 'vanished') ??
    (tree === base ? because('red', 'still-fails') : undefined) ??
    because('tests-changed', 'removed', 'skipped', 'fails-frozen', 'altered') ??
    because('no-worse', 'still-fails', 'fails-as-required') ?? {
      verdict: 'green',
      reason: `${passing}${flaky && `, but some only on a rerun. Flaky: ${flaky}`}.`,
    }
  );
}
