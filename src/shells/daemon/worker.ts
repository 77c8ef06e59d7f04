// One run, executed for the daemon. Nothing of it is kept afterwards.
import { Outage } from '../../core/errors.ts';
import type { Entry } from '../../core/events.ts';
import { findRun } from '../../core/find.ts';
import { FencedError } from '../../core/journal.ts';
import type { AmendStop } from '../../core/run.ts';
import type { Observer } from '../../execution/live-run.ts';
import { settingsIn } from '../../execution/settings.ts';
import { drive } from '../../runs/drive.ts';
import { resultOf } from '../../runs/result.ts';
import { isDue } from '../../runs/schedule.ts';
import type { Daemon } from './context.ts';
import { withPrices } from './spending.ts';

const QUOTA_WAIT_MS = 60 * 60 * 1000;

/** Takes a run as far as it goes, unless another process is there first. Aborting leaves it to the next daemon. */
export async function workOn(daemon: Daemon, id: string, signal: AbortSignal): Promise<void> {
  const { host, log } = daemon;
  const { entries: known, status } = await findRun(host.store, id);
  if (!isDue(status, host.store)) return;
  const [observer, amendStop] = [logging(daemon, id), withRetryTime(daemon, signal)];
  const settings = withPrices(daemon, settingsIn(known));
  try {
    const stopped = await drive(host, id, { observer, signal, known, settings, amendStop, github: daemon.github });
    const { state, reason, retryAt, usage } = stopped;
    const { pullRequest, receipt } = resultOf(stopped);
    const level = state === 'failed' ? 'error' : state === 'done' ? 'info' : 'warn';
    log(level, 'stopped', { run: id, state, reason, retryAt, pullRequest, verdict: receipt?.verdict, usage });
  } catch (error) {
    // Unless the run is still due, another process had claimed it or a person cancelled it.
    if (isDue((await findRun(host.store, id)).status, host.store)) throw error;
    if (error instanceof FencedError) log('warn', 'fenced', { run: id });
  }
}

/** Has a pause say when to go on, wherever that needs no person. */
const withRetryTime =
  ({ pollMs }: Daemon, signal: AbortSignal): AmendStop =>
  (stop, thrown) => {
    const at = (time: number): string => new Date(time).toISOString();
    if (stop.state !== 'paused') return stop;
    if (signal.aborted)
      return { ...stop, cause: 'daemon-stopped', reason: 'the daemon stopped', retryAt: at(Date.now()) };
    if (thrown instanceof Outage) return { ...stop, retryAt: at(Math.max(thrown.until, Date.now() + pollMs)) };
    return stop.cause === 'quota' ? { ...stop, retryAt: at(Date.now() + QUOTA_WAIT_MS) } : stop;
  };

function logging({ log }: Daemon, run: string): Observer {
  return {
    onEntry(entry: Entry) {
      if (entry.type === 'claimed') log('info', 'claimed', { run });
      if (entry.type === 'step-started') log('info', 'step', { run, step: entry.step });
      if (entry.type === 'notice') log('warn', 'notice', { run, text: entry.text });
    },
    onWarning: (text) => log('warn', 'notice', { run, text }),
    onText() {},
    onProgress() {},
  };
}
