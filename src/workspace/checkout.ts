import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../config/folders.ts';
import { privatePaths, projectId, stateFolder } from '../config/state-folder.ts';
import { UsageError } from '../core/errors.ts';
import { once } from '../core/once.ts';
import type { Mount, Sandbox } from '../core/sandbox.ts';
import type { LiveRun } from '../execution/live-run.ts';
import type { Repositories } from '../tools/repositories.ts';
import { trySandbox } from './sandboxes.ts';
import type { Workspace } from './workspace.ts';

interface Guarded extends Required<Pick<Workspace, 'sandbox' | 'settle'>> {
  guard(): Promise<Repositories>;
}

/** For a folder in which the user runs their own git. No command there can write what that git would obey. */
export function guarded({ host, observer }: LiveRun, folder: string, open: () => Promise<Sandbox>): Guarded {
  const records = join(stateFolder(host), 'commands', projectId(folder));
  const guard = once(async () => {
    const around = { folder, records, sandbox, hidden: privatePaths(host), warn: observer.onWarning };
    return (await import('./repositories.ts')).openRepositories(around);
  });

  async function sandbox(): Promise<Sandbox> {
    const bare = await open();
    return bare.confined ? { ...bare, exec: async (command) => (await guard()).exec(bare, command) } : bare;
  }

  let isSettled = false;
  return {
    sandbox,
    guard,
    async settle() {
      const isDue = !isSettled && namesIn(records).length > 0;
      isSettled = true;
      return isDue ? (await guard()).settle() : [];
    },
  };
}

/** The user's own folder as a chat's workspace. */
export function usersCheckout(
  live: LiveRun,
  folder: string,
  others: readonly Mount[],
  open = trySandbox,
): Workspace & { close(): Promise<void> } {
  if (!existsSync(folder)) throw new UsageError(`The folder ${folder} is gone. Restore it, then resume.`);
  let opened: Promise<Sandbox> | undefined;
  const own = guarded(live, folder, () => {
    opened ??= open(live.host, live.settings.sandbox, live.observer.onWarning);
    return opened;
  });
  return {
    ...own,
    root: folder,
    mounts: [...others, { path: folder, writable: true }],
    repositories: own.guard,
    // A chat's process outlasts many turns, and an idle container must not.
    close: async () => (await opened?.catch(() => undefined))?.close?.(),
  };
}
