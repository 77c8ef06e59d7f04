import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { GitError, usersGit } from './git.ts';

/** Where a folder lies in the user's repository. */
export interface Place {
  /** The top of the checkout. */
  root: string;
  /** From there to the folder, with a slash at its end. It is empty at the top. */
  prefix: string;
  /** Holds the checkout's HEAD and index. It differs from `commonDir` in a linked worktree. */
  gitDir: string;
  /** Holds the objects and refs. */
  commonDir: string;
  objectFormat: string;
}

const QUESTIONS = ['--show-toplevel', '--show-prefix', '--git-dir', '--git-common-dir', '--show-object-format'];

/** There is none outside a checkout, nor in a folder that the checkout around it ignores. */
export async function placeOf(folder: string): Promise<Place | undefined> {
  const answers = existsSync(folder) && (await ask(['rev-parse', '--path-format=absolute', ...QUESTIONS], folder));
  if (!answers) return undefined;
  const [root = '', prefix = '', gitDir = '', commonDir = '', objectFormat = ''] = answers.split('\n');
  const isIgnored = prefix !== '' && (await ask(['check-ignore', `./${prefix.slice(0, -1)}`], root));
  return isIgnored ? undefined : { root, prefix, gitDir, commonDir, objectFormat };
}

/**
 * Whether the repository belongs to the checkout. In a folder that had no `.git`, a chat's command can make one that
 * leads to another repository of the user's, whose history must not be shown for that.
 */
export async function isOwnRepository({ root, gitDir, commonDir }: Place): Promise<boolean> {
  const dotGit = join(root, '.git');
  if (gitDir !== commonDir) {
    // A repository lists its linked worktrees.
    const listed = join(gitDir, 'gitdir');
    const isListed = dirname(dirname(gitDir)) === commonDir && existsSync(listed);
    return (
      isListed && !commonDir.startsWith(`${root}/`) && resolve(gitDir, readFileSync(listed, 'utf8').trim()) === dotGit
    );
  }
  if (gitDir.startsWith(`${root}/`)) {
    const isLink = (name: string): boolean | undefined =>
      lstatSync(join(gitDir, name), { throwIfNoEntry: false })?.isSymbolicLink();
    return !['objects', 'refs', 'packed-refs'].some(isLink);
  }
  // A submodule's git directory names its checkout.
  return Boolean(await ask(['config', '--local', 'core.worktree'], root));
}

/** What git printed, or nothing where it failed. */
const ask = (args: string[], folder: string): Promise<string | undefined> =>
  usersGit(args, folder).then(String, (error: unknown) =>
    error instanceof GitError ? undefined : Promise.reject(error),
  );
