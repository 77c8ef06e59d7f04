// A command's mounts are fixed when it starts. A file that appears later has no cover, and one that an editor replaces
// loses its cover. So the folder is watched for as long as a command runs in the background.
import { lstatSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, relative } from 'node:path';
import { SKIPPED } from '../config/find-secret-files.ts';
import { nearestWith } from '../config/folders.ts';
import { type Looks, looksSecret } from '../config/secret-files.ts';
import type { Mount } from '../core/sandbox.ts';
import { identityOf, isWithin } from '../sandbox/paths.ts';
import type { Watch } from '../tools/background.ts';
import { folderTree, isDotGit } from './folder-tree.ts';
import { FolderWatch, isFolder, MOST_WATCHED, restAfter } from './folder-watch.ts';

/** A build makes folders by the hundred. */
const NEW_FOLDERS_MS = 300;

export interface Watched {
  root: string;
  hidden: readonly string[];
  /** The config's `secretFiles`. */
  globs: readonly string[] | undefined;
  /** The covers and read-only mounts that a command would get now, without those for the agent's own files. */
  needed(): Promise<Mount[]>;
  noteExposed(files: readonly string[], since: number): void;
}

/** `current` gives the workspace of the latest turn. There is none where nobody else works. */
export function watchFor(current: () => Watched | undefined): Watch {
  const watch = new FolderWatch();
  let needed: Mount[] = [];
  /** When the search that found those began. */
  let lookedAt = 0;
  let timer: NodeJS.Timeout | undefined;
  let nextLook: NodeJS.Timeout | undefined;

  function follow(folder: string, looks: Looks, onChange: () => void): void {
    function notice(path: string | undefined): void {
      if (
        !path ||
        basename(path) === 'HEAD' ||
        isDotGit(path) ||
        looks(path) ||
        needed.some((mount) => mount.path === path)
      ) {
        onChange();
      } else if (!timer && isFolder(path)) {
        timer = setTimeout(() => {
          timer = undefined;
          onChange();
        }, NEW_FOLDERS_MS).unref();
      }
    }
    watch.add(folder, notice);
  }

  return {
    async begin({ mounts }, lent) {
      const workspace = current();
      let safeUntil = Date.now();
      const isCovered = ({ path, hidden }: Mount): boolean =>
        !hidden || lent.includes(path) || mounts.some((mount) => mount.hidden && mount.path === path);
      const had = new Map(
        ((await workspace?.needed()) ?? []).filter(isCovered).map(({ path }) => [path, identityOf(path)]),
      );
      return ({ isCallUnderWay, isBesideAnother, hasEnded }) => {
        if (needed.every(({ path, hidden }) => !hidden || had.get(path) === identityOf(path))) {
          safeUntil = Math.max(safeUntil, lookedAt);
        }
        const open = needed.filter(({ path, hidden }) => {
          // What git obeys is swept when a command ends, be it this one or the one in the foreground.
          if (!hidden && hasEnded) return false;
          return had.has(path) ? had.get(path) !== identityOf(path) : !(hidden ? isCallUnderWay : isBesideAnother);
        });
        const secret = open.flatMap(({ path, hidden }) => (hidden ? path : []));
        const first = open.find(({ hidden }) => hidden) ?? open[0];
        if (!first || !workspace) return undefined;
        const name = relative(workspace.root, first.path);
        const event = had.has(first.path) ? 'was replaced' : 'appeared';
        if (!first.hidden) return { why: `${name}, which git obeys, ${event} while it ran` };
        const births = secret.map((path) => lstatSync(path, { throwIfNoEntry: false })?.birthtimeMs ?? 0);
        const since = Math.max(safeUntil, Math.min(...births));
        return {
          why: `the secret file ${name} ${event} while it ran`,
          quarantine: () => current()?.noteExposed(secret, since),
        };
      };
    },

    async look(onChange) {
      const workspace = current();
      if (!workspace) return;
      const began = performance.now();
      // The watches come first, so that nothing can happen unseen between them and the search.
      const looks = await looksSecret(workspace.root, workspace.globs);
      const top = [nearestWith('.git', workspace.root)].find((root) => root && !isWithin(root, homedir()));
      const folders = folderTree(top ?? workspace.root, workspace.hidden, SKIPPED).folders.slice(0, MOST_WATCHED);
      for (const folder of folders) follow(folder, looks, onChange);
      const now = Date.now();
      [needed, lookedAt] = [await workspace.needed(), now];
      const all = new Set([...folders, ...needed.map(({ path }) => dirname(path))]);
      for (const folder of all) follow(folder, looks, onChange);
      watch.keepOnly(all);
      clearTimeout(nextLook);
      nextLook = setTimeout(onChange, restAfter(began)).unref();
    },

    close() {
      watch.keepOnly([]);
      clearTimeout(nextLook);
      clearTimeout(timer);
      timer = undefined;
    },
  };
}
