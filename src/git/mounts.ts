// What a sandbox must show of the user's own repository for git to work in one of their checkouts.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Mount } from '../core/sandbox.ts';
import { isOwnRepository, placeOf } from './place.ts';

/** What git needs for `log`, `status` and `diff`. The config stays out, since a remote's URL may hold a token. */
const NEEDED = 'HEAD commondir gitdir index info objects refs/heads refs/remotes refs/tags packed-refs shallow'.split(
  ' ',
);

const readOnly = (path: string): Mount => ({ path, writable: false });

/** The parts of a git directory that commands may read, with the objects that it borrows from another. */
export function gitDirMounts(gitDir: string): Mount[] {
  const splitIndexes = readdirSync(gitDir).filter((name) => name.startsWith('sharedindex.'));
  const own = [...NEEDED, ...splitIndexes].map((name) => join(gitDir, name));
  const alternates = join(gitDir, 'objects/info/alternates');
  const borrowed = existsSync(alternates) ? readFileSync(alternates, 'utf8').split('\n').filter(Boolean) : [];
  return [...own, ...borrowed.map((path) => resolve(gitDir, 'objects', path))].filter(existsSync).map(readOnly);
}

/** It saves starting git for a folder that lies in no checkout. */
const hasGitAtOrAbove = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (dirname(folder) !== folder && hasGitAtOrAbove(dirname(folder)));

/** What lies outside a folder of the checkout that it is part of: the other files, and a git directory kept elsewhere. */
export async function checkoutAround(folder: string): Promise<Mount[]> {
  if (statSync(join(folder, '.git'), { throwIfNoEntry: false })?.isDirectory()) return [];
  const place = hasGitAtOrAbove(folder) && (await placeOf(folder));
  if (!place || !(await isOwnRepository(place))) return [];
  const { root, prefix, gitDir, commonDir } = place;
  // A home that is kept in git stays hidden.
  if (existsSync(homedir()) && `${realpathSync(homedir())}/`.startsWith(join(root, '/'))) return [];
  const elsewhere = [...new Set([commonDir, gitDir])].filter((each) => !each.startsWith(`${root}/`));
  return [...(prefix ? [readOnly(root)] : []), ...elsewhere.flatMap(gitDirMounts)];
}
