// A name that is not UTF-8 cannot be given to git or a sandbox, so nothing can cover or disarm what has one.
import { isUtf8 } from 'node:buffer';
import { lstatSync, readdirSync, renameSync } from 'node:fs';
import { statsOf } from '../config/quarantined.ts';

/** Node shows each byte that it cannot decode as this character. */
export const mayBeUndecodable = (name: string): boolean => name.includes('\ufffd');

export function entriesOf(folder: Buffer): Buffer[] {
  try {
    const names = lstatSync(folder).isDirectory() ? readdirSync(folder, 'buffer') : [];
    return names.map((name) => Buffer.concat([folder, Buffer.from('/'), name]));
  } catch {
    return [];
  }
}

/** The entries of a folder whose names are not UTF-8. */
export const undecodableIn = (folder: string): Buffer[] =>
  entriesOf(Buffer.from(folder)).filter((path) => !isUtf8(path));

/** Gives such an entry a free name that is text, and returns its new path. */
export function renameAsText(path: Buffer): string {
  let free = `${path}.renamed`;
  while (statsOf(free)) free += '_';
  renameSync(path, free);
  return free;
}
