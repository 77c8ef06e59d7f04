// Knows where certain entries lie below a folder, such as each `.git`. Once it watches the folders, it
// keeps itself up to date, so that asking again costs the same in a project of any size.
import { chmodSync, type Dirent, lstatSync, readdirSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { SETTLED_MS } from './folder-cache.ts';
import { eventsHeard, hasWatchesLeft, onEventsLost, reportsAllChanges, watchFolder } from './folder-watch.ts';
import { statsOf } from './quarantined.ts';

/** Folders without a watch that reports everything are compared this often, or else for a twentieth of the time. */
const SHORTEST_REST_MS = 250;
const REST_PER_LOOK = 20;
/** The watches are given back once nobody has asked for this long. */
const IDLE_MS = 30 * 60_000;

type Entry = Pick<Dirent, 'isDirectory'>;

export interface Selection {
  enters(folder: string): boolean;
  /** It must follow from the entry's path and type. */
  picks(path: string, entry: Entry): boolean;
  /** Gives the user's own folder the right to be listed, if it may be entered but not listed. */
  opensFolders?: boolean;
}

export interface Change {
  path: string;
  /** An entry that came and went before it could be looked at has `appeared`. */
  kind: 'appeared' | 'written' | 'removed';
  isFolder: boolean;
}

interface Folder {
  identity?: string;
  /** Equal for as long as the listing holds. */
  stamp?: string | undefined;
  unwatch?: (() => void) | undefined;
  folders: Set<string>;
  picked: Set<string>;
}

const kept = new Map<string, FolderIndex>();

/** One index serves all the turns and conversations of a process that give the same key. */
export function keptIndex(key: string, root: string, selection: Selection): FolderIndex {
  const index = kept.get(key) ?? new FolderIndex(root, selection);
  kept.set(key, index);
  return index;
}

export class FolderIndex {
  readonly #root: string;
  readonly #selection: Selection;
  readonly #folders = new Map<string, Folder>();
  readonly #picked = new Set<string>();
  /** The folders that can change without an event. */
  readonly #unheard = new Set<string>();
  readonly #listeners = new Set<(change: Change) => void>();
  #watching: { idle: NodeJS.Timeout; stop(): void } | undefined;
  #nextLook: NodeJS.Timeout | undefined;

  constructor(root: string, selection: Selection) {
    this.#root = root;
    this.#selection = selection;
  }

  /** The picked entries as they are now. */
  async current(): Promise<string[]> {
    if (this.#watching) await eventsHeard();
    this.#watching?.idle.refresh();
    this.#compareUnheard();
    return [...this.#picked];
  }

  /** Has the folders watched from the next question on. */
  watch(): this {
    const rest = (): unknown => (this.#listeners.size > 0 ? this.#watching?.idle.refresh() : this.#rest());
    this.#watching ??= {
      idle: setTimeout(rest, IDLE_MS).unref(),
      stop: onEventsLost(() => this.#visit([...this.#folders.keys()])),
    };
    return this;
  }

  /** Tells of each change from now on, picked or not, until the function that this gives is called. */
  async listen(listener: (change: Change) => void): Promise<() => void> {
    await this.watch().current();
    this.#listeners.add(listener);
    this.#nextLook ??= setTimeout(() => this.#poll(), SHORTEST_REST_MS).unref();
    return () => this.#listeners.delete(listener);
  }

  #rest(): void {
    this.#watching?.stop();
    this.#watching = undefined;
    this.#drop(this.#root);
  }

  #poll(): void {
    this.#nextLook = undefined;
    if (this.#listeners.size === 0) return;
    const began = performance.now();
    this.#compareUnheard();
    const rest = Math.max((performance.now() - began) * REST_PER_LOOK, SHORTEST_REST_MS);
    this.#nextLook = setTimeout(() => this.#poll(), rest).unref();
  }

  /** No watch reports that another folder has taken the root's place. */
  #compareUnheard(): void {
    if (!this.#folders.has(this.#root)) this.#folders.set(this.#root, { folders: new Set(), picked: new Set() });
    this.#visit([this.#root, ...this.#unheard]);
  }

  #tell(change: Change): void {
    for (const listener of this.#listeners) listener(change);
  }

  /**
   * Lists those of these folders that have changed, and then the new ones in them, level by level. With `afresh`, all
   * that lie below are watched and listed again.
   */
  #visit(paths: string[], afresh = false): void {
    for (const path of paths) {
      const folder = this.#folders.get(path);
      if (!folder) continue;
      try {
        const stats = lstatSync(path);
        if (!stats.isDirectory()) throw new Error(`${path} is no folder.`);
        const identity = `${stats.ino} ${stats.birthtimeMs}`;
        const isReplaced = folder.identity !== undefined && folder.identity !== identity;
        if (isReplaced && !afresh) this.#visit([path], true);
        else for (const below of this.#update(path, folder, stats, afresh)) paths.push(below);
        folder.identity = identity;
      } catch {
        // Neither a command nor the user's git can look into it for now.
        this.#empty(folder);
        this.#unheard.add(path);
      }
    }
  }

  /** Gives the folders that are to be visited next. */
  #update(path: string, folder: Folder, { mode, uid, dev, ctimeMs }: Stats, afresh: boolean): string[] {
    const isClosed = (mode & 0o500) === 0o100 && uid === process.getuid?.();
    if (isClosed && this.#selection.opensFolders) chmodSync(path, mode | 0o400);
    if (afresh) this.#unwatch(folder);
    // The watch comes first, so that nothing can happen unseen between it and the listing.
    if (this.#watching && !folder.unwatch && hasWatchesLeft()) {
      folder.unwatch = watchFolder(path, (name, isMove) =>
        isMove
          ? this.#hearMove(path, folder, name)
          : this.#tell({ path: `${path}/${name}`, kind: 'written', isFolder: false }),
      );
      if (folder.unwatch) folder.stamp = undefined;
    }
    if (folder.unwatch && reportsAllChanges(path, dev)) this.#unheard.delete(path);
    else this.#unheard.add(path);

    if (folder.stamp === `${ctimeMs}`) return [];
    folder.stamp = Date.now() - ctimeMs > SETTLED_MS ? `${ctimeMs}` : undefined;
    const missing = new Set([...folder.folders, ...folder.picked]);
    const next: string[] = [];
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      const inner = `${path}/${entry.name}`;
      const wasKnown = missing.delete(inner);
      const isNewFolder = this.#record(folder, inner, entry);
      if (isNewFolder || (afresh && folder.folders.has(inner))) next.push(inner);
      if (isNewFolder || (!wasKnown && folder.picked.has(inner))) {
        this.#tell({ path: inner, kind: 'appeared', isFolder: entry.isDirectory() });
      }
    }
    for (const inner of missing) this.#record(folder, inner, undefined);
    return next;
  }

  #hearMove(parent: string, folder: Folder, name: string): void {
    const path = `${parent}/${name}`;
    const [wasFolder, wasPicked, entry] = [folder.folders.has(path), folder.picked.has(path), statsOf(path)];
    // The event is about the folder itself. The watch above it hears that too, and only the root has none.
    if (!entry && !wasFolder && !wasPicked && name === basename(parent)) {
      if (parent === this.#root) this.#visit([parent], true);
      return;
    }
    // A name that is not UTF-8 shows only in a listing.
    if (!entry && name.includes('\ufffd')) {
      folder.stamp = undefined;
      this.#unheard.add(parent);
      return;
    }
    this.#record(folder, path, entry);
    const isFolder = entry ? entry.isDirectory() : wasFolder;
    if (!entry && (wasFolder || wasPicked)) this.#tell({ path, kind: 'removed', isFolder });
    else this.#tell({ path, kind: wasFolder && isFolder ? 'written' : 'appeared', isFolder });
    // A folder that was moved or closed for a while may have had changes that could not be looked at.
    if (folder.folders.has(path)) this.#visit([path], true);
  }

  /** Notes what is at a path now, and gives whether that is a folder which was not known. */
  #record(parent: Folder, path: string, entry: Entry | undefined): boolean {
    const isPicked = entry !== undefined && this.#selection.picks(path, entry);
    for (const set of [parent.picked, this.#picked]) set[isPicked ? 'add' : 'delete'](path);
    if (!entry?.isDirectory() || !this.#selection.enters(path)) {
      if (parent.folders.delete(path)) this.#drop(path);
      return false;
    }
    if (parent.folders.has(path)) return false;
    parent.folders.add(path);
    this.#folders.set(path, { folders: new Set(), picked: new Set() });
    return true;
  }

  #unwatch(folder: Folder): void {
    folder.unwatch?.();
    folder.unwatch = undefined;
    folder.stamp = undefined;
  }

  #empty(folder: Folder): void {
    this.#unwatch(folder);
    for (const path of [...folder.folders, ...folder.picked]) this.#record(folder, path, undefined);
  }

  #drop(path: string): void {
    const folder = this.#folders.get(path);
    if (folder) this.#empty(folder);
    this.#folders.delete(path);
    this.#unheard.delete(path);
  }
}
