import { join } from 'node:path';
import { expect, it } from 'vitest';
import { editTree, inTrees, listTree, openTrees, storeFiles } from '../../src/git/trees.ts';
import { folder } from '../support/files.ts';

it('lists a large tree as git does, whichever tree was listed before it', async () => {
  const trees = await openTrees(join(folder(), 'trees'));
  const ids = await storeFiles(trees, [Buffer.from('old'), Buffer.from('new')]);
  const [old, changed] = ids.map((id) => ({ mode: '100644', id }));
  const paths = Array.from({ length: 1200 }, (_, n) => `m${n % 30}/f${n}`);
  const empty = String(await inTrees(trees, ['mktree'])).trim();
  const first = await editTree(trees, empty, new Map(paths.map((path) => [path, old])));
  const added = ['a', 'm1-x', 'm1/é', 'm1/f1/inner', 'z/z'].map((path) => [path, changed]);
  const second = await editTree(trees, first, new Map([['m1/f1', undefined], ['m2/f2', changed], ...added]));

  for (const tree of [first, second, first, empty]) {
    const withoutMemory = { gitDir: trees.gitDir };
    expect([...(await listTree(trees, tree))]).toEqual([...(await listTree(withoutMemory, tree))]);
  }
});
