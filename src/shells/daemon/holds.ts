// When a daemon takes no more runs. The reasons are read from the store, so they hold for all daemons and after a restart.
import { listRuns } from '../../core/find.ts';
import type { Row } from '../../core/status.ts';
import { unfinishedRuns, waitsForRetry } from '../../runs/schedule.ts';
import { UNATTENDED_WORKFLOWS } from '../../workflows/workflows.ts';
import { type Daemon, notifyOnce } from './context.ts';
import { spendingOn, unpricedModelIn } from './spending.ts';

/** Why none of the runs that are due may be taken now, if there is a reason. Each is notified once a day. */
export async function holdOn(daemon: Daemon, due: readonly Row[]): Promise<string | undefined> {
  const { host, maxDailyCost } = daemon;
  const today = new Date().toISOString().slice(0, 10);
  const unfinished = await unfinishedRuns(host.store);
  const hold = async (cause: string, message: string): Promise<string> => {
    await notifyOnce(daemon, `${cause}/${today}`, { title: 'Belay has stopped taking work', message });
    return message;
  };

  const starved = unfinished.find((row) => row.cause === 'quota' && waitsForRetry(row));
  if (starved) return hold('quota', `${starved.reason} The daemon tries again at ${starved.retryAt}.`);
  if (maxDailyCost === undefined) return undefined;

  // A row knows nothing of what its run has done since it was claimed, so a run that has not stopped always counts.
  const recent = await listRuns(host.store, {
    workflows: UNATTENDED_WORKFLOWS,
    updatedSince: today,
    order: 'last-active',
  });
  const runs = [...new Set([...recent, ...unfinished].map(({ id }) => id))];
  const { spent, unpriced = await unpricedModelIn(daemon, due) } = await spendingOn(daemon, runs, today);
  if (unpriced) {
    return hold(
      'price',
      `The cost of ${unpriced} is unknown, so maxDailyCost cannot be enforced. ` +
        'Give that model a "price" in the config, or take maxDailyCost out, and start the daemon again.',
    );
  }
  if (spent < maxDailyCost) return undefined;
  return hold('cost', `Today's runs have reached the daily cost cap of $${maxDailyCost}. Work goes on at 00:00 UTC.`);
}
