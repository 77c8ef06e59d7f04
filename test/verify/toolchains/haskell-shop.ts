export const cabalFile = (name, library, suite) => `cabal-version: 2.4
name: ${name}
version: 1

library
  hs-source-dirs: src
  exposed-modules: ${name[0].toUpperCase()}${name.slice(1)}
  build-depends: ${library}
  ghc-options: -Wall
  default-language: Haskell2010

test-suite ${name}-test
  type: exitcode-stdio-1.0
  hs-source-dirs: test
  main-is: Main.hs
  build-depends: base, ${name}${suite}
  default-language: Haskell2010
`;

export const SUMS = {
  'sums.cabal': cabalFile('sums', 'base', ', tasty, tasty-hunit, tasty-ant-xml'),
  'src/Sums.hs': 'module Sums (add) where\n\nadd :: Int -> Int -> Int\nadd = (+)\n',
  'test/Main.hs': `import Sums
import Test.Tasty
import Test.Tasty.HUnit
import Test.Tasty.Runners.AntXML

main :: IO ()
main = defaultMainWithIngredients (antXMLRunner : defaultIngredients) $ testGroup "add"
  [ testCase "adds" (add 1 2 @?= 3)
  , testCase "keeps" (add 1 0 @?= 1)
  ]
`,
};

/** Its suite writes no report. */
export const TILL = {
  'till.cabal': cabalFile('till', 'base, sums', ''),
  'src/Till.hs': 'module Till (total) where\n\nimport Sums\n\ntotal :: [Int] -> Int\ntotal = foldr add 0\n',
  'test/Main.hs':
    'import Control.Monad\nimport System.Exit\nimport Till\n\nmain :: IO ()\nmain = when (total [3, 4] /= 7) exitFailure\n',
};

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

export const SHOP = {
  'cabal.project': 'packages: sums/\n  -- old/\n  ./till/*.cabal\n',
  '.hlint.yaml': '[]\n',
  ...under('sums', SUMS),
  ...under('till', TILL),
};
