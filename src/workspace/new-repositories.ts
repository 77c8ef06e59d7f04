// No sandbox can refuse a file by its name, so a command can make a repository in the user's folder, where an editor may
// start git unasked. Such a repository is watched, so that the command is stopped as soon as git would run anything there.
import { basename, dirname, join } from 'node:path';
import { SKIPPED } from '../config/find-secret-files.ts';
import { folderTree, isDotGit } from './folder-tree.ts';
import { FolderWatch, isFolder, MOST_WATCHED, restAfter } from './folder-watch.ts';
import { isNewAndArmed, type Survey } from './git-guard.ts';

/** Gives `onArmed` each new git directory with hooks or settings that run programs, until the function that this returns is called. */
export function watchNewRepositories(before: Survey, onArmed: (gitDir: string) => void): () => void {
  const { folder: root, hidden } = before;
  const [folders, gitDirs] = [new FolderWatch(), new FolderWatch()];
  const known = new Set(before.gitDirs.map(({ path }) => path));
  /** Those that are being judged, each with whether it has changed again meanwhile. */
  const underWay = new Map<string, boolean>();
  let timer = setTimeout(lookAtAll, 0);
  let isClosed = false;

  async function inspect(gitDir: string): Promise<void> {
    if (isClosed || known.has(gitDir)) return;
    if (underWay.has(gitDir)) return void underWay.set(gitDir, true);
    do {
      underWay.set(gitDir, false);
      for (const each of [gitDir, join(gitDir, 'hooks')].filter(isFolder)) {
        gitDirs.add(each, (path = '') => path.endsWith('.sample') || void inspect(gitDir));
      }
      if ((await isNewAndArmed(gitDir, before)) && !isClosed) onArmed(gitDir);
    } while (underWay.get(gitDir) && !isClosed);
    underWay.delete(gitDir);
  }

  function follow(top: string, most: number): void {
    for (const folder of folderTree(top, hidden, SKIPPED).folders) if (folders.size < most) folders.add(folder, notice);
  }

  function search(top: string): void {
    for (const gitDir of folderTree(top, hidden).gitDirs) void inspect(gitDir);
  }

  function notice(path: string | undefined): void {
    if (!path || hidden.includes(path)) return;
    if (isDotGit(path)) void inspect(path);
    else if (basename(path) === 'HEAD') search(dirname(path));
    else if (isFolder(path) && !SKIPPED.test(path)) {
      follow(path, 2 * MOST_WATCHED);
      search(path);
    }
  }

  function lookAtAll(): void {
    const began = performance.now();
    // The watches come first, so that nothing can happen unseen between them and the search.
    follow(root, MOST_WATCHED);
    search(root);
    timer = setTimeout(lookAtAll, restAfter(began)).unref();
  }

  return () => {
    isClosed = true;
    clearTimeout(timer);
    for (const each of [folders, gitDirs]) each.keepOnly([]);
  };
}
