import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { readExactly, wasSteady } from '../../src/sandbox/exact.ts';
import { save } from '../../src/tools/save.ts';
import { contents, folder } from '../support/files.ts';
import { SECRET, workbench } from './workbench.ts';

const failing = (reason) => ({ failed: true, text: expect.stringContaining(reason) });

it('stays inside the workspace, whatever the links', async () => {
  const outside = folder({ f: 'x' });
  const { root, call } = workbench();
  symlinkSync(outside, join(root, 'parent'));
  symlinkSync(join(outside, 'new'), join(root, 'dangling'));
  for (const path of ['../f', join(outside, 'f'), 'parent/f', 'parent/a/b', 'dangling', `${root}-twin/f`]) {
    for (const name of ['read', 'ls', 'grep', 'write']) {
      expect(await call(name, { path, pattern: 'x', content: '' })).toEqual(failing('outside the workspace'));
    }
  }
  expect(readdirSync(outside)).toEqual(['f']);
  expect((await call('write', { path: join(root, 'a/b'), content: 'é' })).text).toBe('Wrote 2 bytes to a/b.');
});

it('resolves a path again after approval', async () => {
  const { root, prepare } = workbench();
  const { execute } = await prepare('write', { path: 'a/f', content: '' });
  symlinkSync(folder(), join(root, 'a'));
  expect(await execute()).toEqual(failing('outside'));
});

it('keeps out of git and hidden folders', async () => {
  const root = folder({ 'my state/f': 'x', a: 'x' });
  const { call } = workbench({}, { root, hidden: [join(root, 'my state')] });
  for (const path of ['.git/config', 'sub/.GIT/hooks/x', '.git']) {
    expect(await call('write', { path, content: '' })).toEqual(failing('read-only'));
  }
  expect(await call('read', { path: 'my state/f' })).toEqual(failing('private'));
  expect((await call('grep', { pattern: 'x' })).text).toBe('a:1:x');
});

it("keeps out of the home's dotfiles", async () => {
  const root = folder({ '.private/f': 'x', 'project/.f': 'x' });
  process.env.HOME = root;
  const { call } = workbench({}, { root });
  expect(await call('read', { path: '.private/f' })).toEqual(failing('private'));
  expect((await call('glob', { pattern: '*' })).text).toBe('project/.f');
});

it('refuses FIFOs and binary files', async () => {
  const { root, call } = workbench({ binary: 'a\0b' });
  execFileSync('mkfifo', [join(root, 'fifo')]);
  for (const name of ['read', 'grep', 'write', 'edit']) {
    const args = { path: 'fifo', pattern: 'x', content: '', old_str: 'a', new_str: 'b' };
    expect(await call(name, args)).toEqual(failing('not a regular file'));
  }
  expect(await call('read', { path: 'binary' })).toEqual(failing('binary'));
  expect(await call('read', { path: 'gone' })).toEqual(failing('gone does not exist'));
});

it('reads by 1-based lines and says how to go on', async () => {
  const { call } = workbench({ f: 'a\nb\nc\n' });
  expect((await call('read', { path: 'f' })).text).toBe('1\ta\n2\tb\n3\tc\n');
  expect((await call('read', { path: 'f', offset: '2', limit: 1 })).text).toMatch(/^2\tb\n\[.*offset 3\.\]$/);
  expect(await call('read', { path: 'f', offset: 4 })).toEqual(failing('last line is 3'));
});

it('takes out the line numbers that a model copies, but not those of a table', async () => {
  const { root, call } = workbench({ 'a.go': 'one\n\n\ttwo\n', 'ids.tsv': '1\tone\n2\ttwo\n' });
  const { text } = await call('read', { path: 'a.go' });
  await call('write', { path: 'b.go', content: text.replace('3\t', 'added\n3\t') });
  await call('edit', { path: 'a.go', old_str: 'ne\n2\n3\t\ttwo', new_str: 'ne\n2\n3\t\t2\n4\tthree' });
  await call('edit', { path: 'ids.tsv', old_str: '2\ttwo', new_str: '2\ttwo\n3\tthree' });
  await call('write', { path: 'new.tsv', content: '1\tone\n' });
  expect(contents(root)).toEqual({
    'a.go': 'one\n\n\t2\nthree\n',
    'b.go': 'one\n\nadded\n\ttwo\n',
    'ids.tsv': '1\tone\n2\ttwo\n3\tthree\n',
    'new.tsv': '1\tone\n',
  });
});

it('redacts a long line before the cut, and pages through all of its blob', async () => {
  const { call } = workbench({ f: `${SECRET}é`.repeat(1000) });
  const { text, blob } = await call('read', { path: 'f' });
  expect(text).not.toMatch(/dummy|789|\ufffd/);
  let whole = '';
  for (let offset = 1; offset; ) {
    const page = (await call('read', { path: `blob:${blob}`, offset })).text;
    whole += page.replace(/\[Lines.*|\n/g, '');
    offset = /offset (\d+)/.exec(page)?.[1];
  }
  expect(whole).toBe(`1\t${'[redacted]é'.repeat(1000)}`);
});

it("searches in order, by the workspace's own ignore files", async () => {
  const names = ['b.ts', 'a.md', '.dot', '.git/f', 'src/c.ts', 'src/built.ts'];
  const files = Object.fromEntries(names.map((name) => [`w/${name}`, '--files\r\n']));
  const root = join(folder({ ...files, '.gitignore': '*', 'w/.gitignore': 'built.ts' }), 'w');
  const { call } = workbench({}, { root });
  const grep = async (args) => (await call('grep', { pattern: '--files$', ...args })).text.replaceAll(':1:--files', '');
  expect(await grep()).toBe('.dot\na.md\nb.ts\nsrc/c.ts');
  expect(await grep({ include: '*.ts' })).toBe('b.ts\nsrc/c.ts');
  expect(await grep({ path: 'src' })).toBe('src/c.ts');
  expect((await call('glob', { pattern: './src/**/*.ts' })).text).toBe('src/c.ts');
  expect((await call('ls', { path: null })).text).toBe('.dot\n.git/\n.gitignore\na.md\nb.ts\nsrc/');
  expect(await call('grep', { pattern: '(' })).toEqual(failing('regex'));
});

it('bounds a search', async () => {
  const { text } = await workbench({ f: 'x\n'.repeat(1e5) }).call('grep', { pattern: 'x' });
  expect(text).toMatch(/f:200:x\n\[Only the first 200/);
});

it('follows no link that a command has put in a path since it was judged', async () => {
  const outside = folder({ f: 'private' });
  const { root, prepare } = workbench({ 'd/f': 'plain', 'e/f': 'other' });
  const [path, { execute }] = [join(root, 'd/f'), await prepare('read', { path: 'd/f' })];
  const since = statSync(join(root, 'e/f')).ctimeMs + 1;
  expect(wasSteady(root, path, since)).toBe(true);
  await sleep(20);

  renameSync(join(root, 'd'), join(root, 'kept'));
  symlinkSync(outside, join(root, 'd'));
  const writes = ['d/f', 'd/new', 'd/sub/new'].map((name) => () => save(join(root, name), Buffer.from('changed')));
  for (const use of [() => readExactly(path), ...writes]) expect(use).toThrow();
  expect([readdirSync(outside), contents(outside)]).toEqual([['f'], { f: 'private' }]);

  rmSync(join(root, 'd'));
  symlinkSync('e', join(root, 'd'));
  expect(await execute()).toEqual(failing('was replaced'));

  // A search can tell afterwards, though the link is gone again.
  rmSync(join(root, 'd'));
  renameSync(join(root, 'kept'), join(root, 'd'));
  expect([wasSteady(root, path, since), wasSteady(root, join(root, 'e/f'), since)]).toEqual([false, true]);
});
