// Makes a check cheap to run many times: only some tests, no linters, and no more after the first failure.
// A runner that is not listed here runs whole, which takes longer and gives the same answer.
import { writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { quote } from '../site.ts';
import type { Check, Test } from '../toolchains/toolchain.ts';
import focusNode from './focus.cjs?raw';

export interface Focus {
  /** Empty for all tests. */
  only: readonly Test[];
  /** The files that hold only other tests. */
  others: readonly string[];
  /** Whether to stop at the first failure, which is of no use where a test fails anyway. */
  bail: boolean;
}

const LINTERS =
  'eslint|xo|standard|prettier|biome|oxlint|tsd|tsc(?=[^&;|]*--noEmit)|ruff|flake8|pyflakes|pylint|mypy|pyright|black|isort|' +
  'go vet|gofmt|golangci-lint|staticcheck|cargo (?:clippy|fmt|check)|clang-(?:tidy|format)|cppcheck|shellcheck|' +
  '(?:(?:npm|pnpm|yarn)(?: run)?|make(?: -B)?|just) (?:lint|type-?check|format)[\\w:-]*';
const LINTER_CALL = new RegExp(
  `(?<=^|&&|;)\\s*(?:npx |python3? -m |uv run |poetry run )?(?:${LINTERS})(?![\\w.-])[^&;|'"()\\n]*(?=$|&&|;)`,
  'g',
);
const ONLY_BUILDS =
  /^(true|:|tsc\b.*|go build\b.*|cargo build\b.*|make( -\w+)*( all| build)?|(npm|pnpm|yarn)( run)? build|node (-c|--check) .*|python3? -m (py_compile|compileall)\b.*|(gcc|g\+\+|cc|c\+\+|clang|javac) .*)$/;

const withoutLinters = (script: string): string => script.replace(LINTER_CALL, ' true ');

/** A user's command does not say what it is, so it counts as a test unless all that it does is lint or build. */
export function kindOf({ kind, command }: Check): Check['kind'] {
  if (kind) return kind;
  const links = withoutLinters(command)
    .split(/&&|;/)
    .map((link) => link.trim());
  if (links.every((link) => link === 'true')) return 'lint';
  return links.every((link) => ONLY_BUILDS.test(link)) ? 'build' : undefined;
}

/** More tests than this are selected by their files alone. */
const MAX_NAMES = 40;
const SKIPPED_BY_MAVEN = ['checkstyle', 'spotless.check', 'pmd', 'spotbugs', 'rat', 'jacoco', 'animal.sniffer', 'fmt'];

/** `folder` is one that the check will be able to read. */
export function focused(check: Check, { only, others, bail }: Focus, folder: string): Check {
  const files = [...new Set(only.map(({ file }) => file))];
  const near = (path: string): string => `./${posix.relative(`/${check.package}`, `/${path}`)}`;
  const ending = (extension: string): string[] => files.filter((file) => file.endsWith(extension));
  const [hook, request] = [join(folder, 'focus.cjs'), join(folder, `focus-${only.length}-${bail}.json`)];
  writeFileSync(hook, focusNode);
  const titles = [...new Set(only.map(({ path }) => path.at(-1) ?? ''))];
  const names = titles.length <= MAX_NAMES ? titles : [];
  writeFileSync(request, JSON.stringify({ only: files, names, others, bail }));

  const goTests = [...new Set(only.filter(({ file }) => file.endsWith('.go')).map(({ path }) => path[0]))];
  const classes = ending('.java').map((file) => posix.parse(file).name);
  const added = {
    NODE_OPTIONS: [`--require ${JSON.stringify(hook)}`],
    PYTEST_ADDOPTS: [...ending('.py').map((file) => quote(near(file))), ...pytestKeywords(names, ending('.py'))],
    GOFLAGS: [
      '-vet=off',
      ...(bail ? ['-failfast'] : []),
      ...(goTests.length > 0 ? [`-run=^(${goTests.join('|')})$`] : []),
    ],
    MAVEN_OPTS: [
      ...SKIPPED_BY_MAVEN.map((plugin) => `-D${plugin}.skip=true`),
      ...(classes.length > 0 ? [`-Dtest=${classes.join(',')}`, '-Dsurefire.failIfNoSpecifiedTests=false'] : []),
    ],
  };
  const variables = Object.entries(added).map(([name, words]) => `${name}="$${name} "${quote(words.join(' '))}`);

  let script = withoutLinters(check.shell ?? check.command);
  const goPackages = [...new Set(ending('.go').map((file) => quote(near(posix.dirname(file)))))];
  if (goPackages.length > 0) script = script.replace(/(?<=\bgo test .*)\.\/\.\.\./, () => goPackages.join(' '));
  if (only.length > 0 && check.definition[0] === 'cargo test')
    script = script.replace(/\bcargo test\b/, () => `cargo test ${cargoTargets(only)}`);
  if (bail) script = script.replace('--maxfail=0', '--maxfail=1').replace(' --no-fail-fast', '');
  const root = `BELAY_ROOT="$(cd ${quote(near('.'))} && pwd -P)"`;
  return {
    ...check,
    shell: `export ${[root, `BELAY_FOCUS_FILE=${quote(request)}`, `BELAY_BAIL=${bail ? 1 : ''}`, ...variables].join(' ')}\n${script}`,
  };
}

/** To name the files is not enough where the project's command names their folder. */
function pytestKeywords(names: readonly string[], files: readonly string[]): string[] {
  const functions = [...new Set(names.map((name) => name.replace(/\[.*/s, '')))];
  const words = [functions, files.map((file) => posix.basename(file))].find(
    (some) => some.length > 0 && some.every((word) => /^test\w*$|^\w+\.py$/.test(word)),
  );
  return words && files.length > 0 ? ['-k', quote(words.join(' or '))] : [];
}

/** Cargo builds a program for each file in `tests/`, and another for each example in the docs. */
function cargoTargets(tests: readonly Test[]): string {
  const programs = tests.map(({ file }) => /(?:^|\/)tests\/([\w-]+)(?:\/main)?\.rs$/.exec(file)?.[1]);
  if (programs.every(Boolean)) return [...new Set(programs)].map((name) => `--test ${name}`).join(' ');
  const examples = tests.filter(({ path }) => path.at(-1) === 'doc test');
  return examples.length === tests.length ? '--doc' : '--tests';
}
