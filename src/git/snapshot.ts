// Paths in this file are relative, and hold one character per byte so that names in any encoding survive.
import { existsSync, lstatSync, type Stats } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { allEnded } from '../core/all-ended.ts';
import { UsageError } from '../core/errors.ts';
import { addFiles, asInput } from './add-files.ts';
import { GitError, items, line, usersGit } from './git.ts';
import { recordOuterRules } from './ignore.ts';
import { SUBMODULE } from './revision.ts';
import { inTrees, type Trees, withIndex } from './trees.ts';

const MAX_FILES = 500_000;
const MAX_GIGABYTES = 10;

/** Installed or generated, and so left out even where nothing ignores them, unless they are tracked. */
export const NEVER_SOURCE = ['node_modules', '.venv/', '__pycache__/', '.pytest_cache/', '.belay-deps/', '.DS_Store'];
const UNTRACKED = [
  'ls-files',
  '-z',
  '--others',
  '--exclude-standard',
  ...NEVER_SOURCE.map((name) => `--exclude=${name}`),
];

const toBytes = (path: string): string => Buffer.from(path).toString('latin1');
const fromBytes = (path: string): string => (/[\x80-\xff]/.test(path) ? Buffer.from(path, 'latin1').toString() : path);

interface Scope {
  /** Files that count even if they are ignored. */
  also?: string[];
  /** The most that may be new since the last snapshot. */
  gigabytes?: number | undefined;
  /** Picks the files that stay out though nothing ignores them. It takes and gives names as text. */
  secretsAmong?(names: string[]): Promise<string[]>;
  /** Files that a workspace is lent, and that must stay out of its snapshots too. */
  lent?: string[];
}

/**
 * The user's folder as it is now: tracked files and whatever is not ignored, with those of submodules as plain files.
 * It only reads. `except` names folders that stay out, should they lie inside.
 */
export async function snapshotFolder(
  trees: Trees,
  folder: string,
  except: string | readonly string[],
  { also = [], gigabytes, secretsAmong, lent = [] }: Scope = {},
): Promise<string> {
  const hasRules = recordOuterRules(trees, folder, lent.map(toBytes));
  const left = [except].flat().map((each) => toBytes(`${relative(folder, each)}/`));
  return record(trees, folder, join(trees.gitDir, 'folder-index'), {
    async list(at) {
      await hasRules;
      const paths = await usersFiles(trees, at);
      const nameOf = (path: string): string =>
        at === folder ? fromBytes(path) : join(relative(folder, at), fromBytes(path));
      const secret = new Set(await secretsAmong?.(paths.map(nameOf)));
      return secret.size > 0 ? paths.filter((path) => !secret.has(nameOf(path))) : paths;
    },
    tracked: also.map(toBytes),
    gigabytes,
    leaves: (path) => left.some((each) => path.startsWith(each)),
  });
}

/**
 * A folder that an agent has written: the files of `base`, and whatever git would not ignore in the user's folder. No
 * `.git` in it is used. `leftOut` are further files that stay out, by their names as text.
 */
export async function snapshotWorkspace(
  trees: Trees,
  folder: string,
  base: string,
  keptIndex: string,
  leftOut: readonly string[] = [],
): Promise<string> {
  const left = new Set(leftOut.map(toBytes));
  const tracked = items(await inTrees(trees, ['ls-tree', '-r', '-z', '--name-only', base]), 'latin1');
  return record(trees, folder, keptIndex, {
    list: (at) => unignoredFiles(trees, at),
    tracked,
    leaves: (path) => left.has(path),
  });
}

interface Selection extends Pick<Scope, 'gigabytes'> {
  /** The paths in the folder, or in a repository inside it. Git lists such a repository as one path. */
  list(folder: string): Promise<string[]>;
  tracked?: string[];
  leaves?(path: string): boolean;
}

async function usersFiles(trees: Trees, folder: string): Promise<string[]> {
  const known = await usersGit([...UNTRACKED, '--cached'], folder).catch((error: unknown) => {
    if (error instanceof GitError && error.message.includes('not a git repository')) return Buffer.alloc(0);
    throw error;
  });
  // Nothing is listed, too, where a repository further up ignores this whole folder.
  return known.length > 0 ? items(known, 'latin1') : unignoredFiles(trees, folder);
}

async function unignoredFiles(trees: Trees, folder: string): Promise<string[]> {
  return items(await withIndex(trees, (index) => inTrees(trees, UNTRACKED, { index, workTree: folder })), 'latin1');
}

/** What git ignores in the user's folder, by names as text. A whole folder is one path that ends in a slash. */
export async function ignoredPaths(trees: Trees, folder: string): Promise<string[]> {
  const args = [...UNTRACKED, '--ignored', '--directory'];
  // The user's git fails, or names only the folder itself, where that is no part of a repository.
  const known = await usersGit(args, folder).then(items, () => ['./']);
  if (known.includes('./'))
    return items(await withIndex(trees, (index) => inTrees(trees, args, { index, workTree: folder })));
  if (!existsSync(join(folder, '.gitmodules'))) return known;
  for (const entry of items(await usersGit(['ls-files', '-z', '--stage'], folder))) {
    const path = entry.slice(entry.indexOf('\t') + 1);
    if (!entry.startsWith(SUBMODULE) || !isRepository(join(folder, path))) continue;
    known.push(...(await ignoredPaths(trees, join(folder, path))).map((inner) => join(path, inner)));
  }
  return known;
}

/** The tree of the selected files and links. Only those that have changed since the index was kept are looked at. */
function record(trees: Trees, folder: string, keptIndex: string, selection: Selection): Promise<string> {
  const { gigabytes = MAX_GIGABYTES } = selection;
  const write = async (index: string): Promise<string> => {
    const indexGit = (args: string[], paths?: string[]): Promise<Buffer> =>
      inTrees(trees, args, { index, workTree: folder, input: paths && asInput(paths) });
    const [listed, indexed, stale] = await allEnded([
      selection.list(folder),
      indexGit(['ls-files', '-z']).then((output) => items(output, 'latin1')),
      indexGit(['diff-files', '--name-only', '-z']).then((output) => items(output, 'latin1')),
    ]);
    const current = new Set(indexed);
    for (const path of stale) current.delete(path);

    const wanted = new Set([...(selection.tracked ?? []), ...listed]);
    // A set's loop also visits what is added to it meanwhile, so repositories are found at any depth.
    for (const path of wanted) {
      if (selection.leaves?.(path)) wanted.delete(path);
      else if (!current.has(path) && isRepository(join(folder, fromBytes(path)))) {
        for (const inner of await selection.list(join(folder, fromBytes(path)))) wanted.add(join(path, inner));
      }
    }
    if (wanted.size > MAX_FILES) throw tooLarge(folder, gigabytes);

    const changed = presentFiles(
      folder,
      [...wanted].filter((path) => !current.has(path)),
      gigabytes,
    );
    const gone = indexed.filter((path) => !(current.has(path) ? wanted : changed).has(path));
    if (gone.length > 0) await indexGit(['update-index', '--force-remove', '-z', '--stdin'], gone);
    if (changed.size > 0) await addFiles(trees, folder, index, [...changed]);
    return line(await indexGit(['write-tree']));
  };
  return withIndex(trees, write, keptIndex);
}

const isRepository = (path: string): boolean => existsSync(`${path}/.git`) && lstatSync(path).isDirectory();

const tooLarge = (folder: string, gigabytes: number): UsageError =>
  new UsageError(
    `${folder} holds more than ${MAX_FILES} files or ${gigabytes} GB. ` +
      'Name a smaller folder, or list what is not source in its .gitignore.',
  );

function presentFiles(folder: string, paths: readonly string[], gigabytes: number): Set<string> {
  const root = toBytes(folder);
  const stat = (path: string): Stats | undefined =>
    lstatSync(Buffer.from(`${root}/${path}`, 'latin1'), { throwIfNoEntry: false });
  // What lies behind a link is not in the folder.
  const folders = new Map([['.', true]]);
  const isFolder = (path: string): boolean => {
    if (!folders.has(path)) folders.set(path, isFolder(dirname(path)) && stat(path)?.isDirectory() === true);
    return folders.get(path) === true;
  };

  const files = new Set<string>();
  let bytes = 0;
  for (const path of paths) {
    const stats = isFolder(dirname(path)) ? stat(path) : undefined;
    if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
    files.add(path);
    bytes += stats.size;
    if (bytes > gigabytes * 1e9) throw tooLarge(folder, gigabytes);
  }
  return files;
}
