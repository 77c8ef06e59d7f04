import type { Config } from '../../config/config.ts';
import type { Host } from '../../config/host.ts';
import { messageOf } from '../../core/errors.ts';
import { setMark } from '../../core/marks.ts';
import { redactedThroughout } from '../../core/redacted.ts';
import type { Announcer } from '../../runs/announce.ts';
import type { GitHub } from '../../services/github/client.ts';
import { type Notification, notify } from '../../services/ntfy.ts';
import { stdout } from '../../stdio/screen.ts';

export type Log = (level: 'info' | 'warn' | 'error', event: string, fields?: object) => void;

/** What the parts of a daemon share. All that it must remember is in the store. */
export interface Daemon extends Announcer {
  github(): Promise<GitHub>;
  log: Log;
  /** The user's, as it was when the daemon started. */
  config: Config;
  /** Aborts when the daemon is asked to stop. */
  signal: AbortSignal;
  concurrency: number;
  pollMs: number;
  maxDailyCost: number | undefined;
}

export const jsonLog =
  ({ redact }: Host): Log =>
  (level, event, fields) =>
    stdout.json(redactedThroughout({ at: new Date().toISOString(), level, event, ...fields }, redact));

/** Sends one notification for a cause, however many daemons meet it and however often. */
export async function notifyOnce({ host, warn }: Daemon, cause: string, notification: Notification): Promise<void> {
  if (await setMark(host.store, cause)) await notify(host, notification).catch((error) => warn(messageOf(error)));
}
