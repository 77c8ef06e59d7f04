// Which run to take next.
import type { Row } from '../../core/status.ts';
import type { Job, Jobs, Store } from '../../core/store.ts';
import { isDue, unfinishedRuns } from '../../runs/schedule.ts';

/** A command that queues a run or answers its gate may be about to go on with it itself. */
const FIRST_REFUSAL_MS = 1000;

/** A queue only proposes runs. The claim in a run's journal decides which process executes it. */
export interface Queue {
  /** The runs that could go on now, in the order in which to take them. */
  due(): Promise<Row[]>;
  /** At most `count` runs for this process, given those that are due. */
  take(due: Row[], count: number): Promise<Job[]>;
}

/** A stored time lies in the future if the clock has been set back since. That must not make it count as recent. */
const distanceFromNow = (time: string): number => Math.abs(Date.now() - Date.parse(time));

/** The queue that the runs' rows make, oldest first. */
export const storedQueue = (store: Store, patienceMs = FIRST_REFUSAL_MS): Queue => ({
  async due() {
    const isReady = (status: Row): boolean =>
      isDue(status, store) && (status.state !== 'queued' || distanceFromNow(status.updatedAt) >= patienceMs);
    return (await unfinishedRuns(store)).filter(isReady);
  },
  take: async (due, count) => due.slice(0, count).map(({ id }) => ({ run: id, release: async () => {} })),
});

/** The same runs, shared out among the workers of many machines. */
export const sharedQueue = (store: Store, jobs: Jobs): Queue => ({
  ...storedQueue(store),
  async take(due, count) {
    await jobs.offer(due.map(({ id, created }) => ({ ...created, run: id })));
    return jobs.take(count);
  },
});
