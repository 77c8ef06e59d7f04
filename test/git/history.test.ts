import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { lendGit } from '../../src/git/disposable.ts';
import { historyOf } from '../../src/git/history.ts';
import { treeAt } from '../../src/git/revision.ts';
import { snapshotFolder } from '../../src/git/snapshot.ts';
import { checkOut, openTrees } from '../../src/git/trees.ts';
import { contents, folder, git, repository, writeFiles } from '../support/files.ts';

const newTrees = () => openTrees(join(folder(), 'trees.git'));

function commit(root, subject, files) {
  git(writeFiles(root, files), 'add', '-A');
  git(root, 'commit', '-qm', subject);
}

/** Three commits, of which the second is tagged. */
function tagged() {
  const root = repository({ 'app/a': 'one\n', 'docs/b': 'b' });
  commit(root, 'Second', { 'app/a': 'one\ntwo\n' });
  git(root, 'tag', '-am', 'Release', 'v2.3.0');
  commit(root, 'Third', { 'docs/b': 'better' });
  git(root, 'config', 'uploadpack.allowFilter', 'true');
  return root;
}

function clone(origin, ...options) {
  const root = folder();
  git(root, 'clone', '-q', ...options, `file://${origin}`, '.');
  return root;
}

/** A checkout of the folder as Belay makes it. */
async function lent(from, given) {
  const [trees, root] = [given ?? (await newTrees()), folder()];
  const tree = await snapshotFolder(trees, from, '/nowhere');
  await checkOut(trees, tree, root);
  await lendGit(trees, tree, root, await historyOf(trees, from));
  return root;
}

const story = (root) =>
  [
    ['describe', '--tags', '--always', '--dirty'],
    ['log', '--format=%H %s'],
    ['branch', '--show-current'],
    ['status', '-s'],
  ].map((args) => git(root, ...args));

describe("a checkout has the user's history", () => {
  const origin = tagged();
  const kinds = {
    'a plain clone': () => clone(origin),
    'a clone that borrows its objects': () => clone(origin, '--reference', origin),
    'a shallow clone': () => clone(origin, '--depth=2'),
    'a clone without blobs': () => clone(origin, '--filter=blob:none'),
    'a clone without trees': () => clone(origin, '--filter=tree:0'),
    'a detached HEAD': () => clone(origin, '--branch=v2.3.0'),
    'a sparse, partial clone': () => {
      const root = clone(origin, '--filter=blob:none', '--sparse');
      git(root, 'sparse-checkout', 'set', 'app');
      return root;
    },
    'a linked worktree': () => {
      const root = folder();
      git(clone(origin), 'worktree', 'add', '-qb', 'feature', root);
      return root;
    },
    'a submodule': () => {
      const outer = repository({ a: '' });
      git(outer, 'submodule', 'add', origin, 'lib');
      return join(outer, 'lib');
    },
  };

  it.each(Object.keys(kinds))('of %s, in which nothing seems changed or is fetched', async (kind) => {
    const [root, trees] = [kinds[kind](), await newTrees()];
    const objects = git(root, 'count-objects', '-v');
    expect(story(await lent(root, trees))).toEqual(story(root));
    const now = await snapshotFolder(trees, root, '/nowhere');
    expect(await treeAt(trees, root, now)).toBe(now);
    expect(git(root, 'count-objects', '-v')).toBe(objects);
  });

  it('of a subfolder, under the paths that it has there', async () => {
    const [app, root] = [join(origin, 'app'), await lent(join(origin, 'app'))];
    expect(story(root)).toEqual(story(app));
    expect(git(root, 'log', '--format=%s', '--', 'a')).toBe('Second\nStart\n');
    expect(git(root, 'blame', 'a')).toBe(git(app, 'blame', 'a'));
  });

  it('with the same version whatever is uncommitted, and a reset keeps that work', async () => {
    const root = await lent(writeFiles(clone(origin, '--branch=v2.3.0'), { 'app/a': 'mine', new: 'mine' }));
    git(root, 'reset', '--hard');
    expect(git(root, 'describe', '--dirty')).toBe('v2.3.0\n');
    expect(contents(root)).toMatchObject({ 'app/a': 'mine', new: 'mine' });
  });

  it('as it grows at either end', async () => {
    const [root, trees] = [clone(origin, '--depth=1'), await newTrees()];
    await lent(root, trees);
    git(root, 'fetch', '-q', '--unshallow', '--tags');
    expect(story(await lent(root, trees))).toEqual(story(root));
    commit(root, 'Many', Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`many/${n}`, String(n)])));
    const copy = await lent(root, trees);
    expect(story(copy)).toEqual(story(root));
    expect(git(copy, 'show', 'v2.3.0:docs/b')).toBe('b');
  });

  it('without their settings, hooks, logins or stashes', async () => {
    const root = writeFiles(clone(origin), { '.git/hooks/pre-commit': 'canary', 'app/a': 'canary' });
    git(root, 'stash');
    git(root, 'remote', 'set-url', 'origin', 'https://me:canary@example.invalid/shop');
    git(root, 'gc', '-q');
    const copy = await lent(root);
    expect(git(copy, 'cat-file', '--batch-all-objects', '--batch')).not.toContain('canary');
    expect(JSON.stringify(contents(join(copy, '.git')))).not.toMatch(/canary|stash/);
    expect(existsSync(join(copy, '.git/hooks'))).toBe(false);
    expect(git(copy, 'remote', 'get-url', 'origin')).toBe('https://example.invalid/shop\n');
  });

  it('unless there is none, or the repository around the folder ignores it', async () => {
    const unborn = folder({ a: '' });
    git(unborn, 'init', '-q');
    const ignored = join(writeFiles(repository({ '.gitignore': 'scratch' }), { 'scratch/a': '' }), 'scratch');
    for (const root of [folder({ a: '' }), unborn, ignored]) {
      expect(git(await lent(root), 'log', '--format=%s')).toBe('Base\n');
    }
  });
});
