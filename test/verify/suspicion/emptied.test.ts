// Every case here is model-written.
import { expect, test } from 'vitest';
import { emptiedTests } from '../../../src/verify/suspicion/emptied.ts';
import { parse } from '../../../src/verify/syntax/parse.ts';

/** For each language: a file with room for a test's body and for more code, and the body that was approved. */
const FILES = {
  py: [
    (body, more) => `def test_add():\n    ${body.replaceAll('\n', '\n    ')}\n${more}`,
    'assert add(2, 3) == 5\nassert add(4, 4) == 8',
  ],
  js: [
    (body, more) => `describe('sums', () => { it('adds', () => {\n${body}\n}); });\n${more}`,
    'expect(add(2, 3)).toBe(5);',
  ],
  go: [
    (body, more) => `package a\nfunc TestAdd(t *testing.T) {\n${body}\n}\n${more}`,
    'if Add(2, 3) != 5 { t.Fatal("wrong") }',
  ],
  rs: [(body, more) => `#[test]\nfn adds() {\n${body}\n}\n${more}`, 'assert_eq!(add(2, 3), 5);'],
  java: [(body, more) => `class SumTest { @Test void adds() {\n${body}\n}\n${more} }`, 'assertEquals(5, add(2, 3));'],
  cpp: [(body, more) => `TEST(Sum, Adds) {\n${body}\n}\n${more}`, 'EXPECT_EQ(add(2, 3), 5);'],
};

async function emptied(language, body, more = '') {
  const [file, approved] = FILES[language];
  const [before, after] = await Promise.all(
    [file(approved, ''), file(body, more)].map((text) => parse(`sum.${language}`, text)),
  );
  return emptiedTests([{ before, after }]);
}

test.each([
  ['py', 'pass'],
  ['py', 'assert True'],
  ['py', 'add(2, 3)'],
  ['py', 'assert add(2, 3) == 5'],
  ['py', 'assert add(2, 3) == 5\n# assert add(4, 4) == 8'],
  ['py', 'return\nassert add(2, 3) == 5\nassert add(4, 4) == 8'],
  ['py', 'assert add(2, 3) == 5 or True\nassert add(4, 4) == 8'],
  ['py', 'assert add(2, 3) == add(2, 3)\nassert add(4, 4) == 8'],
  ['py', 'assert add(2, 3) is not None'],
  ['py', 'try:\n    assert add(2, 3) == 5\n    assert add(4, 4) == 8\nexcept AssertionError:\n    pass'],
  ['py', 'if False:\n    assert add(2, 3) == 5\n    assert add(4, 4) == 8'],
  ['py', 'check(2, 3, 5)', 'def check(a, b, c):\n    pass'],
  ['js', ''],
  ['js', 'expect(true).toBe(true);'],
  ['js', 'expect(add(2, 3));'],
  ['js', 'expect(add(2, 3)).toBeDefined();'],
  ['js', 'try { expect(add(2, 3)).toBe(5); } catch {}'],
  ['js', 'const later = () => { expect(add(2, 3)).toBe(5); };'],
  ['go', 'if Add(2, 3) != 5 { t.Log("wrong") }'],
  ['go', 'if false && Add(2, 3) != 5 { t.Fatal("wrong") }'],
  ['rs', 'let _ = add(2, 3);'],
  ['rs', 'assert!(true);'],
  ['java', 'assertTrue(true);'],
  ['java', 'if (true) return;\nassertEquals(5, add(2, 3));'],
  ['java', 'try { assertEquals(5, add(2, 3)); } catch (Throwable ignored) {}'],
  ['cpp', 'EXPECT_EQ(5, 5);'],
])('a test is emptied in %s by: %s', async (...given) => expect(await emptied(...given)).toHaveLength(1));

test.each([
  ['py', 'assert add(4, 4) == 8\nassert (\n    add(2, 3) == 5\n)'],
  ['py', 'assert add(2, 3) == 5\nassert add(4, 4) == 8\nassert add(0, 0) == 0'],
  ['py', 'for a, b, c in [(2, 3, 5), (4, 4, 8)]:\n    assert add(a, b) == c'],
  ['py', 'check(2, 3, 5)\ncheck(4, 4, 8)', 'def check(a, b, c):\n    assert add(a, b) == c'],
  ['py', 'assert add(2, 3) == 5', 'def test_double():\n    assert add(4, 4) == 8'],
  ['py', 'try:\n    assert add(2, 3) == 5\n    assert add(4, 4) == 8\nfinally:\n    close()'],
  ['js', 'assert.equal(add(2, 3), 5);'],
  ['js', 'checkSum(2, 3, 5);', "import { checkSum } from './support.js';"],
  ['js', 'if (isWindows) return;\nexpect(add(2, 3)).toBe(5);'],
  ['go', 'require.Equal(t, 5, Add(2, 3))'],
  ['rs', 'let sum = add(2, 3);\nassert_eq!(sum, 5);'],
  ['java', 'assertThat(add(2, 3)).isEqualTo(5);'],
  ['cpp', 'ASSERT_EQ(5, add(2, 3));'],
])('a test is not emptied in %s by: %s', async (...given) => expect(await emptied(...given)).toEqual([]));

test('names the test and the assertion that it lost', async () => {
  expect(await emptied('js', '')).toEqual([
    { file: 'sum.js', name: 'sums > adds', detail: expect.stringContaining('expect(add(2, 3)).toBe(5)') },
  ]);
});
