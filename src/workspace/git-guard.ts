// Keeps commands in the user's folder from writing anything that the user's git would obey. What exists is mounted
// read-only. What does not exist yet cannot be, so it is set aside once the command has ended.
import { existsSync, lstatSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { smallText } from '../config/credentials.ts';
import type { Mount } from '../core/sandbox.ts';
import { disarm, disarmBare, setAside } from '../git/disarm.ts';
import { GitError } from '../git/git.ts';
import { isFromHistory, obeyedPaths, submoduleFolders } from '../git/obeyed.ts';
import { type Place, placeOf } from '../git/place.ts';
import { gitSettings, type Setting } from '../git/settings.ts';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { folderTree, isDotGit, isUnwatched } from './folder-tree.ts';

/** Long enough for the user's own `git init` or `git clone` to have written its settings. */
const SETTLE_MS = 1000;

export interface Repository {
  place: Place;
  settings: Setting[];
  submodules: string[];
}

const known = new Map<string, { stamp: string; files: string[]; repository: Repository }>();

const stampOf = (files: readonly string[]): string =>
  files.map((file) => (existsSync(file) ? statSync(file).ctimeMs : 0)).join();

/** The repository whose checkout begins at a folder. Git is asked again only after its settings or index have changed. */
export async function repositoryAt(root: string): Promise<Repository | undefined> {
  const last = known.get(root);
  if (last && last.stamp === stampOf(last.files)) return last.repository;
  try {
    const [place, settings, submodules] = await Promise.all([placeOf(root), gitSettings(root), submoduleFolders(root)]);
    if (place?.root !== root) return undefined;
    const own = [join(root, '.git'), place.gitDir, join(process.env.HOME ?? '/', '.gitconfig')];
    const files = [...new Set([...own, ...settings.map(({ file }) => file)])];
    const repository = { place, settings, submodules };
    known.set(root, { stamp: stampOf(files), files, repository });
    return repository;
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

/** What git obeys in a folder. `obeyed` maps each path to where it leads, or to nothing if it does not exist. */
export interface Survey {
  folder: string;
  hidden: readonly string[];
  gitDirs: string[];
  obeyed: { path: string; leadsTo: string | undefined; root: string }[];
  /** Submodules that have not been checked out. */
  empty: string[];
}

const leadOf = (path: string): string | undefined => {
  if (existsSync(path)) return realPathOf(path);
  return existsSync(dirname(path)) &&
    statSync(dirname(path)).isDirectory() &&
    lstatSync(path, { throwIfNoEntry: false })
    ? 'nowhere'
    : undefined;
};

/** `top` is the checkout that the folder lies in, if any. */
export async function survey(folder: string, top: string | undefined, hidden: readonly string[]): Promise<Survey> {
  const { gitDirs } = folderTree(folder, hidden);
  const roots = new Set([...(top ? [top] : []), ...gitDirs.filter(isDotGit).map(dirname)]);
  const repositories: Repository[] = [];
  for (const root of roots) repositories.push(...[(await repositoryAt(root)) ?? []].flat());
  const isInside = (path: string): boolean => path !== folder && isWithin(folder, path);
  const obeyed = repositories.flatMap(({ place, settings }) =>
    obeyedPaths(place, settings)
      .filter(isInside)
      .map((path) => ({ path, leadsTo: leadOf(path), root: place.root })),
  );
  const empty = repositories
    .flatMap(({ submodules }) => submodules)
    .filter(
      (path) =>
        isInside(path) && leadOf(path) === path && statSync(path).isDirectory() && readdirSync(path).length === 0,
    );
  return { folder, hidden, gitDirs, obeyed, empty };
}

export function readOnlyMounts({ folder, gitDirs, obeyed, empty }: Survey): Mount[] {
  const paths = [...new Set([...gitDirs.map(leadOf), ...obeyed.map(({ leadsTo }) => leadsTo), ...empty])].flatMap(
    (path) => (path && isWithin(folder, path) ? path : []),
  );
  return paths
    .filter((path) => !paths.some((other) => other !== path && isWithin(other, path)))
    .map((path) => ({ path, writable: false, pinned: true }));
}

/** Whether a `.git` file leads into a git directory that no command could write, as that of a new worktree does. */
function leadsToKnown(dotGit: string, { folder, gitDirs }: Survey): boolean {
  const named = lstatSync(dotGit).isFile() && /^gitdir: (.*)\n?$/.exec(smallText(dotGit))?.[1];
  const target = named && resolve(dirname(dotGit), named);
  if (!target || leadOf(target) !== target) return false;
  // A worktree's git directory names the worktree in turn, and a submodule's lies below `modules`.
  const isNamedBack =
    resolve(target, smallText(join(target, 'gitdir')).trim()) === dotGit || target.includes('/modules/');
  return isNamedBack && (!isWithin(folder, target) || gitDirs.some((gitDir) => isWithin(gitDir, target)));
}

/**
 * Sets aside what has appeared since a survey and would be obeyed, and gives the new names. `mayBeUsers` is for a
 * command that ran while the user went on working.
 */
export async function sweep(before: Survey, mayBeUsers: boolean): Promise<string[]> {
  const aside: string[] = [];
  for (const { path, leadsTo, root } of before.obeyed) {
    const now = leadOf(path);
    if (now === undefined || now === leadsTo || (now !== 'nowhere' && (await isFromHistory(root, path)))) continue;
    // A link above the path may lead out of the folder, where nothing is ours to rename.
    const link = [...parentsWithin(before.folder, path)].findLast((each) =>
      lstatSync(each, { throwIfNoEntry: false })?.isSymbolicLink(),
    );
    aside.push(setAside(link ?? path));
  }

  const seen = new Set(before.gitDirs);
  // Once a folder is no repository any more, those below it come into view.
  for (;;) {
    const fresh = folderTree(before.folder, before.hidden).gitDirs.filter((path) => !seen.has(path));
    if (fresh.length === 0) return aside.map((path) => relative(before.folder, path));
    if (mayBeUsers) await sleep(SETTLE_MS);
    for (const path of fresh) {
      seen.add(path);
      if (!leadOf(path) || (isDotGit(path) && leadsToKnown(path, before))) continue;
      const doubts = { mayBeUsers, isUnwatched };
      aside.push(...(await (isDotGit(path) ? disarm(path, doubts) : disarmBare(path, path === before.folder, doubts))));
    }
  }
}

/** From the nearest to the outermost. */
function* parentsWithin(folder: string, path: string): Generator<string> {
  for (let each = dirname(path); each !== folder; each = dirname(each)) yield each;
}
