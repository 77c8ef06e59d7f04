import { readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isWithin } from '../sandbox/paths.ts';
import { cachedByFolder } from './folder-cache.ts';
import { nearestWith } from './folders.ts';
import { isJudgedByContent, type Looks, type Untracked, untrackedAmong } from './secret-files.ts';

/** Other people's code, whose keys are test data, and the bulk of builds and git directories. No marker file counts, since an agent can write one. */
export const SKIPPED =
  /\/(node_modules|site-packages|__pycache__|\.belay-deps|vendor\/bundle|target\/(debug|release)|\.git\/(.+\/)?(objects|refs|logs|lfs))$|^\/+(proc|sys|dev)$/;

/**
 * Gives a function that finds the real paths of the secret files in the whole checkout that a folder lies in. Each call
 * after the first lists only the folders that have changed.
 */
export function secretFileFinder(
  folder: string,
  looks: Looks,
  untracked: Untracked = untrackedAmong,
): () => Promise<string[]> {
  const listingOf = cachedByFolder((parent) => {
    const [folders, suspects]: [string[], string[]] = [[], []];
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const path = `${parent}/${entry.name}`;
      if (entry.isDirectory()) {
        if (!SKIPPED.test(path)) folders.push(path);
      } else if (isJudgedByContent(path) || looks(path)) suspects.push(path);
    }
    return { folders, suspects };
  });

  return () => {
    const checkout = nearestWith('.git', folder);
    const folders = [checkout && !isWithin(checkout, homedir()) ? checkout : folder];
    const candidates: string[] = [];
    for (const parent of folders) {
      // No command could list a folder that has no listing either.
      const listing = listingOf(parent);
      for (const path of listing?.folders ?? []) folders.push(path);
      for (const path of listing?.suspects ?? []) if (looks(path)) candidates.push(path);
    }
    // A link named `.env` makes its target secret, whatever that is called.
    return untracked(folder, [...new Set(candidates.flatMap(fileAt))].sort());
  };
}

export const findSecretFiles = (folder: string, looks: Looks, untracked?: Untracked): Promise<string[]> =>
  secretFileFinder(folder, looks, untracked)();

function fileAt(path: string): string[] {
  try {
    return statSync(path).isFile() ? [realpathSync.native(path)] : [];
  } catch {
    return [];
  }
}
