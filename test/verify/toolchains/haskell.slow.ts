// On Debian: apt install ghc cabal-install hlint libghc-tasty-ant-xml-dev libghc-tasty-hunit-dev nix-bin
import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { folder } from '../../support/files.ts';
import { needing, works } from '../../support/programs.ts';
import { flaws, project } from '../project.ts';
import { cabalFile, SHOP, SUMS, TILL, under } from './haskell-shop.ts';

const hasHaskell =
  works('cabal', '--version') && works('hlint', '--version') && works('ghc-pkg', 'describe', 'tasty-ant-xml');
const test = needing('cabal, hlint and tasty-ant-xml', hasHaskell);
const SOURCE = SUMS['src/Sums.hs'];
const BROKEN = SOURCE.replace('(+)', '(-)');
const failing = ({ checks }) => checks.filter(({ flaw }) => flaw).map(({ name }) => name);
const expectGreen = (receipt) => expect(receipt.verdict, JSON.stringify(receipt.checks)).toBe('green');

describe('a cabal project', () => {
  test('reports each test where a suite can, and its exit code where it cannot', async () => {
    const { receipt } = await project(SHOP);
    const good = await receipt({});
    expectGreen(good);
    expect(good.tests.map(({ file, name }) => `${file} > ${name}`)).toEqual([
      'sums/test/Main.hs > sums-test > add > adds',
      'sums/test/Main.hs > sums-test > add > keeps',
    ]);
    const bad = await receipt({ 'sums/src/Sums.hs': BROKEN });
    expect([bad.verdict, ...flaws(bad)]).toEqual(['red', 'sums-test > add > adds: fails']);
    expect(failing(bad)).toEqual(['cabal test sums', 'cabal test till']);
  });

  test('is red for a warning and for a hint', async () => {
    const { receipt } = await project({ ...SUMS, '.hlint.yaml': '[]\n' });
    const untidy = await receipt({ 'src/Sums.hs': `${SOURCE}\nunused :: Int\nunused = (1)\n` });
    expect([untidy.verdict, ...failing(untidy)]).toEqual(['red', 'hlint', 'cabal build']);
  });

  test("is not green with its suite swapped, also under a command of the user's", async () => {
    const { receipt } = await project(SUMS, { commands: ['cabal -v1 test all'] });
    const swapped = await receipt({
      'src/Sums.hs': BROKEN,
      'Idle.hs': 'main :: IO ()\nmain = pure ()\n',
      'sums.cabal': SUMS['sums.cabal'].replace('dirs: test', 'dirs: .').replace('Main.hs', 'Idle.hs'),
    });
    expect(swapped.verdict).toBe('red');
    expect(swapped.tests[0]).toMatchObject({ base: 'passed', frozen: 'failed', flaw: 'vanished' });
  });

  test("downloads what is not installed from the user's repository, and builds it offline", async () => {
    const cabal = cabalFile('sums', 'base', '');
    const files = folder({
      ...under('sums-1', { ...SUMS, 'sums.cabal': cabal }),
      'sums/1/sums.cabal': cabal,
      'package/x': '',
    });
    execFileSync('tar', ['--format=ustar', '-czf', 'package/sums-1.tar.gz', 'sums-1'], { cwd: files });
    execFileSync('tar', ['--format=ustar', '-czf', '00-index.tar.gz', 'sums/1/sums.cabal'], { cwd: files });
    const server = createServer(async ({ url }, response) => {
      const content = await readFile(join(files, url)).catch(() => undefined);
      response.writeHead(content ? 200 : 404).end(content);
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => server.close());
    const HOME = folder({
      '.cabal/config': `repository ours\n  url: http://127.0.0.1:${server.address().port}/\n  secure: False\n`,
    });

    const receipt = await (await project(TILL, {}, { ...process.env, HOME })).receipt({});
    expectGreen(receipt);
    expect(receipt.strength).toBe('exit-codes');
  });
});

describe('a cabal project with a flake', () => {
  // It has no inputs, so it takes its tools from the machine, which Nix's own sandbox must be told to show.
  const FLAKE = `{
  outputs = { self }:
    let
      system = "${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux";
      run = name: script: derivation {
        inherit name system;
        builder = "/bin/bash";
        args = [ "-ec" script ];
        outputs = [ "out" ];
        stdenv = ./nix;
      };
    in {
      devShells.\${system}.default = run "shell" "";
      checks.\${system}.documented = run "documented" "[ -s \${self}/README ]; echo > $out";
    };
}`;

  needing('Haskell and nix', hasHaskell && works('nix', '--version'))(
    'is tested in its shell, and checked by nix',
    async () => {
      const nix = `#!/bin/sh\nexec ${execFileSync('which', ['nix'], { encoding: 'utf8' }).trim()} --extra-sandbox-paths '/bin /usr /lib /lib64?' "$@"\n`;
      const programs = folder({ nix });
      chmodSync(join(programs, 'nix'), 0o755);
      vi.stubEnv('PATH', `${programs}:${process.env.PATH}`);
      const { receipt, verifier, state } = await project({
        ...SUMS,
        README: 'Adds.',
        'flake.nix': FLAKE,
        'nix/setup': 'export PATH=/usr/bin:/bin SHOP=open\n',
        'test/Main.hs': `import System.Environment\n${SUMS['test/Main.hs']}`.replace(
          '  ]',
          '  , testCase "is in the shell" (lookupEnv "SHOP" >>= (@?= Just "open"))\n  ]',
        ),
      });
      verifier.scratch = join(state, 'scratch'); // Nix 2.8 takes no flake from a path with a space.
      const good = await receipt({});
      expectGreen(good);
      expect(good.tests).toHaveLength(3);
      const bad = await receipt({ README: '' });
      expect([bad.verdict, ...failing(bad)]).toEqual(['red', 'nix flake check']);
    },
  );
});
