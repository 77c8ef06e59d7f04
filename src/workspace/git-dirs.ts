// The git directories in a folder.
import { basename, dirname } from 'node:path';
import { smallText } from '../config/credentials.ts';
import { type FolderIndex, keptIndex } from '../config/folder-index.ts';
import { statsOf } from '../config/quarantined.ts';
import { isWithin } from '../sandbox/paths.ts';
import { entriesOf, mayBeUndecodable, undecodableIn } from './undecodable.ts';

const OF_THE_SYSTEM = /^\/+(proc|sys|dev)$/;

export const isDotGit = (path: string): boolean => /(^|\/)\.git$/i.test(path);

/** Whether an entry of this name can make a repository of its folder. */
export const isMark = (path: string): boolean => isDotGit(path) || basename(path) === 'HEAD';

/** Git takes any folder with such a file for a bare repository, if `objects` and `refs` lie beside it. */
export const looksLikeHead = (path: string): boolean =>
  statsOf(path)?.isSymbolicLink() || /^(ref:|[0-9a-f]{40})/i.test(smallText(path));

/** `hidden` are folders that no command can reach. */
export const marksIn = (root: string, hidden: readonly string[]): FolderIndex =>
  keptIndex(JSON.stringify(['git', root, hidden]), root, {
    enters: (folder) => !isDotGit(folder) && !hidden.includes(folder) && !OF_THE_SYSTEM.test(folder),
    picks: (path, entry) => isMark(path) || (entry.isDirectory() && mayBeUndecodable(basename(path))),
    // Git can work in a folder that cannot be listed, so a command could hide a repository there.
    opensFolders: true,
  });

/** For a path with a name that is not UTF-8: the folders that it may stand for, of those that may hold a repository. */
export function undecodableRepositories(path: string): Buffer[] {
  const holdsMark = (folder: Buffer): boolean => entriesOf(folder).some((each) => isMark(`${each}`) || holdsMark(each));
  if (!mayBeUndecodable(basename(path))) return [];
  return undecodableIn(dirname(path)).filter((folder) => `${folder}` === path && holdsMark(folder));
}

/** Each `.git` and each bare repository, but none that lies inside another. A folder stands for those that have no path as text. */
export async function gitDirsIn(root: string, hidden: readonly string[]): Promise<string[]> {
  const picked = await marksIn(root, hidden).watch().current();
  const marks = picked.filter(isMark);
  const unnamed = picked.filter((path) => undecodableRepositories(path).length > 0);
  const dotGits = marks.filter(isDotGit);
  const checkouts = new Set(dotGits.map(dirname));
  const bare = marks.filter((path) => !checkouts.has(dirname(path)) && looksLikeHead(path)).map(dirname);
  return [...dotGits, ...bare, ...unnamed].filter(
    (path) => !bare.some((other) => other !== path && isWithin(other, path)),
  );
}
