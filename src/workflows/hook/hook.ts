// Another agent's session in the user's folder: a receipt each time that it wants to stop. Step results are stored format.
import { relative } from 'node:path';
import { messageOf, UserError } from '../../core/errors.ts';
import type { LiveRun, Workflow } from '../../execution/live-run.ts';
import { changesBetween } from '../../git/trees.ts';
import { isWithin } from '../../sandbox/paths.ts';
import { isSetting } from '../../verify/guarded-paths.ts';
import { type Blocks, decideAtStop, NO_BLOCKS } from '../../verify/policy.ts';
import { treesOfFolder } from '../../workspace/working-tree.ts';
import { type TurnVerification, verifyTurn } from '../turn-receipt.ts';
import { type HookInput, type HookResult, type Look, lookAt } from './session.ts';
import { settingsNote, toAgent, toPerson, unverified } from './wording.ts';

/** The share of the agent's time limit after which Belay gives up, so that it can still say so. */
const SHARE_OF_TIME = 0.9;
const LEAST_MARGIN_SECONDS = 2;

/** A tree that is the base, or that an earlier stop has judged, has neither a receipt nor a problem here. */
interface Finding extends Partial<TurnVerification> {
  look: Look;
  /** The settings that the session has changed, inside the tree and outside. */
  settings: string[];
  /** Why there is no receipt. */
  problem?: string;
  /** Set where another try would only take as long again. */
  isOutOfTime?: boolean;
}

export const hook: Workflow<HookInput> = {
  version: 1,
  async perform(live, input) {
    const judged = new Map<string, Finding>();
    let blocks: Blocks = NO_BLOCKS;
    for (;;) {
      const found = await live.run.step('verify', () => examine(live, input, judged));
      const { look, settings } = found;
      if (found.receipt || found.isOutOfTime) judged.set(look.tree, found);
      const { receipt, concerns = [], problem, isOutOfTime } = judged.get(look.tree) ?? found;

      const decision = decideAtStop(concerns, blocks);
      const standing = problem ? unverified(problem) : receipt && toPerson(receipt, concerns, blocks, input);
      blocks = decision.blocks;
      const said = [decision.concern ? undefined : standing, settingsNote(settings)].filter(Boolean).join(' ');
      const result: HookResult = {
        receipt,
        reply: {
          toAgent: decision.concern && toAgent(decision.concern, decision.isLast),
          toPerson: said ? `Belay: ${said} (belay status ${live.id})` : undefined,
        },
        settled: decision.concern || (problem && !isOutOfTime) ? undefined : look,
      };
      const reason = decision.concern
        ? 'The agent was sent back.'
        : (standing ?? 'The tree is as it was at the start.');
      await live.run.rest({ state: 'done', reason, result });
    }
  },
};

async function examine(live: LiveRun, input: HookInput, judged: ReadonlyMap<string, Finding>): Promise<Finding> {
  const { folder, base, seconds } = input;
  const look = await lookAt(live.host, input, live.settings);
  const changes = await changesBetween(await treesOfFolder(live.host, folder), base, look.tree);
  const watched = look.changedFiles.map((path) => (isWithin(folder, path) ? relative(folder, path) : path));
  const settings = [...new Set([...watched, ...changes.map(({ path }) => path).filter((path) => isSetting(path))])];
  if (look.tree === base || judged.has(look.tree)) return { look, settings };

  const allowed = Math.min(seconds * SHARE_OF_TIME, seconds - LEAST_MARGIN_SECONDS);
  const deadline = AbortSignal.timeout(Math.round(Math.max(allowed, 0) * 1000));
  try {
    const signal = AbortSignal.any([live.run.signal, deadline]);
    return { look, settings, ...(await verifyTurn(live, { folder, base, candidate: look.tree, signal })) };
  } catch (error) {
    if (live.run.signal.aborted || !(deadline.aborted || error instanceof UserError)) throw error;
    if (!deadline.aborted) return { look, settings, problem: messageOf(error) };
    const problem = `The checks ran out of time, as the hook has ${seconds} s. Raise its \`timeout\` in the agent's settings.`;
    return { look, settings, problem, isOutOfTime: true };
  }
}
