// One run, executed for the daemon. Nothing of it is kept afterwards.
import { findRun } from '../../core/control.ts';
import { Outage } from '../../core/errors.ts';
import type { Entry } from '../../core/events.ts';
import { FencedError } from '../../core/journal.ts';
import { Halt } from '../../core/run.ts';
import { execute, type Observer, type Workflow } from '../../execution/live-run.ts';
import { settingsIn } from '../../execution/settings.ts';
import { announce } from '../../runs/announce.ts';
import type { TaskResult } from '../../workflows/task/task.ts';
import { workflowNamed } from '../../workflows/workflows.ts';
import type { Daemon } from './context.ts';
import { isQuota } from './holds.ts';
import { isDue } from './queue.ts';
import { withPrices } from './spending.ts';

const QUOTA_WAIT_MS = 60 * 60 * 1000;

/** Takes a run as far as it goes, unless another process is there first. Aborting leaves it to the next daemon. */
export async function workOn(daemon: Daemon, id: string, signal: AbortSignal): Promise<void> {
  const { host, log } = daemon;
  const { entries: known, status } = await findRun(host.store, id);
  if (!isDue(status, host.store)) return;
  const { created } = status;
  const workflow = retrying(await workflowNamed(created.workflow), daemon, signal);
  const settings = withPrices(daemon, settingsIn(known));
  try {
    await execute(host, { created, workflow, observer: logging(daemon, id), signal, known, settings });
  } catch (error) {
    if (isDue((await findRun(host.store, id)).status, host.store)) throw error;
    if (error instanceof FencedError) log('warn', 'fenced', { run: id });
    return; // Another process had claimed it, or a person cancelled it.
  }

  const { status: stopped } = await findRun(host.store, id);
  const { state, reason, retryAt, usage } = stopped;
  const { pullRequest, receipt } = (stopped.result ?? {}) as TaskResult;
  const level = state === 'failed' ? 'error' : state === 'done' ? 'info' : 'warn';
  log(level, 'stopped', { run: id, state, reason, retryAt, pullRequest, verdict: receipt?.verdict, usage });
  await announce(daemon, stopped);
}

/** The same workflow, whose pauses say when to go on wherever that needs no person. */
function retrying(workflow: Workflow, { pollMs }: Daemon, signal: AbortSignal): Workflow {
  const pause = (reason: string | undefined, until: number): Halt =>
    new Halt({ state: 'paused', reason, retryAt: new Date(until).toISOString() });
  const reworded = (error: unknown): unknown => {
    const stop = error instanceof Halt ? error.stop : undefined;
    if (stop && stop.state !== 'paused') return error;
    if (signal.aborted) return pause('the daemon stopped', Date.now());
    if (error instanceof Outage) return pause(error.message, Math.max(error.until, Date.now() + pollMs));
    return isQuota(stop?.reason) ? pause(stop?.reason, Date.now() + QUOTA_WAIT_MS) : error;
  };
  return {
    ...workflow,
    perform: (live, input) => workflow.perform(live, input).catch((error: unknown) => Promise.reject(reworded(error))),
  };
}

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
