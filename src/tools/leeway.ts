// The commands that cannot do their work within the usual bounds. Each gets the least that it needs, for one approval.
import { ToolError } from '../core/errors.ts';
import type { Mount } from '../core/sandbox.ts';
import { downloadsIn } from './commands/downloads.ts';
import type { Tool, ToolContext } from './tool.ts';

export interface Leeway {
  /** What the person is asked to allow, in words that follow "Run a command". */
  words?: string;
  mounts?: Mount[];
  /** An install gets the network, or leaves the sandbox if it keeps its packages outside the project. */
  install?: 'network' | 'outside';
}

const INSTALLS = {
  network: 'that downloads packages, with the network but still in the sandbox',
  outside: 'that installs packages outside the project, with all of your rights',
};

/** What a line needs, or else the tool that does its work on the host. */
export async function leewayFor(line: string, cwd: string, context: ToolContext): Promise<Leeway | Tool> {
  if (/(^|[;&|\n])\s*(kill|wait)( +-\w+)? +%\d/.test(line) && !/(?<![&>])&(?![&>])/.test(line)) {
    throw new ToolError('Nothing was run. `kill %N` and `wait %N` must each be a whole command.');
  }
  const forGit = /\bgit\b/.test(line) ? await leewayForGit(line, cwd, context) : {};
  const downloads = context.chat && downloadsIn(line);
  if ('execute' in forGit || !downloads) return forGit;
  const { confined, network } = await context.sandbox();
  if (!confined || network !== 'none') return forGit;
  const install = downloads === 'into the project' ? 'network' : 'outside';
  return { ...forGit, install, words: [INSTALLS[install], forGit.words].filter(Boolean).join(', and ') };
}

async function leewayForGit(line: string, cwd: string, context: ToolContext): Promise<Leeway | Tool> {
  const repositories = await context.repositories?.();
  if (!repositories) return {};
  const { folderOf, gitUseIn, isOneCommand } = await import('./commands/git.ts');
  const { calls, changesFiles, pushesIndirectly, folders } = gitUseIn(line, cwd);
  const { confined } = await context.sandbox();

  const remote = calls.find(({ name }) => name === 'push' || (confined && (name === 'fetch' || name === 'pull')));
  if (remote && (confined || isOneCommand(line))) {
    const repository = await repositories.at(isOneCommand(line) ? folderOf(remote, cwd) : (folders.at(-1) ?? cwd));
    if (repository && remote.name === 'pull') {
      throw new ToolError('Nothing was run. Run `git fetch` as a whole command, and then `git merge` or `git rebase`.');
    }
    if (repository && !isOneCommand(line)) {
      throw new ToolError(
        `Nothing was run. \`git ${remote.name}\` must be a whole command, in plain words, since the user approves it by itself.`,
      );
    }
    if (repository)
      return (await import('./git-remote.ts')).onHost(remote, repository, repositories.top ?? context.root);
  }

  const words = pushesIndirectly || calls.some(({ name }) => name === 'push') ? ['that may push'] : [];
  // From a subfolder, git could otherwise check out only a part of the files.
  const { top } = repositories;
  const mounts = confined && changesFiles && top && top !== context.root ? [{ path: top, writable: true }] : [];
  if (mounts.length > 0) words.push('that may change files in the whole checkout');
  return words.length > 0 ? { words: words.join(', and '), mounts } : {};
}
