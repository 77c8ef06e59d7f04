import { execFile, execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { bundled } from '../../bin/launch.js';
import { survey } from '../../bin/packages.js';
import { dependencies, optionalDependencies } from '../../package.json';
import { packages as locked } from '../../package-lock.json';
import { calling, model, user } from '../support/belay.ts';
import { contents, folder, writeFiles } from '../support/files.ts';

// A start reads whole parts of the bundle, and one line of source can make that dearer.
const bundle = await bundled('cli');
const parts = readdirSync(bundle).filter((name) => name.endsWith('.js'));
const source = parts.map((name) => readFileSync(join(bundle, name), 'utf8')).join('');

it('is ASCII, which V8 holds in half the room: a regular expression must escape any other character', () => {
  expect(source.match(/.{0,20}\P{ASCII}/gu)).toBeNull();
});

it("leaves out zod's translations, which any use of `z` as a value brings in", () => {
  expect(source.match(/zod\/v4\/locales\/de\.js/g)).toBeNull();
});

it('is read only as far as a command needs it, and can be read on after an update has removed it', async () => {
  const [top, cwd] = [folder(), folder({ 'a.txt': 'old' })];
  const ready = join(top, 'dist/cli/ready-1');
  cpSync('bin', join(top, 'bin'), { recursive: true });
  cpSync('package.json', join(top, 'package.json'));
  symlinkSync(resolve('node_modules'), join(top, 'node_modules'));
  for (const name of parts) cpSync(join(bundle, name), join(ready, name));
  async function ask(script) {
    const words = [join(top, 'bin/belay.js'), 'ask', 'go', '--auto-accept', 'all', ...(await model(script)).flags];
    await promisify(execFile)(process.execPath, words, { cwd, env: user().env });
  }

  await ask([calling('read', { path: 'a.txt' }), { text: 'Scripted answer.' }]);
  expect(readdirSync(ready).filter((name) => !parts.includes(name))).toEqual([expect.stringMatching(/^ask-main-/)]);
  await ask(({ messages }) => {
    rmSync(ready, { recursive: true, force: true });
    return messages.length === 1 ? calling('write', { path: 'b.txt', content: 'new' }) : { text: 'Scripted answer.' };
  });
  expect(contents(cwd)).toEqual({ 'a.txt': 'old', 'b.txt': 'new' });
});

// npm reads no lock file when it installs from a git URL.
it('has each package that it runs pinned to the locked version, the indirect ones as optional dependencies', async () => {
  const pins = (names) => Object.fromEntries(names.map((name) => [name, locked[`node_modules/${name}`].version]));
  const used = (await survey()).packages.map((path) => JSON.parse(readFileSync(`${path}/package.json`, 'utf8')));
  const indirect = used.map(({ name }) => name).filter((name) => !dependencies[name]);
  expect(dependencies).toEqual(pins(Object.keys(dependencies)));
  expect(optionalDependencies).toEqual(pins(indirect));

  // A second version cannot be pinned. The first of these is the last of its major version, and pi-tui pins the other.
  const pinned = { ...dependencies, ...optionalDependencies };
  const seconds = used.filter(({ name, version }) => version !== pinned[name]);
  expect(seconds.map(({ name, version }) => `${name}@${version}`).sort()).toEqual([
    'content-type@1.0.5',
    'marked@15.0.12',
  ]);
});

const installed = (path, code) => ({ [`${path}/package.json`]: {}, [`${path}/index.js`]: code });
const saying = (path, word) => installed(path, `module.exports = '${word}';`);

it.each([
  ['a clone', '.'],
  ['a global install', 'lib/node_modules/belay'],
  ['an install as a dependency', 'node_modules/belay', 'node_modules'],
])(
  'is made again in %s when the source or a package changes, and only then',
  (_, own, modules = `${own}/node_modules`) => {
    const top = folder({
      [`${own}/package.json`]: {},
      [`${own}/src/program/main.ts`]: "import word from '@some/direct'; console.log(word);",
      ...installed(`${modules}/@some/direct`, "module.exports = require('indirect');"),
      ...saying(`${modules}/indirect`, 'first'),
      ...saying('store/node_modules/indirect', 'linked'),
    });
    cpSync('bin', join(top, own, 'bin'), { recursive: true });
    symlinkSync(resolve('node_modules/esbuild'), join(top, modules, 'esbuild'));
    function startAfter(changes) {
      writeFiles(top, changes);
      return execFileSync(process.execPath, [join(top, own, 'bin/belay.js')], { encoding: 'utf8' }).trim();
    }

    expect([startAfter({}), startAfter(saying(`${modules}/unused`, 'other'))]).toEqual(['first', 'first']);
    expect(readdirSync(join(top, own, 'dist/cli')).filter((name) => name.endsWith('.json'))).toHaveLength(1);
    expect(startAfter(saying(`${modules}/indirect`, 'updated'))).toBe('updated');
    rmSync(join(top, modules, 'indirect'), { recursive: true });
    symlinkSync(join(top, 'store/node_modules/indirect'), join(top, modules, 'indirect'));
    expect(startAfter({})).toBe('linked');
    expect(startAfter(saying(`${modules}/@some/direct/node_modules/indirect`, 'nested'))).toBe('nested');
    // An installer replaces the manifest along with the source.
    const manifest = own === '.' ? {} : { [`${own}/package.json`]: {} };
    expect(startAfter({ ...manifest, [`${own}/src/program/main.ts`]: "console.log('edited');" })).toBe('edited');
  },
);
