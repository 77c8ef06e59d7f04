// Watches some folders of a project for as long as a command runs.
import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { identityOf } from '../sandbox/paths.ts';

/** The system has only so many watches. The other folders are looked at every so often. */
export const MOST_WATCHED = 2000;
const SHORTEST_REST_MS = 3000;
/** In a large project the rest is this many times as long as the last look took. */
const REST_PER_LOOK = 50;
const LONGEST_REST_MS = 60_000;

/** How long to wait before all folders are looked at again, after a look that began at this `performance.now()`. */
export const restAfter = (began: number): number =>
  Math.min(Math.max((performance.now() - began) * REST_PER_LOOK, SHORTEST_REST_MS), LONGEST_REST_MS);

const keyOf = (folder: string): string => `${folder} ${identityOf(folder)}`;

export class FolderWatch {
  readonly #watchers = new Map<string, FSWatcher>();

  get size(): number {
    return this.#watchers.size;
  }

  /** `onChange` gets the path of the entry that has changed, where the system names one. It is kept from the first call. */
  add(folder: string, onChange: (path: string | undefined) => void): void {
    try {
      const key = keyOf(folder);
      if (this.#watchers.has(key)) return;
      const watcher = watch(folder, { persistent: false }, (_, name) =>
        onChange(name ? `${folder}/${name}` : undefined),
      );
      this.#watchers.set(key, watcher);
      watcher.on('error', () => {});
    } catch {
      // The folder is gone, or the system has no watch left.
    }
  }

  keepOnly(folders: Iterable<string>): void {
    const keys = new Set([...folders].map(keyOf));
    for (const [key, watcher] of this.#watchers) if (!keys.has(key) && this.#watchers.delete(key)) watcher.close();
  }
}

export function isFolder(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
