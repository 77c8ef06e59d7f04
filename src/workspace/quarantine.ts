// What a command wrote while it could read a secret file may hold a copy of it, in any encoding. The user may have written
// some of those files, so none is moved. They are only listed, and hidden from agents.
import { type Dirent, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Host } from '../config/host.ts';
import { listsFolder, listsOf, stampOf, stampsIn, statsOf } from '../config/quarantined.ts';
import { privatePaths } from '../config/state-folder.ts';
import { hashOf } from '../core/hash.ts';
import { CLOCK_MS } from '../sandbox/exact.ts';
import { identityOf, isWithin } from '../sandbox/paths.ts';
import { save } from '../tools/save.ts';
import { inWords } from '../tools/secret-files.ts';
import { isDotGit } from './folder-tree.ts';

/** Each needs a mount of its own for every command. */
const MOST_PATHS = 200;

/** One list belongs to these versions of the secret files, whichever commands could read them. */
const listOf = (host: Host, secrets: readonly string[]): string =>
  join(listsFolder(host), `${hashOf(secrets.map((path) => `${path} ${identityOf(path)}`).join('\0'))}.json`);

/** The lists that a person has said are not needed. */
const waived = new Set<string>();

/** What a person is told of files that are in quarantine. */
export function quarantineNote(host: Host, paths: readonly string[], folder: string): string {
  const lists = listsOf(host).filter((list) => Object.keys(stampsIn(list)).some((path) => paths.includes(path)));
  return (
    `These were written while a command could read a secret file, and may hold a copy: ${inWords(paths, folder)}. ` +
    `Each counts as a secret file until you save or touch it. To release them all, delete their list: ${lists.join(', ')}`
  );
}

/** Puts all that has changed in a folder between two times in quarantine, and gives the paths. A new folder counts as one. */
export function quarantine(
  host: Host,
  folder: string,
  secrets: readonly string[],
  time: number,
  until = Infinity,
): string[] {
  const list = listOf(host, secrets);
  if (waived.has(list)) return [];
  const since = time - CLOCK_MS;
  const isMeanwhile = (at: number): boolean => since <= at && at <= until;
  const hidden = privatePaths(host);
  let changed: string[] = [];
  const folders = [folder];
  for (const parent of folders) {
    for (const entry of entriesOf(parent)) {
      const path = `${parent}/${entry.name}`;
      const stats = secrets.includes(path) || hidden.includes(path) ? undefined : statsOf(path);
      if (stats?.isDirectory()) {
        if (isMeanwhile(stats.birthtimeMs) && !secrets.some((secret) => isWithin(path, secret))) changed.push(path);
        else if (!isDotGit(path)) folders.push(path);
      } else if (stats?.isFile() && stats.size > 0 && isMeanwhile(stats.ctimeMs)) changed.push(path);
    }
  }
  if (changed.length === 0) return [];
  changed = fewer(changed, folder);
  mkdirSync(listsFolder(host), { recursive: true, mode: 0o700 });
  const stamps = { ...stampsIn(list), ...Object.fromEntries(changed.map((path) => [path, stampOf(path)])) };
  save(list, Buffer.from(JSON.stringify(stamps, null, 2)));
  return changed;
}

/** Where there are too many paths, the deepest give way to their folders. */
function fewer(paths: string[], root: string): string[] {
  const depthOf = (path: string): number => path.slice(root.length).split('/').length - 1;
  const deepest = paths.reduce((most, path) => Math.max(most, depthOf(path)), 0);
  if (paths.length <= MOST_PATHS || deepest === 1) return paths;
  return fewer([...new Set(paths.map((path) => (depthOf(path) === deepest ? dirname(path) : path)))], root);
}

/** Ends the quarantine of what was written while these secret files could be read. */
export function waiveQuarantine(host: Host, secrets: readonly string[]): void {
  const list = listOf(host, secrets);
  waived.add(list);
  rmSync(list, { force: true });
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
