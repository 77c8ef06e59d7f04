// A command's home lasts only as long as the command. What a user's own hook writes there must not go with it.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stampOf, statsOf } from '../../config/quarantined.ts';
import type { Mount } from '../../core/sandbox.ts';
import { realPathOf } from '../../sandbox/paths.ts';
import type { Script } from '../scripts.ts';
import keepHome from './keep-home.sh?raw';

/**
 * What a script needs so that the files which it writes in its home are kept in a folder. They do not go to the real
 * home, since the hook may run an agent's code, and that could choose `.bashrc`.
 */
export function keepingHomeIn(kept: string, mounts: readonly Mount[]): Pick<Script, 'through' | 'mounts'> {
  mkdirSync(kept, { recursive: true, mode: 0o700 });
  const mounted = mounts.map(({ path }) => realPathOf(path)).join('\n');
  return {
    through: ['bash', '--norc', '--noprofile', '-c', keepHome, 'bash', kept, mounted],
    mounts: [...mounts, { path: kept, writable: true }],
  };
}

/** Makes the files of these mounts where they are missing. Any that stays untouched is removed again. */
export async function withFilesMade<T>(mounts: readonly Mount[], work: () => Promise<T>): Promise<T> {
  const made = new Map<string, string>();
  for (const { path } of mounts.filter((mount) => !statsOf(mount.path))) {
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, '', { flag: 'wx' });
      made.set(path, stampOf(path));
    } catch {
      // The hook's write is then kept with any others that it makes in its home.
    }
  }
  return work().finally(() => {
    for (const [path, stamp] of made) if (stampOf(path) === stamp) rmSync(path);
  });
}
