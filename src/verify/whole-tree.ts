import { join } from 'node:path';
import type { Mount } from '../core/sandbox.ts';
import { lendGit, objectsMount } from '../git/disposable.ts';
import { checkOut } from '../git/trees.ts';
import { type Site, withFolder } from './site.ts';
import type { Verifier } from './verifier.ts';

/** Lends a bare checkout to a fetch whose build script may read any file, or ask git. `git` is what that needs. */
export function withWholeTree<T>(
  verifier: Verifier,
  tree: string,
  use: (site: Site, git: Mount) => Promise<T>,
): Promise<T> {
  return withFolder(verifier, 'whole-tree', async (root) => {
    const folder = join(root, 'tree');
    await checkOut(verifier.trees, tree, folder);
    await lendGit(verifier.trees, tree, folder, verifier.history);
    return use({ verifier, folder }, objectsMount(verifier.trees));
  });
}
