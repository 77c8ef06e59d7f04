import type { Workflow } from '../../execution/live-run.ts';
import type { TaskOutcome } from '../task/task.ts';
import { settle } from '../ticket/settle.ts';
import { checkAgain, firstCandidate, revise } from '../ticket/ticket.ts';
import type { DeliveryInput } from './input.ts';
import { begin, commit, type Delivery, propose, pushCommit, requestReviews } from './steps.ts';

/** A ticket whose patch becomes a pull request, or one more commit on a pull request that is open. */
export const delivery: Workflow<DeliveryInput> = {
  version: 2,
  travels: true,
  async perform(live, input) {
    const task = await begin(live, input);
    let candidate = await firstCandidate(task);
    let outcome = await publish(task, await settle(candidate));

    for (;;) {
      const request = await live.run.rest({ ...outcome, result: { ...outcome.result, pullRequest: task.pull?.url } });
      if (request.type === 'recheck') outcome = await publish(task, await checkAgain(candidate, outcome));
      if (request.type === 'message') {
        candidate = await revise(task, outcome, request.text);
        outcome = await publish(task, await settle(candidate));
      }
    }
  },
};

async function publish(task: Delivery, outcome: TaskOutcome): Promise<TaskOutcome> {
  const { state, result } = outcome;
  if (state !== 'done' || !result.patch || result.patch.to === task.landed) return outcome;
  const head = await commit(task, result.patch.to);
  const { obstacle } = await pushCommit(task, head);
  if (obstacle) return { state: 'escalated', reason: obstacle, result };
  task.head = head;
  task.landed = result.patch.to;
  if (task.input.followUp) return outcome;

  const isNew = !task.pull;
  task.pull = await propose(task, result);
  // Only a new pull request can be made a draft.
  task.deliversDraft = false;
  if (isNew) await requestReviews(task, task.pull);
  return outcome;
}
