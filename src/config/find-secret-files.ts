import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isWithin } from '../sandbox/paths.ts';
import { FolderIndex, type Selection } from './folder-index.ts';
import { nearestWith } from './folders.ts';
import { isJudgedByContent, type Looks, type Untracked, untrackedAmong } from './secret-files.ts';

/** Other people's code, whose keys are test data, and the bulk of builds and git directories. No marker file counts, since an agent can write one. */
const SKIPPED =
  /\/(node_modules|site-packages|__pycache__|\.belay-deps|vendor\/bundle|target\/(debug|release)|\.git\/(.+\/)?(objects|refs|logs|lfs))$|^\/+(proc|sys|dev)$/;

/** Secret files are looked for in the whole checkout that a folder lies in. */
export function searchRootOf(folder: string): string {
  const checkout = nearestWith('.git', folder);
  return checkout && !isWithin(checkout, homedir()) ? checkout : folder;
}

/** Selects the files that are secret or may become so. */
export const suspects = (looks: Looks): Selection => ({
  enters: (folder) => !SKIPPED.test(folder),
  picks: (path, entry) => !entry.isDirectory() && (isJudgedByContent(path) || looks(path)),
});

/** The real paths of the secret files around a folder. `index` is one of `suspects`, kept from an earlier search. */
export async function findSecretFiles(
  folder: string,
  looks: Looks,
  untracked: Untracked = untrackedAmong,
  index = new FolderIndex(searchRootOf(folder), suspects(looks)),
): Promise<string[]> {
  // A link named `.env` makes its target secret, whatever that is called.
  return untracked(folder, [...new Set((await index.current()).filter(looks).flatMap(fileAt))].sort());
}

function fileAt(path: string): string[] {
  try {
    return statSync(path).isFile() ? [realpathSync.native(path)] : [];
  } catch {
    return [];
  }
}
