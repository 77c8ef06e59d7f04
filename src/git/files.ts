// Single files of the user's folder, read and replaced without following any link.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { inFolder, makeFolders, readExactly, withOpen } from '../sandbox/exact.ts';
import { realPathOf } from '../sandbox/paths.ts';

const DRAFT = '.belay-draft';

/** A file, or a symbolic link whose content is its target. */
export interface File {
  content: Buffer;
  link: boolean;
  permissions: number;
}

export const parentsOf = (path: string): string[] =>
  dirname(path) === '.' ? [] : [...parentsOf(dirname(path)), dirname(path)];

/** What is at a path, where every step of the way there is a real folder. */
export function statIn(folder: string, path: string): fs.Stats | undefined {
  const stat = (at: string): fs.Stats | undefined => fs.lstatSync(join(folder, at), { throwIfNoEntry: false });
  return parentsOf(path).every((parent) => stat(parent)?.isDirectory()) ? stat(path) : undefined;
}

export function read(folder: string, path: string): File | undefined {
  const stats = statIn(folder, path);
  const link = stats?.isSymbolicLink() === true;
  if (!stats || !(link || stats.isFile())) return undefined;
  try {
    const content = link ? fs.readlinkSync(join(folder, path), 'buffer') : readExactly(join(realPathOf(folder), path));
    return { content, link, permissions: stats.mode & 0o7777 };
  } catch (error) {
    // On a FUSE disk that ignores letter case, a removed file's other spellings seem to exist for a moment.
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export const same = (a: File | undefined, b: File | undefined): boolean =>
  a && b ? a.link === b.link && a.content.equals(b.content) : a === b;

/** The same for all names that a disk which ignores letter case may take for one. */
export const folded = (path: string): string => path.normalize('NFC').toUpperCase();

/** Whether two paths that fold alike are one file here, as they are on a disk that ignores letter case. */
export function areOneFile(folder: string, one: string, other: string): boolean {
  const isSpelledSo = (path: string): boolean =>
    [...parentsOf(path), path].every((at) => fs.readdirSync(join(folder, dirname(at))).includes(basename(at)));
  return [one, other].every((path) => statIn(folder, path)) && ![one, other].every(isSpelledSo);
}

/** `writer` names the draft, so that no two writers share one and the next attempt clears a leftover. */
export function put(folder: string, path: string, file: File | undefined, writer: string): void {
  const parent = dirname(join(realPathOf(folder), path));
  if (file) makeFolders(parent);
  inFolder(parent, (held) => {
    const target = join(held, basename(path));
    if (!file) return fs.unlinkSync(target);
    // Written beside its place and renamed, so that no crash leaves half a file.
    const draft = join(held, `${DRAFT}-${hashOf(`${writer}\n${path}`).slice(0, 12)}`);
    for (const leftover of [draft, join(held, DRAFT)]) fs.rmSync(leftover, { force: true });
    try {
      const old = statIn(folder, path);
      const owner = process.getuid?.() === 0 ? old : undefined;
      if (file.link) {
        fs.symlinkSync(file.content, draft);
        if (owner) fs.lchownSync(draft, owner.uid, owner.gid);
      } else {
        withOpen(fs.openSync(draft, 'wx', 0o600), (descriptor) => {
          fs.writeFileSync(descriptor, file.content);
          if (owner) fs.fchownSync(descriptor, owner.uid, owner.gid);
          fs.fchmodSync(descriptor, file.permissions);
          fs.fsyncSync(descriptor);
        });
      }
      if (old?.isDirectory()) fs.rmdirSync(target);
      fs.renameSync(draft, target);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  });
  if (!file) prune(folder, path);
}

/** Removes the folders that are left empty on the way to a path, as git does. */
export function prune(folder: string, path: string): void {
  for (const parent of parentsOf(path).reverse()) {
    try {
      fs.rmdirSync(join(folder, parent));
    } catch {
      return; // It holds something else.
    }
  }
}
