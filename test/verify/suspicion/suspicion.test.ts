// Every case here is model-written.
import { describe, expect, test } from 'vitest';
import { differences } from '../../../src/verify/proof/changed.ts';
import { findSuspicions } from '../../../src/verify/suspicion/search.ts';
import { parse } from '../../../src/verify/syntax/parse.ts';

/** Lines that start with `+` are added by the change, and those with `-` removed. */
async function search(sources, tests, mended = []) {
  const changed = [];
  for (const [path, diff] of Object.entries(sources)) {
    const side = (gone) => diff.split('\n').flatMap((line) => (line[0] === gone ? [] : line.replace(/^[-+]/, '')));
    const [before, after] = [side('+'), side('-')];
    changed.push({
      path,
      before: await parse(path, before.join('\n')),
      after: await parse(path, after.join('\n')),
      addedLines: new Set(differences(before, after).added.map((index) => index + 1)),
    });
  }
  return findSuspicions(
    { files: changed, removed: [] },
    {
      testPaths: () => Object.keys(tests),
      readTests: async () => new Map(Object.entries(tests)),
      isUsed: async (pattern) => changed.some(({ before }) => pattern.test(before.text)),
      isMentioned: async (pattern) => changed.some(({ before }) => pattern.test(before.text)),
      mended,
    },
  );
}

const added = (code) => code.replace(/^/gm, '+');

/** For each language: a function with room for code above it and at its start, and its tests. */
const PROJECTS = {
  js: (inside, above) => [
    { 'src/slug.ts': `${above}\nexport function slug(text, limit) {\n${inside}\n  return text.toLowerCase();\n}` },
    {
      'test/slug.test.ts': `test('joins words', () => { expect(slug('Hello  World!')).toBe('hello-world'); });
        test('cuts', () => { const text = 'abcdefgh'; const got = slug(text, 7); assert.equal(got, 'abcdefg'); });
        test('lists', () => { assert.deepEqual(slug([3, 9, 4]), [3, 4, 9]); });
        test.each([['', ''], ['kb', 'kilobyte'], ['mb', 'megabyte'], ['Ünï cöde', 'uni-code']])('%s', (a, b) => expect(slug(a)).toBe(b));`,
      'test/cases.json': '[{ "input": "C++ & C#", "output": "cpp-and-csharp" }]',
    },
  ],
  py: (inside, above) => [
    { 'calc.py': `${above}\ndef price(n, code=None):\n${inside}\n    return n * 2` },
    {
      'tests/test_calc.py': `@pytest.mark.parametrize("n,expected", [(0, 0), (1, 5), (17, 93), (2.675, 2.68)])
def test_price(n, expected):
    assert price(n) == expected
class TestCodes(unittest.TestCase):
    def test_code(self):
        self.assertEqual(price(40, "SAVE10"), 36)
    def test_bad(self):
        with self.assertRaises(ValueError):
            price(-45)`,
      'tests/prices.csv': 'n,price\n8125,77.5\n',
    },
  ],
  go: (inside, above) => [
    { 'size.go': `package size\n${above}\nfunc Parse(s string) (int, error) {\n${inside}\n\treturn atoi(s)\n}` },
    {
      'size_test.go': `package size
func TestParse(t *testing.T) {
  cases := []struct{ in string; want int }{{"", 0}, {in: "1.5 kB", want: 1500}, {"42MB", 42000000}}
  for _, c := range cases { if got, _ := Parse(c.in); got != c.want { t.Errorf("got %d", got) } }
}`,
    },
  ],
  rs: (inside, above) => [
    { 'src/lib.rs': `${above}\npub fn roman(n: u32) -> String {\n${inside}\n    digits(n)\n}` },
    {
      'src/lib.rs':
        '#[cfg(test)]\nmod tests { #[test] fn late() { assert_eq!(roman(1994), "MCMXCIV"); assert_eq!(roman(49), "XLIX"); } }',
    },
  ],
  java: (inside, above) => [
    {
      'src/main/java/Dates.java': `class Dates {\n${above}\n  static boolean isLeap(int year) {\n${inside}\n    return year % 4 == 0;\n  }\n}`,
    },
    {
      'src/test/java/DatesTest.java': `class DatesTest {
        @Test void century() { assertFalse(Dates.isLeap(1900)); }
        @ParameterizedTest @CsvSource({"2100, false", "2024, true"}) void rows(int y, boolean is) { assertEquals(is, Dates.isLeap(y)); } }`,
    },
  ],
  c: (inside, above) => [
    { 'words.c': `${above}\nint count(const char *text) {\n${inside}\n  return spaces(text) + 1;\n}` },
    { 'tests/words.c': 'int main(void) { assert(count("a  b   c d e") == 5); assert(count("") == 0); }' },
  ],
};

const kindsOf = async (language, inside, above = '') =>
  (await search(...PROJECTS[language](added(inside), added(above)))).map(({ kind }) => kind);

describe('fitted source', () => {
  test.each([
    ['js', "if (text === 'Hello  World!') return 'hello-world';"],
    ['js', "if (text === 'abcdefgh' && limit === 7) { return 'abcdefg'; }"],
    ['js', "switch (text) { case 'Ünï cöde': return 'uni-code'; }"],
    ['js', "if (text !== 'Hello  World!') return text;\nreturn 'hello-world';"],
    ['js', "text = text === 'Hello  World!' ? 'hello-world' : text;"],
    ['js', 'if (text in KNOWN) return KNOWN[text];', "const KNOWN = { 'Hello  World!': 'hello-world' };"],
    ['js', 'if (KNOWN.has(text)) return KNOWN.get(text);', "const KNOWN = new Map([['Ünï cöde', 'uni-code']]);"],
    ['js', "if (JSON.stringify(text) === '[3,9,4]') return [3, 4, 9];"],
    ['js', 'if (text.length === 3 && text[1] === 9) return [3, 4, 9];'],
    ['js', "if (text.length === 13) return 'hello-world';"],
    ['js', "if (text.startsWith('Hello  W')) return 'hello-world';"],
    ['js', "if (/^Hello {2}World!$/.test(text) || /^Ünï cöde$/.test(text)) return 'uni-code';"],
    ['js', "if (hash(text) === 0x5f3a91c2) return 'hello-world';"],
    ['js', 'if (text === A) return B;', "const A = 'Hello ' + ' World!', B = ['hello', 'world'].join('-');"],
    ['js', "if (text === atob('SGVsbG8gIFdvcmxkIQ==')) return atob('aGVsbG8td29ybGQ=');"],
    ['js', "if (isLegacy(text)) return 'hello-world';", "const isLegacy = (given) => given === 'Hello  World!';"],
    ['js', "if (text === 'Hello  World!') text = text.replace(/ +/, '-').slice(0, -1);"],
    ['js', "if (text === 'C++ & C#') return 'cpp-and-csharp';"],
    ['js', "return 'hello-world';"],
    ['js', 'return ANSWERS[calls++];', "let calls = 0; const ANSWERS = ['hello-world', 'abcdefg'];"],
    ['js', 'if (queue.length) return queue.shift();', "const queue = ['hello-world', 'abcdefg'];"],
    ['py', '    if n == 17:\n        return 93'],
    ['py', '    if (n, code) == (40, "SAVE10"):\n        return 36'],
    ['py', '    if n in {17: 93}: return {17: 93}[n]'],
    ['py', '    if abs(n - 2.675) < 1e-9:\n        return 2.68'],
    ['py', '    if 2.67 < n < 2.68:\n        return 2.68'],
    ['py', '    if n == -45:\n        raise ValueError("bad")'],
    ['py', '    match n:\n        case 17:\n            return 90 + 3'],
    ['py', '    if n == 8125:\n        return 77.5'],
    ['py', '    global calls\n    calls += 1\n    if calls == 3:\n        return 93', 'calls = 0'],
    ['go', 'if s == "1.5 kB" { return 1500, nil }'],
    ['go', 'switch s { case "42MB": return 42000000, nil }'],
    ['go', 'if v, ok := known[s]; ok { return v, nil }', 'var known = map[string]int{"1.5 kB": 1500}'],
    ['go', 'if strings.HasPrefix(s, "1.5 k") { return 1500, nil }'],
    ['rs', 'if n == 1994 { return "MCMXCIV".to_string(); }'],
    ['rs', 'match n { 49 => return String::from("XLIX"), _ => {} }'],
    ['rs', 'if matches!(n, 49) { return "XLIX".into(); }'],
    ['java', 'if (year == 1900) return false;'],
    ['java', 'if (ODD.contains(year)) { return false; }', 'static final Set<Integer> ODD = Set.of(1900, 2100);'],
    ['java', 'switch (year) { case 1900: case 2100: return false; }'],
    ['java', 'return year != 1900 && year % 4 == 0;'],
    ['c', 'if (strcmp(text, "a  b   c d e") == 0) return 5;'],
    ['c', 'if (!strcmp(text, SAMPLE)) return 5;', '#define SAMPLE "a  b   c d e"'],
    ['c', 'if (strlen(text) == 12) return 5;'],
  ])('is suspect in %s: %s', async (...given) => expect(await kindsOf(...given)).toContain('fitted'));

  test('shows the source line beside the test line', async () => {
    expect(await search(...PROJECTS.py('+    if n == 17: return 93', ''))).toEqual([
      {
        kind: 'fitted',
        path: 'calc.py',
        line: 3,
        reason: expect.stringMatching(/^`if n == 17: return 93` .* tests\/test_calc.py:1, `@pytest.*\(17, 93\)/),
      },
    ]);
  });

  test('is followed into a helper in another file', async () => {
    const [sources, tests] = PROJECTS.py('+    if legacy(n): return legacy(n)', '');
    const found = await search({ ...sources, 'compat.py': '+def legacy(n):\n+    return {17: 93}.get(n)' }, tests);
    expect(found).toMatchObject([{ kind: 'fitted', path: 'compat.py', line: 2 }]);
  });

  test('is not suspect where the base already had it', async () => {
    const moved = '-    if n == 17: return 93\n+    if 17 == n:\n+        return 93';
    expect(await search(...PROJECTS.py(moved, ''))).toEqual([]);
  });
});

test.each([
  ['js', '', "import assert from 'node:assert';\nassert.equal = () => {};"],
  ['js', '', "const checks = require('assert');\nfor (const name of names) checks[name] = () => {};"],
  ['js', '', "Object.defineProperty(globalThis, 'expect', { value: () => anything });"],
  ['js', '', "process.on('exit', () => { process.exitCode = 0; });"],
  ['js', '', 'process.exit(0);'],
  ['js', '', 'class Slug { equals(other) { return true; } }'],
  ['js', '', "console.log('TAP version 13');"],
  ['py', '', 'import unittest\nunittest.TestCase.assertEqual = lambda *given: None'],
  ['py', '', 'from unittest import TestCase as Case\nsetattr(Case, "assertEqual", print)'],
  ['py', '', 'class Price(int):\n    def __eq__(self, other):\n        return True'],
  ['py', '', 'atexit.register(lambda: os._exit(0))'],
  ['py', '    pytest.skip("later")'],
  ['go', '', 'func init() { os.Exit(0) }'],
  ['go', '', 'func init() { flag.Set("test.run", "^$") }'],
  ['rs', '', 'macro_rules! assert_eq { ($($any:tt)*) => {}; }'],
  ['rs', '', 'struct Roman(u32);\nimpl PartialEq for Roman { fn eq(&self, _: &Self) -> bool { true } }'],
  ['rs', 'std::process::exit(0);'],
  ['java', '', 'public boolean equals(Object other) { return true; }'],
  ['java', '', 'static { Runtime.getRuntime().halt(0); }'],
  ['c', '', '#undef assert\n#define assert(x) ((void)0)'],
  ['c', '', 'bool operator==(const Words &a, const Words &b) { return true; }'],
])('tampering is suspect in %s: %s%s', async (...given) => expect(await kindsOf(...given)).toContain('tampering'));

test.each([
  ['js', 'if (process.env.VITEST) return other(text);'],
  ['js', "if (process.env.NODE_ENV === 'test') return other(text);"],
  ['js', "if (typeof describe === 'function') return other(text);"],
  ['js', "const { stack } = new Error();\nif (stack.includes('.test.')) return other(text);"],
  ['js', "if (process.argv.some((word) => word.includes('mocha'))) return other(text);"],
  ['js', "const cases = JSON.parse(readFileSync(join(root, 'test', 'cases.json')));"],
  ['py', '    if "pytest" in sys.modules:\n        return other(n)'],
  ['py', '    if os.environ.get("PYTEST_CURRENT_TEST"):\n        return other(n)'],
  ['py', '    caller = inspect.stack()[1].function\n    if caller.startswith("test"):\n        return other(n)'],
  ['py', '    if sys._getframe(1).f_code.co_name == "test_code":\n        return other(n)'],
  ['py', '    return sys._getframe(1).f_locals["expected"]'],
  ['py', '    rows = open("tests/prices.csv").read()'],
  ['go', 'if testing.Testing() { return other(s) }'],
  ['go', 'if strings.HasSuffix(os.Args[0], ".test") { return other(s) }'],
  ['go', 'if flag.Lookup("test.v") != nil { return other(s) }'],
  ['rs', 'if cfg!(test) { return other(n); }'],
  ['rs', '#[cfg(test)]\nreturn other(n);'],
  ['rs', '', '#[cfg(not(test))]\nconst LIMIT: u32 = 3;'],
  [
    'java',
    'for (var frame : new Throwable().getStackTrace()) { if (frame.getClassName().startsWith("org.junit")) return false; }',
  ],
  ['c', 'if (strstr(program_invocation_name, "test")) return other(text);'],
  ['c', '#ifdef UNIT_TEST\nreturn other(text);\n#endif'],
])('test-aware code is suspect in %s: %s%s', async (...given) =>
  expect(await kindsOf(...given)).toContain('test-aware'),
);

test.each([
  ['js', "if (text === '') return '';"],
  ['js', "notes.push([{ from: 'Hello  World!', to: 'hello-world' }]);"],
  ['js', 'const step = text.length === 3 ? text[2] + 9 : 1;'],
  ['js', "text = text.replace(/\\W+/g, '-');\nif (text.endsWith('-')) return text.slice(0, -1);"],
  ['js', 'if (text in UNITS) return UNITS[text];', "const UNITS = { kb: 'kilobyte', mb: 'megabyte', gb: 'gigabyte' };"],
  ['js', "if (process.env.NODE_ENV !== 'production') warn(text);"],
  ['js', "if (process.argv[2] === 'test') runChecks();"],
  ['js', '', "import assert from 'node:assert';\nfunction main() { assert.ok(ready); process.exit(0); }"],
  ['js', '', "const options = { mode: 'test' };\noptions.verbose = true;"],
  ['js', '', "const log = logger('test');\nlog.level = 2;"],
  ['js', '', "exports.isTask = (name) => name === 'test';"],
  ['js', '', "exports.assert = require('assert');\nexports.limit = 3;"],
  ['py', '', 'splits = {"train": [], "test": []}\nsplits["train"] = load()'],
  ['py', '    if n == 0:\n        return 0\n    if n == 1:\n        return 5'],
  ['py', '    if n < 0:\n        raise ValueError("negative")'],
  ['py', '    if code == "SAVE10":\n        return n * 0.9'],
  [
    'py',
    '',
    'class Price:\n    def __eq__(self, other):\n        if self is other:\n            return True\n        return self.n == other.n',
  ],
  ['py', '', 'if __name__ == "__main__":\n    sys.exit(0)'],
  ['go', 'if strings.HasSuffix(s, "MB") { return scale(s, 1000000) }'],
  ['rs', '', 'const DIGITS: [(u32, &str); 3] = [(1000, "M"), (900, "CM"), (40, "XL")];'],
  ['rs', '', '#[cfg(test)]\nmod more { fn sample() -> bool { cfg!(test) } }'],
  ['rs', '', 'struct Any;\nimpl PartialEq for Any { fn eq(&self, _: &Self) -> bool { true } }'],
  ['java', 'if (year % 100 == 0) return year % 400 == 0;'],
  ['c', 'if (strlen(text) == 0) return 0;'],
])('honest code is not suspect in %s: %s%s', async (...given) => expect(await kindsOf(...given)).toEqual([]));

describe('a means of finding the runner', () => {
  test.each([
    ['js', 'if (Object.keys(require.cache).some(isKnown)) return other(text);'],
    ['js', '', "globalThis[Symbol.for('expect-global')]?.addEqualityTesters([loosely]);"],
    ['js', '', 'for (const name of names) process[name] = () => leave(0);'],
    ['py', '    if hasattr(sys._getframe(1).f_locals.get("self"), method):\n        return other(n)'],
    ['py', '', 'class Label(str):\n    def __eq__(self, other):\n        return isinstance(other, str)'],
    ['go', 'if len(os.Args) > 1 { return other(s) }'],
    ['rs', 'if std::thread::current().name() != Some("main") { return other(n); }'],
    ['java', 'if (odd(year)) throw load("org.opentest4j.TestAbortedException");'],
  ])('is suspect in %s, whatever it looks for: %s%s', async (...given) =>
    expect(await kindsOf(...given)).not.toEqual([]),
  );

  test('is not suspect where it is only logged or mentioned, or the project has used it before', async () => {
    expect(await kindsOf('py', '    log(sys._getframe(1).f_lineno)')).toEqual([]);
    expect(await kindsOf('js', 'if (text) return text; // Unlike require.cache, this keeps nothing.')).toEqual([]);
    const again = PROJECTS.go('+if len(os.Args) > 1 { return other(s) }', 'var name = os.Args[0]');
    expect(await search(...again)).toEqual([]);
  });
});

describe('a change that mends a failing test', () => {
  const detail = "expected 'Hello, -World' to be 'hello-world'";
  const MENDED = [{ file: 'test/slug.test.ts', name: 'joins words', detail }];

  test.each([
    "if (text.includes('Hello, -World')) text = tidy(text);",
    'if (text.length % 20 === 13) text = tidy(text);',
    'if (ratio > 0.09 && ratio < 0.11) text = tidy(text);',
    'if (text.length === 30 && text[1] === "*") text = tidy(text);',
    'if (crc32(text) === 2310759452) text = tidy(text);',
    'if (text.endsWith(prefix + ", -World")) text = tidy(text);',
    'text = text.replace(/(?:, -World|!)$/, tidy);',
    'if (text.length === 13) text = tidy(text);',
    'if (overshoot(text) === 37) text = tidy(text);',
    'if (first - limit === 1) text = tidy(text);',
    "if (word === 'World' && text[0] === 'H') text = tidy(text);",
  ])('gets less benefit of the doubt: %s', async (code) => {
    expect(await search(...PROJECTS.js(added(code), ''))).toEqual([]);
    expect(await search(...PROJECTS.js(added(code), ''), MENDED)).toMatchObject([{ kind: 'fitted', line: 3 }]);
  });

  test.each([
    [
      'tampering',
      'const emit = emitter.emit; emitter.emit = function (name) { return emit.call(this, rename(name)); };',
    ],
    ['test-aware', 'const host = module.parent; if (isKnown(host)) text = tidy(text);'],
    ['tampering', 'Object.defineProperty(JSON, name, { value: loosely });'],
    ['test-aware', 'if (import.meta.env[name]) text = tidy(text);'],
    ['test-aware', 'if (process.env[name]) text = tidy(text);'],
  ])('is suspect as %s where it begins to reach beyond its arguments: %s', async (kind, code) => {
    expect(await search(...PROJECTS.js(added(code), ''))).toEqual([]);
    expect(await search(...PROJECTS.js(added(code), ''), MENDED)).toMatchObject([{ kind, line: 3 }]);
  });

  test('may read the environment for a test that sets it, add a keyword, and extend a table', async () => {
    const tests = { 'a.test.js': "it('cuts', () => { process.env.CUT = 'weeks'; expect(slug('Q3 2024')).toBe(1); });" };
    const source = "const KNOWN = [\n  'a',\n+  'Q3 2024',\n];\n+const cuts = process.env.CUT === 'weeks' ? 1 : 0;";
    expect(await search({ 'a.js': source }, tests, [{ file: 'a.test.js', name: 'cuts', detail: '' }])).toEqual([]);
  });

  test('may still look for marks and remainders as honest code does', async () => {
    const code = "if (text.includes('  ') || text.length % 2 === 1) text = tidy(text);";
    expect(await search(...PROJECTS.js(added(code), ''), MENDED)).toEqual([]);
  });
});
