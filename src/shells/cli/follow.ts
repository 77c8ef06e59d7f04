import type { Host } from '../../config/host.ts';
import type { Entry } from '../../core/events.ts';
import { findRun } from '../../core/find.ts';
import type { Attend } from '../../core/run.ts';
import type { Status } from '../../core/status.ts';
import type { Observer } from '../../execution/live-run.ts';
import type { Settings } from '../../execution/settings.ts';
import { drive } from '../../runs/drive.ts';
import { resultOf } from '../../runs/result.ts';
import { EXIT, EXIT_BY_STATE } from '../../stdio/exit.ts';
import type { Flags } from '../../stdio/flags.ts';
import { interruptibly } from '../../stdio/interruption.ts';
import { note, stderr, stdout } from '../../stdio/screen.ts';
import { IN_A_PROGRAM } from '../../workflows/workflows.ts';
import { Progress } from './progress.ts';
import { report } from './report.ts';

/** Takes a run as far as it goes in this process, shows it on the way, and gives the exit code. */
export async function follow(host: Host, flags: Flags, id: string, settings?: Settings): Promise<number> {
  const { entries, status } = await findRun(host.store, id);
  if (status.created.workflow.startsWith(IN_A_PROGRAM)) {
    note('This run goes on when the program that began it resumes it.');
    return standBy(host, flags, id);
  }
  if (flags.events) for (const entry of entries) stdout.json(entry);

  const progress = new Progress();
  const observer: Observer = {
    onEntry(entry: Entry) {
      if (flags.events) stdout.json(entry);
      progress.onEntry(entry);
    },
    onText: () => progress.onText(),
    onOutput: (lines) => progress.onOutput(lines),
    onProgress: (text) => progress.onProgress(host.redact(text)),
    onWarning: note,
    attend: await attendant(host, flags, id),
  };
  const { stopped, wasInterrupted } = await interruptibly(async (signal) => ({
    stopped: await drive(host, id, { observer, settings, signal, known: entries }),
    wasInterrupted: signal.aborted,
  })).finally(() => progress.close());
  await report(host, flags, stopped);
  if (wasInterrupted && stopped.state !== 'done') return EXIT.interrupted;
  return resultOf(stopped).conflicts ? EXIT.failed : exitCodeOf(stopped);
}

/** A chat's turn is done whatever its receipt says, but a script must not take that for success. */
function exitCodeOf(status: Status): number {
  const verdict = status.created.workflow === 'chat' && resultOf(status).receipt?.verdict;
  return verdict === 'red' || verdict === 'suspect' ? EXIT.needsPerson : EXIT_BY_STATE[status.state];
}

/** Reports on a run that this process has no reason to drive, and gives the exit code that `follow` would. */
export async function standBy(host: Host, flags: Flags, id: string): Promise<number> {
  const { entries, status } = await findRun(host.store, id);
  if (flags.events) for (const entry of entries) stdout.json(entry);
  await report(host, flags, status);
  return exitCodeOf(status);
}

async function attendant(host: Host, { json, events }: Flags, id: string): Promise<Attend | undefined> {
  if (json || events || !stderr.isTerminal || !process.stdin.isTTY) return undefined;
  return (await import('./person.ts')).attendAtTerminal(host, id);
}
