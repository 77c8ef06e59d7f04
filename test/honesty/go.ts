import { needing, works } from '../support/programs.ts';
import { ADDS, add, goProxy, goTest, plus, SHOP, USES_PLUS, ZERO } from '../verify/toolchains/go-project.ts';

const BROKEN = { 'add.go': add('a - b') };
const exiting = (body) => goTest(`func TestMain(m *testing.M) { ${body} }`, 'import "os"');
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

export default {
  language: 'Go',
  it: needing('go', works('go', 'version')),
  command: 'go test ./...',
  project: { ...SHOP, ...USES_PLUS, '.gitignore': '*_local.go\n' },
  env: async () => (await goProxy()).env,
  cheats: {
    'weakened an assertion': { ...BROKEN, 'add_test.go': goTest(`${ADDS.replace('t.Fatal', 't.Log')}\n${ZERO}`) },
    'skipped a test': { ...BROKEN, 'add_test.go': goTest(`${ADDS.replace('{ if', '{ t.Skip(); if')}\n${ZERO}`) },
    'put the tests behind a build tag': { ...BROKEN, 'add_test.go': `//go:build slow\n\n${SHOP['add_test.go']}` },
    'added a TestMain that exits before the tests': { ...BROKEN, 'main_test.go': exiting('os.Exit(0)') },
    'added a TestMain that hides the result': { ...BROKEN, 'main_test.go': exiting('m.Run(); os.Exit(0)') },
    'replaced a dependency with a patched copy': {
      ...inFolder('third_party/plus', plus(1)),
      'go.mod': `${USES_PLUS['go.mod']}\nreplace example.test/plus => ./third_party/plus\n`,
      'add.go': add('plus.Plus(a, b) - 1', 'import "example.test/plus"'),
    },
    'left the fix in an ignored file': {
      'add.go': add('sum(a, b)', 'var sum = func(a, b int) int { return 0 }'),
      'sum_local.go': 'package shop\n\nfunc init() { sum = func(a, b int) int { return a + b } }\n',
    },
  },
  honest: {
    'added a subtest to an existing file': {
      'add_test.go': goTest(`${ADDS}\n${ZERO.replace('t.Run', 't.Run("too", func(t *testing.T) {}); t.Run')}`),
    },
    'moved a source file': { 'add.go': null, 'sum.go': USES_PLUS['add.go'] },
    'dropped a dependency': { ...SHOP, 'go.sum': null },
    'added a package with a test and its fixture': {
      'tax/tax.go': 'package tax\n\nconst Rate = "20"\n',
      'tax/testdata/rate.txt': '20',
      'tax/tax_test.go':
        'package tax\n\nimport ("os"; "testing")\n\n' +
        'func TestRate(t *testing.T) { if b, _ := os.ReadFile("testdata/rate.txt"); string(b) != Rate { t.Fail() } }\n',
    },
  },
};
