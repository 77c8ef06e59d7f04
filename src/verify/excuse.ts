import type { Excuse } from './receipt.ts';
import type { CheckRun } from './trial.ts';

const NO_NETWORK =
  /\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH)\b|failure in name resolution|Failed to fetch .* from Google Fonts/;

/**
 * Why a check that does not pass, here and on the base, is no fault of the project, if it is none: Belay only guessed it,
 * or it needs the network, as an audit does. Tests that start and then fail count, unless they are a side project's.
 */
export function excuseOf(check: CheckRun, base: CheckRun): Excuse | undefined {
  const { guessed, kind, outcome } = check;
  if (outcome !== base.outcome) return undefined;
  if (outcome === 'not-started') return guessed ? 'not-run' : undefined;
  if (outcome === 'failed' && check.isSideProject) return 'fails-on-base';
  if (outcome !== 'failed' || !kind) return undefined;
  if ([check, base].every(({ output = '' }) => NO_NETWORK.test(output))) return 'not-run';
  return guessed ? 'fails-on-base' : undefined;
}
