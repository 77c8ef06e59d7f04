// Fresh attempts at one task, of which the receipts choose one. The step `choose` is stored format.
import { attemptsAllowed } from '../../execution/attempts.ts';
import { bestOf, type Judged } from '../../verify/ranking.ts';
import { implementAdapting } from '../task/adapting.ts';
import { type Brief, usesCodeBlocks } from '../task/steps.ts';
import type { Implementer, Task } from '../task/task.ts';
import { type Candidate, candidateFrom, concernsBeforeReview } from './settle.ts';

interface Attempt extends Judged {
  number: number;
  candidate: Candidate;
  /** The conversation that made it, in which any repair goes on. */
  implementer: Implementer | undefined;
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

    const { chosen } = await choose(task, brief, attempts, number);
    const best = attempts.find((attempt) => attempt.number === chosen);
    if (best) {
      task.implementer = best.implementer;
      return best.candidate;
    }
    // Only a failing test can show that a function which is written anew is better than the old one.
    const rewrites = number % 2 === 1 && Boolean(brief.failure);
    task.implementer = { ...task.implementer, conversation: `implementer-${number + 1}`, isRetry: true, rewrites };
  }
}

/** Puts the workspace back to the base for another attempt, or else to the best attempt, whose number it then gives. */
function choose(task: Task, brief: Brief, attempts: Attempt[], made: number): Promise<{ chosen?: number }> {
  const { live, project, base } = task;
  return live.run.step('choose', async () => {
    const allowed = attemptsAllowed(live.settings, await usesCodeBlocks(task, brief));
    const best = made < allowed ? undefined : bestOf(attempts);
    const text = best
      ? `No attempt was proven, so the task goes on with the best one, attempt ${best.number} of ${made}.`
      : `Attempt ${made + 1} of ${allowed} starts afresh from the base.`;
    await live.run.journal.append({ type: 'notice', text });
    await project.reset(base, best?.candidate.work.tree ?? base);
    return best ? { chosen: best.number } : {};
  });
}
