// A command can read a secret file that is saved while it runs, and then rename, remove or overwrite it. The watch on
// the file's folder has heard its name all the same.
import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Change, FolderIndex } from '../config/folder-index.ts';
import { upwardsFrom } from '../config/folders.ts';
import { statsOf } from '../config/quarantined.ts';
import { isGitConfig, isJudgedByContent, type Looks } from '../config/secret-files.ts';
import { identityOf, isWithin } from '../sandbox/paths.ts';
import { type Save, saveOf } from '../tools/own-secret-files.ts';
import type { Saves } from '../tools/tool.ts';
import { isDotGit } from './git-dirs.ts';

/** Of one file. Beyond that, only the time of the last is kept. */
const MOST_SAVES = 50;

interface Followed {
  index: FolderIndex;
  looks: Looks;
  /** The folders that no command can reach. */
  hidden: readonly string[];
  untracked(paths: readonly string[]): Promise<string[]>;
}

/** What each of those that are following has heard. */
const records = new Set<Map<string, Save[]>>();

/** Tells apart the files that have had one path and are gone. */
const lastSaves = new Map<string, string>();

/** The same for all the commands that could read one version of a file. */
export const versionOf = (path: string): string =>
  `${path} ${statsOf(path) ? identityOf(path) : (lastSaves.get(path) ?? randomUUID())}`;

/** For a file that has turned out to be the agent's own. */
export function forgetSaves(path: string): void {
  for (const saves of records) saves.delete(path);
}

export async function followSaves(
  { index, looks, hidden, untracked }: Followed,
  onChange?: (change: Change) => void,
): Promise<Saves> {
  const saves = new Map<string, Save[]>();
  const newFolders = new Set<string>();
  /** The folders that were there before, and have got a repository since. */
  const initialised = new Set<string>();

  function hear({ path, kind, isFolder }: Change): void {
    if (kind === 'appeared' && isDotGit(path) && !newFolders.has(dirname(path))) initialised.add(dirname(path));
    if (kind === 'appeared' && isFolder) newFolders.add(path);
    if (kind === 'removed' || isFolder) return;
    const isGoneUnread = isJudgedByContent(path) && !isGitConfig(path) && !statsOf(path);
    if (!isGoneUnread && !looks(path) && !saves.has(path)) return;
    if (statsOf(path)?.isFile() === false || hidden.some((folder) => isWithin(folder, path))) return;
    lastSaves.set(path, randomUUID());
    const earlier = saves.get(path) ?? [];
    const save = earlier.length < MOST_SAVES ? saveOf(path, kind === 'appeared') : { at: Date.now() };
    saves.set(path, [...earlier.slice(0, MOST_SAVES), save]);
  }

  /** Tests often make keys in a folder of their own, and remove that. */
  const wasTemporary = (path: string): boolean =>
    upwardsFrom(dirname(path)).some((folder) => newFolders.has(folder) && !statsOf(folder));

  const unlisten = await index.listen((change) => {
    hear(change);
    onChange?.(change);
  });
  records.add(saves);
  return {
    of: (path) => saves.get(path) ?? [],
    async paths(isSafe) {
      await index.current();
      for (const path of saves.keys()) if (isSafe(path) || wasTemporary(path)) saves.delete(path);
      const heard = [...saves.keys()];
      const notInGit = new Set(await untracked(heard));
      // A command could add the user's file to a repository of its own.
      const isTracked = (path: string): boolean =>
        !notInGit.has(path) && ![...initialised].some((folder) => isWithin(folder, path));
      for (const path of heard.filter(isTracked)) saves.delete(path);
      return heard.filter((path) => saves.has(path));
    },
    close() {
      unlisten();
      records.delete(saves);
    },
  };
}
