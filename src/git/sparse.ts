import { dirname } from 'node:path';
import { items, usersGit } from './git.ts';

/**
 * Tells which paths a sparse checkout leaves out of a folder: the files that its index skips, and any path in a folder
 * of which the index skips every file.
 */
export async function sparselyLeftOut(folder: string): Promise<(path: string) => boolean> {
  const entries = items(await usersGit(['ls-files', '-t', '-z'], folder));
  const isSkipped = (entry: string): boolean => entry.startsWith('S ');
  if (!entries.some(isSkipped)) return () => false;

  const skipsAll = new Map<string, boolean>();
  for (const entry of entries) {
    for (const path of withFolders(entry.slice(2)))
      skipsAll.set(path, isSkipped(entry) && skipsAll.get(path) !== false);
  }
  return (path) => withFolders(path).some((each) => skipsAll.get(each));
}

const withFolders = (path: string): string[] => (path === '.' ? [] : [path, ...withFolders(dirname(path))]);
