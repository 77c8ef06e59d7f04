import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { codeOf, ToolError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { inFolder, makeFolders, nameOfOpen, openExactly, withOpen } from '../sandbox/exact.ts';

/** The draft cannot be made, given to the file's owner or moved into place, though the file itself may be writable. */
const CANNOT_REPLACE = ['EACCES', 'EPERM', 'EINVAL', 'EBUSY'];

/** Gives a file the content of a copy. The file grows first, so that a full disk shows before any old byte is touched. */
const OVERWRITE = `
  file=$1 copy=$2 name_of_copy=$3 old_size=$4 new_size=$5
  cut_to() { dd if=/dev/null of="$file" bs=1 seek="$1"; }
  tail -c "+$((old_size + 1))" "$copy" >>"$file" || { cut_to "$old_size"; rm -f "$name_of_copy"; exit 1; }
  cat "$copy" 1<>"$file" && cut_to "$new_size" && rm -f "$name_of_copy"`;

const childProcess = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process');

const draftOf = (path: string): string => `.belay-${hashOf(path).slice(0, 12)}.tmp`;

export function discardDraft(path: string): void {
  if (fs.existsSync(dirname(path)))
    inFolder(dirname(path), (folder) => fs.rmSync(join(folder, draftOf(path)), { force: true }));
}

/** Gives the file at a real path new content, keeping its attributes and hard links. Neither a full disk nor a kill tears it. */
export function save(path: string, content: Buffer): void {
  if (!fs.existsSync(path)) {
    makeFolders(dirname(path));
    replace(path, content, undefined);
    return;
  }
  fs.accessSync(path, fs.constants.W_OK);
  withOpen(openExactly(path), (old) => {
    if (fs.fstatSync(old).nlink === 1) {
      try {
        return replace(path, content, old);
      } catch (error) {
        if (!CANNOT_REPLACE.includes(codeOf(error) ?? '')) throw error;
      }
    }
    overwrite(path, content, old);
  });
}

function replace(path: string, content: Buffer, old: number | undefined): void {
  inFolder(dirname(path), (folder) => {
    const draft = join(folder, draftOf(path));
    fs.rmSync(draft, { force: true });
    try {
      withOpen(fs.openSync(draft, 'wx', old === undefined ? 0o666 : 0o600), (file) => {
        if (old !== undefined) {
          // Node has no call that carries over extended attributes and access lists.
          const words = ['-aL', nameOfOpen(3, path), nameOfOpen(4, draft)];
          childProcess().spawnSync('/bin/cp', words, { env: {}, stdio: ['ignore', 'ignore', 'ignore', old, file] });
          fs.ftruncateSync(file);
        }
        fs.writeFileSync(file, content);
        if (old !== undefined) {
          const { uid, gid, mode } = fs.fstatSync(old);
          fs.fchownSync(file, uid, gid);
          fs.fchmodSync(file, mode);
        }
        fs.fsyncSync(file);
      });
      fs.renameSync(draft, join(folder, basename(path)));
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
  });
}

/**
 * Writes in place, in a process that a kill of Belay does not reach. It works from a whole copy, which stays until it is
 * done, so that not even a power cut loses the content.
 */
function overwrite(path: string, content: Buffer, old: number): void {
  const place = placeOfCopy(path);
  inFolder(dirname(place), (name, folder) => {
    const copy = join(name, basename(place));
    const status = withOpen(fs.openSync(copy, 'wx', 0o600), (file) => {
      try {
        fs.writeFileSync(file, content);
        fs.fsyncSync(file);
      } catch (error) {
        fs.rmSync(copy, { force: true });
        throw error;
      }
      const names = [nameOfOpen(3, path), nameOfOpen(4, place), join(nameOfOpen(5, dirname(place)), basename(place))];
      const words = ['-c', OVERWRITE, 'belay', ...names, String(fs.fstatSync(old).size), String(content.length)];
      const options = { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, detached: true };
      return childProcess().spawnSync('/bin/sh', words, {
        ...options,
        stdio: ['ignore', 'ignore', 'ignore', old, file, folder],
      }).status;
    });
    if (status === 0) return;
    const outcome = fs.existsSync(copy) ? `It may be torn; its new content is in ${place}` : 'It is as it was';
    throw new ToolError(`${path} could not be written, perhaps because the disk is full. ${outcome}.`);
  });
}

/** Beside the file, unless its folder is closed. */
function placeOfCopy(path: string): string {
  const name = `${basename(path).slice(0, 100)}.belay-new-${randomUUID().slice(0, 8)}`;
  try {
    fs.accessSync(dirname(path), fs.constants.W_OK);
    return join(dirname(path), name);
  } catch {
    return join(fs.realpathSync(tmpdir()), name);
  }
}
