// Reads a trial of a broken version: did a test notice? Pure.
import { nameOf } from '../explain.ts';
import { testKey } from '../test-key.ts';
import type { Test } from '../toolchains/toolchain.ts';
import { type CheckRun, runOf, type Trial } from '../trial.ts';
import { kindOf } from './focus.ts';

export type Notice =
  /**
   * `isWeak`: the test only asked whether there was a result, or of what type.
   * `isCrash`: the code hung or crashed, which fails even a test that asserts nothing.
   */
  | { kind: 'noticed'; by: string; test?: Test; isWeak: boolean; isCrash: boolean }
  | { kind: 'unnoticed' }
  /** It did not build or load, or a linter objected, which says nothing of the tests. */
  | { kind: 'unbuilt' };

/** How a language without a compiler says that a version does not build. */
const MISSING_NAME = /\b(ReferenceError|NameError|UnboundLocalError)\b|\w is not defined\b/;
const BUILD_ERROR =
  /\b(SyntaxError|IndentationError|ImportError|ModuleNotFoundError)\b|error TS\d+|\[build failed\]|could not compile|COMPILATION ERROR|undefined reference|^\S+:\d+(:\d+)?: (fatal )?error\b/m;
const ASKS_FOR_KIND =
  /assert (isinstance|callable)\(|is not None\b|unexpectedly None|not an instance of|to ?be ?(defined|truthy|type ?of|instance ?of|an? )|not <null>|'(number|undefined)' [!=]==? '\w+'|(Received:|-) ["'](number|undefined)["']/i;
/** A test that asks whether a result is true says little, unless the result is a boolean. */
const ASKS_FOR_TRUTH =
  /(None|''|\b0|\[\]|\{\}) is not true\b|assert (None|''|0|\[\]|\{\})$|falsy value:\s+(assert|assert\.ok|ok)\([\w.]+(\([^()]*\))?\)|should be truthy|Value is not truthy/m;
const CRASH =
  /^(E +|\w+\.lang\.)?(Type|Range|Index|Key|Attribute|ZeroDivision|Recursion|Memory|StackOverflow|OutOfMemory|NullPointer|Arithmetic|\w*IndexOutOfBounds)(Error|Exception)\b|^Cannot (read|set|destructure) propert|^\S+ is not (a function|iterable)|^Maximum call stack|panic: runtime error|stack overflow|attempt to \w+ (with overflow|by zero)|index out of bounds|Segmentation fault|\btimed out\b|Timeout of \d+ms/m;
const STOPPED_BY_LIMIT = /^Belay stopped the command, because/m;

/** What is known of a broken version. */
export interface Breakage {
  paths?: readonly string[];
  /** Set for an old file, in which a test may rightly miss a name. */
  namesMayBeMissing?: boolean;
  /** Set for a function that gives something other than a boolean. */
  givesValue?: boolean;
}

/** `whole` is the trial of the unbroken change. */
export function noticeIn(broken: Trial, whole: Trial, breakage: Breakage = {}): Notice {
  const notices = broken.map((check) => noticeOf(check, runOf(whole, check), breakage));
  const didBuild = broken.every((check, at) => kindOf(check) !== 'build' || notices[at]?.kind === 'unnoticed');
  if (!didBuild) return { kind: 'unbuilt' };
  const noticed = notices.filter((notice) => notice.kind === 'noticed');
  return (
    noticed.find(({ isWeak }) => !isWeak) ??
    noticed[0] ??
    notices.find(({ kind }) => kind === 'unbuilt') ?? { kind: 'unnoticed' }
  );
}

function noticeOf(
  check: CheckRun,
  whole: CheckRun | undefined,
  { paths = [], namesMayBeMissing = false, givesValue = false }: Breakage,
): Notice {
  const { outcome, command, output = '', tests } = check;
  if (!whole || outcome === 'not-started') return { kind: 'unbuilt' };
  if (outcome === 'timed-out' || STOPPED_BY_LIMIT.test(output))
    return { kind: 'noticed', by: command, isWeak: false, isCrash: true };
  const isBuilt = (text = ''): boolean => namesMayBeMissing || !MISSING_NAME.test(text);
  const isWeak = (text: string): boolean => ASKS_FOR_KIND.test(text) || (givesValue && ASKS_FOR_TRUTH.test(text));

  if (!whole.tests?.length) {
    if (outcome === 'passed' || whole.outcome !== 'passed') return { kind: 'unnoticed' };
    const isObjection = BUILD_ERROR.test(output) || paths.some((path) => isPointedAt(path, output));
    return isObjection || !isBuilt(output)
      ? { kind: 'unbuilt' }
      : { kind: 'noticed', by: command, isWeak: isWeak(output), isCrash: CRASH.test(output) };
  }

  const unreliable = new Set(whole.tests.filter((test) => test.outcome === 'failed' || test.flaky).map(testKey));
  const failures = (tests ?? []).filter((test) => test.outcome === 'failed' && !unreliable.has(testKey(test)));
  const telling = failures.filter(({ path, detail }) => path.length > 0 && isBuilt(detail));
  const strong = telling.filter(({ detail = '' }) => !isWeak(failingPartOf(detail)));
  const asserting = strong.find(({ detail = '' }) => !CRASH.test(detail));
  const test = asserting ?? strong[0] ?? telling[0];
  if (test) return { ...noticedBy(test), isWeak: strong.length === 0, isCrash: CRASH.test(test.detail ?? '') };
  // A runner may fail with every test passing, as it does below a threshold of coverage. A test that is allowed to fail
  // is reported as skipped when it does.
  const hasRun = tests?.some((each) => each.outcome !== 'failed') && outcome !== 'unfinished';
  return hasRun && failures.length === 0 ? { kind: 'unnoticed' } : { kind: 'unbuilt' };
}

export const noticedBy = (test: Test): Extract<Notice, { kind: 'noticed' }> => ({
  kind: 'noticed',
  by: nameOf({ file: test.file, name: test.path.join(' > ') }),
  test,
  isWeak: false,
  isCrash: false,
});

/** pytest may show the lines before the failing one, which it marks with `>`. */
const failingPartOf = (detail: string): string => detail.slice(Math.max(detail.search(/^> /m), 0));

/** Compilers and linters begin a complaint with the file, the line and the column. */
const isPointedAt = (path: string, output: string): boolean =>
  output.split('\n').some((line) => line.includes(path) && /^\S+[:(]\d+[:,]\d+\)?:? \S/.test(line));
