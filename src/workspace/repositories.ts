import { realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, relative } from 'node:path';
import { nearestWith, upwardsFrom } from '../config/folders.ts';
import type { Command, Exit, Sandbox } from '../core/sandbox.ts';
import { oneAtATime } from '../core/slots.ts';
import { obeyedPaths } from '../git/obeyed.ts';
import { isWithin } from '../sandbox/paths.ts';
import type { Repositories } from '../tools/repositories.ts';
import { isDotGit, looksLikeHead } from './git-dirs.ts';
import { type Repository, readOnlyMounts, repositoryAt, survey, sweep } from './git-guard.ts';
import { watchNewRepositories } from './new-repositories.ts';
import { sweepIfKilled } from './sweeper.ts';
import { abandoned, newCommandFolder, writeUnsettled } from './unsettled.ts';

interface Surroundings {
  folder: string;
  /** The state and config folders. */
  hidden: readonly string[];
  /** Where the host keeps its records of the folder's commands. */
  records: string;
  sandbox(): Promise<Sandbox>;
  warn(text: string): void;
}

const setAsideNote = (names: readonly string[]): string =>
  `Belay renamed what git would obey outside the sandbox, since a command may have written it: ${names.slice(0, 10).join(', ')}.`;

const stoppedNote = (name: string): string =>
  `Belay stopped the command, because ${name} got hooks or settings that the user's git would run outside the sandbox. ` +
  'A repository that needs those belongs under $TMPDIR.';

export function openRepositories(
  around: Surroundings,
): Repositories & { exec(sandbox: Sandbox, command: Command): Promise<Exit> } {
  const { folder, hidden, records, warn } = around;
  // A home that is kept in git stays hidden.
  const checkoutOf = (path: string): string | undefined =>
    [nearestWith('.git', path)].find((root) => root && !isWithin(root, realpathSync(homedir())));
  const top = checkoutOf(folder);
  // Subagents share the workspace, and take turns at changing a repository.
  const inTurn = oneAtATime();

  async function at(path: string): Promise<Repository | undefined> {
    const root = isWithin(top ?? folder, path) ? checkoutOf(path) : undefined;
    return root ? repositoryAt(root) : undefined;
  }

  /** Runs a command with all that git obeys out of its reach. */
  async function exec(sandbox: Sandbox, command: Command): Promise<Exit> {
    const reach = [top, folder].find((each) => command.mounts.findLast(({ path }) => path === each)?.writable);
    if (!reach || isWithin(reach, realpathSync(homedir()))) return sandbox.exec(command);
    const before = await survey(reach, top, hidden);
    const armed = new AbortController();
    const unwatch = await watchNewRepositories(before, (gitDir) => armed.abort(relative(reach, gitDir) || '.'));
    const own = newCommandFolder(records);
    writeUnsettled(own, { survey: before });
    const release = sweepIfKilled(own, reach);
    const signal = AbortSignal.any([command.signal, armed.signal]);
    const exit = await sandbox
      .exec({ ...command, signal, mounts: [...command.mounts, ...readOnlyMounts(before)] })
      .finally(unwatch)
      .catch((error: unknown) => {
        release();
        throw error;
      });
    const aside = await sweep(before, command.onStarted !== undefined).finally(release);
    rmSync(own, { recursive: true, force: true });
    const wasStopped = armed.signal.aborted && exit.kind === 'cancelled';
    for (const note of [wasStopped && stoppedNote(armed.signal.reason), aside.length > 0 && setAsideNote(aside)]) {
      if (!note) continue;
      command.onOutput(Buffer.from(`\n${note}\n`));
      warn(note);
    }
    return exit;
  }

  return {
    top,
    at,
    exec,
    guards: async () => readOnlyMounts(await survey(folder, top, hidden)),

    draft: (folders, secret, sandbox) =>
      new Promise((resolve, reject) => {
        inTurn(async () => {
          const found = await Promise.all(folders.map(at));
          const repositories = [...new Map(found.flatMap((each) => (each ? [[each.place.root, each]] : []))).values()];
          const drafts = await (await import('./git-drafts.ts')).openDrafts({
            folder,
            records,
            repositories,
            secret,
            sandbox,
          });
          await new Promise<void>((release) =>
            resolve({ ...drafts, close: (refusal) => drafts.close(refusal).finally(release) }),
          );
        }).catch(reject);
      }),

    async isObeyed(path) {
      const above = upwardsFrom(dirname(path)).filter((each) => isWithin(top ?? folder, each));
      if (basename(path) === 'HEAD' || above.some((each) => isDotGit(each) || looksLikeHead(`${each}/HEAD`)))
        return true;
      const roots = new Set(above.flatMap((each) => checkoutOf(each) ?? []));
      const repositories = await Promise.all([...roots].map(repositoryAt));
      const obeyed = repositories.flatMap((each) => (each ? obeyedPaths(each.place, each.settings) : []));
      return obeyed.some((each) => isWithin(each.toLowerCase(), path.toLowerCase()));
    },

    async settle() {
      const notes: string[] = [];
      for (const { folder: own, survey: before, drafts = [], aside = [] } of abandoned(records)) {
        if (before) aside.push(...(await sweep(before, true)));
        if (aside.length > 0) notes.push(setAsideNote(aside));
        const { closeDrafts } = await import('./git-drafts.ts');
        const closed = await closeDrafts(own, drafts, await around.sandbox());
        notes.push(...closed.notes.map((note) => `Of a git command that was interrupted: ${note}.`));
      }
      for (const note of notes) warn(note);
      return notes;
    },
  };
}
