import { fill } from '../../core/template.ts';
import type { Workflow } from '../../execution/live-run.ts';
import revisePrompt from '../prompts/revise.md?raw';
import { implementAdapting } from '../task/adapting.ts';
import { plan, provision, snapshot, work } from '../task/steps.ts';
import type { Task, TaskInput, TaskOutcome } from '../task/task.ts';
import { search } from './attempts.ts';
import { land } from './landing.ts';
import { type Candidate, candidateFrom, recheck, settle } from './settle.ts';

/** A task in, a verified patch out. A message takes it further, from either outcome. */
export const ticket: Workflow<TaskInput> = {
  version: 2,
  travels: true,
  async perform(live, input) {
    const task = await snapshot(live, input);
    let candidate = await firstCandidate(task);
    let outcome = await settle(candidate);

    for (;;) {
      const request = await live.run.rest(outcome);
      if (request.type === 'approved') outcome = await land(task, outcome, request);
      else if (request.type === 'recheck') outcome = await checkAgain(candidate, outcome);
      else {
        candidate = await revise(task, outcome, request.text);
        outcome = await settle(candidate);
      }
    }
  },
};

/** Takes a task from its base to the implementer's first work, or to the best of its attempts. */
export async function firstCandidate(task: Task): Promise<Candidate> {
  if (task.live.settings.proposeChecks) await (await import('../task/proposed-checks.ts')).offerChecks(task);
  const brief = await provision(task, { needsTests: true });
  const planned = brief.skipsPlan ? undefined : await plan(task, brief);
  if (planned?.kind === 'answered') task.plan = planned.text;
  return brief.hasSeveralAttempts ? search(task, brief) : candidateFrom(task, await implementAdapting(task, brief));
}

/** Takes an outcome further, as a person's message asks. */
export async function revise(
  task: Task,
  { reason = 'Your change was delivered.' }: TaskOutcome,
  message: string,
): Promise<Candidate> {
  return candidateFrom(task, await work(task, 'revise', () => fill(revisePrompt, { outcome: reason, message })));
}

/** Judges the same work under the run's present settings, unless it has been applied or pushed. */
export async function checkAgain(candidate: Candidate, outcome: TaskOutcome): Promise<TaskOutcome> {
  if (candidate.work.tree === candidate.task.landed) return outcome;
  recheck(candidate);
  return settle(candidate);
}
