// Keeps commands in the user's folder from writing anything that the user's git would obey. What exists is mounted
// read-only. What does not exist yet cannot be, so it is set aside once the command has ended.
import { existsSync, lstatSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { smallText } from '../config/credentials.ts';
import type { Mount } from '../core/sandbox.ts';
import { disarm, disarmBare, isArmed, setAside } from '../git/disarm.ts';
import { GitError } from '../git/git.ts';
import { ADDRESS_FILES, isFromHistory, makeMissing, obeyedPaths, submoduleFolders } from '../git/obeyed.ts';
import { type Place, placeOf } from '../git/place.ts';
import { gitSettings, type Setting } from '../git/settings.ts';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { gitDirsIn, isDotGit, undecodableRepositories } from './git-dirs.ts';
import { renameAsText } from './undecodable.ts';

/** Long enough for the user's own `git init` or `git clone` to have written its settings. */
const SETTLE_MS = 1000;
/** Where a link leads whose target is missing. */
const DANGLING = 'dangling';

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

/** What git obeys in a folder. Each path comes with where it leads, which is nowhere for one that does not exist. */
export interface Survey {
  folder: string;
  hidden: readonly string[];
  gitDirs: { path: string; leadsTo: string | undefined }[];
  commonDirs: string[];
  obeyed: { path: string; leadsTo: string | undefined; root: string }[];
  /** Submodules that have not been checked out. */
  empty: string[];
}

const leadOf = (path: string): string | undefined => {
  if (existsSync(path)) return realPathOf(path);
  return existsSync(dirname(path)) &&
    statSync(dirname(path)).isDirectory() &&
    lstatSync(path, { throwIfNoEntry: false })
    ? DANGLING
    : undefined;
};

/** `top` is the checkout that the folder lies in, if any. */
export async function survey(folder: string, top: string | undefined, hidden: readonly string[]): Promise<Survey> {
  const gitDirs = await gitDirsIn(folder, hidden);
  const roots = new Set([...(top ? [top] : []), ...gitDirs.filter(isDotGit).map(dirname)]);
  const repositories: Repository[] = [];
  for (const root of roots) repositories.push(...[(await repositoryAt(root)) ?? []].flat());
  const isInside = (path: string): boolean => path !== folder && isWithin(folder, path);
  for (const { place, settings } of repositories) makeMissing(place, settings, folder);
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
  const commonDirs = repositories.map(({ place }) => place.commonDir);
  return {
    folder,
    hidden,
    gitDirs: gitDirs.map((path) => ({ path, leadsTo: leadOf(path) })),
    commonDirs,
    obeyed,
    empty,
  };
}

export function readOnlyMounts({ folder, gitDirs, obeyed, empty }: Survey): Mount[] {
  const paths = [...new Set([...[...gitDirs, ...obeyed].map(({ leadsTo }) => leadsTo), ...empty])].flatMap((path) =>
    path && isWithin(folder, path) ? path : [],
  );
  return paths
    .filter((path) => !paths.some((other) => other !== path && isWithin(other, path)))
    .map((path) => ({ path, writable: false, pinned: true }));
}

/** Whether a `.git` file leads into a git directory that no command could write, as that of a new worktree does. */
function leadsToKnown(dotGit: string, { commonDirs }: Survey): boolean {
  const named = lstatSync(dotGit).isFile() && /^gitdir: (.*)\n?$/.exec(smallText(dotGit))?.[1];
  const target = named && resolve(dirname(dotGit), named);
  if (!target || leadOf(target) !== target) return false;
  return commonDirs.some((each) => ['worktrees', 'modules'].some((name) => isWithin(join(each, name), target)));
}

/** Whether the user's git could run a program that a new git directory names. */
export async function isNewAndArmed(path: string, before: Survey): Promise<boolean> {
  if (undecodableRepositories(path).length > 0) return true;
  try {
    const stats = lstatSync(path);
    return stats.isDirectory() ? await isArmed(path) : stats.size > 0 && !leadsToKnown(path, before);
  } catch {
    return false; // It is gone, or git cannot read it either.
  }
}

/**
 * Sets aside what has appeared since a survey and would be obeyed, and gives the new names. `mayBeUsers` is for a
 * command that ran while the user went on working.
 */
export async function sweep(before: Survey, mayBeUsers: boolean): Promise<string[]> {
  const aside: string[] = [];
  // The host asks git about the history only once no included config can be a command's.
  const lastOfAll = ({ path }: { path: string }): number => Number(ADDRESS_FILES.includes(basename(path)));
  for (const { path, leadsTo, root } of before.obeyed.toSorted((a, b) => lastOfAll(a) - lastOfAll(b))) {
    const now = leadOf(path);
    if (now === undefined || now === leadsTo || (await isFromHistory(root, path).catch(() => false))) continue;
    // A link above the path may lead out of the folder, where nothing is ours to rename.
    const link = [...parentsWithin(before.folder, path)].findLast((each) =>
      lstatSync(each, { throwIfNoEntry: false })?.isSymbolicLink(),
    );
    aside.push(setAside(link ?? path));
  }

  const seen = new Set(before.gitDirs.filter(({ path, leadsTo }) => leadOf(path) === leadsTo).map(({ path }) => path));
  // Once a folder is no repository any more, those below it come into view.
  for (;;) {
    const fresh = (await gitDirsIn(before.folder, before.hidden)).filter((path) => !seen.has(path));
    if (fresh.length === 0) return aside.map((path) => relative(before.folder, path));
    if (mayBeUsers) {
      const armed = await Promise.all(fresh.map((path) => isNewAndArmed(path, before)));
      if (!armed.includes(true)) await sleep(SETTLE_MS);
    }
    for (const path of fresh) {
      seen.add(path);
      aside.push(...(await disarmNew(path, before, mayBeUsers)));
    }
  }
}

async function disarmNew(path: string, before: Survey, mayBeUsers: boolean): Promise<string[]> {
  const doubts = { mayBeUsers };
  const renamed = undecodableRepositories(path).map(renameAsText);
  if (renamed.length > 0) return renamed;
  try {
    if (!isDotGit(path)) return await disarmBare(path, path === before.folder, doubts);
    return leadsToKnown(path, before) ? [] : await disarm(path, doubts);
  } catch {
    // What cannot be looked through is put out of git's sight as a whole.
    const mark = isDotGit(path) ? path : join(path, 'HEAD');
    return leadOf(mark) ? [setAside(mark)] : [];
  }
}

/** From the nearest to the outermost. */
function* parentsWithin(folder: string, path: string): Generator<string> {
  for (let each = dirname(path); each !== folder; each = dirname(each)) yield each;
}
