// The daemon's two loops: one turns what GitHub says into queued runs, and the other executes the queue.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.ts';
import { eachRun, listRuns } from '../../core/find.ts';
import { sendNotification, updateComment } from '../../runs/announce.ts';
import { unfinishedRuns } from '../../runs/schedule.ts';
import { UNATTENDED_WORKFLOWS } from '../../workflows/workflows.ts';
import type { Daemon } from './context.ts';
import { Crew } from './crew.ts';
import type { Queue } from './queue.ts';
import type { Watch } from './watch.ts';

const LOOK_MS = 250;
/** The process that stopped a run gets this long to send its own notification. */
const TELLING_MS = 30_000;
const NEWS_MS = 24 * 60 * 60 * 1000;

export interface Duties {
  watches: Watch[];
  queue: Queue;
  /** Called after each poll. */
  forgetUnused(): void;
}

export async function serve(daemon: Daemon, duties: Duties): Promise<void> {
  const { signal, pollMs } = daemon;
  const crew = new Crew(daemon, duties.queue);
  async function keepPolling(): Promise<void> {
    while (!signal.aborted) {
      // First, since the poll after a restart reads everything and can take minutes.
      await surviving(daemon, 'poll-failed', {}, () => tellUntold(daemon));
      await surviving(daemon, 'poll-failed', {}, () => poll(daemon, duties));
      await rest(pollMs, signal);
    }
  }
  async function keepWorking(): Promise<void> {
    while (!signal.aborted) {
      await surviving(daemon, 'queue-failed', {}, () => crew.fill());
      await rest(LOOK_MS, signal, crew.endings);
    }
    await Promise.all(crew.endings);
  }
  await Promise.all([keepPolling(), keepWorking()]);
}

/** Polls once, and works until nothing is left that could go on now. */
export async function serveOnce(daemon: Daemon, duties: Duties): Promise<void> {
  // What an outage pauses from now on is left to the next daemon, or this one might never end.
  const earlier = new Map((await unfinishedRuns(daemon.host.store)).map(({ id, retryAt }) => [id, retryAt]));
  const due: Queue['due'] = async () =>
    (await duties.queue.due()).filter(({ id, retryAt }) => !retryAt || retryAt === earlier.get(id));
  const crew = new Crew(daemon, { ...duties.queue, due });
  await poll(daemon, duties);
  for (await crew.fill(); crew.endings.length > 0; await crew.fill()) await Promise.race(crew.endings);
  await tellUntold(daemon);
}

export async function poll(daemon: Daemon, { watches, forgetUnused }: Duties): Promise<void> {
  const runs = watches.length > 0 ? await listRuns(daemon.host.store, { workflows: ['delivery'] }) : [];
  for (const watch of watches) await surviving(daemon, 'poll-failed', { repo: watch.name }, () => watch.poll(runs));
  forgetUnused();
}

/** Makes up for a crash or an outage just after a stop. */
async function tellUntold(daemon: Daemon): Promise<void> {
  const { store, env } = daemon.host;
  const workflows = env.NTFY_URL?.trim() ? UNATTENDED_WORKFLOWS : ['delivery'];
  const updatedSince = new Date(Date.now() - NEWS_MS).toISOString();
  for await (const row of eachRun(store, { workflows, updatedSince, order: 'last-active' })) {
    if (daemon.signal.aborted) return;
    if (Math.abs(Date.now() - Date.parse(row.updatedAt)) > TELLING_MS) await sendNotification(daemon, row);
    await updateComment(daemon, row);
  }
}

async function surviving(
  { log, signal }: Daemon,
  event: string,
  about: object,
  work: () => Promise<void>,
): Promise<void> {
  await work().catch((error: unknown) => {
    if (!signal.aborted) log('error', event, { ...about, reason: messageOf(error) });
  });
}

/** Ends early if the signal aborts or one of `endings` comes. */
async function rest(ms: number, signal: AbortSignal, endings: Promise<void>[] = []): Promise<void> {
  await Promise.race([sleep(ms, undefined, { signal }).catch(() => {}), ...endings]);
}
