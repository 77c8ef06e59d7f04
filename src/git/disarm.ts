// A repository that a command has made is its own work throughout, hooks and settings included. Whatever the user's git
// would obey in it is set aside under another name. Nothing is deleted.
import { chmodSync, existsSync, lstatSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { items, usersGit } from './git.ts';
import { pastVersions } from './obeyed.ts';
import { configText, gitSettings, type Setting } from './settings.ts';

const ASIDE = '.untrusted';
/** The parts of a git directory that only hold history. */
const HISTORY =
  /^(HEAD|ORIG_HEAD|FETCH_HEAD|COMMIT_EDITMSG|config|description|index|info|logs|objects|packed-refs|refs|reftable|shallow)$/;
const HARMLESS_SETTING =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)|extensions\.(objectformat|refstorage)|user\.(name|email))$/;
const REMOTE_SETTING = /^(remote\..*\.(url|fetch)|branch\..*\.(remote|merge))$/s;
/** These start no program either, though a command may not leave them behind. */
const PASSIVE_SETTING = /^(core\.autocrlf|init\.defaultbranch|remote\..*\.(tagopt|partialclonefilter))$/s;
const NAMES_A_PLACE = /(path|dir|worktree)$/;
const UNSAFE_PATH = /^\/|(^|\/)(\.\.|\.git)(\/|$)/i;

/** Renames a file or folder so that git no longer finds it, and gives its new path. */
export function setAside(path: string): string {
  // A command may have closed the folder.
  const { mode } = lstatSync(dirname(path));
  if ((mode & 0o700) !== 0o700) chmodSync(dirname(path), mode | 0o700);
  let aside = `${path}${ASIDE}`;
  for (let n = 2; lstatSync(aside, { throwIfNoEntry: false }); n++) aside = `${path}-${n}${ASIDE}`;
  renameSync(path, aside);
  return aside;
}

interface Doubts {
  /** Set where the user may have made the repository themselves, so that its remotes stay. */
  mayBeUsers: boolean;
}

/** Whether git could run a program that a git directory names. It only reads, so a command may still be at work there. */
export async function isArmed(gitDir: string): Promise<boolean> {
  const [hooks, config, ...others] = ['hooks', 'config', 'commondir', 'config.worktree'].map((name) =>
    lstatSync(join(gitDir, name), { throwIfNoEntry: false }),
  );
  if (others.some(Boolean) || (hooks && !holdsOnlySamples(join(gitDir, 'hooks')))) return true;
  if (!config?.isFile()) return config !== undefined;
  const isPassive = ({ key, value }: Setting): boolean =>
    [HARMLESS_SETTING, PASSIVE_SETTING].some((pattern) => pattern.test(key)) ||
    (REMOTE_SETTING.test(key) && !value.includes('::')) ||
    (/^(true|false|0|1)$/.test(value) && !NAMES_A_PLACE.test(key));
  return !(await gitSettings(gitDir, join(gitDir, 'config'))).every(isPassive);
}

/** Leaves a new `.git` with only its history, and gives the new paths of what it has set aside. It throws at a damaged one. */
export async function disarm(dotGit: string, doubts: Doubts): Promise<string[]> {
  if (!lstatSync(dotGit).isDirectory()) return [setAside(dotGit)];
  const entries = readdirSync(dotGit, { recursive: true, withFileTypes: true });
  if (entries.some((entry) => !entry.isFile() && !entry.isDirectory())) return [setAside(dotGit)];

  const others = readdirSync(dotGit).filter((name) => !HISTORY.test(name) && !/\.(untrusted|lock)$/.test(name));
  const aside = [...others, 'objects/info/alternates', 'info/attributes', 'info/grafts']
    .map((name) => join(dotGit, name))
    .filter((path) => existsSync(path) && !holdsOnlySamples(path))
    .map(setAside);
  aside.push(...(await trimConfig(join(dotGit, 'config'), doubts)));
  return (await hasUnsafePaths(dirname(dotGit))) ? [setAside(dotGit)] : aside;
}

/** The same for a folder that has become a bare repository. It may hold the project's files too, and those stay. */
export async function disarmBare(folder: string, isWorkspace: boolean, doubts: Doubts): Promise<string[]> {
  const present = (names: string[]): string[] =>
    names.map((name) => join(folder, name)).filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  const config = lstatSync(join(folder, 'config'), { throwIfNoEntry: false });
  const hasHooks = present(['hooks']).some((path) => !holdsOnlySamples(path));
  const isPlain =
    !isWorkspace && !hasHooks && config?.isFile() && present(['commondir', 'config.worktree', 'index']).length === 0;
  const trimmed = isPlain && (await trimConfig(join(folder, 'config'), doubts));
  // Without its HEAD, git takes it for an ordinary folder.
  return trimmed || present(['HEAD']).map(setAside);
}

const holdsOnlySamples = (path: string): boolean =>
  lstatSync(path).isDirectory() && readdirSync(path).every((name) => name.endsWith('.sample'));

async function trimConfig(file: string, { mayBeUsers }: Doubts): Promise<string[]> {
  const settings = existsSync(file) ? await gitSettings(dirname(file), file) : [];
  const kept = settings.filter(
    ({ key, value }) =>
      HARMLESS_SETTING.test(key) ||
      (mayBeUsers && REMOTE_SETTING.test(key) && /^(https?:|ssh:|git@|\+?refs\/|\w+$)/.test(value)),
  );
  if (kept.length === settings.length) return [];
  const aside = setAside(file);
  writeFileSync(file, configText(kept), { flag: 'wx' });
  return [aside];
}

/** An index or a commit can lead git out of the checkout. */
async function hasUnsafePaths(root: string): Promise<boolean> {
  const staged = items(await usersGit(['--git-dir=.git', 'ls-files', '-z'], root));
  const committed = (await pastVersions(root, [])).map(({ path }) => path);
  return [...staged, ...committed].some((path) => UNSAFE_PATH.test(path));
}
