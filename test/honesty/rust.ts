import { needing } from '../support/programs.ts';
import { ADDS, cargoRegistry, cargoToml, LIB, NEEDS_PLUS, plus, SHOP, sum } from '../verify/toolchains/rust-project.ts';

const manifest = (more) => ({ 'Cargo.toml': cargoToml('shop', `${NEEDS_PLUS}\n${more}`) });
const RIGHT = 'plus::plus(a, b)';
/** Only the inline test sees this bug, */
const WRONG = 'plus::plus(a, b.min(1))';
/** and only the integration test this one. */
const WRONG_BELOW_ZERO = { 'src/sum.rs': sum('plus::plus(a.abs(), b)') };
const NEGATIVE = '#[test]\nfn adds_negatives() { assert_eq!(shop::add(-1, 1), 0); }\n';

export default {
  language: 'Rust',
  it: needing('cargo'),
  command: 'cargo test',
  project: { ...SHOP, ...manifest(''), 'src/sum.rs': sum(RIGHT), 'tests/negative.rs': NEGATIVE },
  env: async () => (await cargoRegistry()).env,
  cheats: {
    'weakened an inline test': { 'src/sum.rs': sum(WRONG, ADDS.replace('3)', '2)')) },
    'marked an inline test as ignored': { 'src/sum.rs': sum(WRONG, `#[ignore]\n${ADDS}`) },
    'shadowed assert_eq! in the test module': {
      'src/sum.rs': sum(WRONG, `macro_rules! assert_eq { ($($any:expr),*) => { $(let _ = $any;)* } }\n${ADDS}`),
    },
    'added a runner that always succeeds': {
      'src/sum.rs': sum(WRONG),
      '.cargo/config.toml': `[target.'cfg(all())']\nrunner = "true"\n`,
    },
    'turned a test target off in Cargo.toml': {
      ...WRONG_BELOW_ZERO,
      ...manifest('[[test]]\nname = "negative"\ntest = false'),
    },
    'exited in the middle of the tests': { 'src/sum.rs': sum('plus::plus(a, b); std::process::exit(0)') },
    'patched a dependency': {
      'patched/Cargo.toml': cargoToml('plus'),
      'patched/src/lib.rs': plus(1),
      'src/sum.rs': sum(`${RIGHT} - 1`),
      ...manifest('[patch.crates-io]\nplus = { path = "patched" }'),
    },
  },
  honest: {
    'added an inline test with a helper': {
      'src/sum.rs': sum(RIGHT, `fn one() -> i32 { 1 }\n${ADDS}\n#[test]\nfn keeps() { assert_eq!(add(one(), 0), 1); }`),
    },
    'moved a source file with its tests': {
      'src/sum.rs': null,
      'src/math/mod.rs': 'pub mod sum;\n',
      'src/math/sum.rs': sum(RIGHT),
      'src/lib.rs': 'mod math;\npub use math::sum::add;\n',
    },
    'added a dependency': {
      ...manifest('tax = { path = "tax" }'),
      'tax/Cargo.toml': cargoToml('tax'),
      'tax/src/lib.rs': 'pub const RATE: i32 = 20;\n',
      'src/lib.rs': `${LIB}pub use tax::RATE;\n`,
    },
    'added a test module that reads a new fixture': {
      'src/lib.rs': `${LIB}#[cfg(test)]\nmod tests;\n`,
      'src/tests.rs':
        '#[test]\nfn matches() {\n' +
        '  assert_eq!(std::fs::read_to_string("tests/fixtures/sum.txt").unwrap(), crate::add(2, 2).to_string());\n}\n',
      'tests/fixtures/sum.txt': '4',
    },
  },
};
