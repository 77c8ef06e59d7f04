// No sandbox can refuse a file by its name, so a command can make a repository in the user's folder, where an editor may
// start git unasked. Such a repository is watched, so that the command is stopped as soon as git would run anything there.
import { join } from 'node:path';
import { watchFolder } from '../config/folder-watch.ts';
import { statsOf } from '../config/quarantined.ts';
import { identityOf } from '../sandbox/paths.ts';
import { gitDirsIn, isMark, marksIn } from './git-dirs.ts';
import { isNewAndArmed, type Survey } from './git-guard.ts';

/** A write through a hard link or a memory map raises no event in the file's own folder. */
const LOOK_EVERY_MS = 1000;

/** Gives `onArmed` each new git directory with hooks or settings that run programs, until the function that this gives is called. */
export async function watchNewRepositories(before: Survey, onArmed: (gitDir: string) => void): Promise<() => void> {
  const { folder: root, hidden } = before;
  const known = new Set(before.gitDirs.map(({ path }) => path));
  /** What ends the watch on each folder of a new git directory. */
  const watches = new Map<string, (() => void) | undefined>();
  /** The work that is under way, each with whether it has been asked for again meanwhile. */
  const underWay = new Map<string, boolean>();
  let isClosed = false;

  async function untilCurrent(key: string, work: () => Promise<void>): Promise<void> {
    if (underWay.has(key)) return void underWay.set(key, true);
    do {
      underWay.set(key, false);
      // What is gone or closed by now is judged by the sweep that follows the command.
      if (!isClosed) await work().catch(() => {});
    } while (underWay.get(key));
    underWay.delete(key);
  }

  const inspect = (gitDir: string): Promise<void> =>
    untilCurrent(gitDir, async () => {
      for (const folder of [gitDir, join(gitDir, 'hooks')].filter(isFolder)) {
        const key = `${folder} ${identityOf(folder)}`;
        watches.set(
          key,
          watches.get(key) ?? watchFolder(folder, (name) => name.endsWith('.sample') || inspect(gitDir)),
        );
      }
      if ((await isNewAndArmed(gitDir, before)) && !isClosed) onArmed(gitDir);
    });

  const search = (): Promise<void> =>
    untilCurrent('search', async () => {
      for (const gitDir of await gitDirsIn(root, hidden)) if (!known.has(gitDir)) void inspect(gitDir);
    });

  const unlisten = await marksIn(root, hidden).listen(({ path }) => isMark(path) && search());
  const timer = setInterval(search, LOOK_EVERY_MS).unref();
  return () => {
    isClosed = true;
    clearInterval(timer);
    for (const end of [unlisten, ...watches.values()]) end?.();
  };
}

const isFolder = (path: string): boolean => statsOf(path)?.isDirectory() === true;
