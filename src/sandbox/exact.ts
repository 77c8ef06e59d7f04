// A command in the background can put a link in a path between the moment at which the host judges it and the moment
// at which it opens it. So the host opens a real path in a way that follows no link.
import { closeSync, constants, lstatSync, mkdirSync, openSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, ToolError } from '../core/errors.ts';

/** macOS's flag that refuses a link anywhere in a path. Node has no name for it. */
const NO_LINK_AT_ALL = 0x2000_0000;
/** The clock that stamps files lags behind by up to this. */
export const CLOCK_MS = 15;
const isLinux = process.platform === 'linux';

/** As `latin1`, a path has one character for each byte, so that a name in any encoding survives. */
type Encoding = 'utf8' | 'latin1';

const spelled = (path: string, encoding: Encoding): string | Buffer =>
  encoding === 'utf8' ? path : Buffer.from(path, encoding);

export const moved = (name: string): ToolError =>
  new ToolError(`${name} was replaced while it was being opened. Try again.`);

/** A name for an open file that leads to it wherever it is now, in this process or in one that has it as `descriptor`. */
export const nameOfOpen = (descriptor: number, path: string): string =>
  isLinux ? `/proc/self/fd/${descriptor}` : path;

/** Opens the file at a real path, or throws if a link has come into the way. */
export function openExactly(path: string, flags = constants.O_RDONLY, encoding: Encoding = 'utf8'): number {
  const descriptor = openSync(spelled(path, encoding), flags | constants.O_NONBLOCK | (isLinux ? 0 : NO_LINK_AT_ALL));
  if (!isLinux || readlinkSync(nameOfOpen(descriptor, path), encoding).toLowerCase() === path.toLowerCase())
    return descriptor;
  closeSync(descriptor);
  throw moved(basename(path));
}

export function withOpen<T>(descriptor: number, use: (descriptor: number) => T): T {
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export const readExactly = (path: string): Buffer => withOpen(openExactly(path), (file) => readFileSync(file));

/** The file or link at a real path, which is given as `latin1`. There is none where a link has come into the way. */
export function entryAt(path: string): { content: Buffer; stats: Stats } | undefined {
  const open = (each: string): number => openExactly(each, constants.O_RDONLY, 'latin1');
  try {
    return withOpen(open(dirname(path)), (folder) => {
      const name = spelled(join(nameOfOpen(folder, dirname(path)), basename(path)), 'latin1');
      const stats = lstatSync(name);
      if (stats.isSymbolicLink()) return { content: readlinkSync(name, 'buffer'), stats };
      return stats.isFile() ? { content: withOpen(open(path), (file) => readFileSync(file)), stats } : undefined;
    });
  } catch (error) {
    const isReplaced = ['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP', 'EINVAL'].includes(codeOf(error) ?? '');
    if (isReplaced || error instanceof ToolError) return undefined;
    throw error;
  }
}

/** Holds a folder open, and gives `use` a name for it that no link can redirect. Errors have the usual name. */
export function inFolder<T>(folder: string, use: (name: string, descriptor: number) => T): T {
  return withOpen(openExactly(folder, constants.O_RDONLY | constants.O_DIRECTORY), (descriptor) => {
    const name = nameOfOpen(descriptor, folder);
    try {
      return use(name, descriptor);
    } catch (error) {
      const failure = error as NodeJS.ErrnoException;
      if (failure.path)
        Object.assign(failure, {
          path: failure.path.replace(name, () => folder),
          message: failure.message.replaceAll(name, () => folder),
        });
      throw failure;
    }
  });
}

export function makeFolders(folder: string): void {
  if (lstatSync(folder, { throwIfNoEntry: false })) return;
  makeFolders(dirname(folder));
  try {
    inFolder(dirname(folder), (parent) => mkdirSync(join(parent, basename(folder))));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

interface Reading {
  encoding?: Encoding;
  /** Set for a program that reads a link at the end of the path as a link. */
  mayBeLink?: boolean;
}

/**
 * Whether a path below a folder has had no link in it since a time, for what another program has read. To swap an entry
 * changes both its own time and that of its folder.
 */
export function wasSteady(
  root: string,
  path: string,
  since: number,
  { encoding = 'utf8', mayBeLink }: Reading = {},
): boolean {
  const statsOf = (each: string): Stats => lstatSync(spelled(each, encoding));
  try {
    for (let each = path; each.length > root.length; each = dirname(each)) {
      const stats = statsOf(each);
      if (stats.isSymbolicLink() && !(mayBeLink && each === path)) return false;
      if (stats.ctimeMs >= since && statsOf(dirname(each)).ctimeMs >= since) return false;
    }
    return true;
  } catch {
    return false; // A part of it is gone.
  }
}
