import { mkdirSync, realpathSync } from 'node:fs';
import { makeStandIn, orphansOf, plainPathFor, tidyAfter } from '../config/plain-folders.ts';
import { remove, withFolder } from './site.ts';
import type { Verifier } from './verifier.ts';

/** As `withFolder`, at a path with no dot folder in it. */
export async function withPlainFolder<T>(
  verifier: Verifier,
  name: string,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  mkdirSync(verifier.scratch, { recursive: true });
  const own = realpathSync(verifier.scratch);
  const scratch = plainPathFor(own);
  if (scratch === own) return withFolder(verifier, name, use);
  makeStandIn(scratch, own);
  try {
    return await withFolder({ ...verifier, scratch }, name, use);
  } finally {
    await removeStandIn(scratch);
  }
}

export async function removeStandIn(plain: string): Promise<void> {
  await remove(plain);
  tidyAfter(plain);
}

/** Removes what killed processes left, once the folders that these stood in for are gone. */
export async function pruneStandIns(state: string): Promise<void> {
  for (const plain of orphansOf(realpathSync(state))) await removeStandIn(plain);
}
