// A repository's history, for commands in a sandbox. It is copied into the project's trees and not shown where it
// lies, because the user's own objects also hold their stashes and whatever they once staged and took back.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GitError, git, line, lines, usersGit } from './git.ts';
import { isOwnRepository, placeOf } from './place.ts';
import { inTrees, type Trees } from './trees.ts';

/** Beyond this size, only the newest commits come with their files. */
const MOST_KILOBYTES = 1_000_000;
const NEWEST_COMMITS = 1000;
/** Fewer objects than this are kept loose, since many small packs would slow git down. */
const FEW_OBJECTS = 200;

const SHARED_REFS = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes', 'refs/tags'];

/** What a git directory needs, besides the project's trees, to show a history. */
export interface History {
  /** The commit that is checked out, and the id of its tree. */
  head: { commit: string; tree: string };
  /** Such as `refs/heads/main`. There is none where HEAD is detached. */
  branch?: string | undefined;
  /** Each is an id, a space and a name. */
  refs: string[];
  /** The commits at which a shallow clone ends. */
  shallow: string[];
  /** The URL of `origin`, without a login. Some linters and release tools take the project's name from it. */
  origin?: string | undefined;
}

/** What an earlier call has copied: all that these ids lead to, as far as the clone then reached. */
interface Copied {
  tips: string[];
  shallow: string[];
}

/** The history of the checkout that a folder lies in, at HEAD or another commit. It only reads the checkout. */
export async function historyOf(trees: Trees, folder: string, revision = 'HEAD'): Promise<History | undefined> {
  const place = await placeOf(folder);
  // The project's trees cannot hold objects with another kind of id.
  if (place?.objectFormat !== 'sha1' || !(await isOwnRepository(place))) return undefined;
  const [commit, tree, branch] = await usersGit(
    ['rev-parse', `${revision}^{commit}`, `${revision}^{tree}`, '--symbolic-full-name', revision, '--'],
    folder,
  ).then(lines, (error: unknown) => (error instanceof GitError ? [] : Promise.reject(error)));
  if (!commit || !tree) return undefined; // Nothing is committed yet.

  const shallowFile = join(place.commonDir, 'shallow');
  const history: History = {
    head: { commit, tree },
    branch: branch?.startsWith('refs/heads/') ? branch : undefined,
    refs: lines(await usersGit(SHARED_REFS, folder)),
    shallow: existsSync(shallowFile) ? lines(readFileSync(shallowFile)) : [],
    origin: await originOf(folder),
  };
  const source = { trees, objects: join(place.commonDir, 'objects'), shallowFile };
  await copyObjects(source, history, () => sizeOf(folder));
  if (place.prefix) history.refs.push(...(await rootedAt(source, history, place.prefix)));
  return history;
}

async function originOf(folder: string): Promise<string | undefined> {
  const url = line(await usersGit(['config', '--default=', '--get', 'remote.origin.url'], folder));
  const [, host, path] = /^(?:\w+:\/\/)?(?:.*@)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?[:/]([\w./~-]+)$/.exec(url) ?? [];
  return host && `https://${host}/${path}`;
}

/** The history of a commit that was fetched into the project's trees. */
export async function fetchedHistory(trees: Trees, commit: string): Promise<History> {
  const tree = line(await inTrees(trees, ['rev-parse', `${commit}^{tree}`]));
  return { head: { commit, tree }, refs: lines(await inTrees(trees, SHARED_REFS)), shallow: [] };
}

interface Source {
  trees: Trees;
  objects: string;
  shallowFile: string;
}

/** Our git, with the user's objects in view. It reads none of their settings, and so a partial clone fetches nothing. */
function withUsersObjects({ trees, objects, shallowFile }: Source, args: string[], input: string | Buffer) {
  const env = {
    GIT_DIR: trees.gitDir,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objects.replace(/["\\]/g, '\\$&')}"`,
    GIT_SHALLOW_FILE: shallowFile,
  };
  return git(args, { cwd: trees.gitDir, env, input });
}

const tipsOf = ({ head, refs }: History): string[] => [
  ...new Set([head.commit, ...refs.map((ref) => ref.slice(0, ref.indexOf(' ')))]),
];

const asInput = (names: readonly string[]): string => names.map((name) => `${name}\n`).join('');

async function sizeOf(folder: string): Promise<number> {
  return Number(/size-pack: (\d+)/.exec(line(await usersGit(['count-objects', '-v'], folder)))?.[1]);
}

/** Copies what the history leads to and the trees lack. */
async function copyObjects(source: Source, history: History, kilobytes: () => Promise<number>): Promise<void> {
  const { trees } = source;
  const record = join(trees.gitDir, 'copied-history.json');
  const before: Copied | undefined = existsSync(record) ? JSON.parse(readFileSync(record, 'utf8')) : undefined;
  // A clone that was deepened has more behind the same tips.
  const known = new Set(before?.shallow.join() === history.shallow.join() ? before.tips : []);
  const tips = tipsOf(history);
  if (tips.every((tip) => known.has(tip))) return;

  const revisions = asInput([...tips, ...[...known].map((tip) => `^${tip}`)]);
  const list = (...limits: string[]): Promise<Buffer> =>
    withUsersObjects(source, ['rev-list', '--objects', '--missing=allow-any', ...limits, '--stdin'], revisions);
  const objects =
    (await kilobytes()) > MOST_KILOBYTES
      ? Buffer.concat([await list('--filter=tree:0'), await list(`--max-count=${NEWEST_COMMITS}`)])
      : await list();

  const pack = ['pack-objects', '--quiet', '--window=0', '--delta-base-offset'];
  if (objects.length > FEW_OBJECTS * history.head.commit.length) {
    await withUsersObjects(source, [...pack, join(trees.gitDir, 'objects/pack/pack')], objects);
  } else {
    const input = await withUsersObjects(source, [...pack, '--stdout'], objects);
    await inTrees(trees, ['unpack-objects', '-q'], { input });
  }

  const draft = `${record}.${randomUUID()}`;
  try {
    writeFileSync(draft, JSON.stringify({ tips, shallow: history.shallow } satisfies Copied), { flush: true });
    renameSync(draft, record);
  } finally {
    rmSync(draft, { force: true });
  }
}

/**
 * Refs that have git take a subfolder for the root of every commit, as it is the root of a workspace. Commits keep
 * their ids, and `git log` and `git blame` take the paths that the workspace has.
 */
async function rootedAt(source: Source, history: History, prefix: string): Promise<string[]> {
  const listTrees = ['rev-list', '--format=%T', '--stdin'];
  const listed = lines(await withUsersObjects(source, listTrees, asInput(tipsOf(history))));
  const roots = [...new Set(listed.filter((each) => !each.startsWith('commit ')))];
  const input = asInput(roots.map((root) => `${root}:${prefix}`));
  const found = lines(await inTrees(source.trees, ['cat-file', '--batch-check=%(objectname)'], { input }));
  const empty = line(await inTrees(source.trees, ['mktree']));
  const subtrees = found.map((each) => (each.endsWith(' missing') ? empty : each));
  // Where the project was moved into the subfolder, an old root is also a subtree, and must stay as it is.
  const isSubtree = new Set(subtrees);
  return roots.flatMap((root, n) => (isSubtree.has(root) ? [] : `${subtrees[n]} refs/replace/${root}`));
}
