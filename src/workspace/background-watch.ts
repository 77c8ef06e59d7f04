// A command's mounts are fixed when it starts. A file that appears later has no cover, and one that an editor replaces
// loses its cover. So the folder is watched for as long as a command runs in the background.
import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, relative } from 'node:path';
import { SKIPPED } from '../config/find-secret-files.ts';
import { nearestWith } from '../config/folders.ts';
import { type Looks, looksSecret } from '../config/secret-files.ts';
import type { Mount } from '../core/sandbox.ts';
import { isWithin } from '../sandbox/paths.ts';
import type { Watch } from '../tools/background.ts';
import { folderTree, isDotGit } from './folder-tree.ts';

/** The system has only so many watches. The other folders are looked at around each call, and every so often. */
const MOST_WATCHED = 2000;
/** A build makes folders by the hundred. */
const NEW_FOLDERS_MS = 300;
const SHORTEST_REST_MS = 3000;
/** In a large project the rest is this many times as long as the last look took. */
const REST_PER_LOOK = 50;
const LONGEST_REST_MS = 60_000;

export interface Watched {
  root: string;
  hidden: readonly string[];
  /** The config's `secretFiles`. */
  globs: readonly string[] | undefined;
  /** The covers and read-only mounts that a command would get now, without those for the agent's own files. */
  needed(): Promise<Mount[]>;
  noteExposed(files: readonly string[]): void;
}

function identityOf(path: string): string {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.birthtimeNs}`;
}

/** `current` gives the workspace of the latest turn. There is none where nobody else works. */
export function watchFor(current: () => Watched | undefined): Watch {
  const watchers = new Map<string, FSWatcher>();
  let needed: Mount[] = [];
  let timer: NodeJS.Timeout | undefined;
  let nextLook: NodeJS.Timeout | undefined;

  function follow(folder: string, looks: Looks, onChange: () => void): void {
    function notice(_: string, name: string | null): void {
      const path = `${folder}/${name}`;
      if (!name || name === 'HEAD' || isDotGit(path) || looks(path) || needed.some((mount) => mount.path === path)) {
        onChange();
      } else if (!timer && isFolder(path)) {
        timer = setTimeout(() => {
          timer = undefined;
          onChange();
        }, NEW_FOLDERS_MS).unref();
      }
    }
    const key = `${folder} ${identityOf(folder)}`;
    try {
      if (!watchers.has(key))
        watchers.set(
          key,
          watch(folder, { persistent: false }, notice).on('error', () => {}),
        );
    } catch {
      // The folder is gone, or the system has no watch left.
    }
  }

  return {
    async begin({ mounts }, lent) {
      const workspace = current();
      const isCovered = ({ path, hidden }: Mount): boolean =>
        !hidden || lent.includes(path) || mounts.some((mount) => mount.hidden && mount.path === path);
      const had = new Map(
        ((await workspace?.needed()) ?? []).filter(isCovered).map(({ path }) => [path, identityOf(path)]),
      );
      return ({ isCallUnderWay, isBesideAnother, hasEnded }) => {
        const open = needed.filter(({ path, hidden }) => {
          // What git obeys is swept when a command ends, be it this one or the one in the foreground.
          if (!hidden && hasEnded) return false;
          return had.has(path) ? had.get(path) !== identityOf(path) : !(hidden ? isCallUnderWay : isBesideAnother);
        });
        const secret = open.filter(({ hidden }) => hidden);
        const [first] = [...secret, ...open];
        if (!first || !workspace) return undefined;
        const name = relative(workspace.root, first.path);
        const event = had.has(first.path) ? 'was replaced' : 'appeared';
        if (!first.hidden) return `${name}, which git obeys, ${event} while it ran`;
        current()?.noteExposed(secret.map(({ path }) => path));
        return `the secret file ${name} ${event} while it ran. It may have copied the file, whose keys are redacted from now on`;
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
      needed = await workspace.needed();
      const all = new Set([...folders, ...needed.map(({ path }) => dirname(path))]);
      for (const folder of all) follow(folder, looks, onChange);
      const keys = new Set([...all].map((folder) => `${folder} ${identityOf(folder)}`));
      for (const [key, watcher] of watchers) if (!keys.has(key) && watchers.delete(key)) watcher.close();
      const rest = Math.max((performance.now() - began) * REST_PER_LOOK, SHORTEST_REST_MS);
      clearTimeout(nextLook);
      nextLook = setTimeout(onChange, Math.min(rest, LONGEST_REST_MS)).unref();
    },

    close() {
      for (const watcher of watchers.values()) watcher.close();
      watchers.clear();
      clearTimeout(nextLook);
      clearTimeout(timer);
      timer = undefined;
    },
  };
}

function isFolder(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
