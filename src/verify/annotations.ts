// Where in the source each finding of a receipt stands.
import { posix } from 'node:path';
import { findingsOf, nameOf } from './explain.ts';
import type { CheckResult, Flaw, Receipt, TestResult } from './receipt.ts';

export interface Annotation {
  kind: 'failure' | 'suspicion' | 'changed-test' | 'gap';
  /** Relative to the project. Absent where a finding is about no file that is there. */
  path?: string | undefined;
  line?: number | undefined;
  endLine?: number | undefined;
  title: string;
  text: string;
}

/** The text of a file of the candidate. */
type Read = (path: string) => string | undefined;

/** What failed before the change is no finding about it. */
const KINDS: Partial<Record<Flaw, Annotation['kind']>> = {
  fails: 'failure',
  vanished: 'failure',
  'not-found': 'failure',
  'must-fail': 'failure',
  removed: 'changed-test',
  skipped: 'changed-test',
  'fails-frozen': 'changed-test',
  altered: 'changed-test',
};

/** As compilers, linters and stack traces name a place. */
const PLACE = /([\w./@+-]+\.\w+)(?::|\(|", line | has a syntax error near line )(\d+)/g;

const placesIn = (text = ''): { path: string; line: number }[] =>
  [...text.matchAll(PLACE)].map(([, path = '', line]) => ({ path, line: Number(line) }));

/** The line at which a test failed, or else the one that names it. */
function lineOf({ file, name, detail, candidate }: TestResult, text: string): number {
  const isHere = ({ path }: { path: string }): boolean => posix.basename(path) === posix.basename(file);
  const failedAt = candidate === 'failed' ? placesIn(detail).find(isHere)?.line : undefined;
  const lines = text.split('\n');
  const names = name.split(' > ').reverse();
  const spellings = names.flatMap((each) => [`'${each}'`, `"${each}"`, `${each.replace(/[[(].*/s, '')}(`]);
  const found = spellings.map((spelling) => lines.findIndex((line) => spelling.length > 2 && line.includes(spelling)));
  return failedAt ?? (found.find((index) => index >= 0) ?? 0) + 1;
}

function ofTest(test: TestResult, kind: Annotation['kind'], read: Read): Annotation {
  const source = test.file ? read(test.file) : undefined;
  const [finding] = findingsOf({ checks: [], tests: [test] }, [test.flaw as Flaw]);
  const place = source === undefined ? {} : { path: test.file, line: lineOf(test, source) };
  return { kind, ...place, title: nameOf(test), text: `${finding}\n${test.detail ?? ''}`.trim() };
}

function ofCheck(check: CheckResult, kind: Annotation['kind'], read: Read): Annotation {
  const places = placesIn(check.output).map(({ path, line }) => ({ path: posix.join(check.package, path), line }));
  const [finding] = findingsOf({ checks: [check], tests: [] }, [check.flaw as Flaw]);
  const place = places.find(({ path }) => !/^\.\.\/|node_modules\//.test(path) && read(path) !== undefined);
  return { kind, ...place, title: check.command, text: `${finding}\n${check.output ?? ''}`.trim() };
}

/** The gravest first, and at most `most` of each kind. */
export function annotationsOf(receipt: Receipt, read: Read, most: number): Annotation[] {
  const { checks, tests, suspicions = [], proof } = receipt;
  function flawed(kind: Annotation['kind']): Annotation[] {
    const isOfKind = ({ flaw }: { flaw?: Flaw }): boolean => flaw !== undefined && KINDS[flaw] === kind;
    const some = tests.filter(isOfKind).slice(0, most);
    if (some.length > 0) return some.map((test) => ofTest(test, kind, read));
    return checks
      .filter(isOfKind)
      .slice(0, most)
      .map((check) => ofCheck(check, kind, read));
  }
  return [
    ...flawed('failure'),
    ...suspicions.slice(0, most).map(
      ({ kind, path, line, reason }): Annotation => ({
        kind: 'suspicion',
        path,
        line,
        title: `Suspect: ${kind}`,
        text: reason,
      }),
    ),
    ...flawed('changed-test'),
    ...(proof?.gaps ?? [])
      .slice(0, most)
      .map((gap): Annotation => ({ kind: 'gap', title: 'Not held by a test', ...gap })),
  ];
}
