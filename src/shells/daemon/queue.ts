// Which run to take next.
import { listRuns, type Status } from '../../core/status.ts';
import type { Job, Jobs, Store } from '../../core/store.ts';

/** A command that queues a run or answers its gate may be about to go on with it itself. */
const FIRST_REFUSAL_MS = 1000;

/** Only a proposal: the claim in a run's journal decides who executes it. */
export interface Queue {
  /** The runs that could go on now, in the order in which to take them. */
  due(): Promise<Status[]>;
  /** At most `count` runs for this process, given those that are due. */
  take(due: Status[], count: number): Promise<Job[]>;
}

/** A time lies ahead where the clock has been set back since, and then it is no more recent for that. */
const distanceFromNow = (time: string): number => Math.abs(Date.now() - Date.parse(time));

/** The queue that the journals themselves make, oldest first. */
export const storedQueue = (store: Store, patienceMs = FIRST_REFUSAL_MS): Queue => ({
  async due() {
    const isReady = (status: Status): boolean =>
      isDue(status, store) && (status.state !== 'queued' || distanceFromNow(status.updatedAt) >= patienceMs);
    return (await listRuns(store)).filter(isReady).reverse();
  },
  take: async (due, count) => due.slice(0, count).map(({ id }) => ({ run: id, release: async () => {} })),
});

/** The same runs, shared out among the workers of many machines. */
export const sharedQueue = (store: Store, jobs: Jobs): Queue => ({
  ...storedQueue(store),
  async take(due, count) {
    await jobs.offer(due.map(({ created }) => created));
    return jobs.take(count);
  },
});

/** A chat or a named task is driven by the person who attends it. */
export const isUnattended = ({ created }: Status): boolean => ['ticket', 'delivery'].includes(created.workflow);

/** Whether a daemon takes a run up, now or later, with nobody's help. */
export const goesOnByItself = ({ state, reason, retryAt }: Status): boolean =>
  state === 'queued' || (state === 'paused' && (reason === 'owner died' || retryAt !== undefined));

/** Once the clock has been set back to before the pause, nobody knows how much of the wait is left, so it ends. */
export const waitsForRetry = ({ state, reason, retryAt = '', updatedAt }: Status): boolean =>
  state === 'paused' &&
  reason !== 'owner died' &&
  Date.parse(updatedAt) <= Date.now() &&
  Date.now() < Date.parse(retryAt);

export function isDue(status: Status, store: Store): boolean {
  // A patch is applied on the machine where it was approved. A worker may have another folder at the same path.
  if (status.isApplying && store.sharing) return false;
  return isUnattended(status) && !status.owner && goesOnByItself(status) && !waitsForRetry(status);
}
