import { join, resolve } from 'node:path';
import { credentialsIn, smallText } from './credentials.ts';
import { nearestWith } from './folders.ts';

/** The tokens in the remotes, headers and URL rules of a checkout and of the user, which a git command may print. */
export function gitLoginsFor(folder: string, { HOME = '/', XDG_CONFIG_HOME }: NodeJS.ProcessEnv): string[] {
  const checkout = nearestWith('.git', folder);
  const users = [join(HOME, '.gitconfig'), join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git/config')];
  return [...(checkout ? configsOf(checkout) : []), ...users].flatMap((file) => credentialsIn(smallText(file)));
}

/** In a linked worktree or a submodule, `.git` is a file that names the directory. */
function configsOf(checkout: string): string[] {
  const named = /^gitdir: (.*)/.exec(smallText(join(checkout, '.git')))?.[1];
  const gitDir = resolve(checkout, named ?? '.git');
  const commonDir = resolve(gitDir, smallText(join(gitDir, 'commondir')).trim());
  return [join(commonDir, 'config'), join(gitDir, 'config.worktree')];
}
