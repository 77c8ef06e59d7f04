import { execFile } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseEnv, promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { expect, it } from 'vitest';
import { saveConfig, saveSecret } from '../../src/config/save-config.ts';
import { folder } from '../support/files.ts';

const file = (text) => join(folder({ file: text }), 'file');
const read = (path) => readFileSync(path, 'utf8');
const PLACEHOLDER = ['$', '{DEMO_VALUE}'].join('');

it.each([
  [
    `{"token": "${PLACEHOLDER}",\n  "Model": "a" // why\n}`,
    { model: 'b' },
    `{"token": "${PLACEHOLDER}",\n  "Model": "b" // why\n}`,
  ],
  ['{\r\n  "future": 1 // why\r\n}', { a: 1, b: 2 }, '{\r\n  "a": 1,\r\n  "b": 2,\r\n  "future": 1 // why\r\n}'],
  ['{\n  "a": 1, // one\n  // two\n  "url": "x"\n}', { url: undefined }, '{\n  "a": 1 // one\n  // two\n}'],
  ['{\r\n  "url": "x",\r\n  "a": 1,\r\n}', { url: undefined }, '{\r\n  "a": 1,\r\n}'],
  ['{ /* , */ "url": "x" /* , */ }', { url: undefined, gone: undefined }, '{ /* , */  /* , */ }'],
  ['// empty', { a: 1 }, '// empty\n{\n  "a": 1\n}\n'],
])('changes only what it is asked to in %j', async (before, changes, after) => {
  const path = file(before);
  await saveConfig(path, changes);
  expect(read(path)).toBe(after);
});

it.each(['{"theme":', '[1]'])('leaves %s alone and says why', async (text) => {
  const path = file(text);
  await expect(saveConfig(path, { a: 1 })).rejects.toThrow(path);
  expect([read(path), readdirSync(join(path, '..'))]).toEqual([text, ['file']]);
});

it('writes through a link, and past the lock of a process that died', async () => {
  const root = folder({ real: '{}', 'real.lock': '' });
  symlinkSync('real', join(root, 'link'));
  utimesSync(join(root, 'real.lock'), 1, 1);
  await saveConfig(join(root, 'link'), { a: 1 });
  expect([lstatSync(join(root, 'link')).isSymbolicLink(), JSON.parse(read(join(root, 'real')))]).toEqual([
    true,
    { a: 1 },
  ]);
});

it('loses no key when eight processes save at once', async () => {
  const path = file('{}');
  const contents = `import { saveConfig } from './save-config.ts';
    for (let n = 1; n <= 50; n++) await saveConfig(process.argv[2], { [process.argv[3]]: n });`;
  const outfile = join(folder(), 'save.mjs');
  const stdin = { contents, resolveDir: resolve('src/config') };
  buildSync({ stdin, outfile, bundle: true, platform: 'node', format: 'esm', mainFields: ['module', 'main'] });
  const keys = [...'abcdefgh'];
  await Promise.all(keys.map((key) => promisify(execFile)(process.execPath, [outfile, path, key])));
  expect(JSON.parse(read(path))).toEqual(Object.fromEntries(keys.map((key) => [key, 50])));
});

it.each(['plain', 'a#b c', "it's $&"])('saves the secret %s for its owner only, among the others', async (value) => {
  const path = file('# mine\nexport KEY=old\nOTHER=1');
  await saveSecret(path, 'KEY', value);
  expect([{ ...parseEnv(read(path)) }, statSync(path).mode & 0o777]).toEqual([{ KEY: value, OTHER: '1' }, 0o600]);
  await saveSecret(path, 'KEY', undefined);
  expect(read(path)).toBe('# mine\nOTHER=1\n');
});
