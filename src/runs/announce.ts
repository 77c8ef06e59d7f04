// Notifies people when an unattended run stops. Each notification that was sent is marked in the store, and the others
// are tried again.
import type { Host } from '../config/host.ts';
import { messageOf } from '../core/errors.ts';
import { findRun } from '../core/find.ts';
import { hasMark, setMark } from '../core/marks.ts';
import { redactedThroughout } from '../core/redacted.ts';
import type { Row } from '../core/status.ts';
import type { GitHub } from '../services/github/client.ts';
import type { Notification } from '../services/ntfy.ts';
import { type DeliveryInput, markerOf, threadOf } from '../workflows/delivery/input.ts';
import { goesOnByItself, isUnattended } from './schedule.ts';

export interface Announcer {
  host: Host;
  /** Default: a client of its own. */
  github?: (() => Promise<GitHub>) | undefined;
  warn(text: string): void;
}

/** Never fails. A run with nobody to tell loads nothing for it. */
export async function announce(announcer: Announcer, status: Row): Promise<void> {
  await sendNotification(announcer, status);
  await updateComment(announcer, status);
}

export async function sendNotification(announcer: Announcer, status: Row): Promise<void> {
  const notification = announcer.host.env.NTFY_URL?.trim() && notificationOf(status);
  if (notification)
    await tellOnce(announcer, status, 'ntfy', async () =>
      (await import('../services/ntfy.ts')).notify(announcer.host, notification),
    );
}

/** The run's journal is read only if there is something to say, since a daemon asks this of every recent run. */
export async function updateComment(announcer: Announcer, row: Row): Promise<void> {
  const { host } = announcer;
  const input = row.created.input as DeliveryInput;
  const thread = isUnattended(row) && threadOf(input);
  if (!thread) return;
  await tellOnce(announcer, row, 'comment', async () => {
    const [{ stoppedText }, { updateStatus }, { openGitHub }] = await Promise.all([
      import('../workflows/delivery/wording.ts'),
      import('../services/github/comments.ts'),
      import('../services/github/client.ts'),
    ]);
    const { status } = await findRun(host.store, row.id);
    if (status.state !== row.state) return; // It has moved on, and its next stop will be told of.
    const text = stoppedText(redactedThroughout(status, host.redact));
    await updateStatus(await (announcer.github?.() ?? openGitHub(host)), thread, markerOf(row.id, input), text);
  });
}

async function tellOnce({ host, warn }: Announcer, status: Row, way: string, tell: () => Promise<void>): Promise<void> {
  const { id, state, updatedAt } = status;
  if (!isUnattended(status) || state === 'running' || goesOnByItself(status)) return;
  const mark = `${way}/${id}/${updatedAt}`;
  try {
    if (await hasMark(host.store, mark)) return;
    await tell();
    await setMark(host.store, mark);
  } catch (error) {
    warn(`Could not tell of run ${id} by ${way}. ${messageOf(error)}`);
  }
}

function notificationOf({ id, state, cause, reason = '', title, created }: Row): Notification | undefined {
  if (state === 'done' || state === 'cancelled' || cause === 'interrupted') return undefined;
  const { repository, folder, issue } = created.input as DeliveryInput;
  const where = issue ? `${repository}#${issue.number}` : (repository ?? folder);
  const next = state === 'waiting' ? `belay approve ${id}` : `belay status ${id}`;
  return { title: `Belay ${state}: ${title}`, message: `Run ${id} on ${where} is ${state}. ${reason}\n\n${next}` };
}
