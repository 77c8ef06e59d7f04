import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { codeOf, ToolError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';

/** The draft cannot be made, given to the file's owner or moved into place, though the file itself may be writable. */
const CANNOT_REPLACE = ['EACCES', 'EPERM', 'EINVAL', 'EBUSY'];

/** Gives a file the content of a copy. The file grows first, so that a full disk shows before any old byte is touched. */
const OVERWRITE = `
  file=$1 copy=$2 old_size=$3 new_size=$4
  cut_to() { dd if=/dev/null of="$file" bs=1 seek="$1"; }
  tail -c "+$((old_size + 1))" "$copy" >>"$file" || { cut_to "$old_size"; rm -f "$copy"; exit 1; }
  cat "$copy" 1<>"$file" && cut_to "$new_size" && rm -f "$copy"`;

const childProcess = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process');

const draftOf = (path: string): string => join(dirname(path), `.belay-${hashOf(path).slice(0, 12)}.tmp`);

export const discardDraft = (path: string): void => fs.rmSync(draftOf(path), { force: true });

/** Gives a file new content, keeping its attributes and hard links. Neither a full disk nor a kill tears it. */
export function save(path: string, content: Buffer): void {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  if (old) fs.accessSync(path, fs.constants.W_OK);
  else fs.mkdirSync(dirname(path), { recursive: true });

  if (!old || old.nlink === 1) {
    try {
      replace(path, content, old);
      return;
    } catch (error) {
      discardDraft(path);
      if (!old || !CANNOT_REPLACE.includes(codeOf(error) ?? '')) throw error;
    }
  }
  overwrite(path, content, old.size);
}

function replace(path: string, content: Buffer, old: fs.Stats | undefined): void {
  const draft = draftOf(path);
  discardDraft(path);
  // Node has no call that carries over extended attributes and access lists.
  if (old) childProcess().spawnSync('/bin/cp', ['-a', path, draft], { env: {} });
  fs.writeFileSync(draft, content, { mode: old ? 0o600 : 0o666, flush: true });
  if (old) {
    fs.chownSync(draft, old.uid, old.gid);
    fs.chmodSync(draft, old.mode);
  }
  fs.renameSync(draft, path);
}

/**
 * Writes in place, in a process that a kill of Belay does not reach. It works from a whole copy, which stays until it is
 * done, so that not even a power cut loses the content.
 */
function overwrite(path: string, content: Buffer, oldSize: number): void {
  const copy = copyOf(path);
  try {
    fs.writeFileSync(copy, content, { mode: 0o600, flag: 'wx', flush: true });
  } catch (error) {
    fs.rmSync(copy, { force: true });
    throw error;
  }
  const words = ['-c', OVERWRITE, 'belay', path, copy, String(oldSize), String(content.length)];
  const options = { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, detached: true, stdio: 'ignore' } as const;
  if (childProcess().spawnSync('/bin/sh', words, options).status === 0) return;
  const outcome = fs.existsSync(copy) ? `It may be torn; its new content is in ${copy}` : 'It is as it was';
  throw new ToolError(`${path} could not be written, perhaps because the disk is full. ${outcome}.`);
}

/** Beside the file, unless its folder is closed. */
function copyOf(path: string): string {
  const name = `${basename(path).slice(0, 100)}.belay-new-${randomUUID().slice(0, 8)}`;
  try {
    fs.accessSync(dirname(path), fs.constants.W_OK);
    return join(dirname(path), name);
  } catch {
    return join(tmpdir(), name);
  }
}
