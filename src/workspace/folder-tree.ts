// The folders of a project, and the git directories among them.
import { chmodSync, type Dirent, lstatSync, readdirSync } from 'node:fs';
import { smallText } from '../config/credentials.ts';
import { cachedByFolder } from '../config/folder-cache.ts';

const OF_THE_SYSTEM = /^\/+(proc|sys|dev)$/;

interface Listing {
  folders: string[];
  /** The entries named `.git` or `HEAD`, in any letter case. */
  marks: string[];
}

const listingOf = cachedByFolder((folder, { mode, uid }): Listing => {
  // Git can work in a folder that may be entered but not listed, so a command could hide a repository there.
  if ((mode & 0o500) === 0o100 && uid === process.getuid?.()) chmodSync(folder, mode | 0o400);
  const entries = readdirSync(folder, { withFileTypes: true });
  const pathsOf = (wanted: (entry: Dirent) => boolean): string[] =>
    entries.filter(wanted).map(({ name }) => `${folder}/${name}`);
  return {
    folders: pathsOf((entry) => entry.isDirectory() && !isDotGit(entry.name)),
    marks: pathsOf(({ name }) => isDotGit(name) || name === 'HEAD'),
  };
});

export const isDotGit = (path: string): boolean => /(^|\/)\.git$/i.test(path);

/** Git takes any folder with such a file for a bare repository, if `objects` and `refs` lie beside it. */
export const looksLikeHead = (path: string): boolean =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() || /^(ref:|[0-9a-f]{40})/i.test(smallText(path));

/** `hidden` are folders that no command can reach. The others come level by level. */
export function folderTree(
  root: string,
  hidden: readonly string[],
  skipped = OF_THE_SYSTEM,
): { folders: string[]; gitDirs: string[] } {
  const folders = [root];
  const gitDirs: string[] = [];
  for (const folder of folders) {
    // The user's git cannot enter a folder that has no listing either.
    const { marks = [], folders: below = [] } = listingOf(folder) ?? {};
    const dotGits = marks.filter(isDotGit);
    const isBare = dotGits.length === 0 && marks.some(looksLikeHead);
    gitDirs.push(...(isBare ? [folder] : dotGits));
    if (isBare) continue;
    for (const path of below) if (!hidden.includes(path) && !skipped.test(path)) folders.push(path);
  }
  return { folders, gitDirs };
}
