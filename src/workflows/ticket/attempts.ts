// Fresh attempts at one task, of which the receipts choose one. The step `choose` is stored format.
import { attemptsAllowed } from '../../execution/attempts.ts';
import { functionToRewrite } from '../../models/small/focus.ts';
import { bestOf, type Judged } from '../../verify/ranking.ts';
import { implementAdapting } from '../task/adapting.ts';
import { implementer } from '../task/roles.ts';
import { type Brief, conversationOf, isImplementersModel, usesCodeBlocks } from '../task/steps.ts';
import type { Implementer, Task } from '../task/task.ts';
import { type Candidate, candidateFrom, concernsBeforeReview, withoutRepairs } from './settle.ts';

interface Attempt extends Judged {
  number: number;
  candidate: Candidate;
  /** The conversation that made it, in which any repair goes on. */
  implementer: Implementer | undefined;
}

interface Choice {
  /** The number of the best attempt, once there are to be no more. */
  chosen?: number;
  skipsRepairs?: boolean;
  /** The function that the next attempt writes anew. */
  rewrites?: string | undefined;
}

/** Has the task implemented until a receipt raises no concern. If the attempts run out first, gives the best of them. */
export async function search(task: Task, brief: Brief): Promise<Candidate> {
  const attempts: Attempt[] = [];
  for (let number = 1; ; number++) {
    const work = await implementAdapting(task, brief);
    if (!attempts.some(({ candidate }) => candidate.work.tree === work.tree)) {
      const candidate = candidateFrom(task, work);
      const concerns = await concernsBeforeReview(candidate);
      if (concerns.length === 0) return candidate;
      const { receipt } = candidate.verification ?? {};
      attempts.push({ number, candidate, implementer: task.implementer, concerns, receipt });
    }

    const { chosen, skipsRepairs, rewrites } = await choose(task, brief, attempts, number);
    const best = attempts.find((attempt) => attempt.number === chosen);
    if (best) {
      task.implementer = best.implementer;
      return skipsRepairs ? withoutRepairs(best.candidate) : best.candidate;
    }
    const conversation = `${implementer.name}-${number + 1}`;
    task.implementer = { ...task.implementer, conversation, isRetry: true, rewrites };
  }
}

/** Puts the workspace back to the base for another attempt, or else to the best attempt. */
function choose(task: Task, brief: Brief, attempts: Attempt[], made: number): Promise<Choice> {
  const { live, project, base } = task;
  return live.run.step('choose', async (): Promise<Choice> => {
    const inCodeBlocks = await usesCodeBlocks(task, brief);
    const allowed = attemptsAllowed(live.settings, inCodeBlocks);
    const best = made < allowed ? undefined : bestOf(attempts);
    const text = best
      ? `No attempt was proven, so the task goes on with the best one, attempt ${best.number} of ${made}.`
      : `Attempt ${made + 1} of ${allowed} starts afresh from the base.`;
    await live.run.journal.append({ type: 'notice', text });
    await project.reset(base, best?.candidate.work.tree ?? base);
    // A model that could not do it in fresh attempts only spoils the best of them when it is sent back.
    if (best) return { chosen: best.number, skipsRepairs: inCodeBlocks && isImplementersModel(task, 'repair') };
    if (!inCodeBlocks || made % 2 === 0) return {};
    const [prompt] = live.run.journal.conversation(conversationOf(task)).messages;
    return { rewrites: functionToRewrite(prompt?.text ?? '', brief.failure ?? '') };
  });
}
