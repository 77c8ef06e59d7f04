import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { relative, resolve } from 'node:path';
import { ToolError } from '../core/errors.ts';
import { moved } from '../sandbox/exact.ts';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import type { ToolContext } from './tool.ts';

/** A real path in the workspace, and its name from the root. */
export interface Place {
  path: string;
  name: string;
}

type Bounds = Pick<ToolContext, 'root' | 'hidden' | 'judged'>;

/** The private places that this workspace happens to contain: Belay's own folders, and a home with its dotfiles. */
export function privatePlaces({ root, hidden }: Bounds): { folders: string[]; home: string | undefined } {
  const home = realPathOf(resolve(homedir()));
  return {
    folders: hidden.filter((path) => path !== root && isWithin(root, path)),
    home: isWithin(root, home) ? home : undefined,
  };
}

/** Where a path from the model really leads, provided that the file tools may read there. */
export function readable(given: string, context: Bounds): Place {
  const { root } = context;
  if (given.includes('\0')) throw new ToolError('A path cannot hold a NUL character.');
  const path = realPathOf(resolve(root, given));
  if (!isWithin(root, path)) {
    throw new ToolError(`${given} leads outside the workspace. Use a path inside it, relative to its root.`);
  }
  const { folders, home } = privatePlaces(context);
  if (folders.some((folder) => isWithin(folder, path)) || (home && path.startsWith(`${home}/.`))) {
    throw new ToolError(`${given} is private to the user, and out of reach.`);
  }
  if ((context.judged?.get(given) ?? path) !== path) throw moved(given);
  return { path, name: relative(root, path) || '.' };
}

/** The same, for a file to change. Git runs what its own folder names, so that is never written. */
export function writable(given: string, context: ToolContext): Place {
  const place = readable(given, context);
  const names = [place.name, relative(context.root, resolve(context.root, given))];
  const isGit = names.some((name) => /(^|\/)\.git(\/|$)/i.test(name));
  if (isGit) {
    throw new ToolError(`${given} is read-only. Leave it as it is.`);
  }
  return place;
}

/** The size of a regular file. Opening anything else, such as a FIFO, could block for ever. */
export function sizeOfFile({ path, name }: Place): number {
  const stats = statSync(path);
  if (stats.isDirectory()) throw new ToolError(`${name} is a folder. Use ls to see its files.`);
  if (!stats.isFile()) throw new ToolError(`${name} is not a regular file.`);
  return stats.size;
}
