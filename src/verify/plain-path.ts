// The state folder usually lies in `~/.local`, and some code takes every file below a dot folder for a hidden one.
// Express refuses to send such a file, for example. So a checkout is moved to a plain path while it is in use.
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { hashOf } from '../core/hash.ts';
import { remove, withFolder } from './site.ts';
import type { Verifier } from './verifier.ts';

/** These sandboxes hide the rest of this folder. A container engine may not be able to share it at all. */
const PLAIN = '/var/tmp';
/** A link to the folder that a plain one stands in for. */
const OWNER = 'owner';
const SANDBOXES = ['bubblewrap', 'seatbelt'];

/** As `withFolder`, at a path with no dot folder in it where the machine has one. */
export async function withPlainFolder<T>(
  verifier: Verifier,
  name: string,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  mkdirSync(verifier.scratch, { recursive: true });
  const own = realpathSync(verifier.scratch);
  if (!own.includes('/.') || !SANDBOXES.includes(verifier.sandbox.name) || !canMoveFrom(own)) {
    return withFolder(verifier, name, use);
  }
  // The name is the same for each trial, since compilers cache by path. Making the folder fails if it is not ours alone.
  const scratch = join(PLAIN, `belay-${hashOf(own).slice(0, 16)}`);
  await remove(scratch);
  mkdirSync(scratch, { mode: 0o700 });
  symlinkSync(own, join(scratch, OWNER));
  try {
    return await withFolder({ ...verifier, scratch }, name, use);
  } finally {
    await remove(scratch);
  }
}

/** Removes what killed processes left, once the folders that these stood in for are gone. */
export async function prunePlainFolders(): Promise<void> {
  for (const name of existsSync(PLAIN) ? readdirSync(PLAIN) : []) {
    const [folder, owner] = [join(PLAIN, name), join(PLAIN, name, OWNER)];
    const stats = /^belay-[\da-f]{16}$/.test(name) ? lstatSync(folder, { throwIfNoEntry: false }) : undefined;
    if (!stats?.isDirectory() || stats.uid !== process.getuid?.()) continue;
    if (lstatSync(owner, { throwIfNoEntry: false }) && !existsSync(owner)) await remove(folder);
  }
}

/** Only a rename is quick enough, and that stays within one file system. */
function canMoveFrom(folder: string): boolean {
  try {
    accessSync(PLAIN, constants.W_OK);
    return statSync(PLAIN).dev === statSync(folder).dev;
  } catch {
    return false;
  }
}
