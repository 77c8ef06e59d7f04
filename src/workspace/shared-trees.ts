// With a shared store, every tree that a task's journal names is in the store too, so that any machine can go on with it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { runFolder, treesFolder } from '../config/state-folder.ts';
import { UserError } from '../core/errors.ts';
import type { Entry, Pack } from '../core/events.ts';
import type { Blobs } from '../core/store.ts';
import { hasFilesOf, packsOf, unpack } from '../git/pack-parts.ts';
import { openTrees, type Trees } from '../git/trees.ts';
import { snapshotUsersFolder } from './secret-files.ts';

/** A run's packs, oldest first. Each builds on those before it. */
export const packsIn = (entries: readonly Entry[]): Pack[] =>
  entries.flatMap((entry) => ('pack' in entry && entry.pack ? entry.pack : []));

/** Stores what the `earlier` packs lack of a tree, or of one commit on top of its `parent`. */
export async function sendPack(
  blobs: Blobs,
  trees: Trees,
  { tip, parent }: { tip: string; parent?: string | undefined },
  earlier: readonly Pack[],
): Promise<Pack> {
  // The first and the last have nearly all that is known, and naming every one would cost more with each checkpoint.
  const known = [earlier[0], earlier.at(-1)].flatMap((pack) => (pack ? `^${pack.tip}^{tree}` : []));
  const parts = [];
  for await (const part of packsOf(trees, [tip, ...known, ...(parent ? [`^${parent}`] : [])])) {
    parts.push({ blob: await blobs.putBlob(part) });
  }
  return { tip, parts };
}

/** Stores a folder as it is now, for a task that may begin on a machine that does not have it. */
export async function sendFolder(host: Host, folder: string): Promise<Pack> {
  const trees = await openTrees(treesFolder(host, folder));
  return sendPack(host.store, trees, { tip: await snapshotUsersFolder(host, trees, folder) }, []);
}

/** Fetches from the store whichever of these packs this state folder lacks. */
export async function receivePacks(blobs: Blobs, trees: Trees, packs: readonly Pack[]): Promise<void> {
  if (
    await hasFilesOf(
      trees,
      packs.map(({ tip }) => tip),
    )
  )
    return;
  for (const { tip, parts } of packs) {
    if (await hasFilesOf(trees, [tip])) continue;
    for (const { blob } of parts) {
      const part = await blobs.getBlob(blob);
      if (!part) throw new UserError(`The store has lost the files of ${tip}. Restore it from a backup.`);
      await unpack(trees, part);
    }
  }
}

/** Holds the number of the last claim under which this state folder had the run's workspace. */
const claimFile = (host: Host, id: string): string => join(runFolder(host, id), 'claim');

export function noteClaim(host: Host, id: string, entries: readonly Entry[]): void {
  writeFileSync(claimFile(host, id), String(entries.findLast(({ type }) => type === 'claimed')?.seq));
}

/** Whether another state folder has worked on a run since this one did, which outdates the workspace here. */
export function hasMovedOn(host: Host, id: string, entries: readonly Entry[]): boolean {
  if (packsIn(entries).length === 0) return false;
  const here = existsSync(claimFile(host, id)) ? Number(readFileSync(claimFile(host, id), 'utf8')) : 0;
  const elsewhere = entries.findIndex(({ type, seq }) => type === 'claimed' && seq > here);
  return elsewhere >= 0 && entries.slice(elsewhere).some(({ type }) => type === 'step-started');
}
