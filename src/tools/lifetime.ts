// When a command ran, and which secret files were saved meanwhile, kept in a file for the next process if Belay is killed.
import { appendFileSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { smallText } from '../config/credentials.ts';

const BEAT_MS = 1000;

export interface Lifetime {
  began: number;
  /** The command had ended by this time. */
  ended: number;
  saved: string[];
}

const fileBeside = (spoolFile: string): string => `${spoolFile}.running`;

function unlessDiskIsFull(write: () => void): void {
  try {
    write();
  } catch {
    // The file matters only after a crash, so a full disk need not end the command.
  }
}

/** The file holds the start and then the paths. Its modification time is when Belay was last known to be alive. */
export async function recordingLifetime<Result>(spoolFile: string, command: () => Promise<Result>): Promise<Result> {
  const file = fileBeside(spoolFile);
  unlessDiskIsFull(() => {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, `${Date.now()}`);
  });
  const timer = setInterval(unlessDiskIsFull, BEAT_MS, () => utimesSync(file, new Date(), new Date())).unref();
  return command().finally(() => {
    clearInterval(timer);
    rmSync(file, { force: true });
  });
}

export const recordSaved = (spoolFile: string, path: string): void =>
  unlessDiskIsFull(() => appendFileSync(fileBeside(spoolFile), `\0${path}`));

/** The lifetime of a command that ended with an earlier process. A busy machine may have delayed the last beat. */
export function lifetimeOfKilled(spoolFile: string): Lifetime | undefined {
  const stats = statSync(fileBeside(spoolFile), { throwIfNoEntry: false });
  const [began, ...saved] = smallText(fileBeside(spoolFile)).split('\0');
  return stats && { began: Number(began) || stats.birthtimeMs, ended: stats.mtimeMs + 3 * BEAT_MS, saved };
}
