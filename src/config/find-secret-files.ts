import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isWithin } from '../sandbox/paths.ts';
import { nearestWith } from './folders.ts';
import { type Looks, type Untracked, untrackedAmong } from './secret-files.ts';

/** Other people's code, whose keys are test data, and the bulk of builds and git directories. No marker file counts, since an agent can write one. */
export const SKIPPED =
  /\/(node_modules|site-packages|__pycache__|\.belay-deps|vendor\/bundle|target\/(debug|release)|\.git\/(.+\/)?(objects|refs|logs|lfs))$|^\/+(proc|sys|dev)$/;

/** The real paths of the secret files in the whole checkout that a folder lies in. */
export async function findSecretFiles(
  folder: string,
  looks: Looks,
  untracked: Untracked = untrackedAmong,
): Promise<string[]> {
  const checkout = nearestWith('.git', folder);
  const folders = [checkout && !isWithin(checkout, homedir()) ? checkout : folder];
  const candidates: string[] = [];
  for (const parent of folders) {
    for (const entry of entriesOf(parent)) {
      const path = `${parent}/${entry.name}`;
      if (!entry.isDirectory()) candidates.push(...(looks(path) ? [path] : []));
      else if (!SKIPPED.test(path)) folders.push(path);
    }
  }
  // A link named `.env` makes its target secret, whatever that is called.
  return untracked(folder, [...new Set(candidates.flatMap(fileAt))].sort());
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // No command could list it either.
  }
}

function fileAt(path: string): string[] {
  try {
    return statSync(path).isFile() ? [realpathSync.native(path)] : [];
  } catch {
    return [];
  }
}
