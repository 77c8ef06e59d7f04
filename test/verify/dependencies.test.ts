import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { checkOut } from '../../src/git/trees.ts';
import { checkBaseline } from '../../src/verify/baseline.ts';
import { provision } from '../../src/verify/dependencies.ts';
import { folder } from '../support/files.ts';
import { ADDS, flaws, manifest, project, RIGHT, SHOP, TEST, testFile, WRONG } from './project.ts';

// Its install script records what it could see.
const PLUS = execFileSync('tar', ['cz', 'package'], {
  cwd: folder({
    'package/package.json': {
      name: 'plus',
      version: '1.0.0',
      type: 'module',
      scripts: { postinstall: 'env >> built' },
    },
    'package/index.js': RIGHT,
  }),
});
const USES_PLUS = { 'add.js': "export { add } from 'plus/index.js';" };
const needing = (dependencies) => ({ 'package.json': manifest('node --test', { dependencies }) });

/** A registry on loopback that has `plus`, and keeps the credentials that it is sent. */
async function registry() {
  const sent = [];
  const server = createServer(({ url: path, headers }, response) => {
    sent.push(`${path} ${headers.authorization}`);
    const version = { name: 'plus', version: '1.0.0', hasInstallScript: true, dist: { tarball: `${url}plus.tgz` } };
    if (path.endsWith('/plus.tgz')) response.end(PLUS);
    else if (!path.endsWith('/plus')) response.writeHead(404).end('{}');
    else response.end(JSON.stringify({ name: 'plus', versions: { '1.0.0': version } }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  afterAll(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}/`;
  return { url, sent };
}

const [users, other] = [await registry(), await registry()];
const npmrc = `registry=${users.url}\n${users.url.slice(5)}:_authToken=\${NPM_TOKEN}\n`;
const env = { ...process.env, HOME: folder({ '.npmrc': npmrc }), NPM_TOKEN: 'dummy-token' };

it("fetches once with the user's token, and gives each checkout a built copy of its own", async () => {
  const { verifier, base, progress } = await project(needing({ plus: '1' }), {}, env);
  const [first, second] = [folder(), folder()];
  await checkOut(verifier.trees, base, first);
  await provision(verifier, base, first);
  writeFileSync(join(first, 'node_modules/plus/index.js'), WRONG);
  await provision(verifier, base, second);

  expect(users.sent).toContain('/plus Bearer dummy-token');
  expect(progress).toEqual(['Installing node dependencies']);
  expect(readFileSync(join(second, 'node_modules/plus/index.js'), 'utf8')).toBe(RIGHT);
  expect(statSync(join(second, 'node_modules/plus/index.js')).nlink).toBe(1);
  const seen = readFileSync(join(second, 'node_modules/plus/built'), 'utf8');
  expect(seen.match(/^npm_lifecycle_event=/gm)).toHaveLength(1);
  expect(seen).not.toContain('dummy-token');
});

it("lets a project's .npmrc choose a registry, but not send the token there or run code", async () => {
  const own = `registry=${other.url}\n${other.url.slice(5)}:_authToken=\${NPM_TOKEN}\nignore-scripts=false\n`;
  const { verifier, base } = await project({ ...needing({ plus: '1' }), '.npmrc': own }, {}, env);
  const place = folder();
  await provision(verifier, base, place);
  expect(other.sent).toContain('/plus undefined');
  expect(other.sent.join()).not.toContain('dummy-token');
  expect(readFileSync(join(place, 'node_modules/plus/built'), 'utf8')).not.toContain('dummy-token');
});

it('is green for a new dependency, and says that dependencies changed', async () => {
  const { receipt } = await project(SHOP, {}, env);
  const changes = { ...USES_PLUS, ...needing({ plus: 'file:vendor/plus.tgz' }), 'vendor/plus.tgz': PLUS };
  expect(await receipt(changes)).toMatchObject({ verdict: 'green', dependenciesChanged: true, protectedChanges: [] });
});

it('treats a failed install as a problem on the base and as red on a change, and caches neither', async () => {
  const { verifier, change, receipt } = await project(SHOP, {}, env);
  const { problem } = await checkBaseline(verifier, await change(needing({ absent: '1' })));
  expect(problem).toMatch(/^npm install failed:[\s\S]*404[\s\S]*\.npmrc/);
  expect((await receipt(needing({ absent: '1' }))).verdict).toBe('red');
  expect(existsSync(join(verifier.cache, 'dependencies'))).toBe(false);
});

it('shares one cache entry between runs that fetch at once', async () => {
  const { verifier, base } = await project({ ...SHOP, ...USES_PLUS, ...needing({ plus: '1' }) }, {}, env);
  const runs = [verifier, { ...verifier, scratch: folder() }].map((each) => checkBaseline(each, base));
  expect(await Promise.all(runs)).toMatchObject(
    Array(2).fill({ commands: ['npm test'], failing: [], failingFiles: [] }),
  );
  expect(readdirSync(join(verifier.cache, 'dependencies'))).toHaveLength(1);
});

describe('a workspace', () => {
  const workspace = (scripts, math = {}) => ({
    'package.json': { private: true, workspaces: ['packages/*'], scripts },
    'packages/math/package.json': { name: 'math', version: '1.0.0', type: 'module', main: 'index.js', ...math },
    'packages/math/index.js': RIGHT,
    'packages/app/package.json': manifest('node --test', { dependencies: { math: '*' } }),
    'packages/app/add.js': "export { add } from 'math';",
    [`packages/app/${TEST}`]: testFile(ADDS),
  });

  it.each([
    ['scripts in its packages', workspace({})],
    ['a root script that calls them', workspace({ test: 'npm test --workspaces --if-present' })],
    ['a root script that leaves them out', workspace({ test: 'true' })],
    ['a build step', workspace({}, { main: 'built.js', scripts: { build: 'cp index.js built.js' } })],
  ])('with %s is red when a change to one package breaks another', async (_, files) => {
    const receipt = await (await project(files, {}, env)).receipt({ 'packages/math/index.js': WRONG });
    expect(receipt.verdict).toBe('red');
    expect(flaws(receipt)).toEqual(['adds: fails']);
    expect(receipt.tests[0]).toMatchObject({ file: `packages/app/${TEST}`, base: 'passed' });
  });
});
