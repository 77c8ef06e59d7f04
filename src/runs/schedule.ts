// Which runs go on with nobody's help, and when.
import { listRuns } from '../core/find.ts';
import type { Row } from '../core/status.ts';
import type { Store } from '../core/store.ts';
import { UNATTENDED_WORKFLOWS } from '../workflows/workflows.ts';

/** A chat or a named task is driven by the person who attends it. */
export const isUnattended = ({ created }: Row): boolean => UNATTENDED_WORKFLOWS.includes(created.workflow);

/** Whether a daemon takes a run up, now or later. */
export const goesOnByItself = ({ state, cause, retryAt }: Row): boolean =>
  state === 'queued' || (state === 'paused' && (cause === 'owner-died' || retryAt !== undefined));

/** Once the clock has been set back to before the pause, nobody knows how much of the wait is left, so it ends. */
export const waitsForRetry = ({ state, cause, retryAt = '', updatedAt }: Row): boolean =>
  state === 'paused' &&
  cause !== 'owner-died' &&
  Date.parse(updatedAt) <= Date.now() &&
  Date.now() < Date.parse(retryAt);

export function isDue(row: Row, store: Store): boolean {
  // A patch is applied on the machine where it was approved. A worker may have another folder at the same path.
  if (row.isApplying && store.sharing) return false;
  return isUnattended(row) && !row.owner && goesOnByItself(row) && !waitsForRetry(row);
}

/** The unattended runs that are queued, under way or waiting to be tried again, oldest first. */
export const unfinishedRuns = (store: Store): Promise<Row[]> =>
  listRuns(store, { workflows: UNATTENDED_WORKFLOWS, mayGoOn: true, order: 'oldest' });
