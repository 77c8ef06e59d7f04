import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { hashOf } from '../../src/core/hash.ts';
import { historyOf } from '../../src/git/history.ts';
import { treeAt } from '../../src/git/revision.ts';
import { snapshotFolder } from '../../src/git/snapshot.ts';
import { checkOut, openTrees } from '../../src/git/trees.ts';
import { contents, folder, git, repository, writeFiles } from '../support/files.ts';

async function filesAt(root, revision) {
  const [trees, copy] = [await openTrees(join(folder(), 'trees.git')), folder()];
  const now = await snapshotFolder(trees, root, '/nowhere');
  // With the history copied there is a shorter way, which must lead to the same tree.
  const other = await openTrees(join(folder(), 'trees.git'));
  await Promise.all([snapshotFolder(other, root, '/nowhere'), historyOf(other, root)]);
  const tree = await treeAt(trees, root, now, revision);
  expect(await treeAt(other, root, now, revision)).toBe(tree);
  await checkOut(trees, tree, copy);
  return contents(copy);
}

it('gives a revision whatever the index claims, also for part of a repository', async () => {
  const root = repository({ 'app/a': 'first', 'app/gone': 'gone', other: '' });
  git(writeFiles(root, { 'app/a': 'second' }), 'commit', '-qam', 'Second');
  git(root, 'update-index', '--assume-unchanged', 'app/a');
  rmSync(join(writeFiles(root, { 'app/a': 'third', 'app/new': '' }), 'app/gone'));
  expect(await filesAt(join(root, 'app'))).toEqual({ a: 'second', gone: 'gone' });
  expect(await filesAt(root, 'HEAD~')).toEqual({ 'app/a': 'first', 'app/gone': 'gone', other: '' });
});

it('takes CRLF and LFS content for the files that they stand for, without running a filter', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${hashOf('big')}\nsize 3\n`;
  const root = repository({ '.gitattributes': '*.bin filter=lfs', 'a.txt': 'a\n', 'b.bin': pointer });
  const marker = join(folder(), 'ran');
  for (const key of ['filter.lfs.clean', 'filter.lfs.smudge']) git(root, 'config', key, `touch ${marker}`);
  writeFiles(root, { 'a.txt': 'a\r\n', 'b.bin': 'big' });
  expect(await filesAt(root)).toEqual(contents(root));
  expect(existsSync(marker)).toBe(false);
});

it('has a submodule at the commit that the revision records', async () => {
  const root = repository({ a: '' });
  git(root, 'submodule', 'add', repository({ 'lib.js': 'old' }), 'lib');
  git(root, 'commit', '-qm', 'Add lib');
  expect((await filesAt(writeFiles(root, { 'lib/lib.js': 'new' })))['lib/lib.js']).toBe('old');
});

it('is the folder itself where nothing is committed, unless a revision was named', async () => {
  const unborn = folder({ a: 'a' });
  git(unborn, 'init', '-q');
  for (const root of [folder({ a: 'a' }), unborn]) {
    expect(await filesAt(root)).toEqual({ a: 'a' });
    await expect(filesAt(root, '--all')).rejects.toThrow('There is no commit "--all"');
  }
});
