import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from '../agent/consult.ts';
import { UsageError } from '../core/errors.ts';
import type { Mount, Sandbox } from '../core/sandbox.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { trySandbox } from './sandboxes.ts';

/** The user's own folder as a chat's workspace. Its `.git` is read-only, since the user's git would run what is in it. */
export function usersCheckout(
  { host, settings, observer }: LiveRun,
  folder: string,
  others: readonly Mount[],
  open = trySandbox,
): Workspace & { close(): Promise<void> } {
  if (!existsSync(folder)) throw new UsageError(`The folder ${folder} is gone. Restore it, then resume.`);
  const readOnlyPaths = [join(folder, '.git')].filter(existsSync);
  let opened: Promise<Sandbox> | undefined;
  return {
    root: folder,
    readOnlyPaths,
    mounts: [...others, { path: folder, writable: true }, ...readOnlyPaths.map((path) => ({ path, writable: false }))],
    sandbox() {
      opened ??= open(host, settings.sandbox, observer.onWarning);
      return opened;
    },
    // A chat's process outlasts many turns, and a container must not.
    close: async () => (await opened?.catch(() => undefined))?.close?.(),
  };
}
