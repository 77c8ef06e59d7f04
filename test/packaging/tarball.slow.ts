// What `npm pack` makes, unpacked outside the checkout with nothing beside it but the packages that it declares.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { survey } from '../../bin/packages.js';
import { name, version } from '../../package.json';
import { user, WITH_PROOF } from '../support/belay.ts';
import { folder, writeFiles } from '../support/files.ts';

const { env } = user({ verify: WITH_PROOF });
const top = folder();
const installed = join(top, 'node_modules', name);
const launcher = join(installed, 'bin/belay.js');
const run = (program, args, cwd = top) => execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

function lend(dependency) {
  const link = join(top, 'node_modules', dependency);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(resolve('node_modules', dependency), link);
}

beforeAll(() => {
  run('npm', ['pack', '--offline', '--silent', resolve('.')]);
  mkdirSync(installed, { recursive: true });
  run('tar', ['-xzf', `${name}-${version}.tgz`, '-C', installed, '--strip-components=1']);
  const { dependencies } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  for (const dependency of [...Object.keys(dependencies), '@libsql']) lend(dependency);
});

it('takes a task to a proven patch, and builds nothing', () => {
  const { receipt } = JSON.parse(run(process.execPath, [launcher, 'demo', '--json']));
  expect([receipt.verdict, receipt.proof.level]).toEqual(['green', 'proven']);
  expect(readdirSync(join(installed, 'dist/cli'))).toEqual([expect.stringMatching(/^ready-/)]);
});

it('serves the web app', async () => {
  const server = spawn(process.execPath, [launcher, 'web', '--port', '0'], { cwd: top, env });
  onTestFinished(() => server.kill());
  const [said] = await Promise.race([once(server.stdout, 'data'), once(server.stderr, 'data')]);
  const [origin] = /http:\/\/[^/\s]+/.exec(said);
  expect(await (await fetch(`${origin}/assets/main.js`)).text()).toContain('react');
});

it('can load each module that its bundles leave out', async () => {
  const { modules } = await survey();
  const script = `console.log(${JSON.stringify(modules)}.map(require).length)`;
  expect(Number(run(process.execPath, ['-e', script], join(installed, 'dist')))).toBe(modules.length);
});

it('has the library, with its types', () => {
  for (const dependency of ['zod', '@types/node']) lend(dependency);
  writeFiles(top, { 'use.mjs': `import { openHarness } from '${name}'; console.log(typeof openHarness);` });
  expect(run(process.execPath, ['use.mjs'])).toBe('function\n');
  const strict = ['--noEmit', '--strict', '--checkJs', '--module', 'nodenext', '--types', 'node'];
  expect(run(resolve('node_modules/.bin/tsc'), [...strict, 'use.mjs'])).toBe('');
});

it('holds the licences of the packages whose code it holds', () => {
  const licences = readFileSync(join(installed, 'dist/LICENSES.txt'), 'utf8');
  for (const each of ['react-dom', 'hono', '@vscode/tree-sitter-wasm', '@fontsource-variable/inter']) {
    expect(licences).toContain(readFileSync(`node_modules/${each}/LICENSE`, 'utf8').trim());
  }
});
