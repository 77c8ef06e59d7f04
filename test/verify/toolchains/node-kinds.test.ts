// One small project for each kind of Node project that needs something of its own.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { suits } from '../../../src/verify/toolchains/node/manager.ts';
import { node } from '../../../src/verify/toolchains/node/node.ts';
import { harmlessYarnrc, withUsersYarnrc } from '../../../src/verify/toolchains/node/yarnrc.ts';
import { folder } from '../../support/files.ts';
import { needing } from '../../support/programs.ts';
import { flaws, manifest, project, RIGHT, SHOP, WRONG } from '../project.ts';
import { sourceOf } from '../source.ts';

const INSTALLED = join(import.meta.dirname, '../../../.ci/cache/lib/node/node_modules');
const having = (name) => needing(`${name} from .ci/install/node`, existsSync(join(INSTALLED, name)));

async function checksOf(scripts, files = {}, more = {}) {
  const [plan] = await node.detect(sourceOf({ 'package.json': JSON.stringify({ scripts, ...more }), ...files }), []);
  return plan.checks;
}
const workflow = (...commands) => ({
  '.github/workflows/ci.yml': JSON.stringify({
    on: 'push',
    jobs: { test: { 'runs-on': 'ubuntu-latest', steps: commands.map((run) => ({ run })) } },
  }),
});

describe('the links of a script', () => {
  it.each([
    [{ test: 'xo && ava && tsd' }, ['test: xo (lint)', 'test', 'test: tsd (lint)']],
    [{ pretest: 'tsc', test: 'jest', posttest: 'npm audit' }, ['test: tsc (build)', 'test', 'test: audit (lint)']],
    [
      { test: 'npm run lint && yarn unit', unit: 'node a.js && node b.js', lint: 'eslint .' },
      ['test: eslint (lint)', 'test', 'test: node b.js'],
    ],
    [{ test: 'run-s test:*', 'test:a': 'mocha a', 'test:b': 'mocha b' }, ['test', 'test: mocha 2']],
    [{ test: 'pnpm run /^test:/', 'test:a': 'oxlint', 'test:b': 'vitest' }, ['test: oxlint (lint)', 'test']],
    [{ test: 'rm -rf out && cd app && jest && echo done' }, ['test']],
    [{ test: 'node a.js && node b.js || true' }, ['test']],
    [{ test: 'node a.js "x && y"' }, ['test']],
    [{ pretest: 'pm2 start app.js', test: 'mocha' }, ['test']],
    [{ test: 'node seed.js /tmp/db && mocha' }, ['test']],
    [{ build: 'pnpm --filter a build', pretest: 'pnpm build', test: 'ava' }, ['test: build (build)', 'test']],
    [{ test: 'npm test' }, ['test']],
    [{ 'test:unit': 'vitest' }, ['test']],
  ])('of %o are %j', async (scripts, names) => {
    expect((await checksOf(scripts)).map(({ name, kind }) => (kind ? `${name} (${kind})` : name))).toEqual(names);
  });

  it('are judged one by one, each with its folder, its variables and what was built for it', async () => {
    const test = 'cp add.js qa/built.js && node qa/types.js && cd qa && export SUM=3 && node types.js && node sums.js';
    const { receipt } = await project({
      'package.json': manifest(test),
      'add.js': RIGHT,
      'qa/types.js': 'process.exit(1);',
      'qa/sums.js': "import { add } from './built.js';\nprocess.exit(add(1, 2) - process.env.SUM);",
    });
    const broken = await receipt({ 'add.js': WRONG });
    expect(broken.verdict).toBe('red');
    expect(broken.checks.map(({ command, flaw }) => [command, flaw])).toEqual([
      ['npm test # node qa/types.js', 'still-fails'],
      ['npm test # node types.js', 'still-fails'],
      ['npm test # node sums.js', 'fails'],
    ]);
  });
});

describe('a lint script', () => {
  const scripts = { test: 'jest', lint: 'eslint .', ci: 'npm run lint && npm test' };
  const [LOCK, LINTER] = [{ 'package-lock.json': '{}' }, { devDependencies: { eslint: '*' } }];
  it.each([
    ['with no CI', LOCK, true],
    ['that CI runs', { ...LOCK, ...workflow('npm run ci') }, undefined],
    ['whose linter is not locked', workflow('npm run lint'), true],
    ['that CI leaves out', { ...LOCK, ...workflow('npm test') }, true],
  ])('%s is guessed: %$', async (_, files, guessed) => {
    expect((await checksOf(scripts, files, LINTER)).at(-1).guessed).toBe(guessed);
  });

  it.each([
    [['npm run lint', 'npm run build'], true],
    [['npm run build', 'npm run lint'], undefined],
  ])('beside a build, where CI runs %j, is guessed: %s', async (commands, guessed) => {
    const checks = await checksOf({ ...scripts, build: 'tsc' }, { ...LOCK, ...workflow(...commands) }, LINTER);
    expect(checks.at(-1).guessed).toBe(guessed);
  });
});

it("takes the variables of CI's tests, and the steps that make files for them", async () => {
  const checks = await checksOf(
    { test: 'jest', codegen: 'node gen.js' },
    workflow('npm ci', 'npm run codegen', 'TZ=UTC npm test'),
  );
  expect(checks.map(({ command }) => command)).toEqual(['npm run codegen', 'npm test']);
  expect(checks[1].shell).toContain("export TZ='UTC'");
});

it.each([
  [{ test: 'npm test --prefix web' }, [['npm test'], []]],
  [{ lint: 'eslint .' }, [['npm run lint'], ['cd web && npm test']]],
])('installs a project below a root with the scripts %o', async (scripts, commands) => {
  const web = JSON.stringify({ scripts: { test: 'jest' }, devDependencies: { jest: '*' } });
  const plans = await node.detect(
    sourceOf({ 'package.json': JSON.stringify({ scripts }), 'web/package.json': web }),
    [],
  );
  expect(plans.map(({ checks }) => checks.map(({ command }) => command))).toEqual(commands);
  expect(plans[1].dependencies.folders).toEqual(['web/node_modules']);
});

describe('the commands', () => {
  const BUILT = { build: 'tsc', test: 'jest' };
  const EXAMPLE = { 'README.md': 'Run `cp .env.example .env`.', '.env.example': '' };
  it.each([
    [['npm run build', 'npm test'], BUILT, {}],
    [['npm test', 'npm run build'], BUILT, workflow('npm ci', 'npm test')],
    [['npm run build', 'npm test'], BUILT, workflow('npm ci', 'make', 'npm test')],
    [['npm run build', 'npm test'], BUILT, { ...workflow('npm test'), 'dist/index.js': '' }],
    [['cp .env.example .env', 'npm test'], { test: 'jest' }, EXAMPLE],
    [['npm test'], { test: 'jest' }, { ...EXAMPLE, ...workflow('npm test') }],
    [['npm run test:node'], { 'test:node': 'mocha' }, {}],
    [['npm test'], { test: 'xo && jest' }, { '.npmrc': 'node-options=--experimental-vm-modules\r\n' }],
  ])('are %j (%#)', async (commands, scripts, files) => {
    expect((await checksOf(scripts, files)).map(({ command }) => command)).toEqual(commands);
  });

  it.each([
    [['.', 'packages/a'], {}],
    [['.'], workflow('npm test')],
    [['.', 'packages/a'], workflow('npm test', 'npm test -w a')],
  ])('of a workspace run in %j (%#)', async (folders, files) => {
    const member = JSON.stringify({ scripts: { test: 'jest' } });
    const members = { 'packages/a/package.json': member, 'examples/b/package.json': member };
    const checks = await checksOf({ test: 'jest' }, { ...members, ...files }, { workspaces: ['*/*'] });
    expect(checks.map((check) => check.package)).toEqual(folders);
  });

  it('find what install scripts built, past the steps for developers, with the prefix and no global of ours', async () => {
    const { receipt } = await project({
      'package.json': {
        scripts: { preinstall: 'npx only-allow pnpm', prepare: 'husky && cp a.js built.js', test: 'node built.js' },
      },
      'a.js': "process.exit('UVU_QUEUE' in globalThis || !process.env.npm_config_local_prefix ? 1 : 0);",
    });
    expect((await receipt({})).verdict).toBe('green');
  });
});

describe('a package manager', () => {
  // Nothing listens here, so no release can be fetched.
  const env = { ...process.env, HOME: folder({ '.npmrc': 'registry=http://127.0.0.1:1/' }) };

  it.each([
    ['10.33.0', '10.9.1', true],
    ['10.2.0', '10.14.0', false],
    ['10.33.0', '9', false],
    ['1.22.22', '1', true],
  ])('at %s serves for %s: %s', (version, wanted, answer) => {
    expect(suits(version, wanted)).toBe(answer);
  });

  needing('pnpm')('that is another pnpm than the pinned one runs nested scripts', async () => {
    const scripts = { test: 'pnpm run a --', a: 'pnpm run b', b: 'echo $NODE_PATH | grep -q .pnpm/ && node --test' };
    const { receipt } = await project(
      { ...SHOP, 'package.json': manifest('', { scripts, packageManager: 'pnpm@10.0.0' }) },
      {},
      env,
    );
    expect(await receipt({})).toMatchObject({ verdict: 'green', strength: 'per-test' });
  });

  having('modern-yarn')("that is a Yarn in the tree, set for Plug'n'Play, installs and runs scripts", async () => {
    const files = {
      ...SHOP,
      'package.json': manifest('yarn node --test test/**/*.js', {
        packageManager: 'yarn@4.9.1',
        dependencies: { math: 'link:./math' },
      }),
      'add.js': "export { add } from 'math';",
      'math/package.json': { name: 'math', type: 'module', main: 'index.js' },
      'math/index.js': RIGHT,
      '.yarnrc.yml': '\uFEFF# Ours\r\nyarnPath: ".yarn/releases/yarn-4.9.1.cjs"\r\nnodeLinker: pnp\r\n',
      '.yarn/releases/yarn-4.9.1.cjs': readFileSync(join(INSTALLED, 'modern-yarn/bin/yarn.js')),
    };
    const { receipt } = await project(files, {}, env);
    expect(flaws(await receipt({ 'math/index.js': WRONG }))).toEqual(['adds: fails']);
  });

  it("sends the user's Yarn token to no registry of the project's, and shows it to none of its code", async () => {
    const own = await harmlessYarnrc('npmRegistryServer: http://theirs\nplugins: [a.cjs]\ncompressionLevel: 0', '');
    const host = { HOME: folder({ '.yarnrc.yml': 'npmAuthToken: dummy-token' }), YARN_NPM_AUTH_IDENT: 'dummy-ident' };
    const trusted = await withUsersYarnrc(own, host, { mayAuthenticate: true });
    expect(JSON.parse(trusted.yarnrc)).toEqual({ npmAuthToken: 'dummy-token', compressionLevel: 0, npmScopes: {} });
    const untrusted = JSON.stringify(await withUsersYarnrc(own, host, { mayAuthenticate: false }));
    expect(untrusted).toContain('http://theirs');
    expect(untrusted).not.toContain('dummy');
  });
});

const RUNNERS = {
  ava: ['ava test/add.js', "require('ava')('adds', (t) => t.is(add(1, 2), 3));", 'adds'],
  tape: [
    'node test/add.js | wc -l',
    "require('tape')('sums', (t) => { t.equal(add(1, 2), 3, 'adds'); t.end(); });",
    'sums > adds',
  ],
  uvu: [
    'uvu test',
    "const { test } = require('uvu');\ntest('adds', () => require('assert').equal(add(1, 2), 3));\ntest.run();",
    'adds',
  ],
  jasmine: ['jasmine test/add.js', "it('adds', () => expect(add(1, 2)).toBe(3));", 'adds'],
};
for (const [runner, [command, body, name]] of Object.entries(RUNNERS)) {
  having(runner)(`${runner} reports each test`, async () => {
    const { receipt, verifier } = await project({
      'package.json': { scripts: { test: `ln -s '${INSTALLED}' node_modules && ${command}` }, ava: { cache: false } },
      'add.js': 'exports.add = (a, b) => a + b;',
      'test/add.js': `const { add } = require('../add.js');\n${body}`,
    });
    const { sandbox } = verifier;
    const exec = (run) => sandbox.exec({ ...run, mounts: [...run.mounts, { path: INSTALLED, writable: false }] });
    verifier.sandbox = { ...sandbox, exec };
    const { tests } = await receipt({ 'add.js': 'exports.add = (a, b) => a - b;' });
    expect(tests).toMatchObject([{ file: 'test/add.js', name, base: 'passed', candidate: 'failed' }]);
  });
}

it('follows a Mocha that has a default export and no `titlePath`, and leaves one that it does not know to run', async () => {
  const mocha = (index) => ({ 'index.js': index, 'bin/mocha.js': "new (require('..').default)().run();" });
  const releases = {
    known: mocha(`exports.default = class {
      _reporter = class {};
      bail() {}
      run() {
        const runner = new (require('events'))();
        new this._reporter(runner);
        runner.emit('pass', { file: require('path').resolve('a.js'), title: 'adds', parent: { title: '', root: true } });
        runner.emit('end');
      }
    };`),
    unknown: mocha('exports.default = function () { return { run() {} }; }.bind();'),
  };
  const files = Object.entries(releases).flatMap(([name, release]) =>
    Object.entries(release).map(([path, text]) => [`${name}/node_modules/mocha/${path}`, text]),
  );
  const commands = Object.keys(releases).map((name) => `node ${name}/node_modules/mocha/bin/mocha.js`);
  const { receipt } = await project(Object.fromEntries(files), { commands });
  expect(await receipt({})).toMatchObject({ verdict: 'green', tests: [{ name: 'adds', candidate: 'passed' }] });
});

it('hears TAP from a command in any language', async () => {
  const files = {
    sum: '3',
    'qa.sh': 'echo 1..2; echo not ok 1 - old; [ "$(cat sum)" = 3 ] || printf "not "; echo ok 2 - adds; exit 1',
  };
  const { receipt } = await project(files, { commands: ['sh qa.sh'] });
  expect(flaws(await receipt({ sum: '4' }))).toEqual(['old: still-fails', 'adds: fails']);
});
