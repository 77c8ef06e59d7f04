// Finds out what has been added, changed or removed in a folder of tens of thousands of files. `find` names the folders in
// which anything has happened, much faster than Node could, and only these are compared with what they held.
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { promisify } from 'node:util';

/**
 * What each folder held: the names of its entries and their stamps in turn, joined with slashes. A path here is empty
 * for the top, and otherwise begins with a slash.
 */
export type Stamps = Record<string, string>;

/** Changes are looked for from this long before a mark, since a file system's clock moves in steps. */
const MARGIN_MS = 50;

/** No command can change a file and keep its change time. One in whole seconds is too coarse to tell, so never matches. */
function stampOf(path: string): string {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path} has a name that is not UTF-8, and cannot be found again.`);
  if (stats.isDirectory()) return `folder ${stats.ino} ${stats.mode}`;
  return `${stats.ino} ${stats.ctimeMs % 1000 === 0 ? Math.random() : stats.ctimeMs}`;
}

export const isFolder = (stamp: string): boolean => stamp.startsWith('folder');

export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf('/'));

/** The stamps of a folder's entries, by their paths. */
export function entriesOf(stamps: Stamps, folder: string): Map<string, string> {
  const fields = stamps[folder]?.split('/') ?? [];
  const entries = new Map<string, string>();
  for (let at = 1; at < fields.length; at += 2) entries.set(`${folder}/${fields[at - 1]}`, fields[at] as string);
  return entries;
}

/** Records what a folder holds now, and so for each folder in it that has no record yet. */
export function stamp(top: string, stamps: Stamps, folder = ''): Stamps {
  const fields = fs.readdirSync(top + folder).flatMap((name) => {
    const path = `${folder}/${name}`;
    const own = stampOf(top + path);
    if (isFolder(own) && stamps[path] === undefined) stamp(top, stamps, path);
    return [name, own];
  });
  stamps[folder] = fields.join('/');
  return stamps;
}

/**
 * Writes the file after whose time `removeTouched` looks for changes. The function that this returns says whether the
 * mark still holds. It does not once the clock has been set back, since a later change may then look older.
 */
export function setMark(file: string): () => boolean {
  const clockOffset = (): number => Date.now() - performance.now();
  const before = clockOffset();
  fs.writeFileSync(file, 'mark');
  const time = new Date(fs.statSync(file).mtimeMs - MARGIN_MS);
  fs.utimesSync(file, time, time);
  return () => clockOffset() > before - MARGIN_MS / 2;
}

interface Losses {
  /** The recorded paths that are gone now, parents first. Lost folders are dropped from the stamps. */
  lost: string[];
  /** The folders in which something had happened. */
  touched: string[];
}

/** Removes whatever is not as the stamps have it. */
export async function removeTouched(top: string, stamps: Stamps, mark: string): Promise<Losses> {
  const { stdout } = await promisify(execFile)('find', [top, '-cnewer', mark, '-print0'], {
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const changed = stdout.split('\0').map((path) => path.slice(top.length));
  const touched = [...new Set([...changed, ...changed.map(parentOf)])].filter((path) => stamps[path] !== undefined);

  const lost: string[] = [];
  function lose(path: string): void {
    lost.push(path);
    for (const inner of entriesOf(stamps, path).keys()) lose(inner);
    delete stamps[path];
  }
  // Parents come first, so a folder is read only once it is known to be the one that was recorded.
  for (const folder of touched.sort()) {
    if (stamps[folder] === undefined) continue;
    const missing = entriesOf(stamps, folder);
    for (const name of fs.readdirSync(top + folder)) {
      const path = `${folder}/${name}`;
      if (stampOf(top + path) === missing.get(path)) missing.delete(path);
      else fs.rmSync(top + path, { recursive: true });
    }
    for (const path of missing.keys()) lose(path);
  }
  return { lost, touched };
}
