// The user's own commits, as trees of ours. Their git is only asked for objects, so no filter or hook of it runs.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { GitError, line, usersGit } from './git.ts';
import { sparselyLeftOut } from './sparse.ts';
import {
  changesBetween,
  editTree,
  listTree,
  parseBatch,
  parseListing,
  readFiles,
  storeFiles,
  type TreeFile,
  type Trees,
} from './trees.ts';

export const SUBMODULE = '160000';
export const LFS_POINTER = /^version https:\/\/git-lfs\S+\noid sha256:(\w+)\n/;

export const submodulesIn = (files: ReadonlyMap<string, TreeFile>): string[] =>
  [...files].filter(([, { mode }]) => mode === SUBMODULE).map(([path]) => path);

const ifFound = (output: Promise<Buffer>): Promise<string | undefined> =>
  output.then(line, (error: unknown) => {
    // Git says nothing when a revision is absent. Its other complaints, as of ownership, are for the user.
    if (error instanceof GitError && /(not a git repository.*|: )$/s.test(error.message)) return undefined;
    throw error;
  });

/** The top of the checkout that a folder lies in, if any. */
export const checkoutRoot = (folder: string): Promise<string | undefined> =>
  ifFound(usersGit(['rev-parse', '--show-toplevel'], folder));

/** The branch that is checked out, or `HEAD` where none is. Outside of git there is no answer. */
export async function branchOf(folder: string): Promise<string | undefined> {
  const branch = existsSync(folder) ? await ifFound(usersGit(['branch', '--show-current'], folder)) : undefined;
  return branch === '' ? 'HEAD' : branch;
}

export const commitOf = (folder: string, revision: string): Promise<string | undefined> =>
  ifFound(usersGit(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`], folder));

export const mergeBaseOf = (folder: string, one: string, other: string): Promise<string | undefined> =>
  ifFound(usersGit(['merge-base', one, other], folder));

/**
 * The folder as it was at a revision, given its snapshot as it is `now`. By default that is HEAD, or `now` itself
 * where there is no commit. What a sparse checkout leaves out now is left out then too.
 */
export async function treeAt(trees: Trees, folder: string, now: string, revision?: string): Promise<string> {
  const commit = await commitOf(folder, revision ?? 'HEAD');
  if (!commit && revision === undefined) return now;
  if (!commit) {
    throw new UsageError(
      `There is no commit "${revision}" in ${folder}. A shallow clone may need \`git fetch\` first.`,
    );
  }
  return (await commitsOwnTree(trees, folder, now, commit)) ?? rebuiltTree(trees, folder, now, commit);
}

/**
 * The commit's own tree, if the trees hold it, as they do once the history is copied, and it is what a checkout gives.
 * That takes a look only at the files that differ from `now`.
 */
async function commitsOwnTree(trees: Trees, folder: string, now: string, commit: string): Promise<string | undefined> {
  try {
    const tree = line(await usersGit(['rev-parse', `${commit}:./`], folder));
    const changes = await changesBetween(trees, tree, now);
    if (changes.some(({ before }) => before?.mode === SUBMODULE)) return undefined;
    const absent = changes.filter(({ after }) => !after).map(({ path }) => path);
    if (absent.length > 0 && absent.some(await sparselyLeftOut(folder))) return undefined;

    const ids = changes.flatMap(({ before, after }) => (before ? [before.id, ...(after ? [after.id] : [])] : []));
    const contents = await readFiles(trees, ids);
    const contentOf = ({ id }: TreeFile): Buffer => contents.get(id) as Buffer;
    if (changes.some(({ before, after }) => before && after && checksOutAs(contentOf(before), contentOf(after)))) {
      return undefined;
    }
    return changes.length > 0 ? tree : now;
  } catch (error) {
    if (error instanceof GitError) return undefined; // An object is missing.
    throw error;
  }
}

/** `now`, with each file that differs replaced by the commit's, as a checkout would have it. */
async function rebuiltTree(trees: Trees, folder: string, now: string, commit: string): Promise<string> {
  const present = await listTree(trees, now);
  const edits = new Map<string, TreeFile | undefined>([...present.keys()].map((path) => [path, undefined]));

  /** Takes the files of one repository. What is the same in `now` needs no edit. */
  async function take(prefix: string, at: string): Promise<void> {
    const cwd = join(folder, prefix);
    const differing: [string, TreeFile][] = [];
    const absent: [string, TreeFile][] = [];
    for (const [name, file] of parseListing(await usersGit(['ls-tree', '-r', '-z', at], cwd))) {
      const path = prefix + name;
      const { id, mode } = present.get(path) ?? {};
      if (file.mode === SUBMODULE) await takeSubmodule(`${path}/`, file.id);
      else if (id === file.id && mode === file.mode) edits.delete(path);
      else (id ? differing : absent).push([path, file]);
    }
    if (absent.length > 0) {
      const isLeftOut = await sparselyLeftOut(cwd);
      for (const each of absent) if (!isLeftOut(each[0].slice(prefix.length))) differing.push(each);
    }
    if (differing.length === 0) return;

    const ids = differing.map(([, { id }]) => id);
    const stored = parseBatch(await usersGit(['cat-file', '--batch'], cwd, `${ids.join('\n')}\n`), ids);
    const working = await readFiles(
      trees,
      differing.flatMap(([path]) => present.get(path)?.id ?? []),
    );
    const newIds = await storeFiles(
      trees,
      ids.map((id) => stored.get(id) as Buffer),
    );
    for (const [n, [path, { id, mode }]] of differing.entries()) {
      const nowId = present.get(path)?.id;
      const isSame = nowId && checksOutAs(stored.get(id) as Buffer, working.get(nowId) as Buffer);
      edits.set(path, { mode, id: isSame ? nowId : (newIds[n] as string) });
    }
  }

  async function takeSubmodule(prefix: string, at: string): Promise<void> {
    const cwd = join(folder, prefix);
    if (!existsSync(join(cwd, '.git'))) return;
    if (await commitOf(cwd, at)) return take(prefix, at);
    throw new UsageError(`The submodule ${prefix} lacks its commit ${at} of the base. Run \`git fetch\` in it.`);
  }

  await take('', commit);
  return edits.size > 0 ? editTree(trees, now, edits) : now;
}

/** Whether a working file is a stored one as git checks it out: with CRLF, or in place of its LFS pointer. */
function checksOutAs(stored: Buffer, working: Buffer): boolean {
  const pointed = LFS_POINTER.exec(stored.toString('latin1', 0, 200))?.[1];
  if (pointed) return pointed === hashOf(working);
  return !stored.includes(0) && working.toString('latin1').replaceAll('\r\n', '\n') === stored.toString('latin1');
}

/** The commit that a branch, tag or id names in a checkout. */
export async function pinBase(folder: string, ref: string): Promise<{ ref: string; commit: string }> {
  if (!existsSync(folder)) throw new UsageError(`The folder ${folder} is gone. Restore it, or remove the project.`);
  const commit = await commitOf(folder, ref);
  if (commit) return { ref, commit };
  throw new UsageError(`There is no branch, tag or commit "${ref}" in ${folder}. Commit or fetch it first.`);
}
