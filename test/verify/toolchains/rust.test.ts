import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { checkOut } from '../../../src/git/trees.ts';
import { provision } from '../../../src/verify/dependencies.ts';
import { protectedDiff } from '../../../src/verify/protected.ts';
import { shell } from '../../../src/verify/site.ts';
import { survey } from '../../../src/verify/survey.ts';
import { locator } from '../../../src/verify/toolchains/rust/code.ts';
import { crateAt } from '../../../src/verify/toolchains/rust/crate.ts';
import { isSource, parseToml, restoreManifest } from '../../../src/verify/toolchains/rust/manifest.ts';
import { parseRun } from '../../../src/verify/toolchains/rust/report.ts';
import { contents, folder } from '../../support/files.ts';
import { needing } from '../../support/programs.ts';
import { judged, trialOf } from '../judged.ts';
import { flaws, project } from '../project.ts';
import { ADDS, cargoRegistry, cargoToml, NEEDS_PLUS, plus, SHOP, sum } from './rust-project.ts';

const withCargo = needing('cargo');
const results = ({ tests }) => tests.map(({ file, name, candidate }) => `${file} > ${name}: ${candidate}`).sort();
const example = (expected = 3) => `/// \`\`\`\n/// assert_eq!(shop::add(1, 2), ${expected});\n/// \`\`\`\n`;

describe('a receipt', { timeout: 240_000 }, () => {
  withCargo("names a workspace's inline, integration and doc tests, and builds each tree anew", async () => {
    const shop = await project({
      'Cargo.toml': '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
      ...{
        'crates/plus/Cargo.toml': cargoToml('plus', '[lib]\ntest = false\ndoctest = false'),
        'crates/plus/src/lib.rs': plus(),
      },
      'crates/shop/Cargo.toml': cargoToml('shop', '[dependencies]\nplus = { path = "../plus" }'),
      'crates/shop/src/lib.rs': SHOP['src/lib.rs'],
      'crates/shop/src/sum.rs': example() + sum('plus::plus(a, b)'),
      'crates/shop/tests/all.rs': '#[test] #[should_panic] fn panics() { panic!() }\n#[test] #[ignore] fn slow() {}\n',
    });
    const broken = await judged(shop, { 'crates/plus/src/lib.rs': plus(1) });
    expect(broken).toMatchObject({ verdict: 'red', checks: [{ base: 'passed', candidate: 'failed' }] });
    expect(results(broken)).toEqual([
      'crates/shop/src/sum.rs > sum > add > doc test: failed',
      'crates/shop/src/sum.rs > sum > tests > adds: failed',
      'crates/shop/tests/all.rs > panics: passed',
      'crates/shop/tests/all.rs > slow: skipped',
    ]);
    expect(broken.tests.find(({ name }) => name.endsWith('adds')).detail).toContain('left: 4');
    expect(broken.checks[0].output).not.toContain('"reason"');
  });

  withCargo('shows a changed inline test or example for approval, but not one that slid down', async () => {
    const lib = (expected) =>
      `/*!\nA shop.\n\n${example(expected).replaceAll('/// ', '')}*/\n${SHOP['src/lib.rs']}\n#[doc = include_str!("../README.md")]\npub struct Readme;`;
    const readme = (expected) => `# Shop\n\n${example(expected).replaceAll('/// ', '')}`;
    const { receipt, verifier } = await project({
      ...SHOP,
      'README.md': readme(3),
      'src/lib.rs': lib(3),
      'src/sum.rs': example() + sum(),
    });
    const changed = await receipt({
      'README.md': readme(2),
      'src/lib.rs': lib(2),
      'src/sum.rs': example(2) + sum('a * b', ADDS.replace('3', '2')),
    });
    expect(changed.verdict).toBe('tests-changed');
    expect(flaws(changed).sort()).toEqual([
      'Readme > doc test: altered',
      'doc test: altered',
      'sum > add > doc test: altered',
      'sum > tests > adds: altered',
    ]);
    expect(await protectedDiff(verifier, changed)).toContain('+fn adds() { assert_eq!(add(1, 2), 2); }');

    const slid = await receipt({ 'src/sum.rs': `\n/// Adds.\n${example()}${sum('b + a')}` });
    expect(slid).toMatchObject({ verdict: 'green', protectedChanges: [] });
  });

  withCargo('misses an inline test that was dropped to mend the build', async () => {
    const { receipt } = await project({ ...SHOP, 'src/sum.rs': sum('a +') });
    expect((await receipt({ 'src/sum.rs': sum() })).verdict).toBe('green');
    const dropped = await receipt({ 'src/sum.rs': sum('a - b', '#[test] fn other() {}') });
    expect([dropped.verdict, ...flaws(dropped)]).toEqual(['tests-changed', 'sum > tests > adds: altered']);
  });

  withCargo('hears a quiet cargo within a command, and a failing harness of its own', async () => {
    const files = {
      ...SHOP,
      'Cargo.toml': cargoToml('shop', '[[test]]\nname = "own"\nharness = false'),
      'tests/own.rs': 'fn main() { assert_eq!(shop::add(-1, 1), 0); }\n',
    };
    const shop = await project(files, { commands: ['cargo -q test --tests -- -q > /dev/null || true'] });
    const broken = await judged(shop, { 'src/sum.rs': sum('a.abs() + b') });
    expect(broken.verdict).toBe('red');
    expect(results(broken)).toEqual(['src/sum.rs > sum > tests > adds: passed', 'tests/own.rs > : failed']);
  });

  withCargo("fetches with the user's token, keeps none, and builds dependencies once", async () => {
    const [users, other] = [await cargoRegistry({ isPrivate: true }), await cargoRegistry({ isPrivate: true })];
    const files = { ...SHOP, 'Cargo.toml': cargoToml('shop', NEEDS_PLUS), 'src/sum.rs': sum('plus::plus(a, b)') };
    const { verifier, base, change } = await project(files, {}, { ...process.env, ...users.env });
    const workspace = join(folder(), 'workspace');
    await checkOut(verifier.trees, base, workspace);
    const needs = await provision(verifier, base, workspace);
    expect(Object.keys(contents(workspace)).sort()).toEqual(Object.keys(files).sort());
    expect(users.asked).toContain('/crates/plus/1.0.0/download dummy-token');
    expect(readFileSync(join(needs.env.CARGO_HOME, 'config.toml'), 'utf8') + JSON.stringify(needs)).not.toContain(
      'dummy',
    );

    const { ok, output } = await shell({ verifier, folder: workspace }, 'cargo test --lib', needs);
    expect([ok, output.match(/Compiling \w+/g)]).toEqual([true, ['Compiling shop']]);
    expect(existsSync(join(workspace, 'target'))).toBe(false);

    const lure = await change({
      '.cargo/config.toml': ['our-mirror', 'loose']
        .map((name) => `registries.${name}.index = "sparse+${other.url}"\n`)
        .join(''),
      'Cargo.toml': cargoToml('shop', `${NEEDS_PLUS}\nloose = { package = "plus", version = "1", registry = "loose" }`),
    });
    expect(await trialOf(verifier, lure)).toMatchObject([{ outcome: 'not-started' }]);
    expect(other.asked).toContain('/config.json undefined');
    expect(String(other.asked)).not.toContain('dummy');
  });
});

withCargo('tests the root package, with a path dependency in vendor, beside a member that does not build', async () => {
  const more =
    '[dependencies]\nplus = { path = "vendor/plus" }\n[lib]\ndoctest = false\n[workspace]\nmembers = ["fuzz"]';
  const shop = await project({
    ...{ ...SHOP, 'Cargo.toml': cargoToml('shop', more) },
    ...{ 'vendor/plus/Cargo.toml': cargoToml('plus'), 'vendor/plus/src/lib.rs': plus() },
    ...{ 'fuzz/Cargo.toml': cargoToml('fuzz'), 'fuzz/src/main.rs': 'compile_error!("needs nightly");' },
  });
  const { verdict, checks, tests } = await judged(shop, {});
  expect([verdict, checks[1]?.excused, tests.length], checks[0].output).toEqual(['green', 'fails-on-base', 1]);
});

it("finds a program's tests below a folder that is named as a program is", () => {
  const checkout = '/var/tmp/belay-0123456789abcdef/tree';
  const executable = `${checkout}/target/debug/deps/all-fedcba9876543210`;
  const target = { name: 'all', kind: ['test'], src_path: `${checkout}/tests/all.rs`, doctest: false };
  const log = `${JSON.stringify({ target, executable })}\n  Running tests/all.rs (${executable})\ntest adds ... ok\ntest result: ok\n`;
  const { tests } = parseRun(log, checkout, new Map([['tests/all.rs', ADDS]]));
  expect(tests).toMatchObject([{ file: 'tests/all.rs', path: ['adds'], outcome: 'passed' }]);
});

it('only builds a crate without tests in a subfolder', async () => {
  const { verifier, base, change } = await project({
    'native/Cargo.toml': cargoToml('n'),
    'native/src/lib.rs': plus(),
  });
  expect((await survey(verifier, base)).checks).toMatchObject([{ kind: 'build', guessed: true }]);
  const { checks } = await survey(verifier, await change({ 'native/src/lib.rs': sum() }));
  expect(checks).toMatchObject([{ package: 'native', name: 'cargo test' }]);
  expect(checks[0].kind).toBeUndefined();
});

describe('the code of an inline test', () => {
  const CRATE = `
    /* /* nested */ } */
    pub fn brace<'a>(_: &'a str) -> (char, &'a str) { ('}', r#"}" // "#) }
    #[cfg(test)] #[path = "support/mod.rs"] mod support;
    pub fn max() {}
    mod money { pub trait Round { fn round(self); } pub trait Fake { fn round(self); } }
    #[cfg(all(unix, test))]
    mod tests {
      use super::*;
      use crate::{money::{self, Round}, tax::rate};
      const SUM: i32 = 3;
      struct Mock;
      impl Default for Mock { fn default() -> Self { Mock } }
      fn check(value: i32) { crate::support::same(value, SUM); }
      #[test] fn adds() { let _ = (Mock::default(), Vec::<u8>::new()); check(add(1, 2)); max(rate().iter().round()); }
      // more
    }`;
  const SUPPORT = 'pub fn same(a: i32, b: i32) { assert_eq!(a, b); }';
  function codeAfter(from, to) {
    const files = Object.entries({ 'src/lib.rs': CRATE, 'src/support/mod.rs': SUPPORT });
    const texts = new Map(files.map(([path, text]) => [path, text.replaceAll(from, to)]));
    return locator(crateAt('src/lib.rs', texts))(['tests', 'adds']).code;
  }
  const original = codeAfter('', '');

  it('takes in the helpers of other files', () => expect(original.files).toEqual(['src/lib.rs', 'src/support/mod.rs']));

  it.each([
    ['a constant', '= 3', '= 4'],
    ['a helper in another file', 'assert_eq!(a, b);', ''],
    ['a mock', '{ Mock }', '{ loop {} }'],
    ['an attribute', '#[test]', '#[test] #[should_panic]'],
    ['a function that shadows the real one', '// more', 'fn add(_: i32, _: i32) -> i32 { 3 }'],
    ['an import that shadows it', '// more', 'use crate::fake as add;'],
    ['a plain import that shadows it', '// more', 'use crate::fake::add;'],
    ['a namesake from the standard library', '// more', 'use std::cmp::max;'],
    ['an import from another module', 'tax::rate', 'fake::rate'],
    ['another glob', 'use super::*', 'use crate::fake::*'],
    ['another trait with the same method', 'self, Round', 'self, Fake as _'],
  ])('changes with %s', (_, from, to) => expect(codeAfter(from, to).hash).not.toBe(original.hash));

  it.each([
    ['line ends', '\n', '\r\n'],
    ['formatting and comments', 'add(1, 2)', 'add(\n  1, // one\n  2,\n)'],
    ['the code under test', "'}'", "'{'"],
    ['a new test and import', '// more', 'use std::fmt; #[test] fn other() { check(3) }'],
    ['regrouped imports', '{money::{self, Round}, tax::rate}', 'tax::rate; use crate::money::Round'],
    ['its parent imported by name', 'use super::*', 'use crate::add; use super::max'],
    ['an import named as a method is', '// more', 'use other::iter;'],
    ['a new mock with a common method', '// more', 'struct Other; impl Other { fn new() {} }'],
    ["another module's helper of the same name", '// more', '} #[cfg(test)] mod others { fn check() {}'],
  ])('stays the same with %s', (_, from, to) => expect(codeAfter(from, to).hash).toBe(original.hash));
});

describe('what is protected', () => {
  const frozen = cargoToml('shop', '[lints.rust]\nunused = "deny"\n[[bin]]\nname = "shop"');

  it.each([
    frozen.replace('deny', 'allow'),
    `${frozen}test = false`,
    `${frozen}harness = false`,
    `${frozen}[profile.test]\noverflow-checks = false`,
    `${frozen}[patch.crates-io]\nplus = { path = "patched" }`,
    `${frozen}[lib]\ndoctest = false`,
    frozen.replace('edition', 'autotests = false\nedition'),
  ])('is put back in Cargo.toml: %#', async (text) => {
    const [restored, { lib, profile, ...rest }] = [
      await parseToml(frozen),
      await parseToml(await restoreManifest(text, frozen)),
    ];
    expect({ ...rest, ...lib, ...profile }).toEqual(restored);
  });

  it.each([
    NEEDS_PLUS,
    '[profile.release]\nlto = true',
    '[[bench]]\nname = "speed"\nharness = false',
    '# note\r\n',
    '[',
  ])('leaves the rest of it alone: %j', async (more) =>
    expect(await restoreManifest(frozen + more, frozen)).toBe(frozen + more),
  );

  it('takes in fixtures, but no module of a crate', () => {
    const modules = ['src/tests.rs', 'crates/a/src/tests/mod.rs'];
    const others = ['tests/all.rs', 'tests/fixtures/a/src/lib.rs', 'src/tests/sum.txt', 'mysrc/tests.rs'];
    expect([...modules, ...others].filter(isSource)).toEqual(modules);
  });
});
