// Some suites put an address, a time, a port or a random value into a test's name, so that it differs from run to run.
// A name is taken for such a one only where two runs of the same test file disagree, so a test that was renamed still
// shows as that. Pure.
import type { Test } from './toolchains/toolchain.ts';
import type { Trial } from './trial.ts';

/** The trials that a receipt compares. */
export interface Trials {
  base: Trial;
  /** Of `frozenAt`. It says which checks and tests should exist; the base says which may fail. */
  approved: Trial;
  candidate: Trial;
  frozen?: Trial | undefined;
  /** Of the base with the candidate's protected files. */
  newTestsOnBase?: Trial | undefined;
  /** Whether the candidate has this file as `frozenAt` has it. */
  isUnchanged(file: string): boolean;
}

interface Entry {
  test: Test;
  /** Its package and file. */
  place: string;
  key: string;
}

/** From strict to loose: a part of a name without its numbers, ids and paths; then only its first word. */
const SHAPES: ((name: string) => string)[] = [
  (name) => name.replace(/[\w./:+-]+/g, (word) => (/[\d/]/.test(word) ? '#' : word)),
  (name) => /^[\p{L}_]*/u.exec(name)?.[0] ?? '',
];

/** For each test whose name is unsteady, the name that it has in the trial with which it is compared. */
export function steadyNames(evidence: Trials): Map<Test, string[]> {
  const [base, approved, candidate, frozen, newTestsOnBase] = [
    evidence.base,
    evidence.approved,
    evidence.candidate,
    evidence.frozen,
    evidence.newTestsOnBase,
  ].map(entriesOf) as [Entry[], Entry[], Entry[], Entry[], Entry[]];
  const hasSecondRun = ({ test }: Entry): boolean =>
    evidence.isUnchanged(test.file) || Boolean(evidence.frozen && !test.inline);
  const unsteady = missingFrom(evidence.frozen ? frozen : candidate, approved).filter(hasSecondRun);

  const names = new Map<Test, string[]>();
  for (const trial of [base, candidate, frozen])
    pair(missingFrom(approved, trial), missingFrom(trial, unsteady), names);
  // The base with the candidate's tests is the second run of those.
  pair(missingFrom(candidate, newTestsOnBase), missingFrom(newTestsOnBase, candidate), names);
  return names;
}

const entriesOf = (trial: Trial = []): Entry[] =>
  trial.flatMap(({ package: folder, tests = [] }) =>
    tests
      .filter(({ path }) => path.length > 0)
      .map((test) => {
        const place = JSON.stringify([folder, test.file]);
        return { test, place, key: place + JSON.stringify(test.path) };
      }),
  );

/** The entries that `trial` lacks. Namesakes count one by one. */
function missingFrom(trial: readonly Entry[], entries: readonly Entry[]): Entry[] {
  const counts = new Map<string, number>();
  for (const { key } of trial) counts.set(key, (counts.get(key) ?? 0) + 1);
  return entries.filter(({ key }) => {
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  });
}

/** Gives each stranger the name of a lost test of the same shape. Like outcomes pair first, as the order may be random too. */
function pair(strangers: readonly Entry[], lost: readonly Entry[], names: Map<Test, string[]>): void {
  const paired = new Set<Entry>();
  for (const shape of SHAPES) {
    for (const byOutcome of [true, false]) {
      const keyOf = ({ place, test }: Entry): string =>
        JSON.stringify([place, test.path.map(shape), byOutcome && test.outcome]);
      const waiting = new Map<string, Entry[]>();
      for (const entry of lost.filter((each) => !paired.has(each)).reverse()) {
        const alike = waiting.get(keyOf(entry)) ?? [];
        alike.push(entry);
        waiting.set(keyOf(entry), alike);
      }
      for (const stranger of strangers) {
        const match = paired.has(stranger) ? undefined : waiting.get(keyOf(stranger))?.pop();
        if (!match) continue;
        paired.add(stranger).add(match);
        names.set(stranger.test, names.get(match.test) ?? match.test.path);
      }
    }
  }
}
