import { setTimeout as sleep } from 'node:timers/promises';
import { openHost } from '../../../config/host.ts';
import { findRun } from '../../../core/control.ts';
import { UsageError } from '../../../core/errors.ts';
import type { Flags } from '../../../program/flags.ts';
import { EXIT } from '../../../stdio/exit.ts';
import { note } from '../../../stdio/screen.ts';
import { announceStop } from '../announce.ts';
import { standBy } from '../follow.ts';

const PATIENCE_MS = 10_000;

export async function cancel(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const { id, state } = (await findRun(host.store, prefix)).status;
  if (state === 'done') throw new UsageError(`Run ${id} is done, so there is nothing to cancel.`);
  if (state !== 'cancelled') await host.store.append(id, { type: 'cancel' });

  const isOwned = async (): Promise<boolean> => (await findRun(host.store, id)).status.owner !== undefined;
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline && (await isOwned()); )
    await sleep(100);
  if (await isOwned()) note('The cancel is stored, but the process that owns the run has not stopped yet.');
  await standBy(host, flags, id);
  await announceStop(host, (await findRun(host.store, id)).status);
  return EXIT.done;
}
