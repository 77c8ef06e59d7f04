// The lists of files that may hold a copy of a secret file. Each counts as a secret file until someone changes it, which no
// command can.
import { lstatSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../sandbox/paths.ts';
import { namesIn } from './folders.ts';
import type { Surroundings } from './host.ts';

export const listsFolder = ({ places }: Surroundings): string => join(places.state, 'quarantine');

export const listsOf = (around: Surroundings): string[] =>
  namesIn(listsFolder(around)).flatMap((name) => (name.endsWith('.json') ? join(listsFolder(around), name) : []));

export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** What differs once a file has been changed or replaced. */
export function stampOf(path: string): string {
  const stats = statsOf(path);
  return `${stats?.ino} ${stats?.ctimeMs}`;
}

/** Both parts give each path with the stamp that it had. */
export interface List {
  /** What may hold a copy, and is covered. */
  files: Record<string, string>;
  /** What may have a copy in its name, which no cover hides. */
  names: Record<string, string>;
}

export const readList = (list: string): List => ({
  files: {},
  names: {},
  ...(statsOf(list) && JSON.parse(readFileSync(list, 'utf8'))),
});

/** The files and folders below a folder that are in quarantine. */
export function quarantinedIn(around: Surroundings, folder: string, part: keyof List = 'files'): string[] {
  const entries = listsOf(around).flatMap((list) => Object.entries(readList(list)[part]));
  const held = entries.filter(([path, stamp]) => isWithin(folder, path) && stampOf(path) === stamp);
  return [...new Set(held.map(([path]) => path))];
}
