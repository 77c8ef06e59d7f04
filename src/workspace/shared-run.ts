import { rmSync } from 'node:fs';
import type { Pack } from '../core/events.ts';
import { oneAtATime } from '../core/slots.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { GitError } from '../git/git.ts';
import type { Trees } from '../git/trees.ts';
import { hasMovedOn, noteClaim, packsIn, receivePacks, sendPack } from './shared-trees.ts';

/** How the owner of a run keeps its trees in a shared store. */
export interface SharedRun {
  /** Whether its base is in the store. That of a task in a worktree of the user's own repository is not. */
  travels(): boolean;
  send(tip: string, parent?: string): Promise<void>;
  /**
   * Wraps `checkpoint` so that it can be called after each tool call. Absent where the run needs no such checkpoints.
   */
  inTurn(checkpoint: () => Promise<unknown>): (() => Promise<void>) | undefined;
}

/** Fetches the trees that other machines have stored. If they outdate the workspace here, `readyFile` is removed. */
export async function share({ id, host, run }: LiveRun, trees: Trees, readyFile: string): Promise<SharedRun> {
  const { journal } = run;
  const packs: Pack[] = packsIn(journal.entries);
  await receivePacks(host.store, trees, packs);
  if (hasMovedOn(host, id, journal.entries)) rmSync(readyFile, { force: true });
  noteClaim(host, id, journal.entries);

  const inOrder = oneAtATime();
  return {
    travels: () => packs.length > 0,
    async send(tip, parent) {
      if (packs.some((pack) => pack.tip === tip)) return;
      const pack = await sendPack(host.store, trees, { tip, parent }, packs);
      await journal.append({ type: 'packed', pack });
      packs.push(pack);
    },
    inTurn(checkpoint) {
      if (packs.length === 0) return undefined;
      return async () => {
        // A call beside this one may be removing files as git reads them. Its own checkpoint will then have these too.
        await inOrder(checkpoint).catch((error: unknown) =>
          error instanceof GitError ? undefined : Promise.reject(error),
        );
      };
    },
  };
}
