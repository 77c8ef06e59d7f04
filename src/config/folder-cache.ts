// Some folders are looked through around every tool call, and few of them change between two calls.
import { type Dirent, readdirSync, statSync } from 'node:fs';

/** A file system's clock is coarse, so a folder may change again under the time of its last change. */
const SETTLED_MS = 2500;

/**
 * Gives a function that summarises a folder's entries, and reads them again only once the folder has changed. A folder
 * that cannot be listed has no entries. `summarise` must depend on nothing but the folder's path and its entries.
 */
export function cachedByFolder<Summary>(
  summarise: (entries: Dirent[], folder: string) => Summary,
): (folder: string) => Summary {
  const known = new Map<string, { stamp: string; summary: Summary }>();
  return (folder) => {
    try {
      const stats = statSync(folder, { throwIfNoEntry: false });
      if (!stats) return summarise([], folder);
      const stamp = `${stats.ino} ${stats.ctimeMs}`;
      const last = known.get(folder);
      if (last?.stamp === stamp) return last.summary;
      const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
      const summary = summarise(readdirSync(folder, { withFileTypes: true }), folder);
      if (isSettled) known.set(folder, { stamp, summary });
      return summary;
    } catch {
      return summarise([], folder);
    }
  };
}
