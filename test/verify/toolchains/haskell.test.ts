// What needs GHC or Nix is in haskell.slow.ts.
import { describe, expect, it } from 'vitest';
import { survey } from '../../../src/verify/survey.ts';
import { restoreCabal } from '../../../src/verify/toolchains/haskell/cabal-file.ts';
import { project } from '../project.ts';
import { SHOP, SUMS, under } from './haskell-shop.ts';

async function checksOf(files) {
  const { verifier, base } = await project(files);
  return (await survey(verifier, base)).checks;
}

describe('a Haskell project', () => {
  it('is linted, built, and tested for each package that cabal.project lists', async () => {
    const checks = await checksOf({ ...SHOP, 'old/old.cabal': SUMS['sums.cabal'], 'stack.yaml': '' });
    expect(checks.map(({ name }) => name)).toEqual(['hlint', 'cabal build', 'cabal test sums', 'cabal test till']);
  });

  it('is checked inside the flake that it lies in', async () => {
    const checks = await checksOf({ 'flake.nix': '', ...under('server', SUMS) });
    expect(checks.map((check) => `${check.package}: ${check.command}`)).toEqual([
      "server: nix develop '..' --command cabal build all --enable-tests --ghc-options=-Werror",
      "server: nix develop '..' --command cabal test sums:tests --enable-tests --test-show-details=direct",
      '.: nix flake check',
    ]);
  });

  it('only builds a subfolder without tests', async () => {
    expect(await checksOf({ 'tool/tool.cabal': 'name: tool\nexecutable tool\n  main-is: Main.hs\n' })).toMatchObject([
      { kind: 'build', guessed: true },
    ]);
  });
});

describe('a *.cabal file', () => {
  const CABAL = SUMS['sums.cabal'];
  const grown = (text) =>
    text
      .replace('build-depends: base\n', 'Build-Depends:\n    , base\n    -- For Map.\n    , containers\n')
      .replace('exposed-modules: Sums', 'exposed-modules: Sums\n  other-modules: Sums.Carry');

  it("may change its library's dependencies and modules, comments and line ends", () => {
    const text = `-- Sums.\n${grown(CABAL)}`.replaceAll('\n', '\r\n');
    expect(restoreCabal(text, CABAL)).toBe(text);
  });

  it.each([
    ['warnings', '-Wall', '-w'],
    ["a suite's main file", 'Main.hs', 'Nothing.hs'],
    ['whether a suite is built', '  main-is', '  buildable: False\n  main-is'],
    ["a suite's dependencies", 'tasty,', 'fake-tasty,'],
    ['a suite as a whole', /test-suite.*/s, ''],
  ])('protects %s, and keeps what the library gained', (_, from, to) => {
    expect(restoreCabal(CABAL.replace(from, to), CABAL)).toBe(CABAL);
    const restored = restoreCabal(grown(CABAL).replace(from, to), CABAL);
    expect(restored).toMatch(
      /\n {2}other-modules: Sums.Carry\n {2}Build-Depends:\n {4}, base\n {4}, containers\ntest-suite/,
    );
    expect(restoreCabal(restored, CABAL)).toBe(restored);
  });
});
