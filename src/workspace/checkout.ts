import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../config/folders.ts';
import { privatePaths, projectId, stateFolder } from '../config/state-folder.ts';
import { UsageError } from '../core/errors.ts';
import { once } from '../core/once.ts';
import type { Mount, Sandbox } from '../core/sandbox.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { trySandbox } from './sandboxes.ts';
import type { Workspace } from './workspace.ts';

/** The user's own folder as a chat's workspace. Nothing in it that the user's git would obey can be written. */
export function usersCheckout(
  { host, settings, observer }: LiveRun,
  folder: string,
  others: readonly Mount[],
  open = trySandbox,
): Workspace & { close(): Promise<void> } {
  if (!existsSync(folder)) throw new UsageError(`The folder ${folder} is gone. Restore it, then resume.`);
  const records = join(stateFolder(host), 'commands', projectId(folder));
  const repositories = once(async () => {
    const around = { folder, records, sandbox, hidden: privatePaths(host), warn: observer.onWarning };
    return (await import('./repositories.ts')).openRepositories(around);
  });

  let opened: Promise<Sandbox> | undefined;
  function sandbox(): Promise<Sandbox> {
    opened ??= open(host, settings.sandbox, observer.onWarning).then((bare) =>
      bare.confined ? { ...bare, exec: async (command) => (await repositories()).exec(bare, command) } : bare,
    );
    return opened;
  }

  let isSettled = false;
  return {
    root: folder,
    mounts: [...others, { path: folder, writable: true }],
    sandbox,
    repositories,
    async settle() {
      const isDue = !isSettled && namesIn(records).length > 0;
      isSettled = true;
      return isDue ? (await repositories()).settle() : [];
    },
    // A chat's process outlasts many turns, and an idle container must not.
    close: async () => (await opened?.catch(() => undefined))?.close?.(),
  };
}
