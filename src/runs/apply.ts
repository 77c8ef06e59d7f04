// Approving a task's patch, which the run then applies to the user's folder.
import type { Host } from '../config/host.ts';
import { appendTo } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import type { Status } from '../core/status.ts';
import { planSpans } from '../git/apply.ts';
import type { TaskInput, TaskResult } from '../workflows/task/task.ts';
import { treesOf } from './change.ts';
import { requireAccepted } from './requests.ts';
import { resultOf } from './result.ts';

/** The tree of the patch that a task has delivered. Throws if there is none to apply. */
export function deliveredTree(status: Status): string {
  const { id, state } = status;
  const { patch, pullRequest } = resultOf(status);
  if (pullRequest) throw new UsageError(`Run ${id} delivers to a pull request. Review it at ${pullRequest}.`);
  requireAccepted(status, 'approved');
  if (state === 'done' && patch) return patch.to;
  const advice = patch ? `Its work did not pass; \`belay diff ${id}\` prints it.` : `See \`belay status ${id}\`.`;
  throw new UsageError(`Run ${id} is ${state}, and has no delivered patch. ${advice}`);
}

/** Whether a patch that was applied could be applied again, because the folder has lost some of it. */
export async function hasLeftFolder(host: Host, status: Status): Promise<boolean> {
  const { patch } = status.result as TaskResult;
  if (!patch) return false;
  const { folder } = status.created.input as TaskInput;
  const { edits, conflicts } = await planSpans(await treesOf(host, status), [patch], folder);
  return edits.length > 0 && conflicts.length === 0;
}

/** An approval holds only for the `tree` that the person was shown. `onto` is a branch in place of the task's own. */
export async function approvePatch(
  host: Host,
  id: string,
  { tree, onto }: { tree: string; onto?: string | undefined },
): Promise<void> {
  await appendTo(host.store, id, (status) => {
    if (deliveredTree(status) !== tree)
      throw new UsageError(`Run ${status.id} has a new patch by now. Approve it again.`);
    return { type: 'approved', tree, onto, again: resultOf(status).applied };
  });
}
