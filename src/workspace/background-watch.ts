// A command's mounts are fixed when it starts. A file that appears later has no cover, and one that an editor replaces
// loses its cover. So the folder is watched for as long as a command runs in the background.
import { relative } from 'node:path';
import type { Change } from '../config/folder-index.ts';
import { statsOf } from '../config/quarantined.ts';
import type { Mount } from '../core/sandbox.ts';
import { identityOf } from '../sandbox/paths.ts';
import type { Watch } from '../tools/background.ts';
import type { Saves, SecretFiles } from '../tools/tool.ts';
import { isMark } from './git-dirs.ts';

/** For what no event tells of, such as a change to the target of a link. */
const LOOK_EVERY_MS = 3000;

export interface Watched {
  root: string;
  /** Those of the latest turn. */
  secretFiles: SecretFiles;
  /** Whether the agent has made a file, in any turn since a command was started. */
  isOwn(path: string): boolean;
  /** The mounts that keep a command from what git obeys. */
  guards(): Promise<Mount[]>;
}

/** `current` gives the workspace of the latest turn. There is none where nobody else works. */
export function watchFor(current: () => Watched | undefined): Watch {
  const following = new Set<Saves>();
  let needed: Mount[] = [];
  /** When the search that found those began. */
  let lookedAt = 0;
  let onDue = (): void => {};
  let nextLook: NodeJS.Timeout | undefined;

  async function neededIn({ secretFiles, isOwn, guards }: Watched): Promise<Mount[]> {
    return [...secretFiles.covers((await secretFiles.list()).filter((path) => !isOwn(path))), ...(await guards())];
  }

  function notice({ path }: Change): void {
    const isSaved = [...following].some((saves) => saves.of(path).length > 0);
    if (isSaved || isMark(path) || needed.some((mount) => mount.path === path)) onDue();
  }

  function unfollow(saves: Saves): void {
    following.delete(saves);
    saves.close();
  }

  return {
    async begin({ mounts }, lent) {
      const workspace = current();
      if (!workspace) return async () => undefined;
      const saves = await workspace.secretFiles.follow(notice);
      following.add(saves);
      let safeUntil = Date.now();
      const isCovered = ({ path, hidden }: Mount): boolean =>
        !hidden || lent.includes(path) || mounts.some((mount) => mount.hidden && mount.path === path);
      const had = new Map((await neededIn(workspace)).filter(isCovered).map(({ path }) => [path, identityOf(path)]));

      return async ({ isCallUnderWay, isBesideAnother, hasEnded }) => {
        const { root, secretFiles, isOwn } = current() ?? workspace;
        const saved = await saves.paths((path) => had.get(path) === identityOf(path) || isOwn(path));
        const all = [...secretFiles.covers(saved), ...needed];
        if (all.every(({ path, hidden }) => !hidden || had.get(path) === identityOf(path))) {
          safeUntil = Math.max(safeUntil, lookedAt);
        }
        const open = all.filter(({ path, hidden }) => {
          // What git obeys is swept when a command ends, be it this one or the one in the foreground.
          if (!hidden && hasEnded) return false;
          return had.has(path) ? had.get(path) !== identityOf(path) : !(hidden ? isCallUnderWay() : isBesideAnother);
        });
        const secret = [...new Set(open.flatMap(({ path, hidden }) => (hidden ? path : [])))];
        const first = open.find(({ hidden }) => hidden) ?? open[0];
        if (first || hasEnded) unfollow(saves);
        if (!first) return undefined;
        const name = relative(root, first.path);
        const event = had.has(first.path) ? 'was replaced' : 'appeared';
        if (!first.hidden) return { why: `${name}, which git obeys, ${event} while it ran` };
        // A file that has come more than once may have been read long before its present birth.
        const births = secret.map((path) =>
          saves.of(path).filter(({ isNew }) => isNew).length > 1 ? 0 : (statsOf(path)?.birthtimeMs ?? 0),
        );
        const since = Math.max(safeUntil, Math.min(...births));
        return {
          why: `the secret file ${name} ${event} while it ran`,
          quarantine: async () => (await (current() ?? workspace).secretFiles.noteExposed(secret, since)).announce(),
        };
      };
    },

    async look(onChange) {
      const workspace = current();
      if (!workspace) return;
      onDue = onChange;
      const now = Date.now();
      [needed, lookedAt] = [await neededIn(workspace), now];
      clearTimeout(nextLook);
      nextLook = setTimeout(onChange, LOOK_EVERY_MS).unref();
    },

    close() {
      for (const saves of following) unfollow(saves);
      clearTimeout(nextLook);
    },
  };
}
