import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../core/errors.ts';

const MOST_LINKS = 40;

/** Whether `path` is `folder` or lies below it. Both are absolute and normal. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);

/** Where an absolute path leads, or would lead once created: links are followed, dangling ones too. */
export function realPathOf(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  const parent = realPathOf(dirname(path), links);
  const place = join(parent, basename(path));
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink()) return place;
  if (links === MOST_LINKS) throw Object.assign(new Error(`Too many links in ${path}`), { code: 'ELOOP' });
  const target = readlinkSync(place);
  // Not normalised, since `..` after a link is the parent of its target.
  return realPathOf(target.startsWith('/') ? target : `${parent}/${target}`, links + 1);
}

/** What tells a file from another that has taken its place. */
export function identityOf(path: string): string {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.birthtimeNs}`;
}
