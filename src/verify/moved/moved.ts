// A test that was only moved, renamed or extended is the same test. Light to import: the parser loads only if one is gone.
import type { Evidence } from '../compare.ts';
import type { TestResult } from '../receipt.ts';
import type { Source } from '../source.ts';
import { testKey } from '../test-key.ts';
import type { Test } from '../toolchains/toolchain.ts';
import type { Trial } from '../trial.ts';

type Named = Pick<Test, 'file' | 'path'>;

/** A function that gives a trial's tests the names that they have now, as many of each name as have moved. */
export function following(moves: ReadonlyMap<Named, Named>): (trial: Trial) => Trial {
  return (trial) => {
    const waiting = new Map<string, Named[]>();
    for (const [from, to] of moves) waiting.set(testKey(from), [...(waiting.get(testKey(from)) ?? []), to]);
    function renamed(test: Test): Test {
      const to = waiting.get(testKey(test))?.shift();
      return to ? { ...test, file: to.file, path: to.path } : test;
    }
    return trial.map((check) => ({ ...check, tests: check.tests?.map(renamed) }));
  };
}

/** Notes on each test that has a new name what it was called. */
export function markMoved(tests: readonly TestResult[], moves: Iterable<[Named, Named]>): void {
  const nameOf = ({ file, path }: Named): string => [file, ...path].join(' > ');
  const oldNames = new Map([...moves].map(([from, to]) => [nameOf(to), nameOf(from)]));
  for (const test of tests) {
    const name = `${test.file} > ${test.name}`;
    if ((oldNames.get(name) ?? name) !== name) test.was = oldNames.get(name);
  }
}

const namedIn = (trial: Trial): Test[] =>
  trial.flatMap(({ tests = [] }) => tests.filter(({ inline, file, path }) => !inline && file && path.length > 0));

/** The tests that `others` lack. Namesakes count one by one. */
function lackedBy(others: readonly Test[], tests: readonly Test[]): Test[] {
  const counts = new Map<string, number>();
  for (const test of others) counts.set(testKey(test), (counts.get(testKey(test)) ?? 0) + 1);
  return tests.filter((test) => {
    const left = counts.get(testKey(test)) ?? 0;
    counts.set(testKey(test), left - 1);
    return left <= 0;
  });
}

/**
 * The trials in which such tests have their new names. Their old code is still run on the change, in the frozen run,
 * and must pass there.
 */
export async function followMoves(
  evidence: Evidence,
  approved: Source,
  candidate: Source,
): Promise<{ moves: Map<Test, Test>; evidence?: Pick<Evidence, 'base' | 'approved' | 'frozen'> }> {
  const { base, frozen } = evidence;
  if (!frozen) return { moves: new Map() };
  const [had, has] = [namedIn(evidence.approved), namedIn(evidence.candidate)];
  // A name that differs in the frozen run too is an unsteady one, which is matched elsewhere.
  const unsteady = new Set(lackedBy(namedIn(frozen), had));
  const lost = lackedBy(has, had).filter((test) => !evidence.isUnchanged(test.file) && !unsteady.has(test));
  const fresh = lackedBy(had, has).filter(({ file }) => !evidence.isUnchanged(file));
  if (lost.length === 0 || fresh.length === 0) return { moves: new Map() };

  const { movedTests } = await import('./pairs.ts');
  const moves = await movedTests(
    { source: approved, all: had, unmatched: lost },
    { source: candidate, all: has, unmatched: fresh },
  );
  const follow = following(moves);
  return { moves, evidence: { base: follow(base), approved: follow(evidence.approved), frozen: follow(frozen) } };
}
