import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { SECRET, workbench } from './workbench.ts';

it('takes the brackets in the names of folders as they stand, and still as a pattern', async () => {
  const names = ['app/[lang]/(shop)/[...slug]/page.tsx', 'app/[lang]/(shop)/cart.ts', 'routes/{-$id}/a.ts', 'b.ts'];
  const { call } = workbench(Object.fromEntries(names.map((name) => [name, 'x'])));
  const glob = async (pattern) => (await call('glob', { pattern })).text.split('\n').sort();
  expect(await glob('app/[lang]/(shop)/**')).toEqual(names.slice(0, 2));
  expect(await glob('app/[lang]/(shop)/[...slug]/*.{ts,tsx}')).toEqual([names[0]]);
  expect(await glob('**/(shop)/[a-c]*.ts')).toEqual([names[1]]);
  expect(await glob('routes/{-$id}/*')).toEqual([names[2]]);
  expect(await glob('@(a|b).ts')).toEqual(['b.ts', names[2]]);
  expect((await call('grep', { pattern: 'x', include: 'app/[lang]/(shop)/*' })).text).toBe(`${names[1]}:1:x`);
});

it('shows a long line around its match, with secrets redacted first', async () => {
  const line = `${'é;'.repeat(100_000)}${SECRET}${' '.repeat(140)}needle()${'b;'.repeat(100_000)}`;
  const { text } = await workbench({ 'app.min.js': line }).call('grep', { pattern: 'needle' });
  expect(text).toMatch(/^app\.min\.js:1:\[\.\.\.\]\[redacted\] +needle\(\)(b;)+\[\.\.\.\]$/);
});

it('says "No matches" only when nothing that it passed over may match', async () => {
  const { root, call } = workbench({
    '.gitignore': 'dist',
    'dist/out.js': 'built',
    'data.bin': '\0packed',
    'src/a': '',
  });
  const grep = async (pattern) => (await call('grep', { pattern })).text;
  const glob = async (pattern) => (await call('glob', { pattern })).text;
  expect([await grep('absent'), await glob('*.absent')]).toEqual(['No matches.', 'No matches.']);
  expect(await grep('built')).toContain('files match: dist/out.js');
  expect(await grep('packed')).toContain('files match: data.bin');
  expect(await glob('dist/*.js')).toContain('files match: dist/out.js');
  expect(await glob('src')).toContain('Its files are src/**');
  expect(await glob('.git/hooks/*')).toContain('.git is not searched');
  symlinkSync('src/a', join(root, 'CLAUDE.md'));
  expect(await glob('*.md')).toContain('Links were not followed: CLAUDE.md');
});

it('names an ignored file that matches while a command runs in the background', async () => {
  const background = { opened: () => ({ running: [{}] }) };
  const { call } = workbench({ '.gitignore': 'dist', 'dist/out.js': 'built' }, { background });
  expect((await call('grep', { pattern: 'built' })).text).toContain('files match: dist/out.js');
});

it('gives the nearest real names for a path that does not exist', async () => {
  const { call } = workbench({ 'src/utils/format.ts': '', 'src/components/Button.tsx': '', 'README.md': '' });
  const nearest = async (name, args) => /nearest names are: ([^\]]*?)\.?\]?$/.exec((await call(name, args)).text)?.[1];
  expect(await nearest('read', { path: 'src/format.js' })).toBe('src/utils/format.ts');
  expect(await nearest('edit', { path: 'src/components/buton.tsx', old_str: 'a', new_str: 'b' })).toBe(
    'src/components/Button.tsx',
  );
  expect(await nearest('ls', { path: 'src/util' })).toBe('src/utils/');
  expect(await nearest('grep', { pattern: 'x', path: 'scr' })).toBe('src/');
  expect(await nearest('glob', { pattern: 'src/component/**' })).toBe('src/components/');
  expect(await nearest('read', { path: 'unrelated.txt' })).toBeUndefined();
});
