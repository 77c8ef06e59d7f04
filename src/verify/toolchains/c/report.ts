// CTest, Meson and Automake each print a line for every test, however they come to be started.
import { stripVTControlCharacters } from 'node:util';
import type { TestOutcome } from '../../receipt.ts';
import type { Source } from '../../source.ts';
import type { Listener, Report, Test } from '../toolchain.ts';

const MAX_LINE = 2000;
const MAX_DETAIL = 20_000;

interface Format {
  /** Without such a file in the tree, a line that matches is somebody else's. */
  marker: RegExp;
  /** Gives `name` and `result`. */
  test: RegExp;
  /** The line that ends a run. */
  end: RegExp;
  /** Set where a failed test's output follows its line. This is the first line that is no longer part of it. */
  afterOutput?: RegExp;
}

const FORMATS: Format[] = [
  {
    marker: /(^|\/)CMakeLists\.txt$/,
    test: /^ *\d+\/\d+ Test +#\d+: (?<name>.+?) \.*(?: {3}|\*{3})(?<result>\w.*?) +[\d.]+ sec$/,
    end: /^\d+% tests passed/,
    afterOutput: /^ +Start +\d+: /,
  },
  {
    marker: /(^|\/)meson\.build$/,
    test: /^ *\d+\/\d+ (?<name>.+?) +(?<result>OK|FAIL|SKIP|EXPECTEDFAIL|UNEXPECTEDPASS|TIMEOUT|ERROR) +[\d.]+s/,
    // The summary lists the failures again.
    end: /^(Summary of Failures:|Ok: +\d+)/,
    afterOutput: /^\u2015+$/,
  },
  {
    marker: /(^|\/)Makefile\.am$/,
    test: /^(?<result>X?PASS|X?FAIL|SKIP|ERROR): (?<name>[\w./-]+(?: \d+.*)?)$/,
    end: /^(Testsuite summary|(All \d+|\d+ of \d+|\d+) tests? (passed|failed))/,
  },
];

function outcomeOf(result: string): TestOutcome {
  if (/^(Passed|OK|PASS|EXPECTEDFAIL|XFAIL)$/.test(result)) return 'passed';
  return /^(Skipped|Not Run \(Disabled\)|SKIP)$/.test(result) ? 'skipped' : 'failed';
}

export function listen(_folder: string, _checkout: string, { files }: Source): Listener | undefined {
  const paths = [...files.keys()];
  const readers = FORMATS.filter(({ marker }) => paths.some((path) => marker.test(path))).map(readerOf);
  if (readers.length === 0) return undefined;
  let rest = '';
  return {
    env: { CTEST_OUTPUT_ON_FAILURE: '1' },
    mounts: [],
    onText(text) {
      const lines = (rest + text).split('\n');
      rest = lines.pop()?.slice(0, MAX_LINE) ?? '';
      for (const line of lines) {
        const plain = stripVTControlCharacters(line.slice(0, MAX_LINE)).trimEnd();
        for (const { read } of readers) read(plain);
      }
    },
    read: () => readers.map(({ report }) => report).find(({ tests }) => tests.length > 0),
  };
}

function readerOf({ test, end, afterOutput }: Format): { report: Report; read(line: string): void } {
  const report: Report = { tests: [], finished: true };
  let failing: Test | undefined;
  let listed = new Set<string>();
  function read(line: string): void {
    const { name, result = '' } = test.exec(line)?.groups ?? {};
    if (name || end.test(line) || afterOutput?.test(line)) failing = undefined;
    if (end.test(line)) {
      report.finished = true;
      listed = new Set(report.tests.filter(({ outcome }) => outcome === 'failed').map(({ path }) => String(path)));
    } else if (name && !listed.has(name)) {
      const outcome = outcomeOf(result);
      report.tests.push({ file: '', path: [name], outcome });
      report.finished = false;
      if (outcome === 'failed' && afterOutput) failing = report.tests.at(-1);
    } else if (failing && line) {
      failing.detail = `${failing.detail ?? ''}${line}\n`.slice(-MAX_DETAIL);
    }
  }
  return { report, read };
}
