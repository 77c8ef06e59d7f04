import { PgBoss } from 'pg-boss';
import { messageOf } from '../../core/errors.ts';
import type { Job, Jobs } from '../../core/store.ts';
import type { Database } from './database.ts';
import { LEASE_SECONDS, RENEWAL_MS } from './lease.ts';

const QUEUE = 'runs';
/** Priorities are 32 bits, so they count seconds from here. */
const EPOCH = Date.UTC(2030, 0);

const QUEUE_SETTINGS = {
  // One job for a run, however many workers offer it.
  policy: 'exclusive',
  // A silent worker's job comes round again just after its lease has lapsed, when the run can be claimed.
  heartbeatSeconds: LEASE_SECONDS + RENEWAL_MS / 1000,
  expireInSeconds: 7 * 24 * 60 * 60,
  retryLimit: 100,
};

// Once a clock has been set back, pg-boss neither hands out what is stamped ahead nor looks for silent workers, until the
// time has come round again. So those jobs are removed before their runs are offered.
const FORGET_STUCK = `
  DELETE FROM belay_queue.job
  WHERE (state != 'completed' AND greatest(start_after, heartbeat_on) > now() + interval '${LEASE_SECONDS} s')
    OR (state = 'active' AND heartbeat_on < now() - interval '${QUEUE_SETTINGS.heartbeatSeconds} s')`;

export async function openJobs(database: Database, warn: (text: string) => void): Promise<Jobs> {
  const boss = new PgBoss({
    ...database.settings,
    max: 2,
    schema: 'belay_queue',
    schedule: false,
    superviseIntervalSeconds: 1,
    monitorIntervalSeconds: 1,
  });
  // An outage fails each of its loops every second.
  let warned = { text: '', at: 0 };
  boss.on('error', (error) => {
    const text = `pg-boss: ${messageOf(error)}`;
    if (text !== warned.text || performance.now() - warned.at > 60_000) warn(text);
    warned = { text, at: performance.now() };
  });
  await boss.start();
  await boss.createQueue(QUEUE, QUEUE_SETTINGS);

  /** A job that is lost does no harm: its run keeps its owner, and is offered again when it is next due. */
  function held({ id, retryCount, data }: { id: string; retryCount: number; data: { run: string } }): Job {
    const touch = (): Promise<unknown> => boss.touch(QUEUE, { id, retryCount }).catch(() => {});
    const heartbeat = setInterval(touch, RENEWAL_MS).unref();
    return {
      run: data.run,
      async release() {
        clearInterval(heartbeat);
        await boss.deleteJob(QUEUE, { id, retryCount }).catch(() => {});
      },
    };
  }

  return {
    async offer(runs) {
      const jobs = runs.map(({ run, at, after }) => ({
        data: { run },
        singletonKey: run,
        priority: Math.floor((EPOCH - Date.parse(after ?? at)) / 1000),
      }));
      if (jobs.length === 0) return;
      await database.query(FORGET_STUCK);
      await boss.insert(QUEUE, jobs);
    },
    take: async (count) => (await boss.fetch<{ run: string }>(QUEUE, { batchSize: count })).map(held),
    close: () => boss.stop({ graceful: false }),
  };
}
