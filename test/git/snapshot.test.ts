import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { lendGit } from '../../src/git/disposable.ts';
import { snapshotFolder, snapshotWorkspace } from '../../src/git/snapshot.ts';
import { changesBetween, checkOut, editTree, openTrees } from '../../src/git/trees.ts';
import { contents, folder, git, repository, writeFiles } from '../support/files.ts';

const newTrees = () => openTrees(join(folder(), 'trees.git'));

async function filesOf(trees, tree) {
  const copy = folder();
  await checkOut(trees, tree, copy);
  return contents(copy);
}

async function snapshotOf(root, except = '/nowhere') {
  const trees = await newTrees();
  return filesOf(trees, await snapshotFolder(trees, root, except));
}

describe("a snapshot of the user's folder", () => {
  it('stores nothing from outside when a folder is swapped just while git reads it', async () => {
    const [root, outside] = [repository({ 'sub/é': 'inside', other: 'steady' }), folder({ 'sub/é': 'private' })];
    symlinkSync('é', join(root, 'sub/link'));
    const swap = `mv '${root}/sub' '${outside}/held'; mv '${outside}/sub' '${root}'; mv '${outside}/held' '${outside}/sub'`;
    const programs = folder();
    const script = [`PATH='${process.env.PATH}'`, 'case "$*" in *--add*--stdin) ;; *) exec git "$@" ;; esac'];
    writeFileSync(join(programs, 'git'), ['#!/bin/sh', ...script, swap, 'git "$@"', swap].join('\n'), { mode: 0o755 });
    symlinkSync('elsewhere', join(outside, 'sub/link'));
    vi.stubEnv('PATH', `${programs}:${process.env.PATH}`);
    onTestFinished(() => vi.unstubAllEnvs());
    const trees = await newTrees();
    const tree = await snapshotFolder(trees, root, '/nowhere');
    const shown = ['sub/é', 'sub/link', 'other'].map((path) => git(trees.gitDir, 'show', `${tree}:${path}`));
    expect(shown).toEqual(['inside', 'é', 'steady']);
    expect(git(trees.gitDir, 'cat-file', '--batch-all-objects', '--batch')).not.toMatch(/private|elsewhere/);
  });

  it('has uncommitted work and tracked files that are ignored, and changes nothing', async () => {
    const root = repository({ '.gitignore': '*.log\n', 'kept.log': 'tracked', a: 'old', gone: '' });
    writeFiles(root, { staged: '1', '.git/info/exclude': 'private\n' });
    git(root, 'add', 'staged');
    writeFiles(root, { a: 'new', staged: '2', fresh: '3', 'other.log': '', private: '', 'node_modules/x/i.js': '' });
    rmSync(join(root, 'gone'));
    const before = contents(root, { except: null });
    expect(await snapshotOf(root)).toEqual({
      '.gitignore': '*.log\n',
      'kept.log': 'tracked',
      a: 'new',
      staged: '2',
      fresh: '3',
    });
    expect(contents(root, { except: null })).toEqual(before);
  });

  it('takes a folder outside git, without the state folder inside it', async () => {
    const root = folder({ '.gitignore': 'out/\r\n', 'out/x': '', 'a b/ü\n.txt': 'odd', 'state/belay.db': '' });
    expect(await snapshotOf(root, join(root, 'state'))).toEqual({ '.gitignore': 'out/\r\n', 'a b/ü\n.txt': 'odd' });
    expect(existsSync(join(root, '.git'))).toBe(false);
  });

  it('takes an empty folder, part of a repository, and a folder that its repository ignores', async () => {
    const root = repository({ '.gitignore': '*.tmp\nscratch\n', 'app/a': 'a', b: 'b' });
    writeFiles(root, { 'app/x.tmp': '', 'scratch/c': 'c' });
    expect(await snapshotOf(folder())).toEqual({});
    expect(await snapshotOf(join(root, 'app'))).toEqual({ a: 'a' });
    expect(await snapshotOf(join(root, 'scratch'))).toEqual({ c: 'c' });
  });

  it("has a submodule's files, and leaves its metadata alone", async () => {
    const root = repository({ a: 'a' });
    git(root, 'submodule', 'add', repository({ '.gitignore': 'lib.js', 'lib.js': 'lib' }), 'vendor/lib');
    writeFiles(root, { 'vendor/lib/new.js': 'new' });
    const before = contents(root, { except: null });
    expect(await snapshotOf(root)).toMatchObject({ 'vendor/lib/lib.js': 'lib', 'vendor/lib/new.js': 'new' });
    expect(contents(root, { except: null })).toEqual(before);
  });

  it('keeps exact bytes, and runs no filter, hook or monitor', async () => {
    const files = {
      '.gitattributes': '* text=auto eol=lf ident\n*.bin filter=lfs\n',
      'a.txt': '$Id$\r\n',
      'b.bin': 'big',
    };
    const root = repository(files);
    const marker = join(folder(), 'ran');
    for (const key of ['filter.lfs.clean', 'filter.lfs.smudge', 'core.fsmonitor'])
      git(root, 'config', key, `touch ${marker}`);
    expect(await snapshotOf(root)).toEqual(files);
    expect(existsSync(marker)).toBe(false);
  });

  it('keeps a link as a link, even where a tracked folder used to be', async () => {
    const root = repository({ 'lib/secret': 'tracked' });
    const outside = folder({ secret: 'outside' });
    rmSync(join(root, 'lib'), { recursive: true });
    symlinkSync(outside, join(root, 'lib'));
    expect(await snapshotOf(root)).toEqual({ lib: `-> ${outside}` });
  });

  it.runIf(process.platform === 'linux')('keeps a name that is not UTF-8', async () => {
    const [root, copy, trees] = [folder(), folder(), await newTrees()];
    writeFileSync(Buffer.from(`${root}/caf\xe9`, 'latin1'), '');
    await checkOut(trees, await snapshotFolder(trees, root, '/nowhere'), copy);
    expect(readdirSync(copy, 'latin1')).toEqual(['caf\xe9']);
  });

  it.runIf(process.platform === 'linux')('tells apart, and can put back, names that are not UTF-8', async () => {
    const [root, trees] = [folder(), await newTrees()];
    const write = (content) => {
      for (const name of ['\xe9', '\xe8', '\xef\xbf\xbde9'])
        writeFileSync(Buffer.from(`${root}/${name}`, 'latin1'), content);
      return snapshotFolder(trees, root, '/nowhere');
    };
    const [before, after] = [await write('old'), await write('new')];
    const originals = new Map((await changesBetween(trees, before, after)).map((each) => [each.path, each.before]));
    expect(originals.size).toBe(3);
    expect(await editTree(trees, after, originals)).toBe(before);
  });

  it('sees an edit of the same size made right after the last one', async () => {
    const [root, trees] = [folder(), await newTrees()];
    for (const a of ['1', '2', '3']) {
      expect(await filesOf(trees, await snapshotFolder(trees, writeFiles(root, { a }), '/nowhere'))).toEqual({ a });
    }
  });
});

describe('a workspace', () => {
  async function workspace(files) {
    const [trees, root, index] = [await newTrees(), folder(), join(folder(), 'index')];
    const base = await snapshotFolder(trees, repository(files), '/nowhere');
    await checkOut(trees, base, root, index);
    await lendGit(trees, base, root);
    return { root, snapshot: async () => filesOf(trees, await snapshotWorkspace(trees, root, base, index)) };
  }

  it('has a working git, whose commits and settings the host does not read', async () => {
    const { root, snapshot } = await workspace({ '.gitignore': '*.log', 'kept.log': 'old', a: 'old' });
    writeFiles(root, { a: 'new', 'kept.log': 'new', b: 'added', '.git/info/exclude': 'b' });
    expect(git(root, 'status', '--short')).toBe(' M a\n M kept.log\n');
    git(root, 'commit', '-qam', 'Mine');
    const marker = join(folder(), 'ran');
    git(root, 'config', 'core.fsmonitor', `touch ${marker}`);
    expect(await snapshot()).toEqual({ '.gitignore': '*.log', 'kept.log': 'new', a: 'new', b: 'added' });
    expect(existsSync(marker)).toBe(false);
  });

  it("ignores what git would ignore in the user's folder, whichever file says so", async () => {
    const home = folder({ '.config/git/ignore': '*.swp\n*.bak\n/packages/app/mine\n' });
    vi.stubEnv('XDG_CONFIG_HOME', join(home, '.config'));
    vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
    onTestFinished(() => vi.unstubAllEnvs());
    const rules = [
      '\ufeffdist/',
      '/top',
      'packages/*/out',
      '**/gen/*.js',
      'packages/**/tmp/  ',
      'other/app/a',
      '*.log',
    ];
    const checkout = repository({
      '.gitignore': [...rules, '!keep.bak', 'packages/[a-c]p?/deep/**', '# comment'].join('\r\n'),
      'packages/.gitignore': '/app/near\n!wanted.log\n',
      'packages/app/.gitignore': '!own.log\n',
    });
    const app = join(writeFiles(checkout, { '.git/info/exclude': 'packages/app/private\n' }), 'packages/app');
    const [trees, root] = [await newTrees(), folder()];
    const base = await snapshotFolder(trees, app, '/nowhere');
    await checkOut(trees, base, root);
    await lendGit(trees, base, root);

    const names =
      'dist/a top out/a sub/out/a gen/a.js sub/gen/a.js gen/a.ts tmp/a sub/tmp/a a a.log wanted.log own.log';
    const more = 'a.swp a.bak keep.bak mine private near sub/near deep/er/a';
    const files = Object.fromEntries(`${names} ${more}`.split(' ').map((name) => [name, '']));
    const untracked = (at) =>
      git(writeFiles(at, files), 'ls-files', '--others', '--exclude-standard').trim().split('\n');
    const kept = untracked(app);
    expect(kept).toEqual(['a', 'gen/a.ts', 'keep.bak', 'own.log', 'sub/near', 'sub/out/a', 'top', 'wanted.log']);
    expect(untracked(root)).toEqual(kept);
    const tree = await snapshotWorkspace(trees, root, base, join(folder(), 'index'));
    expect((await changesBetween(trees, base, tree)).map(({ path }) => path)).toEqual(kept);
  });

  it('gives the files of a repository made inside it, and takes a folder in place of a file', async () => {
    const { root, snapshot } = await workspace({ a: 'file' });
    rmSync(join(root, 'a'));
    writeFiles(root, { 'a/b': 'nested' });
    git(join(root, 'a'), 'init', '-q');
    expect(await snapshot()).toEqual({ 'a/b': 'nested' });
  });
});
