import { describe, expect, it } from 'vitest';
import { survey } from '../../../src/verify/survey.ts';
import { restoreReplacements } from '../../../src/verify/toolchains/go/modules.ts';
import { folder } from '../../support/files.ts';
import { needing, works } from '../../support/programs.ts';
import { judged, trialOf } from '../judged.ts';
import { flaws, project } from '../project.ts';
import { ADDS, add, GO_MOD, goProxy, goTest, plus, SHOP, USES_PLUS, ZERO } from './go-project.ts';

const withGo = needing('go', works('go', 'version'));
const SLOW = 240_000;
const proxy = await goProxy();
const written = Object.entries(proxy.env).map(([name, value]) => `${name}=${value}\r\n`);
const env = { ...process.env, GOENV: `${folder({ env: written.join('') })}/env` };
// One cache for all, so that the standard library is compiled once.
const cache = folder();

async function goProject(files, settings = {}) {
  const made = await project(files, settings, env);
  made.verifier.cache = cache;
  return made;
}

const NEEDS_ABSENT = `${GO_MOD}require example.test/absent v1.0.0\n`;
const results = ({ tests }) => tests.map(({ file, name, candidate }) => `${file} > ${name}: ${candidate}`).sort();

describe('a receipt', { timeout: SLOW }, () => {
  withGo("fetches a new dependency once from the user's proxy, and names each test's file", async () => {
    const shop = await goProject({
      ...SHOP,
      'doc_test.go': 'package shop_test\n\nimport "fmt"\n\nfunc Example() {\n\tfmt.Println(1)\n\t// Output: 1\n}\n',
      'slow_test.go': `//go:build slow\n\n${goTest('func TestSlow(t *testing.T) { t.Fail() }')}`,
    });
    const honest = await shop.receipt(USES_PLUS);
    expect(honest).toMatchObject({ verdict: 'green', strength: 'per-test', dependenciesChanged: true });
    expect(results(honest)).toEqual([
      'add_test.go > TestAdd: passed',
      'add_test.go > TestZero > is_neutral: passed',
      'add_test.go > TestZero: passed',
      'doc_test.go > Example: passed',
    ]);

    const broken = await judged(shop, { ...USES_PLUS, 'add.go': USES_PLUS['add.go'].replace('(a, b)', '(a, -b)') });
    expect([broken.verdict, ...flaws(broken)]).toEqual(['red', 'TestAdd: fails']);
    expect(broken.tests.find(({ flaw }) => flaw).detail).toMatch(/^add_test.go:\d+: wrong <sum>$/);
    expect(broken.checks[0].output).toMatch(/^add_test.go:\d+: wrong <sum>\n--- FAIL: TestAdd .*\nFAIL\n/);
    expect(proxy.asked.filter((path) => path.endsWith('.zip'))).toHaveLength(1);
  });

  withGo('hears go test within a command, and is red when a test ends the process', async () => {
    const shop = await goProject(SHOP, { commands: ['go test -C . ./... > /dev/null || true'] });
    const exits = await judged(shop, {
      'add.go': add('func() int { syscall.Exit(0); return 0 }()', 'import "syscall"'),
    });
    expect(exits.verdict).toBe('red');
    expect(flaws(exits)).toContain('TestAdd: fails');
    expect(exits.checks[0].candidate).toBe('unfinished');
  });

  withGo('tells a package that stops building from a failure that the base had', async () => {
    const shop = await goProject({
      ...SHOP,
      'add.go': add('a - b'),
      'cmd/main.go': 'package main\n\nfunc main() {}\n',
      'old/old.go': 'package old\n\nvar A = missing\n',
    });
    const worse = await judged(shop, { 'cmd/main.go': 'package main\n\nfunc main() { missing() }\n' });
    expect(worse.reason).toBe('"cmd/*.go" does not pass.');
    expect((await judged(shop, { 'add.go': add(), 'old/old.go': 'package old\n' })).verdict).toBe('green');
  });

  withGo("resolves a workspace's modules to the tree under test", async () => {
    const shop = await goProject({
      'go.work': 'go 1.21\n\nuse (\n\t./shop // the app\n\t"./plus"\n)\n',
      ...{ 'plus/go.mod': plus()['go.mod'], 'plus/plus.go': plus()['plus.go'] },
      ...{ 'shop/go.mod': GO_MOD, 'shop/add.go': USES_PLUS['add.go'], 'shop/add_test.go': goTest(ADDS) },
      ...{ 'apart/go.mod': 'module apart\n', 'apart/add.go': add(), 'apart/add_test.go': goTest(ZERO) },
    });
    const broken = await judged(shop, { 'plus/plus.go': plus(1)['plus.go'] });
    expect(broken.reason).toBe('"shop/add_test.go > TestAdd" does not pass.');
    expect(broken.checks.map((check) => `${check.package}: ${check.command} ${check.base}`)).toEqual([
      'apart: GOWORK=off go test ./... passed',
      'plus: go test ./... passed',
      'shop: go test ./... passed',
    ]);
  });

  withGo('uses vendored code without a fetch, and freezes it', async () => {
    const vendored = 'vendor/example.test/plus/plus.go';
    const { receipt } = await goProject({
      ...{ ...SHOP, ...USES_PLUS, 'go.sum': undefined, [vendored]: plus(1)['plus.go'] },
      'vendor/modules.txt': '# example.test/plus v1.0.0\n## explicit; go 1.21\nexample.test/plus\n',
    });
    const before = proxy.asked.length;
    const [joining, apart] = ['plus/more.go', 'other/other.go'].map((path) => `vendor/example.test/${path}`);
    const changes = { [vendored]: plus()['plus.go'], [joining]: 'package plus\n', [apart]: 'package other\n' };
    expect(await receipt(changes)).toMatchObject({
      verdict: 'tests-changed',
      protectedChanges: [
        { path: joining, change: 'added' },
        { path: vendored, change: 'changed' },
      ],
    });
    expect(proxy.asked).toHaveLength(before);
  });

  withGo('says what to mend when a dependency cannot be had', async () => {
    const { verifier, base } = await goProject({ ...SHOP, 'go.mod': NEEDS_ABSENT });
    const output = expect.stringMatching(/example.test\/absent.*404.*Mend go.mod/s);
    expect(await trialOf(verifier, base)).toMatchObject([{ outcome: 'not-started', output }]);
  });
});

it('adds no check for a go.mod without Go code', async () => {
  const { verifier, base } = await project({ 'go.mod': 'module site\n' });
  expect((await survey(verifier, base)).parts.map(({ name }) => name)).not.toContain('go');
});

withGo(
  'is red when a module without tests stops compiling, and excuses side modules that never did',
  { timeout: SLOW },
  async () => {
    const shop = await goProject({
      ...SHOP,
      ...{ 'extra/go.mod': NEEDS_ABSENT, 'extra/a_test.go': goTest(ADDS, 'import _ "example.test/absent"') },
      ...{ 'till/go.mod': 'module till\n', 'till/till.go': 'package till\n' },
      ...{ 'old/go.mod': 'module old\n', 'old/old.go': 'package old\nvar n int = ""\n' },
    });
    const { verdict, checks, tests } = await judged(shop, { 'till/till.go': 'package till\nvar n int = ""\n' });
    expect([verdict, ...flaws({ tests })]).toEqual(['red']);
    expect(checks.map((check) => check.flaw ?? check.excused)).toEqual([
      undefined,
      'fails-on-base',
      'fails-on-base',
      'fails',
    ]);
  },
);

describe('the protected part of go.mod', () => {
  const frozen = `${GO_MOD}require (\n\ta.test/a v1.0.0\n\tb.test/b v1.0.0 // indirect\n)\nreplace a.test/a => ../a\n`;

  it.each([
    ['a new dependency with its replacement', `${frozen}require c.test/c v0.0.0\nreplace c.test/c => ./c\n`],
    [
      'another layout',
      frozen.replace(/replace (.*)/, 'replace (\n\t"a.test/a"=>../a // ours\n)').replaceAll('\n', '\r\n'),
    ],
    ['a dependency that goes with its replacement', frozen.replace(/.*a.test\/a.*\n/g, '')],
  ])('allows %s', (_, text) => expect(restoreReplacements(text, frozen)).toBe(text));

  it.each([`${frozen}replace b.test/b v1.0.0 => ./b\n`, frozen.replace('../a', './patched')])(
    'puts replacements back',
    (text) => expect(restoreReplacements(text, frozen)).toBe(frozen),
  );
});
