import type { Host } from '../config/host.ts';
import { appendTo } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import type { Event } from '../core/events.ts';
import { storable } from '../core/secrets.ts';
import { isAtRest, type Status } from '../core/status.ts';
import type { Settings } from '../execution/settings.ts';
import type { TaskResult } from '../workflows/task/task.ts';

/** What has a task check its work again, if it stands where it can. */
export function recheckOf(status: Status): Event | undefined {
  const { created, gate, owner } = status;
  const { receipt, patch, applied, pullRequest } = (status.result ?? {}) as TaskResult;
  const isUnattended = created.workflow === 'ticket' || created.workflow === 'delivery';
  if (owner) return undefined;
  if (gate) {
    // An unattended task's gates do not offer this choice, but those that rest on the checks take it.
    const takesIt = isUnattended ? receipt || gate.kind === 'config' : gate.choices.includes('recheck');
    return takesIt ? { type: 'answered', gate: gate.id, choice: 'recheck' } : undefined;
  }
  const hasLeft = applied || (pullRequest && status.state === 'done');
  return isUnattended && isAtRest(status) && patch && !hasLeft ? { type: 'recheck' } : undefined;
}

/** The settings are stored first, since another process may be the one that goes on. */
export async function requestRecheck(host: Host, id: string, settings: Settings): Promise<void> {
  await appendTo(host.store, id, () => storable({ type: 'configured', settings } as const, host.redact));
  await appendTo(host.store, id, (status) => {
    const event = recheckOf(status);
    if (!event) throw new UsageError(`Run ${id} has moved on meanwhile. See \`belay status ${id}\`.`);
    return event;
  });
}
