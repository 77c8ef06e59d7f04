import { setTimeout as sleep } from 'node:timers/promises';
import { openHost } from '../../../config/host.ts';
import { findRun } from '../../../core/find.ts';
import { cancel } from '../../../runs/requests.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note } from '../../../stdio/screen.ts';
import { standBy } from '../follow.ts';

const PATIENCE_MS = 10_000;

export async function cancelRun(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const { id } = (await findRun(host.store, prefix)).status;
  await cancel({ host, warn: note }, id);
  const isOwned = async (): Promise<boolean> => (await findRun(host.store, id)).status.owner !== undefined;
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline && (await isOwned())) await sleep(100);
  if (await isOwned()) note('The cancel is stored, but the process that owns the run has not stopped yet.');
  await standBy(host, flags, id);
  return EXIT.done;
}
