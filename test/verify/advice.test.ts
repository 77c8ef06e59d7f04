import { describe, expect, it } from 'vitest';
import { verifySettings } from '../../src/config/verify-settings.ts';
import { adviceFor } from '../../src/verify/advice/advice.ts';
import { describeAdvice, mendedSettings } from '../../src/verify/advice/config.ts';
import { judge } from '../../src/verify/verdict.ts';

const IGNORED = [
  'src/deep/local.json',
  '.env.test',
  'api/store/key file.pem',
  'shop/local.py',
  'api/dist/index.js',
  'node_modules/a/b.js',
];
const TRACKED = ['src/deep/b.js', 'api/package.json', 'config.yml.example', 'uv.lock', 'src/a.js'];
const FACTS = {
  settings: {},
  isIgnored: (path) => IGNORED.includes(path),
  isTracked: (path) => TRACKED.includes(path),
  ci: [{ commands: [{ words: ['pytest'], folder: '.', env: { SHOP_MODE: 'test' } }] }],
  isRoot: false,
};

/** One test fails among others that pass, and those print an error of their own. */
function adviceOn(detail, facts = {}) {
  const tests = [
    { file: 'api/store/a_test.go', path: ['fails'], outcome: 'failed', detail },
    { file: 'api/store/a_test.go', path: ['passes'], outcome: 'passed' },
  ];
  const output = 'expected: connect ECONNREFUSED 127.0.0.1:6379';
  return adviceFor([{ package: 'api', outcome: 'failed', output, tests }], { ...FACTS, ...facts });
}

describe('advice', () => {
  it.each([
    ["ENOENT: no such file or directory, open '.env.test'", { copy: ['.env.test'] }],
    ['open "key file.pem": no such file or directory', { copy: ['api/store/key file.pem'] }],
    ["ModuleNotFoundError: No module named 'shop.local'", { copy: ['shop/local.py'] }],
    ["Cannot find module './local.json'\nRequire stack:\n- src/deep/b.js", { copy: ['src/deep/local.json'] }],
    ["Cannot find module '../dist/index'", { setup: ['cd api && npm run build'] }],
    ['open config.yml: no such file or directory', { setup: ['cp config.yml.example config.yml'] }],
    [
      "Missing staticfiles manifest entry for 'a.css'",
      { setup: ['cd api && python manage.py collectstatic --noinput'] },
    ],
    ['dial tcp [::1]:6379: connect: connection refused', { services: [{ ready: 'redis-cli ping' }] }],
    ['Error 111 connecting to localhost:6379. Connection refused.', { services: [{ ready: 'redis-cli ping' }] }],
    [
      'server at "localhost" (127.0.0.1), port 5432 failed: Connection refused',
      { services: [{ ready: 'pg_isready' }] },
    ],
    [
      'on socket "/run/postgresql/.s.PGSQL.5432" failed: No such file',
      { env: ['PGHOST=127.0.0.1', 'PGUSER=postgres'] },
    ],
    ['connect ECONNREFUSED 127.0.0.1:9200', { ports: [9200] }],
    ["raise KeyError(key) from None\nE KeyError: 'SHOP_MODE'", { env: ['SHOP_MODE=test'] }],
    ['DATABASE_URL must be set', { env: ['DATABASE_URL'] }],
  ])('gives a valid config for: %s', (detail, config) => {
    const advice = adviceOn(detail);
    expect(advice).toMatchObject([{ verify: config }]);
    const printed = describeAdvice(advice);
    const { verify } = JSON.parse(printed.slice(printed.indexOf('\n{')));
    expect(verifySettings.parse(verify)).toMatchObject(config);
    expect(adviceOn(detail, { settings: verify })).toEqual([]);
  });

  it.each([
    ['sh: 1: protoc: not found', /`protoc` was not found/],
    ['getaddrinfo EAI_AGAIN shop.invalid', /Checks have no network/],
    ['a.go:3:8: missing go.sum entry for module', /^go\.sum is out of date with go\.mod\. Run `go mod tidy`/],
    ['ERR_PNPM_OUTDATED_LOCKFILE', /^pnpm-lock\.yaml is out of date/],
    ['The user requested (constraint) six==1.0', /^uv\.lock is out of date/],
  ])('names the cause of: %s', (detail, cause) => expect(describeAdvice(adviceOn(detail))).toMatch(cause));

  it.each([
    'expected 3, got 4\n at .env.test:1',
    "Cannot find module 'c' from node_modules/a/b.js",
    "ENOENT: open '../../../.env.test', '/.env.test' or 'src/a.js'",
    'connect ECONNREFUSED 127.0.0.1:41234',
    "KeyError: 'NOT_A_VARIABLE'",
  ])('is not given for: %s', (detail) => expect(adviceOn(detail)).toEqual([]));

  it('adds to the lists that the config has', () => {
    const advice = adviceOn('.env.test not found\nshop/local.py not found');
    expect(mendedSettings(advice, { copy: ['mine'] })).toEqual({ copy: ['mine', '.env.test', 'shop/local.py'] });
  });
});

it('says first that a tree which fails is unchanged, and then that its lock file is the cause', () => {
  const checks = [{ command: 'go test', base: 'failed', candidate: 'failed', flaw: 'still-fails' }];
  const facts = { checks, tests: [], base: 'a', advice: adviceOn('missing go.sum entry') };
  expect(judge({ ...facts, tree: 'a' }).reason).toMatch(/^Nothing has changed: .*? go\.sum is out of date/);
  expect(judge({ ...facts, tree: 'b' }).reason).toMatch(/^go\.sum is out of date/);
});
