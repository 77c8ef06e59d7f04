// The version of a project's memory that one run has, seen and changed from outside it.
import { existsSync } from 'node:fs';
import { findVersion, shareVersion } from '../agent/guidance/memory.ts';
import { checkoutOf } from '../agent/guidance/pins.ts';
import type { Host } from '../config/host.ts';
import { workspaceFolder } from '../config/state-folder.ts';
import { appendTo, refuseCancelled } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import { findRun } from '../core/find.ts';
import { isAtRest, type Status } from '../core/status.ts';

/** The gates at which nothing waits for a verdict. */
const PAUSES = ['next-step', 'chat'];

function requireIn(folder: string, { id, created }: Status): void {
  const own = (created.input as { folder?: string }).folder;
  if (!own || checkoutOf(own) !== folder) throw new UsageError(`Run ${id} does not belong to ${folder}.`);
}

/** A run's version, and the folder that its agents compare it with. */
export async function memoryOfRun(
  host: Host,
  folder: string,
  id: string,
): Promise<{ version?: string | undefined; root: string }> {
  const { entries, status } = await findRun(host.store, id);
  requireIn(folder, status);
  const version = entries.findLast((entry) => entry.type === 'pinned')?.memory ?? status.created.pins?.memory;
  return { version, root: [workspaceFolder(host, status.id)].find(existsSync) ?? folder };
}

export async function pinMemory(host: Host, folder: string, id: string, version: string): Promise<void> {
  const memory = findVersion(host, folder, version).id;
  await shareVersion(host, memory);
  await appendTo(host.store, id, (status) => {
    requireIn(folder, status);
    refuseCancelled(status);
    if (!status.owner && (isAtRest(status) || PAUSES.includes(status.gate?.kind ?? '')))
      return { type: 'pinned', memory };
    throw new UsageError(`"${status.title}" takes other memory only between two phases, or two messages of a chat.`);
  });
}
