// When a daemon takes no more runs. The reasons are read from the store, so they hold for all daemons and after a restart.
import { listRuns, type Status } from '../../core/status.ts';
import { type Daemon, notifyOnce } from './context.ts';
import { isUnattended, waitsForRetry } from './queue.ts';
import { spendingOn, unpricedModelIn } from './spending.ts';

/** As every backend words it. */
export const isQuota = (reason = ''): boolean => reason.includes('has no quota left');

/** Why none of the runs that are due may be taken now, if there is a reason. Each is notified once a day. */
export async function holdOn(daemon: Daemon, due: readonly Status[]): Promise<string | undefined> {
  const { host, maxDailyCost } = daemon;
  const today = new Date().toISOString().slice(0, 10);
  const runs = (await listRuns(host.store)).filter(isUnattended);
  const hold = async (cause: string, message: string): Promise<string> => {
    await notifyOnce(daemon, `${cause}/${today}`, { title: 'Belay has stopped taking work', message });
    return message;
  };

  const starved = runs.find((status) => waitsForRetry(status) && isQuota(status.reason));
  if (starved) return hold('quota', `${starved.reason} The daemon tries again at ${starved.retryAt}.`);
  if (maxDailyCost === undefined) return undefined;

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
