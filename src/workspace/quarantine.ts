// What a command wrote while it could read a secret file may hold a copy of it, in any encoding. The user may have written
// some of those files, so none is moved. They are only listed, and hidden from agents.
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../config/folders.ts';
import type { Host } from '../config/host.ts';
import { type List, listsFolder, listsOf, quarantinedIn, readList, stampOf, statsOf } from '../config/quarantined.ts';
import { privatePaths } from '../config/state-folder.ts';
import { UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { CLOCK_MS } from '../sandbox/exact.ts';
import { isWithin } from '../sandbox/paths.ts';
import { save } from '../tools/save.ts';
import { inWords } from '../tools/secret-files.ts';
import { isDotGit } from './git-dirs.ts';
import { versionOf } from './saved-secrets.ts';
import { renameAsText, undecodableIn } from './undecodable.ts';

/** Each needs a mount of its own for every command. */
const MOST_PATHS = 200;

/** A time in which a command could read some secret files. */
export interface Exposed {
  folder: string;
  /** The earliest comes first. */
  secrets: readonly string[];
  since: number;
  until?: number | undefined;
  /** The files that are covered anyway. */
  covered: readonly string[];
  untracked(paths: readonly string[]): Promise<string[]>;
}

/** One list belongs to these versions of the secret files, whichever commands could read them. */
export const listFor = (host: Host, secrets: readonly string[]): string =>
  join(listsFolder(host), `${hashOf(secrets.map(versionOf).sort().join('\0'))}.json`);

/** The lists that a person has said are not needed. */
const waived = new Set<string>();

const writeList = (list: string, content: List): void => save(list, Buffer.from(JSON.stringify(content, null, 2)));

/** What a person is told of files that are in quarantine. */
export function quarantineNote(host: Host, paths: readonly string[], folder: string): string {
  const lists = listsOf(host).filter((list) => {
    const { files, names } = readList(list);
    return paths.some((path) => path in files || path in names);
  });
  return (
    `These were written while a command could read a secret file, and may hold a copy: ${inWords(paths, folder)}. ` +
    `Each counts as a secret file until you save or touch it. To release them all, delete their list: ${lists.join(', ')}`
  );
}

/** All below a folder that is in quarantine, for its content or for its name. */
export const allQuarantinedIn = (host: Host, folder: string): string[] => [
  ...new Set([...quarantinedIn(host, folder), ...quarantinedIn(host, folder, 'names')]),
];

/** For work that would show all of a folder to a model or a check. */
export function refuseIfQuarantined(host: Host, folder: string): void {
  const paths = allQuarantinedIn(host, folder);
  if (paths.length > 0) throw new UsageError(quarantineNote(host, paths, folder));
}

/** Puts all that has changed in a folder meanwhile in quarantine, and gives the paths. A new folder counts as one. */
export async function quarantine(host: Host, list: string, exposed: Exposed): Promise<string[]> {
  if (waived.has(list)) return [];
  const { written, named } = changesIn(host, exposed);
  const [files, names] = [fewer(written, exposed.folder), await unknownToGit(named, exposed)];
  if (files.length + names.length === 0) return [];
  const stamped = (paths: string[]): List['files'] => Object.fromEntries(paths.map((path) => [path, stampOf(path)]));
  const earlier = readList(list);
  mkdirSync(listsFolder(host), { recursive: true, mode: 0o700 });
  writeList(list, { files: { ...earlier.files, ...stamped(files) }, names: { ...earlier.names, ...stamped(names) } });
  return [...new Set([...files, ...names])];
}

/** The files and new folders that were written meanwhile, and the entries of any kind that may have got their names then. */
function changesIn(host: Host, exposed: Exposed): { written: string[]; named: string[] } {
  const { folder, secrets, since, until = Infinity, covered } = exposed;
  const isMeanwhile = (at: number): boolean => since - CLOCK_MS <= at && at <= until;
  const hidden = privatePaths(host);
  const [written, named]: [string[], string[]] = [[], []];
  const folders = [folder];
  for (const parent of folders) {
    for (const path of undecodableIn(parent)) {
      if (isMeanwhile(lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0)) renameAsText(path);
    }
    const hasNewNames = (statsOf(parent)?.ctimeMs ?? 0) >= since - CLOCK_MS;
    for (const path of namesIn(parent).map((name) => `${parent}/${name}`)) {
      const stats = hidden.includes(path) ? undefined : statsOf(path);
      if (!stats || (isDotGit(path) && !isMeanwhile(stats.birthtimeMs))) continue;
      if (hasNewNames && isMeanwhile(stats.ctimeMs) && path !== secrets[0]) named.push(path);
      if (stats.isDirectory()) {
        const isNew = isMeanwhile(stats.birthtimeMs) && !secrets.some((secret) => isWithin(path, secret));
        (isNew ? written : folders).push(path);
      } else if (stats.isFile() && stats.size > 0 && isMeanwhile(stats.ctimeMs) && !covered.includes(path)) {
        written.push(path);
      }
    }
  }
  return { written, named };
}

/** Git knows a folder's name if it tracks a file in it. */
async function unknownToGit(paths: string[], { untracked }: Exposed): Promise<string[]> {
  const filesOf = (path: string): string[] =>
    statsOf(path)?.isDirectory() ? namesIn(path).map((name) => `${path}/${name}`) : [path];
  const files = new Map(paths.map((path) => [path, filesOf(path)]));
  const unknown = new Set(await untracked([...files.values()].flat()));
  return paths.filter((path) => files.get(path)?.every((file) => unknown.has(file)));
}

/** Where there are too many paths, the deepest give way to their folders. */
function fewer(paths: string[], root: string): string[] {
  const depthOf = (path: string): number => path.slice(root.length).split('/').length - 1;
  const deepest = paths.reduce((most, path) => Math.max(most, depthOf(path)), 0);
  if (paths.length <= MOST_PATHS || deepest === 1) return paths;
  return fewer([...new Set(paths.map((path) => (depthOf(path) === deepest ? dirname(path) : path)))], root);
}

/** Ends a quarantine, at a person's word. */
export function waiveQuarantine(list: string): void {
  waived.add(list);
  rmSync(list, { force: true });
}

/** Lets the model see these names. What the files hold stays in quarantine. */
export function waiveNames(host: Host, paths: readonly string[]): void {
  const seen = new Set(paths);
  for (const list of listsOf(host)) {
    const { files, names } = readList(list);
    const left = Object.entries(names).filter(([path]) => !seen.has(path));
    if (left.length < Object.keys(names).length) writeList(list, { files, names: Object.fromEntries(left) });
  }
}
