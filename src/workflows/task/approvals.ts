// What a person is asked to accept, and the record of what they did accept.
import { type Cause, type Concern, type Rounds, roundsWithout } from '../../verify/policy.ts';
import type { Receipt } from '../../verify/receipt.ts';
import type { Task } from './task.ts';

const TITLES: Partial<Record<Cause, string>> = {
  suspect: 'The change may aim at the tests',
  'no-worse': 'The change leaves tests failing',
  'tests-changed': 'The change alters tests or checks',
  'settings-changed': 'The change alters settings or instructions',
  request: 'The agent did not finish',
  unproven: 'The tests do not hold the change well enough',
  rewritten: 'A function was written anew, and no model has reviewed it',
};

/** Names the most serious concern, and says how many others there are. */
export function headlineOf([first, ...others]: readonly Concern[]): string {
  const more = others.length > 0 ? `, with ${others.length} more to see` : '';
  return `${(first && TITLES[first.cause]) ?? 'The change needs a person'}${more}`;
}

export const describeConcerns = (concerns: readonly Concern[], quote = (text: string): string => text): string =>
  concerns.flatMap(({ reason, detail }) => (detail ? [reason, quote(detail)] : [reason])).join('\n\n');

export function recordApproval(task: Task, tree: string, concerns: readonly Concern[], note: string | undefined): void {
  const imported = task.live.run.isInImport || undefined;
  const added = concerns.map(({ cause, reason }) => ({ cause, reason, tree, note: note || undefined, imported }));
  if (added.length > 0) task.approvals = [...(task.approvals ?? []), ...added];
}

/** An approval holds for one tree, on the machine where it was given. */
export function unapproved({ approvals = [], live }: Task, tree: string, concerns: readonly Concern[]): Concern[] {
  const holding = approvals.filter((each) => each.tree === tree && (!each.imported || live.run.isInImport));
  return concerns.filter(
    ({ cause, reason }) => !holding.some((each) => each.cause === cause && each.reason === reason),
  );
}

/** A fresh count of repair rounds. The agent is not sent back to undo what a person has accepted before. */
export const freshRounds = ({ approvals = [] }: Task): Rounds =>
  roundsWithout(approvals.map(({ cause }) => cause as Cause));

export const withApprovals = ({ approvals }: Task, receipt: Receipt): Receipt =>
  approvals ? { ...receipt, approved: approvals } : receipt;
