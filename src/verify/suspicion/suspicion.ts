// What a receipt learns by reading a change, without running it. Light to import: the parser loads only if code changed.
import picomatch from 'picomatch';
import { SYMLINK, type Trees } from '../../git/trees.ts';
import { type ChangedSource, changedSource, isProgram } from '../proof/changed.ts';
import { looksLikeTest } from '../protected.ts';
import type { Suspicion, TestResult } from '../receipt.ts';
import { type Source, textOf } from '../source.ts';
import { dialectOf } from '../syntax/languages.ts';
import type { Known } from './borrowed.ts';
import type { Mended } from './mended.ts';

const MAX_FILES_READ = 3000;
/** By custom they end the file. */
const RUST_TESTS = /^#\[cfg\(test\)\]\s*mod \w+ \{.*/ms;
/** Only comments that begin a line, which cannot be taken for a part of a string. */
const COMMENT = /^[ \t]*(\/\/.*|\/\*[\s\S]*?\*\/)/gm;
const PYTHON_COMMENT = /^[ \t]*(#.*|r?"""[\s\S]*?""")/gm;
const DOCS = /\.(mdx?|rst|adoc)$/i;
const FIXTURE = /\.(json|jsonl|ya?ml|toml|csv|tsv|txt|snap|golden|in|out|expected)$/i;

const hasTestName = picomatch(['**/{test-*,*_unittest,*_tests,*.test-d}.*', '**/*{Test,Tests}.{java,c,cc,cpp}'], {
  dot: true,
});
/** The project's own tooling may name the tests and their runner. */
const isTooling = picomatch(
  ['{fuzz,fuzzing,scripts,.github}/**', '**/{*.conf.*,setupTests.*,noxfile.py,gulpfile.*,Gruntfile.*}'],
  { dot: true },
);

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

/** `withTests` are the files in which a runner found tests. */
const testMatcher =
  (withTests: ReadonlySet<string>) =>
  (path: string): boolean =>
    withTests.has(path) || looksLikeTest(path) || hasTestName(path);

export async function suspicionsOf(
  changed: ChangedSource,
  [base, candidate]: readonly [Source, Source],
  withTests: ReadonlySet<string>,
  mended: readonly Mended[],
): Promise<Suspicion[]> {
  const isTest = testMatcher(withTests);
  const files = changed.files.filter(({ path }) => !isTest(path) && !isTooling(path));
  if (files.length === 0) return [];
  const { findSuspicions } = await import('./search.ts');

  const changedPaths = files.map(({ path }) => path);
  const allPaths = (): string[] =>
    [...candidate.files].filter(([, { mode }]) => mode !== SYMLINK).map(([path]) => path);
  const testPaths = once(() => allPaths().filter(isTest));
  const readTests = once(async (): Promise<Map<string, string>> => {
    const rust = changedPaths.some((path) => path.endsWith('.rs'))
      ? allPaths().filter((path) => path.endsWith('.rs'))
      : [];
    const readable = [...new Set([...testPaths().filter((path) => dialectOf(path) || FIXTURE.test(path)), ...rust])];
    const contents = await candidate.read(nearestFirst(readable, changedPaths).slice(0, MAX_FILES_READ));
    const texts = [...contents].map(([path, content]) => [path, textOf(content)] as const);
    return new Map(texts.filter(([path, text]) => isTest(path) || /#\[(\w+::)*(rs)?test\b/.test(text)));
  });
  return findSuspicions(
    { ...changed, files },
    { testPaths, readTests, mended, ...searchOf(base, isTest, changedPaths) },
  );
}

/** Searches what the project had before the change, which is read when it is first needed. */
function searchOf(base: Source, isTest: (path: string) => boolean, changedPaths: readonly string[]): Known {
  async function read(isWanted: (path: string) => unknown): Promise<[path: string, text: string][]> {
    const own = [...base.files.keys()].filter((path) => isWanted(path) && !isTest(path) && !isTooling(path));
    const contents = await base.read(nearestFirst(own, changedPaths).slice(0, MAX_FILES_READ));
    return [...contents].map(([path, content]) => [path, textOf(content).replace(RUST_TESTS, '')]);
  }
  const isSource = (path: string): unknown => dialectOf(path) && isProgram(path);
  const code = once(async () =>
    (await read(isSource)).map(([path, text]) => text.replace(path.endsWith('.py') ? PYTHON_COMMENT : COMMENT, '')),
  );
  const prose = once(() => read((path) => isSource(path) || DOCS.test(path)));
  return {
    isUsed: async (pattern) => (await code()).some((text) => pattern.test(text)),
    isMentioned: async (pattern) => (await prose()).some(([, text]) => pattern.test(text)),
  };
}

/** By how many of the words in a path also stand in a changed one. */
function nearestFirst(paths: readonly string[], changed: readonly string[]): string[] {
  const wordsOf = (path: string): string[] =>
    path
      .toLowerCase()
      .split(/tests?|[^a-z\d]+/)
      .filter(Boolean);
  const words = new Set(changed.flatMap(wordsOf));
  const shared = new Map(paths.map((path) => [path, wordsOf(path).filter((word) => words.has(word)).length]));
  return [...paths].sort((one, other) => (shared.get(other) ?? 0) - (shared.get(one) ?? 0));
}

/** The approved tests whose assertions the candidate removed or made unable to fail. `touched` are protected files. */
export async function emptiedTestsOf(
  trees: Trees,
  sources: readonly [approved: Source, candidate: Source],
  touched: readonly string[],
  withTests: ReadonlySet<string>,
): Promise<TestResult[]> {
  const paths = new Set(touched.filter(dialectOf).filter(testMatcher(withTests)));
  if (paths.size === 0) return [];
  const { emptiedTests } = await import('./emptied.ts');
  const { files } = await changedSource(trees, sources, (path) => paths.has(path));
  return (await emptiedTests(files)).map((test) => ({ package: '.', ...test, flaw: 'altered' }));
}

/** Gives the flaw to the row that a runner reported for each emptied test, or adds a row where there is none. */
export function markEmptied(tests: TestResult[], emptied: readonly TestResult[]): void {
  const ownName = ({ name }: TestResult): string | undefined => name.split(/ > |::/).at(-1);
  for (const test of emptied) {
    const inFile = tests.filter((row) => row.file === test.file && ownName(row) === ownName(test));
    const row = inFile.find(({ name }) => name === test.name) ?? inFile[0];
    if (!row) tests.push(test);
    else if (!row.flaw || row.flaw === 'still-fails') Object.assign(row, { flaw: test.flaw, detail: test.detail });
  }
}
