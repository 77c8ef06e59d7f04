// A task's worktree in the user's repository. An agent writes the worktree, so git is never started in it: every
// command runs in the user's own checkout, and files are written and read through the host's trees.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { Mount } from '../core/sandbox.ts';
import { line, usersGit } from './git.ts';
import { gitDirMounts } from './mounts.ts';
import { commitOf, submodulesIn } from './revision.ts';
import { sparselyLeftOut } from './sparse.ts';
import { inTrees, listTree } from './trees.ts';

export interface Worktree {
  /** The user's checkout. */
  folder: string;
  root: string;
  branch: string;
}

export const gitDirOf = async (folder: string): Promise<string> =>
  line(await usersGit(['rev-parse', '--path-format=absolute', '--git-common-dir'], folder));

export const tipOf = ({ folder, branch }: Worktree): Promise<string | undefined> =>
  commitOf(folder, `refs/heads/${branch}`);

/** Where the repository keeps a worktree's HEAD and index. The worktree's own `.git` says so too, but is not believed. */
async function registrationOf({ folder, root }: Worktree): Promise<string | undefined> {
  const all = join(await gitDirOf(folder), 'worktrees');
  return (existsSync(all) ? readdirSync(all) : [])
    .map((name) => join(all, name))
    .find((each) => {
      const file = join(each, 'gitdir');
      return existsSync(file) && resolve(each, readFileSync(file, 'utf8').trim()) === join(root, '.git');
    });
}

async function unregister(worktree: Worktree): Promise<void> {
  const registration = await registrationOf(worktree);
  if (registration) rmSync(registration, { recursive: true, force: true });
}

/** Makes a worktree without files. Its branch starts at `commit`, unless it is there already. */
export async function addWorktree(worktree: Worktree, commit: string): Promise<void> {
  const { folder, root, branch } = worktree;
  await unregister(worktree);
  const where = (await tipOf(worktree)) ? [root, branch] : ['-b', branch, root, commit];
  await usersGit(['worktree', 'add', '--quiet', '--no-checkout', '--force', ...where], folder);
  await resetIndex(worktree);
}

/** Has the user's `git status` compare the worktree with the tip of its branch. */
export async function resetIndex(worktree: Worktree): Promise<void> {
  const gitDir = await registrationOf(worktree);
  if (!gitDir) return;
  const tip = `refs/heads/${worktree.branch}`;
  await inTrees({ gitDir }, ['read-tree', tip]);
  // Their git would otherwise run in a submodule's folder, with whatever `.git` an agent had put there, and would
  // take what a sparse checkout leaves out for deleted.
  const [files, isLeftOut] = await Promise.all([listTree({ gitDir }, tip), sparselyLeftOut(worktree.folder)]);
  const isAbsent = (path: string): boolean => isLeftOut(path) && !existsSync(join(worktree.root, path));
  const input = [...submodulesIn(files), ...[...files.keys()].filter(isAbsent)].join('\0');
  if (input)
    await inTrees({ gitDir }, ['update-index', '--skip-worktree', '-z', '--stdin'], { input, workTree: gitDir });
}

/** The user's history, read-only, so that git works for commands in the worktree. */
export async function historyMounts(worktree: Worktree): Promise<Mount[]> {
  const [gitDir, registration] = await Promise.all([gitDirOf(worktree.folder), registrationOf(worktree)]);
  return [gitDir, registration ?? []].flat().flatMap(gitDirMounts);
}

/** Takes a worktree and its branch out of the repository. Its files are the caller's to remove. */
export async function forgetWorktree(worktree: Worktree): Promise<void> {
  await unregister(worktree);
  if (await tipOf(worktree))
    await usersGit(['branch', '--quiet', '--delete', '--force', worktree.branch], worktree.folder);
}

/** Points the worktrees of a repository at it again, after it has been moved. */
export async function repairWorktrees(folder: string): Promise<void> {
  await usersGit(['worktree', 'repair'], folder);
}

/** Deletes a worktree's branch, or throws and changes nothing. Gives a function that puts the branch back. */
export async function deleteBranch(worktree: Worktree): Promise<() => Promise<unknown>> {
  const { folder, root, branch } = worktree;
  const ref = `refs/heads/${branch}`;
  const tip = await tipOf(worktree);
  if (!tip) return async () => {};
  const others = String(await usersGit(['worktree', 'list', '--porcelain'], folder))
    .split('\n\n')
    .map((record) => record.split('\n'))
    .filter((fields) => fields.includes(`branch ${ref}`) && fields[0] !== `worktree ${root}`);
  const place = others[0]?.[0]?.replace('worktree ', '');
  if (place) throw new UsageError(`The branch ${branch} is checked out in ${place}. Switch to another there first.`);
  await usersGit(['update-ref', '-d', ref, tip], folder);
  return () => usersGit(['update-ref', ref, tip], folder);
}
