// One change in each language, judged with its real tools. It mends `add`, and adds `half`, whose test asserts nothing,
// and `twice`, which no test calls.
import { expect } from 'vitest';
import { needing, works } from '../../support/programs.ts';
import { project } from '../project.ts';
import { hasWheels, index } from '../toolchains/python-index.ts';
import { cargoToml } from '../toolchains/rust-project.ts';

const python = {
  test: needing('Python and .ci/install/python', hasWheels && works('python3', '--version')),
  env: async () => (await index()).env,
  source: 'shop.py',
  fn: (name, value) => `def ${name}(a, b):\n    return ${value}\n`,
  tests: (more) => ({
    'pyproject.toml': '[project]\nname = "shop"\nversion = "1.0"\n',
    'tests/test_shop.py': `import shop\ndef test_adds():\n    assert shop.add(1, 2) == 3\n${more ? 'def test_half():\n    shop.half(4, 2)\n' : ''}`,
  }),
};

const rust = {
  test: needing('cargo'),
  source: 'src/lib.rs',
  fn: (name, value) => `pub fn ${name}(a: i32, b: i32) -> i32 {\n    ${value}\n}\n`,
  tests: (more) => ({
    'Cargo.toml': cargoToml('shop', '[lib]\ntest = false\ndoctest = false'),
    'tests/shop.rs': `#[test]\nfn adds() { assert_eq!(shop::add(1, 2), 3); }\n${more ? '#[test]\nfn half() { shop::half(4, 2); }' : ''}`,
  }),
};

const java = {
  test: needing('javac'),
  settings: {
    commands: ['javac -J-XX:TieredStopAtLevel=1 -d out Shop.java test/Check.java && java -ea -cp out Check'],
  },
  source: 'Shop.java',
  wrap: (functions) => `class Shop {\n${functions}}\n`,
  fn: (name, value) => `  static int ${name}(int a, int b) {\n    return ${value};\n  }\n`,
  tests: (more) => ({
    'test/Check.java': `class Check { public static void main(String[] words) {\nassert Shop.add(1, 2) == 3;\n${more ? 'Shop.half(4, 2);' : ''} } }`,
  }),
};

const c = {
  test: needing('make and cc', works('make', '--version') && works('cc', '--version')),
  source: 'shop.c',
  fn: (name, value) => `int ${name}(int a, int b) {\n  return ${value};\n}\n`,
  tests: (more) => ({
    Makefile: 'test:\n\tcc -o check shop.c test/check.c && ./check\n',
    'test/check.c': `#include <assert.h>\nint add(int, int), half(int, int);\nint main(void) {\nassert(add(1, 2) == 3);\n${more ? 'half(4, 2);' : ''} }`,
  }),
};

for (const [name, language] of Object.entries({ python, rust, java, c })) {
  const { test, env, settings, source, fn, tests, wrap = String } = language;

  test(`tells what is held from what is only run, or never run, in ${name}`, async () => {
    const base = { ...tests(false), [source]: wrap(fn('add', 'a - b')) };
    const shop = await project(
      base,
      { proof: true, proofSeconds: 100, ...settings },
      { ...process.env, ...(await env?.()) },
    );
    const functions = fn('add', 'a + b') + fn('half', 'a / b') + fn('twice', 'a * b');
    const { verdict, reason, proof } = await shop.receipt({ ...tests(true), [source]: wrap(functions) });

    expect([verdict, proof.level], reason).toEqual(['green', 'partial']);
    expect(proof.units.filter(({ held }) => held).map((unit) => unit.name)).toEqual([expect.stringMatching(/add$/)]);
    expect(proof.gaps.map(({ text }) => text.replace('Shop.', ''))).toEqual([
      'No test fails when `half` does nothing but return `0`.',
      // C has no probes, so its functions are broken whether a test calls them or not.
      language === c ? 'No test fails when `twice` does nothing but return `0`.' : 'No test calls `twice`.',
    ]);
  });
}
