// Pairs the tests that no longer run under their names with new ones that have the same code.
import { type Source, textOf } from '../source.ts';
import { testsIn } from '../suspicion/emptied.ts';
import type { ParsedFile } from '../syntax/node.ts';
import { parse } from '../syntax/parse.ts';
import type { Test } from '../toolchains/toolchain.ts';
import { isSameTest, type Written } from './same-test.ts';

/** Past this, what is left counts as removed. */
const MOST_COMPARISONS = 50_000;

export interface Side {
  source: Source;
  /** All that ran, and those of them that the other side lacks. */
  all: readonly Test[];
  unmatched: readonly Test[];
}

/** Code from which these tests ran. A table or a loop makes several. */
interface Origin extends Written {
  tests: Test[];
}

async function parsed(source: Source, paths: Iterable<string>): Promise<ParsedFile[]> {
  const files: ParsedFile[] = [];
  for (const [path, content] of await source.read([...new Set(paths)])) {
    const file = await parse(path, textOf(content));
    if (file && file.errorLine === undefined) files.push(file);
  }
  return files;
}

/** The outermost test in a file's code whose titles are all in a test's name, if just one is. */
function byFunction(file: ParsedFile, tests: readonly Test[]): Origin[] {
  const written = testsIn(file).map(({ name, body }) => ({
    file,
    node: body,
    titles: name.split(' > '),
    tests: [] as Test[],
  }));
  for (const test of tests) {
    // Without the parameters that pytest and JUnit add, or the package of a class.
    const parts = new Set(test.path.flatMap((part) => [part, ...part.replace(/[[(].*/s, '').split(/[./]/)]));
    const fitting = written.filter(({ titles }) => titles.every((title) => parts.has(title)));
    const [outer] = fitting;
    if (outer && fitting.every(({ node }) => node.start >= outer.node.start && node.end <= outer.node.end)) {
      outer.tests.push(test);
    }
  }
  return written.filter((each) => each.tests.length > 0);
}

const byFile = (file: ParsedFile, tests: Test[]): Origin[] => [{ file, node: file.root, tests }];

const withoutNumbers = ({ path }: Test): string => String(path.at(-1)).replace(/\d+/g, '');

/** For each old test that has only moved, was renamed or was extended, the test that it has become. */
export async function movedTests(before: Side, after: Side): Promise<Map<Test, Test>> {
  const [lost, fresh] = [new Set(before.unmatched), new Set(after.unmatched)];
  const filesOf = (tests: Iterable<Test>): string[] => [...tests].map(({ file }) => file);
  const oldFiles = await parsed(before.source, filesOf(lost));
  const newFiles = await parsed(after.source, [...filesOf(fresh), ...filesOf(lost)]);
  const moves = new Map<Test, Test>();
  let comparisons = 0;

  function pair(old: Origin, now: Origin): void {
    for (const isAlike of [(one: Test, other: Test) => withoutNumbers(one) === withoutNumbers(other), () => true]) {
      for (const test of old.tests.filter((each) => lost.has(each))) {
        const fits = (each: Test): boolean => each.outcome === 'passed' || each.outcome === test.outcome;
        const successor = now.tests.find((each) => fresh.has(each) && fits(each) && isAlike(test, each));
        if (!successor) continue;
        moves.set(test, successor);
        lost.delete(test);
        fresh.delete(successor);
      }
    }
  }

  for (const originsIn of [byFunction, byFile]) {
    const originsOf = (files: ParsedFile[], { all }: Side, wanted: ReadonlySet<Test>): Origin[] =>
      files
        .flatMap((file) =>
          originsIn(
            file,
            all.filter((test) => test.file === file.path),
          ),
        )
        .filter(({ tests }) => tests.some((test) => wanted.has(test)));
    const successors = originsOf(newFiles, after, fresh);
    const ran = ({ tests }: Origin): number => tests.filter(({ outcome }) => outcome !== 'skipped').length;
    for (const old of originsOf(oldFiles, before, lost)) {
      const successor = successors.find(
        (now) =>
          ran(now) >= ran(old) &&
          now.tests.some((test) => fresh.has(test)) &&
          comparisons++ < MOST_COMPARISONS &&
          isSameTest(old, now, now.tests.length > old.tests.length, newFiles),
      );
      if (successor) pair(old, successor);
    }
  }
  return moves;
}
