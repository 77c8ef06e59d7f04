// A command in the background can put a link in a path between the moment at which the host judges it and the moment
// at which it opens it. So the file tools open a real path in a way that follows no link.
import { closeSync, constants, lstatSync, mkdirSync, openSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, ToolError } from '../core/errors.ts';

/** macOS's flag that refuses a link anywhere in a path. Node has no name for it. */
const NO_LINK_AT_ALL = 0x2000_0000;
const isLinux = process.platform === 'linux';

export const moved = (name: string): ToolError =>
  new ToolError(`${name} was replaced while it was being opened. Try again.`);

/** A name for an open file that leads to it wherever it is now, in this process or in one that has it as `descriptor`. */
export const nameOfOpen = (descriptor: number, path: string): string =>
  isLinux ? `/proc/self/fd/${descriptor}` : path;

/** Opens the file at a real path, or throws if a link has come into the way. */
export function openExactly(path: string, flags = constants.O_RDONLY): number {
  const descriptor = openSync(path, flags | constants.O_NONBLOCK | (isLinux ? 0 : NO_LINK_AT_ALL));
  if (!isLinux || readlinkSync(nameOfOpen(descriptor, path)).toLowerCase() === path.toLowerCase()) return descriptor;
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

/**
 * Whether a path below a folder has had no link in it since a time, for what another program has read. To swap an entry
 * changes both its own time and that of its folder.
 */
export function wasSteady(root: string, path: string, since: number): boolean {
  try {
    for (let each = path; each.length > root.length; each = dirname(each)) {
      const stats = lstatSync(each);
      if (stats.isSymbolicLink() || (stats.ctimeMs >= since && lstatSync(dirname(each)).ctimeMs >= since)) return false;
    }
    return true;
  } catch {
    return false; // A part of it is gone.
  }
}
