// An agent changes a manifest, and the host installs and updates the lock file.
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { afterAll, expect, it } from 'vitest';
import { downloadsIn } from '../../src/tools/commands/downloads.ts';
import { relock } from '../../src/verify/relock/relock.ts';
import { survey } from '../../src/verify/survey.ts';
import { FILES, FINISH, task, writing } from '../shells/cli/shop.ts';
import { calling } from '../support/belay.ts';
import { contents, folder, repository, writeFiles } from '../support/files.ts';
import { hasBubblewrap, needing, works } from '../support/programs.ts';
import { project, RIGHT } from '../verify/project.ts';
import { SHOP as GO_SHOP, goProxy, USES_PLUS } from '../verify/toolchains/go-project.ts';
import { hasWheels, index } from '../verify/toolchains/python-index.ts';
import { cargoRegistry, cargoToml, NEEDS_PLUS, SHOP as RUST_SHOP } from '../verify/toolchains/rust-project.ts';
import { workspace } from './workspace.ts';

const plus = { name: 'plus', version: '1.0.0', type: 'module' };
const archive = execFileSync('tar', ['cz', 'package'], {
  cwd: folder({ 'package/package.json': plus, 'package/index.js': RIGHT }),
});
const server = createServer(({ url }, response) => {
  const version = {
    ...plus,
    dist: { tarball: `${registry}plus/-/plus-1.0.0.tgz`, shasum: createHash('sha1').update(archive).digest('hex') },
  };
  if (url.endsWith('.tgz')) response.end(archive);
  else if (url !== '/plus') response.writeHead(404).end('{}');
  else response.end(JSON.stringify({ name: 'plus', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }));
});
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
afterAll(() => server.close());
const registry = `http://127.0.0.1:${server.address().port}/`;
const NPMRC = { '.npmrc': `registry=${registry}\n` };

const manifest = (dependencies) =>
  JSON.stringify({ name: 'shop', license: 'MIT', ...FILES['package.json'], dependencies }, null, '\t');

/** The files once the user has run a command among them. */
async function byHand(files, command, env = {}) {
  const cwd = folder(files);
  await promisify(execFile)('sh', ['-c', command], { cwd, env: { ...process.env, HOME: folder(NPMRC), ...env } });
  return contents(cwd, { except: /node_modules|target/ });
}

needing('bwrap', hasBubblewrap)(
  'a task mends a dependency that does not install, uses it, and delivers the lock file as npm writes it',
  async () => {
    const before = await byHand({ ...FILES, 'package.json': manifest() }, 'npm install --no-audit');
    const after = await byHand({ ...before, 'package.json': manifest({ plus: '1' }) }, 'npm install --no-audit');
    const load = calling('run', { command: `node -e 'import("plus/index.js").then(() => console.log("loaded"))'` });
    const implement = [
      calling('run', { command: 'cd . && timeout 100 npm install plus 2>&1 | tail -0' }),
      writing('package.json', manifest({ pluss: '1' })),
      load,
      writing('package.json', manifest({ plus: '1.0' })),
      load,
      writing('sum.js', "export { add as sum } from 'plus/index.js';"),
      writing('package.json', manifest({ plus: '1' })),
      FINISH,
    ];
    const { run, json, journal, home, root } = await task({ implement }, { root: repository(before) });
    writeFiles(home, NPMRC);
    const { id, ...result } = await run('--no-proof');
    expect(result).toMatchObject({ code: 0, receipt: { verdict: 'green', dependenciesChanged: true } });

    const entries = await journal(id);
    const [refused, , failed, , loaded] = entries
      .filter(({ type }) => type === 'call-finished')
      .map(({ result }) => result.text);
    expect(refused).toMatch(/Nothing of this command was run.*Edit the manifest/s);
    expect(failed).toMatch(/The host could not install.*404.*pluss/s);
    expect(loaded).toMatch(/The host installed.*updated package-lock.json.*loaded/s);
    expect(JSON.stringify(entries)).toContain('a sandbox with no network');
    await json(['approve', id, '--yes']);
    expect(contents(root)['package-lock.json']).toBe(after['package-lock.json']);
  },
);

for (const [program, lock] of Object.entries({ pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock' })) {
  needing(program)(`updates ${lock}`, async () => {
    const files = { 'package.json': manifest(), [lock]: program === 'pnpm' ? "lockfileVersion: '9.0'\n" : '' };
    const { change, read } = await workspace(files, {
      HOME: folder({ ...NPMRC, '.yarnrc': `registry "${registry}"` }),
    });
    const result = await change({ 'package.json': manifest({ plus: '1' }) }, 'cat node_modules/plus/index.js');
    expect(result).toMatchObject({ ok: true, news: expect.stringContaining(`updated ${lock}`) });
    expect(read(lock)).toContain('plus');
  });
}

needing('go', works('go', 'version'))(
  'keeps a Go requirement that is not yet imported, and updates go.sum',
  async () => {
    const { verifier, change } = await project(GO_SHOP, {}, { ...process.env, ...(await goProxy()).env });
    const { 'go.sum': sums, ...importing } = USES_PLUS;
    const requiring = { 'go.mod': importing['go.mod'] };
    const [base, required, imported] = await Promise.all(
      [{}, requiring, importing].map(async (files) => survey(verifier, await change(files))),
    );
    async function written(before, now) {
      const site = { verifier, folder: folder() };
      expect((await relock(site, { base, before, now })).problems).toEqual([]);
      return contents(site.folder);
    }
    expect(Object.keys(await written(base, required))).toEqual(['go.sum']);
    expect(await written(required, imported)).toEqual({ 'go.sum': sums });
  },
);

needing('cargo')('updates Cargo.lock', async () => {
  const lock = 'version = 3\n\n[[package]]\nname = "shop"\nversion = "1.0.0"\n';
  const { change } = await workspace({ ...RUST_SHOP, 'Cargo.lock': lock }, (await cargoRegistry()).env);
  const result = await change({ 'Cargo.toml': cargoToml('shop', NEEDS_PLUS) }, 'cargo tree --locked');
  expect(result).toMatchObject({ ok: true, output: expect.stringContaining('plus v1.0.0') });
});

needing('uv and the Python wheels', hasWheels && works('uv', '--version'))('updates uv.lock', async () => {
  const { env } = await index();
  const pyproject = (needs) =>
    `[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = [${needs}]\n`;
  const files = { 'pyproject.toml': pyproject(''), 'test_a.py': 'import unittest\n' };
  const { change, read } = await workspace(await byHand(files, 'uv lock', env), env);
  const result = await change({ 'pyproject.toml': pyproject('"iniconfig"') }, 'python -c "import iniconfig"');
  expect(result).toMatchObject({ ok: true, news: expect.stringContaining('updated uv.lock') });
  expect(read('uv.lock')).toContain('name = "iniconfig"');
});

it('knows a command that downloads packages from one that only mentions it', () => {
  const downloading = [
    'npm ci',
    'yarn',
    'CI=1 pnpm --filter a add b',
    '(.venv/bin/python -m pip install x) | tail',
    'go get x',
  ];
  const others = [
    'npm test',
    'npm run install',
    'yarn -v',
    'command -v yarn',
    'echo npm install',
    'npm i --offline',
    'go mod tidy',
    'A=1',
  ];
  expect([...downloading, ...others].filter(downloadsIn)).toEqual(downloading);
  const local = ['npm install x | tail', 'yarn', 'uv add x', '.venv/bin/pip install x'];
  const elsewhere = ['npm i -g x', 'pip install x', 'cargo add x', 'npm ci && go get x'];
  expect([...local, ...elsewhere].filter((line) => downloadsIn(line) === 'into the project')).toEqual(local);
});
