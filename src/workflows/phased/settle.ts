// A workspace task's side of the repair loop. A person is at hand, and allows changed tests before anything is repaired.
import { fenced } from '../../core/fence.ts';
import { type Concern, roundsWithout } from '../../verify/policy.ts';
import { describeConcerns, headlineOf, recordApproval, unapproved } from '../task/approvals.ts';
import { repairLoop } from '../task/repair-loop.ts';
import { verify } from '../task/verification.ts';
import {
  type Attempt,
  answer,
  commit,
  dropForeignReceipt,
  examine,
  obstacleIn,
  pause,
  recheck,
  revise,
  sendBack,
} from './attempt.ts';
import { guardedPaths, needsPermission, requestIn, seekPermission } from './permission.ts';
import type { Phase } from './progress.ts';
import { ask, keepReceipt } from './task.ts';

const PERMISSION: Concern = { cause: 'request', reason: 'The change needs permission.' };

/** Whether the work was committed, or else the person left it. Only an implementation must change something. */
export async function settle(attempt: Attempt, start: string, phase: Phase, subject: string): Promise<boolean> {
  const { task } = attempt;
  /** The tree that a denial goes back to, and the files that need permission. */
  let [agreed, paths] = [start, [] as string[]];
  // Tests are the implementer's to add. Nobody else is sent back for them, or for what a person wrote.
  if (phase !== 'implement') Object.assign(attempt.rounds, roundsWithout(['gaps']));
  if (phase !== 'implement' && phase !== 'refactor') Object.assign(attempt.rounds, roundsWithout(['suspect']));

  async function concerns(): Promise<Concern[]> {
    paths = [];
    const obstacle = obstacleIn(attempt);
    if (obstacle) return [{ cause: 'stopped', reason: 'The agent stopped short.', detail: obstacle }];
    if (attempt.tree === task.landed) {
      if (requestIn(attempt)) return [PERMISSION];
      const detail = 'The files are those of the last commit.';
      if (phase === 'implement') return [{ cause: 'stopped', reason: 'Nothing was changed.', detail }];
      if (!attempt.mustConfirm) return [];
    }
    const found = await concernsOfReceipt(attempt);
    paths = await guardedPaths(attempt, attempt.receipt);
    const mustAsk = paths.length > 0 || requestIn(attempt) || attempt.receipt?.verdict === 'tests-changed';
    return mustAsk ? [PERMISSION] : found;
  }

  const end = await repairLoop<'committed' | 'left'>({
    rounds: attempt.rounds,
    concerns,
    sendBack: (step, concern) => sendBack(attempt, step, concern),
    escalate: (concern) => pause(attempt, concern),
    async ask(asked) {
      if (asked.includes(PERMISSION)) agreed = await seekPermission(attempt, paths, agreed);
      else await seekAcceptance(attempt, asked);
      return undefined;
    },
    async deliver() {
      if (attempt.tree !== task.landed) return (await commit(attempt, phase, subject)) ? 'committed' : undefined;
      task.uncommitted = undefined;
      if (attempt.mustConfirm && attempt.receipt) keepReceipt(task, attempt.receipt);
      return 'committed';
    },
  });
  return end === 'committed';
}

async function concernsOfReceipt(attempt: Attempt): Promise<Concern[]> {
  const { task, tree } = attempt;
  dropForeignReceipt(attempt);
  if (!attempt.receipt) {
    const { receipt, concerns } = await verify(task, tree, {
      // Coding starts from green, or from failing tests that a person has approved as what the task is about.
      accept: ['no-worse'],
      wasGreen: task.wasGreen,
      mayLackChecks: task.progress.unchecked,
    });
    Object.assign(attempt, { receipt, concerns });
  }
  // The checks ran before this work, so it is the work that stops them.
  const repairable = (concern: Concern): Concern =>
    concern.cause === 'unchecked' ? { ...concern, cause: 'red' } : concern;
  const open = (attempt.concerns ?? []).filter((concern) => !needsPermission(concern));
  return unapproved(task, tree, open.map(repairable));
}

/** The approval is for the tree that was shown, and only that tree can be committed. */
async function seekAcceptance(attempt: Attempt, concerns: Concern[]): Promise<void> {
  const { task, tree, receipt } = attempt;
  const { choice, text } = await ask(task, 'acceptance', {
    title: `${headlineOf(concerns)}. Accept that?`,
    detail: describeConcerns(concerns, fenced),
    diff: (await examine(attempt)).diff,
    receipt,
  });
  if (choice === 'approve') recordApproval(task, tree, concerns, text);
  if (choice === 'ask') await answer(attempt, text);
  if (choice === 'revise') await revise(attempt, text);
  if (choice === 'recheck') await recheck(attempt);
}
