// When a command ran, kept in the times of a file, so that the next process can tell after Belay has been killed.
import { mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const BEAT_MS = 1000;

export interface Lifetime {
  began: number;
  /** The command had ended by this time. */
  ended: number;
}

const fileBeside = (spoolFile: string): string => `${spoolFile}.running`;

/** The file's access time is the start, and its modification time is when Belay was last known to be alive. */
export async function recordingLifetime<Result>(spoolFile: string, command: () => Promise<Result>): Promise<Result> {
  const [file, began] = [fileBeside(spoolFile), new Date()];
  function beat(): void {
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, '');
      utimesSync(file, began, new Date());
    } catch {
      // The file matters only after a crash, so a full disk need not end the command.
    }
  }
  beat();
  const timer = setInterval(beat, BEAT_MS).unref();
  return command().finally(() => {
    clearInterval(timer);
    rmSync(file, { force: true });
  });
}

/** The lifetime of a command that ended with an earlier process. A busy machine may have delayed the last beat. */
export function lifetimeOfKilled(spoolFile: string): Lifetime | undefined {
  const stats = statSync(fileBeside(spoolFile), { throwIfNoEntry: false });
  return stats && { began: stats.atimeMs, ended: stats.mtimeMs + 3 * BEAT_MS };
}
