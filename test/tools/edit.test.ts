import { execFileSync, spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { folder } from '../support/files.ts';
import { needing } from '../support/programs.ts';
import { workbench } from './workbench.ts';

async function edited(content, old_str, new_str, replace_all) {
  const { root, call } = workbench({ f: Buffer.from(content, 'latin1') });
  const result = await call('edit', { path: 'f', old_str, new_str, replace_all });
  return { ...result, content: fs.readFileSync(join(root, 'f'), 'latin1') };
}

it.each([
  [
    'a BOM and mixed endings',
    '\xef\xbb\xbfa=1\r\nb=2\r\nc=3\n',
    'a=1\nb=2',
    'a=1\nb=9',
    '\xef\xbb\xbfa=1\r\nb=9\r\nc=3\n',
  ],
  ['legacy bytes', 'caf\xe9\nn=1\n', 'n=1', 'n=2', 'caf\xe9\nn=2\n'],
  ['dollar signs', 'a', 'a', "$& $1 $'", "$& $1 $'"],
  ['CRLF on added lines', 'a\r\nb\r\n', 'a', 'a\nx', 'a\r\nx\r\nb\r\n'],
  ['each ending around an insertion', 'a\r\nb\nc\r\n', 'a\nb\nc', 'a\nx\nb\nc', 'a\r\nx\nb\nc\r\n'],
  ['endings that the model spells out', 'a\r\nb\r\n', 'a\r\n', 'a\n', 'a\nb\r\n'],
])('keeps %s', async (_, before, old, replacement, after) => {
  expect(await edited(before, old, replacement)).toMatchObject({ failed: false, content: after });
});

it.each([
  [
    'no indentation',
    'if a:\n    b()\n    c()\nd()\n',
    'b()\nc()',
    'b()\nif x:\n    c()',
    'if a:\n    b()\n    if x:\n        c()\nd()\n',
  ],
  [
    'spaces for tabs',
    '\tif a {\n\t\tb\n\t}\n',
    '  if a {\n    b\n  }',
    '  if a {\n    if z {\n      b\n    }\n  }',
    '\tif a {\n\t\tif z {\n\t\t\tb\n\t\t}\n\t}\n',
  ],
  [
    'a first line without its indentation',
    '  a = 1 \n  b = 2\n',
    'a = 1\n  b = 2',
    'a = 3\n  b = 4',
    '  a = 3\n  b = 4\n',
  ],
  [
    'too much indentation, in CRLF',
    '\xef\xbb\xbfa\r\nb\r\nc \r\n',
    '  a\n  b\n',
    '  a\n  x\n  b\n',
    '\xef\xbb\xbfa\r\nx\r\nb\r\nc \r\n',
  ],
  ['a blank line too few, to delete', 'a\n  b\n\n  c\nd\n', 'b\nc\n', '', 'a\nd\n'],
])('takes %s where the match is unique', async (_, before, old, replacement, after) => {
  expect(await edited(before, old, replacement)).toMatchObject({ failed: false, content: after });
});

it.each([
  ['x\ny\nx\n', 'x', '2 times in f (lines 1, 3)'],
  ['aaa', 'aa', '2 times'],
  ['a\n  let b = 1;\n  c\n', 'let b = 2;\nc', 'at line 2. Copy it exactly:\n  let b = 1;\n  c'],
  ['  a  b\n\ta  b\n', 'a b', '2 times in f (lines 1, 2), with other whitespace'],
  ['a b\n', 'ab', 'not found'],
  ['caf\xe9', 'caf\ufffd', 'not UTF-8'],
  ['a', '', 'use write'],
])('leaves %j alone and says why %j fails', async (content, old, reason) => {
  expect(await edited(content, old, 'z')).toEqual({ failed: true, content, text: expect.stringContaining(reason) });
});

it('replaces all as replaceAll does, in LF and CRLF files', async () => {
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b', '\n', '$&'), minLength, maxLength });
  const property = fc.asyncProperty(
    text(0, 12),
    text(1, 3),
    text(0, 4),
    fc.boolean(),
    async (rest, old, next, crlf) => {
      const lines = `\n${rest}${old}${rest}`;
      const saved = (content) => `\xff${crlf ? content.replaceAll('\n', '\r\n') : content}\xfe`;
      expect((await edited(saved(lines), old, next, true)).content).toBe(saved(lines.split(old).join(next)));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it.each([
  ['symbolic', fs.symlinkSync],
  ['hard', fs.linkSync],
])('keeps mode, owner and a %s link', async (_, link) => {
  const { root, call } = workbench({ real: 'one one' });
  const [real, alias] = [join(root, 'real'), join(root, 'alias')];
  link(real, alias);
  fs.chmodSync(real, 0o751);
  if (process.getuid() === 0) fs.chownSync(real, 1234, 1234);
  const { mode, uid, gid, nlink } = fs.statSync(real);
  for (const [old_str, new_str] of [
    ['one one', 'a longer text'],
    ['a longer text', 'two'],
  ]) {
    await call('edit', { path: 'alias', old_str, new_str });
    expect(fs.readFileSync(real, 'utf8')).toBe(new_str);
  }
  expect(fs.statSync(alias)).toMatchObject({ mode, uid, gid, nlink, ino: fs.statSync(real).ino });
  expect(fs.readdirSync(root)).toEqual(['alias', 'real']);
});

/** A program that saves this many bytes to the file that it is given. */
async function saver(size) {
  const outfile = join(folder(), 'save.mjs');
  const contents = `import { save } from './save.ts'; save(process.argv[2], Buffer.alloc(${size}));`;
  const stdin = { contents, resolveDir: join(import.meta.dirname, '../../src/tools') };
  await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}

it.each(['single', 'linked'])('leaves a %s file whole when a write fails half-way', async (name) => {
  const root = folder({ single: 'old', linked: 'old' });
  fs.linkSync(join(root, 'linked'), join(root, 'twin'));
  const outfile = await saver(1e6);
  const limited = ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, outfile, join(root, name)];
  expect(String(spawnSync('sh', limited).stderr)).toContain('EFBIG');
  expect(fs.readFileSync(join(root, name), 'utf8')).toBe('old');
  expect(fs.readdirSync(root)).toEqual(['linked', 'single', 'twin']);
});

it('finishes writing a hard-linked file when it is killed half-way', async () => {
  const root = folder({ linked: 'old' });
  fs.linkSync(join(root, 'linked'), join(root, 'twin'));
  const size = 30e6;
  const program = await saver(size);
  const child = spawn(process.execPath, [program, join(root, 'linked')], { detached: true });
  const deadline = Date.now() + 30_000;
  while (fs.statSync(join(root, 'twin')).size === 3 && Date.now() < deadline);
  process.kill(-child.pid, 'SIGKILL');
  await vi.waitFor(() => expect(fs.readdirSync(root)).toEqual(['linked', 'twin']), 30_000);
  expect(fs.readFileSync(join(root, 'twin')).equals(Buffer.alloc(size))).toBe(true);
});

needing('setfattr')('keeps extended attributes', async () => {
  const { root, call } = workbench({ f: 'one' });
  const attribute = (program, ...args) =>
    execFileSync(program, ['-n', 'user.origin', ...args, join(root, 'f')], { stdio: 'pipe' });
  attribute('setfattr', '-v', 'here');
  await call('edit', { path: 'f', old_str: 'one', new_str: 'two' });
  expect([fs.readFileSync(join(root, 'f'), 'utf8'), String(attribute('getfattr', '--only-values'))]).toEqual([
    'two',
    'here',
  ]);
});
