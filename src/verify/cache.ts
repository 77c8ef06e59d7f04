import { existsSync, lstatSync, mkdtempSync, readdirSync, renameSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pruneStandIns } from './plain-path.ts';
import { remove } from './site.ts';

/** Whether the cache has an entry. Asking counts as a use, which keeps it from being pruned. */
export function isCached(entry: string): boolean {
  if (!existsSync(entry)) return false;
  utimesSync(entry, new Date(), new Date());
  return true;
}

/** Removes the cache's entries that were last used before a time, and gives their number. */
export async function pruneCache(cache: string, before: number): Promise<number> {
  if (!existsSync(cache)) return 0;
  const folders = (): string[] =>
    readdirSync(cache, { withFileTypes: true }).flatMap((each) => (each.isDirectory() ? each.name : []));
  const entries = folders()
    .filter((kind) => !kind.startsWith('trash-'))
    .flatMap((kind) => readdirSync(join(cache, kind)).map((name) => join(cache, kind, name)));
  const unused = entries.filter((entry) => (lstatSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? before) < before);

  // Moved aside first, so that no other process, and no later one after a crash, finds half an entry.
  const trash = mkdtempSync(join(cache, 'trash-'));
  for (const [n, entry] of unused.entries()) if (existsSync(entry)) renameSync(entry, join(trash, String(n)));
  for (const kind of folders()) if (kind.startsWith('trash-')) await remove(join(cache, kind));
  await pruneStandIns(dirname(cache));
  return unused.length;
}
