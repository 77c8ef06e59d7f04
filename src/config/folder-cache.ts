// Some folders are looked through around every tool call, and few of them change between two calls.
import { type Stats, statSync } from 'node:fs';

/** A file system's clock is coarse, so a folder may change again under the time of its last change. */
export const SETTLED_MS = 2500;

/**
 * Calls `list` for a folder again only after an entry has been added, removed or renamed there, so its result must follow
 * from the entries' names and types. The result is `undefined` for a folder that is missing or cannot be listed.
 */
export function cachedByFolder<Listing>(
  list: (folder: string, stats: Stats) => Listing,
): (folder: string) => Listing | undefined {
  const known = new Map<string, { stamp: string; listing: Listing }>();
  return (folder) => {
    try {
      const stats = statSync(folder, { throwIfNoEntry: false });
      if (!stats) return undefined;
      const stamp = `${stats.ino} ${stats.ctimeMs}`;
      const last = known.get(folder);
      if (last?.stamp === stamp) return last.listing;
      const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
      const listing = list(folder, stats);
      if (isSettled) known.set(folder, { stamp, listing });
      return listing;
    } catch {
      return undefined;
    }
  };
}
