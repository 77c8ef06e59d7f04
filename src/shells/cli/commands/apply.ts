import type { Host } from '../../../config/host.ts';
import type { Found } from '../../../core/find.ts';
import { approvePatch, deliveredTree, hasLeftFolder } from '../../../runs/apply.ts';
import { resultOf } from '../../../runs/result.ts';
import { askLine } from '../../../stdio/ask-line.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stderr, stdout } from '../../../stdio/screen.ts';
import { printChange } from '../../../stdio/summary.ts';
import type { TaskInput } from '../../../workflows/task/task.ts';
import { branchWarning, otherBranch } from '../../../workflows/ticket/landing.ts';
import { follow, standBy } from '../follow.ts';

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
  await approvePatch(host, id, { tree, onto: branch ?? flags.onto });
  return follow(host, flags, id);
}
