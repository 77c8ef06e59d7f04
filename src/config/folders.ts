import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';

/** A folder and all those above it, nearest first. */
export const upwardsFrom = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...upwardsFrom(dirname(folder))];

/** The nearest of a folder and those above it that holds this path. */
export const nearestWith = (path: string, folder: string): string | undefined =>
  upwardsFrom(folder).find((each) => existsSync(join(each, path)));

/** The names in a folder, sorted. One that cannot be listed has none. */
export function namesIn(folder: string): string[] {
  try {
    return existsSync(folder) ? readdirSync(folder).sort() : [];
  } catch {
    return [];
  }
}

/** A folder's entries with their types, or nothing if it cannot be listed. */
export function entriesIn(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

/** The name as it is written among these: exactly so, or else in another letter case. */
export const among = (names: readonly string[], name: string): string | undefined =>
  names.includes(name) ? name : names.find((each) => each.toLowerCase() === name.toLowerCase());

/** The absolute form of a path that was typed where no shell expands `~`, such as on a page. */
export const typedPath = (path: string): string => resolve(path.trim().replace(/^~(?=\/|$)/, () => homedir()));

/** The real path of the folder that the user means. */
export function projectFolder(path = '.', advice = 'Check --path.'): string {
  const place = path.startsWith('~') && !existsSync(path) ? typedPath(path) : path;
  const stats = statSync(place, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) throw new UsageError(`${path} ${stats ? 'is not a folder' : 'does not exist'}. ${advice}`);
  return realpathSync(place);
}
