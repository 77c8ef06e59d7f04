import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { FolderIndex } from '../../src/config/folder-index.ts';
import { folder } from '../support/files.ts';

async function watched(files) {
  const root = folder(files);
  const [asked, heard] = [[], []];
  const index = new FolderIndex(root, {
    enters: () => true,
    picks: (path) => asked.push(path) && basename(path) === 'mark',
  });
  onTestFinished(await index.listen(({ path, kind }) => heard.push(`${relative(root, path)} ${kind}`)));
  const marks = async () => (await index.current()).map((path) => relative(root, path)).sort();
  return { root, at: (path) => join(root, path), asked, heard, marks };
}

it('follows folders that are made, moved, replaced and removed', async () => {
  const { root, at, marks } = await watched({ 'a/b/mark': '', 'c/d': '' });
  renameSync(at('a'), at('c/e'));
  mkdirSync(at('a/b/f'), { recursive: true });
  expect(await marks()).toEqual(['c/e/b/mark']);
  for (const path of ['a/b/f/mark', 'c/e/mark']) writeFileSync(at(path), '');
  rmSync(at('c/e/b'), { recursive: true });
  expect(await marks()).toEqual(['a/b/f/mark', 'c/e/mark']);
  rmSync(root, { recursive: true });
  expect(await marks()).toEqual([]);
  mkdirSync(at('a/mark'), { recursive: true });
  expect(await marks()).toEqual(['a/mark']);
});

const onLinux = it.runIf(process.platform === 'linux');

onLinux('hears of an entry that is gone again, and lists no folder a second time', async () => {
  const { at, asked, heard, marks } = await watched({ 'a/b/c': '', 'a/b/d': '' });
  asked.length = 0;
  writeFileSync(at('a/b/mark'), '');
  rmSync(at('a/b/mark'));
  expect([await marks(), heard[0]]).toEqual([[], 'a/b/mark appeared']);
  expect(asked.filter((path) => path.startsWith(at('a/')))).toEqual([]);
});

onLinux("finds an entry whose event was lost in an overflow of the system's queue", async () => {
  const { root, marks } = await watched({ 'a/b/c': '', 'noise/a': '' });
  const flood =
    'for ((n = $(</proc/sys/fs/inotify/max_queued_events) / 2; n >= 0; n--)); do :>noise/a; :>noise/b; done';
  execFileSync('bash', ['-c', `${flood}; :>a/b/mark`], { cwd: root });
  expect(await marks()).toEqual(['a/b/mark']);
});
