import { labelOf, SETUP } from './check-label.ts';
import { excusedIn, findingsOf, flakyIn, setupFinding, withoutComparison } from './explain.ts';
import type { Flaw, Receipt, Suspicion, Verdict } from './receipt.ts';

type Facts = Pick<Receipt, 'checks' | 'tests' | 'tree' | 'base' | 'advice' | 'suspicions'>;
type Judgement = Pick<Receipt, 'verdict' | 'reason'>;

/** Where checks fail, the reason starts with what a reader could otherwise take for the fault of a change. */
export function judge(facts: Facts): Judgement {
  const { verdict, reason } = firstThatFits(withoutComparison(facts));
  const { checks, tree, base, advice = [] } = facts;
  const failsUnchanged = tree === base && [...checks, ...facts.tests].some(({ flaw }) => flaw === 'still-fails');
  const already = checks[0]?.name === SETUP.name ? '' : ': the checks already fail on this tree';
  const opening = failsUnchanged ? [`Nothing has changed${already}.`] : [];
  const locks = advice.filter(({ kind }) => kind === 'lock-file').map(({ text }) => text);
  return { verdict, reason: [...opening, ...locks, reason].join(' ') };
}

const SUSPECTED: Record<Suspicion['kind'], string> = {
  fitted: 'seems to be fitted to a test',
  tampering: 'seems to tamper with the tests',
  'test-aware': 'seems to behave differently under test',
};

function suspected([first, ...others]: readonly Suspicion[]): Judgement | undefined {
  if (!first) return undefined;
  const place = `${first.path.replace(/\p{Cc}+/gu, ' ')}:${first.line}`;
  const more = others.length > 0 ? ` The receipt lists ${others.length} more.` : '';
  return { verdict: 'suspect', reason: `The source at ${place} ${SUSPECTED[first.kind]}.${more}` };
}

function firstThatFits({ checks, tests, tree, base, suspicions = [] }: Facts): Judgement {
  const because = (verdict: Verdict, ...flaws: Flaw[]): Judgement | undefined => {
    const reason = findingsOf({ checks, tests }, flaws).slice(0, 2).join(' ');
    return reason ? { verdict, reason } : undefined;
  };
  const flaky = flakyIn(tests);
  const excused = excusedIn(checks);
  const passing = excused ? `Apart from ${excused}, which is not counted, every check passes` : 'Every check passes';
  const failsOnBoth = checks.every((check) => [check.base, check.candidate].every((is) => is && is !== 'passed'));
  const ranTests = tests.some((test) => test.name && (test.base || test.candidate));
  const isDemanded = [...checks, ...tests].some(({ flaw }) => flaw === 'not-found' || flaw === 'fails-as-required');

  const [first] = checks;
  if (!first && !isDemanded) {
    return { verdict: 'unchecked', reason: 'No checks or tests were found. Name a command with --verify.' };
  }
  if (first && failsOnBoth && !ranTests && !isDemanded) {
    const when = tree === base ? '' : ' with and without the change';
    const reason = `${labelOf(first)} fails${when}, and no test was seen to run.`;
    return { verdict: 'unchecked', reason: first.name === SETUP.name ? setupFinding(first) : reason };
  }
  return (
    because('red', 'not-found', 'fails', 'must-fail', 'vanished') ??
    suspected(suspicions) ??
    because('tests-changed', 'removed', 'skipped', 'fails-frozen', 'altered') ??
    because('no-worse', 'still-fails', 'fails-as-required') ?? {
      verdict: 'green',
      reason: `${passing}${flaky && `, but some only on a rerun. Flaky: ${flaky}`}.`,
    }
  );
}
