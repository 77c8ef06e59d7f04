import type { Host } from '../../../config/host.ts';
import { appendTo, type Found } from '../../../core/control.ts';
import { UsageError } from '../../../core/errors.ts';
import type { Status } from '../../../core/status.ts';
import type { Flags } from '../../../program/flags.ts';
import { EXIT } from '../../../stdio/exit.ts';
import { note, stderr, stdout } from '../../../stdio/screen.ts';
import { printChange } from '../../../stdio/summary.ts';
import { resultOf } from '../../../views/result.ts';
import type { TaskInput } from '../../../workflows/task/task.ts';
import { branchWarning, hasLeftFolder, otherBranch } from '../../../workflows/ticket/landing.ts';
import { follow, standBy } from '../follow.ts';
import { askLine } from '../person.ts';

/** `approve` on a delivered task: shows the change, asks, and has the run apply it. */
export async function applyPatch(host: Host, flags: Flags, { status }: Found): Promise<number> {
  const { id } = status;
  if (status.isApplying) return follow(host, flags, id);
  const tree = deliveredTree(status);
  const isForPeople = !flags.json && !flags.events;
  const again = resultOf(status).applied;
  if (again && !(await hasLeftFolder(host, status))) {
    note(`The patch of run ${id} was applied before. Nothing was changed.`);
    return isForPeople ? EXIT.done : standBy(host, flags, id);
  }

  await printChange(isForPeople ? stdout : stderr, host, status);
  if (again) note('The patch was applied before, but the folder does not have all of it any more.');
  const input = status.created.input as TaskInput;
  const branch = await otherBranch(input, flags.onto);
  if (branch) note(`${branchWarning(input, branch, flags.onto)}.`);
  const question = `\nApply this to ${input.folder}${branch ? ` on ${branch}` : ''}? [y/N]`;
  if ((branch || !flags.yes) && !/^y(es)?$/i.test((await askLine(question)) ?? '')) {
    note(`Nothing was changed. To apply without being asked, add --yes${branch ? ` --onto ${branch}` : ''}.`);
    if (!isForPeople) await standBy(host, flags, id);
    return EXIT.needsPerson;
  }
  await appendTo(host.store, id, (now) => {
    if (deliveredTree(now) !== tree) throw new UsageError(`Run ${id} has a new patch by now. Approve it again.`);
    return { type: 'approved', tree, onto: branch ?? flags.onto, again };
  });
  return follow(host, flags, id);
}

function deliveredTree(status: Status): string {
  const { id, state } = status;
  const { patch, pullRequest } = resultOf(status);
  if (pullRequest) throw new UsageError(`Run ${id} delivers to a pull request. Review it at ${pullRequest}.`);
  if (state === 'done' && patch) return patch.to;
  const advice = patch ? `Its work did not pass; \`belay diff ${id}\` prints it.` : `See \`belay status ${id}\`.`;
  throw new UsageError(`Run ${id} is ${state}, with no gate to answer and no delivered patch. ${advice}`);
}
