import { compare } from '../../src/verify/compare.ts';
import { survey } from '../../src/verify/survey.ts';
import { recallTrial } from '../../src/verify/trial.ts';
import { judge } from '../../src/verify/verdict.ts';

/** One run of a tree's checks. */
export const trialOf = async (verifier, tree) => recallTrial(verifier, await survey(verifier, tree), 'the tree');

/**
 * The verdict on a change from one run of each tree, for toolchains whose builds are dear. A whole receipt also runs
 * failures again and restores protected files, which is the same for every toolchain.
 */
export async function judged({ verifier, base, change }, changes) {
  const tree = await change(changes);
  const [before, candidate] = [await trialOf(verifier, base), await trialOf(verifier, tree)];
  const evidence = { base: before, approved: before, candidate, isUnchanged: () => true, mustPass: [], mustFail: [] };
  const facts = compare(evidence);
  return { ...facts, ...judge({ ...facts, tree, base }) };
}
