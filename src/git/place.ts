import { existsSync } from 'node:fs';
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

/** What git printed, or nothing where it failed. */
const ask = (args: string[], folder: string): Promise<string | undefined> =>
  usersGit(args, folder).then(String, (error: unknown) =>
    error instanceof GitError ? undefined : Promise.reject(error),
  );
