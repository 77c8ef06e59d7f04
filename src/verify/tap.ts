// The Test Anything Protocol, which runners in many languages print.
import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Source } from './source.ts';
import type { Listener, Report, Test } from './toolchains/toolchain.ts';

const POINT = /^(not )?ok(?: +(\d+))?(?: +(- )?(.*))?$/;
const PLAN = /^1\.\.(\d+)\s*(#.*)?$/;
const DIRECTIVE = /(?:^|\s)#\s*(skip|todo|time=)/i;
const MAX_LINE = 10_000;
const MAX_DETAIL = 4000;

interface Point extends Test {
  /** The comment before it, which in tape's output is the name of the test that it is an assertion of. */
  heading?: string | undefined;
}

/** The output of one runner. A command may print several. */
interface Stream {
  /** By depth, the tests that wait for the point that ends their subtest. */
  levels: Point[][];
  count: number;
  plan?: number;
  isAnnounced?: boolean;
  hasBailed?: boolean;
  isTape?: boolean;
  heading?: string;
}

export interface TapReader {
  write(text: string): void;
  /** `undefined` if the text held no TAP. A top-level subtest that is named after one of `files` is that file. */
  end(files: Pick<Source['files'], 'has'>): Report | undefined;
}

/** Reads TAP as it comes, and passes over all other lines. */
export function tapReader(): TapReader {
  const streams: Stream[] = [];
  let stream = begin();
  let rest = '';
  let failure: Point | undefined;
  let yamlIndent: number | undefined;
  /** Subtests in node-tap's buffered form, which follow their point: `ok 1 - name {`. */
  const open: (() => void)[] = [];

  function begin(): Stream {
    const fresh = { levels: [], count: 0 };
    streams.push(fresh);
    return fresh;
  }

  function addPoint(depth: number, [, not, , dash, text = '']: RegExpExecArray): void {
    const directive = DIRECTIVE.exec(text);
    const name = text
      .slice(0, directive?.index)
      .replace(/\\([#\\])| \{$/g, '$1')
      .trim();
    const isSkipped = /skip|todo/i.test(directive?.[1] ?? '');
    const outcome = isSkipped ? 'skipped' : not ? 'failed' : 'passed';
    const inner = stream.levels.splice(depth + 1).flat();
    const point: Point = { file: '', path: [name || 'unnamed'], outcome, heading: dash ? undefined : stream.heading };
    // A subtest has an entry of its own only where those inside it do not explain how it ended.
    const isExplained = inner.length > 0 && (outcome !== 'failed' || inner.some((each) => each.outcome === 'failed'));
    stream.levels[depth] ??= [];
    for (const each of inner) stream.levels[depth].push({ ...each, path: [name, ...each.path] });
    if (!isExplained) stream.levels[depth].push(point);
    failure = outcome === 'failed' ? point : undefined;
    if (depth === 0) stream.count += 1;
  }

  function read(raw: string): void {
    const line = stripVTControlCharacters(raw.slice(0, MAX_LINE)).trimEnd();
    const text = line.trimStart();
    const indent = line.length - text.length;
    const describe = (more: string): void => {
      if (failure) failure.detail = `${failure.detail ?? ''}${more}\n`.slice(0, MAX_DETAIL);
    };
    if (yamlIndent !== undefined && (indent >= yamlIndent || !text)) {
      if (text === '...' && indent === yamlIndent) yamlIndent = undefined;
      else describe(line.slice(yamlIndent));
      return;
    }
    yamlIndent = text === '---' && indent > 0 ? indent : undefined;

    const point = indent % 4 === 0 ? POINT.exec(text) : null;
    const plan = PLAN.exec(line);
    const isComplete = stream.plan !== undefined && stream.count >= stream.plan;
    if (/^TAP version \d+$/.test(line)) {
      stream = begin();
      stream.isAnnounced = true;
    } else if (plan) {
      if (stream.plan !== undefined) stream = begin();
      stream.plan = Number(plan[1]);
    } else if (point) {
      if (isComplete) stream = begin();
      if (text.endsWith(' {')) open.push(() => addPoint(indent / 4, point));
      else addPoint(indent / 4, point);
    } else if (text === '}') open.pop()?.();
    else if (text.startsWith('Bail out!')) stream.hasBailed = true;
    else if (isComplete && /^# pass {2}\d+$/.test(line)) stream.isTape = true;
    else if (text.startsWith('#')) {
      describe(text.slice(1).trim());
      if (indent === 0) stream.heading = text.slice(1).trim();
    }
  }

  return {
    write(text) {
      const lines = (rest + text).split('\n');
      rest = (lines.pop() ?? '').slice(0, MAX_LINE);
      lines.forEach(read);
    },
    end(files) {
      read(rest);
      // Other programs print lines that start with "ok" too, so a stream needs a plan or a version line.
      const real = streams.filter(({ isAnnounced, plan, count }) => isAnnounced || (plan !== undefined && count > 0));
      if (real.length === 0) return undefined;
      return {
        tests: real.flatMap((each) => testsOf(each, files)),
        finished: real.every(({ plan, count, hasBailed }) => plan !== undefined && count >= plan && !hasBailed),
      };
    },
  };
}

function testsOf({ levels, isTape, isAnnounced, plan }: Stream, files: Pick<Source['files'], 'has'>): Test[] {
  // tape says what it is only in its summary, which a crash cuts off.
  const hasHeadings = isTape || (isAnnounced && plan === undefined);
  return levels.flat().map(({ heading, ...test }) => {
    const path = hasHeadings && heading ? [heading, ...test.path] : test.path;
    const file = posix.normalize(path[0] ?? '');
    const named = files.has(file) ? { file, path: path.slice(1) } : { path };
    return { ...test, ...named, ...(test.outcome === 'failed' && { mayBeError: true }) };
  });
}

/** Hears TAP on a command's own output. `folder` is where the command runs, relative to the project. */
export function listenForTap({ files }: Source, folder: string): Listener {
  const reader = tapReader();
  return {
    env: {},
    mounts: [],
    onText: reader.write,
    read() {
      const report = reader.end({ has: (path) => files.has(posix.join(folder, path)) });
      const placed = (test: Test): Test => ({ ...test, file: test.file && posix.join(folder, test.file) });
      return report && { ...report, tests: report.tests.map(placed), isFallback: true };
    },
  };
}
