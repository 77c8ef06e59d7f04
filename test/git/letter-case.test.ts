// Few machines can mount a disk that ignores letter case, so the file functions play one below the folder "FOLDING".
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { applyChanges } from '../../src/git/apply.ts';
import { snapshotFolder } from '../../src/git/snapshot.ts';
import { openTrees } from '../../src/git/trees.ts';
import { contents, folder } from '../support/files.ts';

vi.mock('node:fs', async (original) => {
  const real = await original();
  const spelling = (parent, name) =>
    (real.statSync(parent, { throwIfNoEntry: false })?.isDirectory() ? real.readdirSync(parent) : []).find(
      (each) => each.toLowerCase() === name.toLowerCase(),
    ) ?? name;
  function onDisk(path) {
    // A folder that is held open goes by its descriptor.
    const named =
      typeof path === 'string' && path.replace(/^\/proc\/self\/fd\/\d+(?=\/)/, (held) => real.readlinkSync(held));
    const [top, below] = named ? named.split('/FOLDING/') : [];
    return below ? below.split('/').reduce((at, name) => `${at}/${spelling(at, name)}`, `${top}/FOLDING`) : path;
  }
  const names = 'open readFile readdir writeFile unlink rename mkdir rmdir rm chmod lchown'.split(' ');
  const folding = (name) => [`${name}Sync`, (...args) => real[`${name}Sync`](...args.map(onDisk))];
  // As on exFAT through FUSE, a file that was found under another spelling still seems to be there once it is removed.
  const remembered = new Map();
  function lstatSync(path, options) {
    const stats = real.lstatSync(onDisk(path), options);
    if (stats?.isFile() && onDisk(path) !== path) remembered.set(path, stats);
    return stats ?? remembered.get(path);
  }
  return { ...real, ...Object.fromEntries(names.map(folding)), lstatSync };
});

async function applied(before, after, own = {}) {
  const trees = await openTrees(join(folder(), 'trees.git'));
  const from = await snapshotFolder(trees, folder(before), '/nowhere');
  const to = await snapshotFolder(trees, folder(after), '/nowhere');
  const root = join(folder(), 'FOLDING');
  fs.cpSync(folder({ ...before, ...own }), root, { recursive: true });
  const twice = [await applyChanges(trees, from, to, root), await applyChanges(trees, from, to, root)];
  return [twice.flat().length, contents(root)];
}

it.each([
  [{ 'Readme.md': 'text' }, { 'README.md': 'text' }],
  [{ 'a.js': 'one' }, { 'A.js': 'two' }],
  [
    { 'Src/a': 'a', 'Src/b': 'b' },
    { 'src/a': 'a', 'src/b': 'b' },
  ],
])('renames %j to %j', async (before, after) => {
  expect(await applied(before, after)).toEqual([0, after]);
});

it("loses neither the user's edit nor one of two files that differ only in case", async () => {
  expect(await applied({ a: 'old' }, { A: 'old' }, { a: 'mine' })).toEqual([2, { a: 'mine' }]);
  expect(await applied({ x: '' }, { x: '', a: 'one', A: 'two' })).toEqual([2, { x: '' }]);
});
