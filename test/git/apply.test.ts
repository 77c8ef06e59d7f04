import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { applyChanges, applySpans } from '../../src/git/apply.ts';
import { diffstat, patchBetween, patchFor } from '../../src/git/diff.ts';
import { snapshotFolder } from '../../src/git/snapshot.ts';
import { checkOut, openTrees } from '../../src/git/trees.ts';
import { contents, folder, git, repository, writeFiles } from '../support/files.ts';

const lines = (changed = {}) => Array.from({ length: 20 }, (_, n) => `${changed[n] ?? `line ${n}`}\n`).join('');

/** A repository, and the change that `edit` makes to a copy of it. */
async function change(files, edit) {
  const [root, copy, trees] = [repository(files), folder(), await openTrees(join(folder(), 'trees.git'))];
  const from = await snapshotFolder(trees, root, '/nowhere');
  await checkOut(trees, from, copy);
  edit(copy);
  const to = await snapshotFolder(trees, copy, '/nowhere');
  return { root, copy, trees, from, to, apply: () => applyChanges(trees, from, to, root) };
}

const everyKind = () =>
  change(
    {
      text: lines(),
      image: Buffer.from([0, 1]),
      'run.sh': 'x',
      'old/name': lines({ 0: 'moved' }),
      file: 'f',
      'dir/x': 'x',
    },
    (copy) => {
      for (const path of ['old', 'file', 'dir']) fs.rmSync(join(copy, path), { recursive: true });
      writeFiles(copy, {
        text: lines({ 1: 'patched' }),
        image: Buffer.from([0, 2, 255]),
        'new/name': lines({ 0: 'moved' }),
      });
      writeFiles(copy, { 'file/inside': 'now a folder', dir: 'now a file', empty: '' });
      fs.chmodSync(join(copy, 'run.sh'), 0o755);
      fs.symlinkSync('text', join(copy, 'link'));
    },
  );

describe('applying a change', () => {
  it('carries binary files, modes, links, renames and changes of type', async () => {
    const { root, copy, apply } = await everyKind();
    expect(await apply()).toEqual([]);
    expect(contents(root)).toEqual(contents(copy));
    expect(fs.existsSync(join(root, 'old'))).toBe(false);
  });

  it("keeps the user's edits, permissions and index", async () => {
    const { root, apply } = await everyKind();
    writeFiles(root, { text: lines({ 18: 'staged' }), mine: 'mine' });
    git(root, 'add', 'text');
    fs.chmodSync(join(root, 'text'), 0o600);
    const metadata = contents(join(root, '.git'));
    expect(await apply()).toEqual([]);
    expect(contents(root)).toMatchObject({ text: lines({ 1: 'patched', 18: 'staged' }), mine: 'mine' });
    expect(fs.statSync(join(root, 'text')).mode & 0o777).toBe(0o600);
    expect(contents(join(root, '.git'))).toEqual(metadata);
  });

  it('finishes what a crash left half done, and then changes nothing more', async () => {
    const { root, copy, apply } = await everyKind();
    fs.rmSync(join(root, 'old'), { recursive: true });
    writeFiles(root, { text: lines({ 1: 'patched' }), '.belay-draft': 'half' });
    expect([await apply(), await apply()]).toEqual([[], []]);
    expect(contents(root)).toEqual(contents(copy));
  });

  it.each([
    ['text', 'the same part', (root) => writeFiles(root, { text: lines({ 1: 'mine' }) })],
    ['image', 'the same part', (root) => writeFiles(root, { image: Buffer.from([0, 9]) })],
    ['text', 'you have deleted it', (root) => fs.rmSync(join(root, 'text'))],
    ['old/name', 'removes or renames', (root) => writeFiles(root, { 'old/name': 'mine' })],
    ['empty', 'another file', (root) => writeFiles(root, { empty: 'mine' })],
    ['dir', 'something else', (root) => writeFiles(root, { 'dir/mine': 'mine' })],
    ['new/name', 'not a folder', (root) => fs.symlinkSync(folder(), join(root, 'new'))],
  ])('explains a conflict in %s (%s), and changes nothing', async (path, cause, meddle) => {
    const { root, apply } = await everyKind();
    meddle(root);
    const before = contents(root);
    expect(await apply()).toEqual([{ path, cause: expect.stringContaining(cause) }]);
    expect(contents(root)).toEqual(before);
  });

  it('applies changes that come at once one after the other', async () => {
    const { root, trees, from } = await change({ text: lines() }, () => {});
    const edits = { 2: 'first', 8: 'second', 14: 'third' };
    const applying = Object.entries(edits).map(async ([line, text]) => {
      const to = await snapshotFolder(trees, folder({ text: lines({ [line]: text }), [text]: text }), '/nowhere');
      return () => applyChanges(trees, from, to, root);
    });
    expect(await Promise.all((await Promise.all(applying)).map((apply) => apply()))).toEqual([[], [], []]);
    expect(contents(root)).toEqual({ text: lines(edits), first: 'first', second: 'second', third: 'third' });
  });

  it('changes nothing if the user saves a file after it was read', async () => {
    const { root, trees, from, to } = await everyKind();
    const before = contents(root);
    const conflicts = await applySpans(trees, [{ from, to }], root, {
      onReady: async () => writeFiles(root, { text: 'mine' }),
    });
    expect([conflicts, contents(root)]).toMatchObject([[{ path: 'text' }], { ...before, text: 'mine' }]);
  });

  it('takes everything back when a write fails midway', async () => {
    const { root, apply } = await change({ a: '1', b: '1', 'z/c': '1' }, (copy) => {
      writeFiles(copy, { a: '2', 'new/file': '2', 'z/c': '2' });
      fs.rmSync(join(copy, 'b'));
    });
    writeFiles(root, { 'z/.belay-draft/obstacle': '' });
    const before = contents(root);
    expect(await apply()).toMatchObject([{ path: 'z/c' }]);
    expect(contents(root)).toEqual(before);
  });
});

describe('a patch', () => {
  it('gives the same files through git apply', async () => {
    const { root, copy, trees, from, to } = await everyKind();
    git(root, 'apply', join(folder({ patch: await patchBetween(trees, from, to) }), 'patch'));
    expect(contents(root)).toEqual(contents(copy));
  });

  it('is taken by git apply in a subfolder of a repository', async () => {
    const { root, copy, trees, from, to } = await everyKind();
    const inner = join(repository({ other: '' }), 'packages/a shop');
    fs.cpSync(root, inner, { recursive: true, filter: (path) => !path.endsWith('/.git') });
    git(inner, 'apply', join(folder({ patch: await patchFor(inner, trees, from, to) }), 'patch'));
    expect(contents(inner)).toEqual(contents(copy));
  });

  it('has a diffstat that names renames and binary files', async () => {
    const { trees, from, to } = await everyKind();
    expect(await diffstat(trees, from, to)).toEqual(
      expect.arrayContaining([
        { path: 'image' },
        { path: 'new/name', renamedFrom: 'old/name', added: 0, removed: 0 },
        { path: 'text', added: 1, removed: 1 },
      ]),
    );
  });
});
