// A test that lies in a source file cannot be frozen, so it is compared with its approved self by name and by code.
import type { Evidence } from './compare.ts';
import { following } from './moved/moved.ts';
import type { ProtectedChange, TestResult } from './receipt.ts';
import type { Source } from './source.ts';
import { testKey } from './test-key.ts';
import type { InlineTest, Test } from './toolchains/toolchain.ts';
import { TOOLCHAINS } from './toolchains/toolchains.ts';
import type { CheckRun, Trial } from './trial.ts';

export interface InlineChanges {
  /** To put in place of what the evidence had. Tests that only moved have their new names throughout. */
  evidence: Pick<Evidence, 'base' | 'approved' | 'frozen' | 'altered'>;
  /** Approved tests that were changed or removed, and that no trial shows because they did not build or have no results. */
  unbuilt: TestResult[];
  /** The source files in which approved tests were changed or removed. */
  changes: ProtectedChange[];
  moves: ReadonlyMap<Test, Test>;
}

const codeOf = ({ path, code }: InlineTest): string => JSON.stringify([path.at(-1), code?.hash]);
const inlineOf = (trial: Trial): Test[] =>
  trial.flatMap(({ tests = [] }) => tests.filter(({ inline, path }) => inline && path.length > 0));

export async function inlineChanges(evidence: Evidence, approved: Source, candidate: Source): Promise<InlineChanges> {
  const ran = match(inlineOf(evidence.approved), inlineOf(evidence.candidate));
  await followExtended(ran, approved, candidate);
  // A check that did not build, or that gives only an exit code, names none of its tests.
  const hasUnnamed = evidence.approved.some(({ outcome, kind, tests }) =>
    outcome === 'passed' ? !kind && !tests : !tests?.length,
  );
  const written = hasUnnamed ? match(await testsIn(approved), await testsIn(candidate)) : match([], []);
  const known = new Set(inlineOf(evidence.approved).map(testKey));
  const unbuilt = [...written.altered.keys(), ...written.lost].filter((test) => !known.has(testKey(test)));

  const follow = following(ran.moved);
  const added = new Set(ran.added.map(testKey));
  for (const test of [...ran.same.values(), ...ran.moved.values()]) added.delete(testKey(test));
  const changed = [ran, written].flatMap(({ altered, lost }) => [...altered, ...lost].flat());
  const files = new Set(changed.flatMap(({ file, code }) => code?.files ?? file));
  const changeOf = (path: string): ProtectedChange['change'] =>
    candidate.files.has(path) ? (approved.files.has(path) ? 'changed' : 'added') : 'removed';
  return {
    evidence: {
      base: follow(evidence.base),
      approved: follow(evidence.approved),
      frozen: evidence.frozen?.map((check) => without(added, check)),
      altered: new Set(ran.altered.values()),
    },
    moves: ran.moved,
    unbuilt: unbuilt.map(({ file, path }) => ({ package: '.', file, name: path.join(' > '), flaw: 'altered' })),
    changes: [...files].flatMap((path) =>
      evidence.isUnchanged(path) ? [] : { path, change: changeOf(path), inline: true },
    ),
  };
}

/** Counts a test as moved that was only renamed or extended. */
async function followExtended(ran: Matching<Test>, approved: Source, candidate: Source): Promise<void> {
  const before = { source: approved, tests: [...ran.altered.keys(), ...ran.lost] };
  const after = { source: candidate, tests: [...ran.altered.values(), ...ran.added] };
  if (before.tests.length === 0 || after.tests.length === 0) return;
  const pairs = await (await import('./moved/inline-pairs.ts')).extendedTests(before, after, testsIn);
  for (const [from, to] of pairs) {
    // A test that has taken another's name leaves that one altered.
    const isTaken = [...ran.altered].some(([old, now]) => now === to && old !== from);
    if (isTaken) continue;
    ran.moved.set(from, to);
    ran.altered.delete(from);
    ran.lost = ran.lost.filter((test) => test !== from);
  }
}

async function testsIn(source: Source): Promise<InlineTest[]> {
  return (await Promise.all(TOOLCHAINS.map(({ inlineTests }) => inlineTests?.(source) ?? []))).flat();
}

/** A new inline test may need a new fixture, which the frozen run does not have. */
function without(added: ReadonlySet<string>, check: CheckRun): CheckRun {
  const tests = check.tests?.filter((test) => !added.has(testKey(test)));
  const hasFailure = (some: Test[] = []): boolean => some.some(({ outcome }) => outcome === 'failed');
  const isExcused = check.outcome === 'failed' && hasFailure(check.tests) && !hasFailure(tests);
  return { ...check, tests, outcome: isExcused ? 'passed' : check.outcome };
}

/** Each map leads from an approved test to what it became. */
type Matching<T> = Record<'same' | 'moved' | 'altered', Map<T, T>> & Record<'lost' | 'added', T[]>;

function match<T extends InlineTest>(before: readonly T[], after: readonly T[]): Matching<T> {
  const [lost, added] = [new Set(before), new Set(after)];
  function pairBy(keyOf: (test: T) => string, mayPair: (test: T) => unknown = () => true): Map<T, T> {
    const waiting = new Map([...added].map((test): [string, T[]] => [keyOf(test), []]));
    for (const test of added) waiting.get(keyOf(test))?.push(test);
    const pairs = new Map<T, T>();
    for (const test of [...lost].filter(mayPair)) {
      const other = waiting.get(keyOf(test))?.pop();
      if (!other) continue;
      pairs.set(test, other);
      lost.delete(test);
      added.delete(other);
    }
    return pairs;
  }
  const same = pairBy((test) => testKey(test) + codeOf(test));
  const moved = pairBy(codeOf, ({ code }) => code);
  const altered = pairBy(testKey);
  return { same, moved, altered, lost: [...lost], added: [...added] };
}
