// Tells people where an unattended run has stopped. What has been told is marked in the store; the rest is tried again.

import type { Host } from '../config/host.ts';
import { messageOf } from '../core/errors.ts';
import { hasMark, setMark } from '../core/marks.ts';
import { redactedThroughout } from '../core/redacted.ts';
import type { Status } from '../core/status.ts';
import type { GitHub } from '../services/github/client.ts';
import { updateStatus } from '../services/github/comments.ts';
import { type Notification, notify } from '../services/ntfy.ts';
import { goesOnByItself, isUnattended } from '../shells/daemon/queue.ts';
import { type DeliveryInput, markerOf, threadOf } from '../workflows/delivery/input.ts';
import { stoppedText } from '../workflows/delivery/wording.ts';

export interface Announcer {
  host: Host;
  github(): Promise<GitHub>;
  warn(text: string): void;
}

/** Never fails. */
export async function announce(announcer: Announcer, status: Status): Promise<void> {
  await sendNotification(announcer, status);
  await updateComment(announcer, status);
}

export async function sendNotification(announcer: Announcer, status: Status): Promise<void> {
  const notification = announcer.host.env.NTFY_URL?.trim() && notificationOf(status);
  if (notification) await tellOnce(announcer, status, 'ntfy', () => notify(announcer.host, notification));
}

export async function updateComment(announcer: Announcer, status: Status): Promise<void> {
  const input = status.created.input as DeliveryInput;
  const thread = threadOf(input);
  if (!thread) return;
  await tellOnce(announcer, status, 'comment', async () => {
    const text = stoppedText(redactedThroughout(status, announcer.host.redact));
    await updateStatus(await announcer.github(), thread, markerOf(status.id, input), text);
  });
}

async function tellOnce(
  { host, warn }: Announcer,
  status: Status,
  way: string,
  tell: () => Promise<void>,
): Promise<void> {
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

function notificationOf({ id, state, reason = '', title, created }: Status): Notification | undefined {
  if (state === 'done' || state === 'cancelled' || reason === 'interrupted') return undefined;
  const { repository, folder, issue } = created.input as DeliveryInput;
  const where = issue ? `${repository}#${issue.number}` : (repository ?? folder);
  const next = state === 'waiting' ? `belay approve ${id}` : `belay status ${id}`;
  return { title: `Belay ${state}: ${title}`, message: `Run ${id} on ${where} is ${state}. ${reason}\n\n${next}` };
}
