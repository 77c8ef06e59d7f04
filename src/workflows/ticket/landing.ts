// Putting a task's patch into the user's folder.
import type { EntryOf } from '../../core/events.ts';
import { applyChanges } from '../../git/apply.ts';
import { branchOf } from '../../git/revision.ts';
import type { Task, TaskInput, TaskOutcome, TaskResult } from '../task/task.ts';

/** The branch that is checked out, where that is not the one that the patch is meant for. */
export async function otherBranch({ folder, checkedOut }: TaskInput, onto = checkedOut): Promise<string | undefined> {
  const now = onto && (await branchOf(folder));
  return now === onto ? undefined : now;
}

const named = (branch: string | undefined): string => (branch === 'HEAD' ? 'a detached HEAD' : `the branch ${branch}`);

export const branchWarning = ({ checkedOut }: TaskInput, now: string, meant = checkedOut): string =>
  `The patch is for ${named(meant)}, but ${named(now)} is checked out`;

/** Applies a delivered patch. An approval holds only for the tree that the person was shown, and for one branch. */
export async function land(
  task: Task,
  outcome: TaskOutcome,
  { tree, onto, again }: EntryOf<'approved'>,
): Promise<TaskOutcome> {
  const { live, project, input } = task;
  const { state, result } = outcome;
  const { patch, applied } = result;
  if (state !== 'done' || (applied && !again) || patch?.to !== tree) return outcome;
  const conflicts = await live.run.step('apply', async (): Promise<NonNullable<TaskResult['conflicts']>> => {
    const branch = await otherBranch(input, onto);
    if (branch) return [{ path: input.folder, cause: branchWarning(input, branch, onto), branch }];
    return applyChanges(project.trees, patch.from, tree, input.folder);
  });
  if (conflicts.length > 0) return { state, result: { ...result, conflicts } };
  task.landed = tree;
  return { state, result: { ...result, applied: true, conflicts: undefined } };
}
