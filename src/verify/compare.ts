// Lines up the trials of a receipt, and names the flaw of each check and test. Pure.
import { partsOf, SETUP } from './check-label.ts';
import { excuseOf } from './excuse.ts';
import { nameOf } from './explain.ts';
import type { CheckResult, Flaw, TestOutcome, TestResult } from './receipt.ts';
import type { Test } from './toolchains/toolchain.ts';
import type { CheckRun, Trial } from './trial.ts';
import { steadyNames, type Trials } from './unsteady-names.ts';

export interface Evidence extends Trials {
  /** Whether the candidate lacks a protected file. */
  lostFiles: boolean;
  /** The candidate's inline tests whose code is not what was approved. */
  altered?: ReadonlySet<Test>;
  mustPass: readonly string[];
  mustFail: readonly string[];
}

const TRIALS = ['base', 'approved', 'candidate', 'frozen', 'newTestsOnBase'] as const;
type TrialName = (typeof TRIALS)[number];
type Across<T> = Partial<Record<TrialName, T>>;
type Identity = Pick<TestResult, 'package' | 'file' | 'name'>;
type TestRow = Identity & Across<Test>;

export function compare(evidence: Evidence): { checks: CheckResult[]; tests: TestResult[] } {
  const tests = compareTests(evidence);
  const checks = compareChecks(evidence, tests);
  const isKnown = (wanted: string): boolean =>
    tests.some((test) => test.candidate && answersTo(test, wanted)) ||
    checks.some((check) => check.candidate && namesOf(check).includes(wanted));
  const unknown = [...evidence.mustPass, ...evidence.mustFail].filter((wanted) => !isKnown(wanted));
  const missing = unknown.map((name): TestResult => ({ package: '.', file: '', name, flaw: 'not-found' }));
  return { checks, tests: [...tests, ...missing] };
}

/** A test is named by any unbroken part of `file > suite > test`. */
export const answersTo = (test: Identity, wanted: string): boolean =>
  ` > ${nameOf(test)} > `.includes(` > ${wanted.trim().replace(/^\.\//, '')} > `);

/** A link of a script, such as `test: tsc`, whose command is `npm test # tsc`, answers to the script's names too. */
function namesOf({ name, command }: Pick<CheckResult, 'name' | 'command'>): string[] {
  const { typed, link } = partsOf({ name, command });
  return link ? [name, command, name.replace(/: .*/s, ''), typed] : [name, command];
}

function compareTests(evidence: Evidence): TestResult[] {
  const rows = lineUp(evidence);
  const filesWhere = (holds: (row: TestRow) => unknown): Set<string> =>
    new Set(rows.filter(holds).map(({ file }) => file));
  const loaded = filesWhere(({ name, candidate }) => name && candidate);
  const unloadable = filesWhere(({ name, approved }) => !name && approved?.outcome === 'failed');
  const unstarted = packagesNotStarted(evidence.newTestsOnBase ?? [], evidence.candidate);
  const ofSideProjects = new Set<Test | undefined>(
    evidence.candidate.flatMap(({ isSideProject, tests = [] }) => (isSideProject ? tests : [])),
  );

  return rows.flatMap((row): TestResult | [] => {
    const [base, approved, candidate, frozen, newTestsOnBase] = TRIALS.map((trial) => row[trial]?.outcome);
    // A file has an entry of its own only while it has no tests to show.
    // Where it is source, the entry says only that it did not build or run.
    const isReplaced = !row.name && (loaded.has(row.file) || row.approved?.inline);
    const isMendedError = !candidate && approved === 'failed' && row.approved?.mayBeError;
    const expected =
      isReplaced || isMendedError ? undefined : (approved ?? (unloadable.has(row.file) ? base : undefined) ?? frozen);
    const found = testFlaw(row, expected, evidence);
    const flaw = found === 'still-fails' && ofSideProjects.has(row.candidate) ? undefined : found;
    if (!base && !candidate && !flaw) return [];
    // An inline test cannot be had without the change.
    const wasTried =
      evidence.newTestsOnBase && !row.candidate?.inline && (newTestsOnBase || !unstarted.has(row.package));
    const detail = row.candidate?.detail ?? row.frozen?.detail;
    return {
      ...{ package: row.package, file: row.file, name: row.name, base, candidate, frozen, flaw, detail },
      flaky: row.candidate?.flaky ?? row.frozen?.flaky,
      failsOnBase: wasTried && !base && candidate === 'passed' ? newTestsOnBase !== 'passed' : undefined,
    };
  });
}

/** The packages with a check that names tests on the candidate, and did not start in this trial. */
function packagesNotStarted(trial: Trial, candidate: Trial): Set<string> {
  const unstarted = trial.filter(({ outcome }) => outcome === 'not-started');
  const isAffected = (check: CheckRun): boolean =>
    unstarted.some(
      ({ name, package: folder }) => name === SETUP.name || (name === check.name && folder === check.package),
    );
  return new Set(candidate.filter((check) => check.tests && isAffected(check)).map((check) => check.package));
}

function testFlaw(row: TestRow, expected: TestOutcome | undefined, evidence: Evidence): Flaw | undefined {
  const [base, , candidate, frozen] = TRIALS.map((trial) => row[trial]?.outcome);
  const isIn = (names: readonly string[]): boolean => names.some((wanted) => answersTo(row, wanted));
  const isUnchanged = evidence.isUnchanged(row.file);

  if (candidate && isIn(evidence.mustFail)) return candidate === 'failed' ? 'fails-as-required' : 'must-fail';
  if (candidate && candidate !== 'passed' && isIn(evidence.mustPass)) return 'fails';
  const isAltered = row.candidate && evidence.altered?.has(row.candidate);
  if (isAltered && (candidate === 'passed' || candidate === base)) return 'altered';
  if (candidate === 'failed') return base === 'failed' ? 'still-fails' : 'fails';
  if (expected && !candidate) return isUnchanged && row.approved ? 'vanished' : 'removed';
  if (expected && expected !== 'skipped' && candidate === 'skipped') return isUnchanged ? 'vanished' : 'skipped';
  if (frozen === 'failed') return 'fails-frozen';
  const shouldRunFrozen = evidence.frozen && expected && expected !== 'skipped';
  return shouldRunFrozen && frozen !== 'passed' ? 'fails-frozen' : undefined;
}

/** One row for each test. Namesakes are paired by outcome first, so that their order does not matter. */
function lineUp(evidence: Evidence): TestRow[] {
  const groups = new Map<string, Identity & Across<Test[]>>();
  const renamed = steadyNames(evidence);
  for (const trial of TRIALS) {
    for (const check of evidence[trial] ?? []) {
      // A module with no tests has only its check to say that it does not build, and that check may be excused.
      if (check.guessed && check.kind === 'build') continue;
      for (const test of check.tests ?? []) {
        const path = renamed.get(test) ?? test.path;
        const identity = { package: check.package, file: test.file, name: path.join(' > ') };
        const key = JSON.stringify([check.package, test.file, path]);
        const group: Identity & Across<Test[]> = groups.get(key) ?? identity;
        groups.set(key, group);
        group[trial] ??= [];
        if (identity.name || !group[trial][0]) group[trial].push(test);
        else if (test.outcome === 'failed') group[trial][0] = test;
      }
    }
  }

  return [...groups.values()].flatMap((group) => {
    const rows: TestRow[] = [];
    const firstOutcomes: TestOutcome[] = [];
    for (const trial of TRIALS) {
      const left = { passed: [], failed: [], skipped: [] } as Record<TestOutcome, Test[]>;
      for (const test of group[trial] ?? []) left[test.outcome].push(test);
      const alike = firstOutcomes.map((outcome) => left[outcome].pop());
      const others = [...left.skipped, ...left.failed, ...left.passed];
      for (const [at, row] of rows.entries()) row[trial] = alike[at] ?? others.pop();
      for (const test of others) {
        rows.push({ package: group.package, file: group.file, name: group.name, [trial]: test });
        firstOutcomes.push(test.outcome);
      }
    }
    return rows;
  });
}

function compareChecks(evidence: Evidence, tests: readonly TestResult[]): CheckResult[] {
  const rows = new Map<string, Across<CheckRun>>();
  for (const trial of ['candidate', 'base', 'approved', 'frozen'] as const) {
    for (const check of evidence[trial] ?? []) {
      const key = JSON.stringify([check.package, check.name]);
      rows.set(key, { ...rows.get(key), [trial]: check });
    }
  }
  const required = new Set(tests.filter(({ flaw }) => flaw === 'fails-as-required').map(({ file }) => file));
  return [...rows.values()].flatMap((row): CheckResult | [] => {
    const { base, candidate, frozen } = row;
    const isRequired =
      candidate && [...evidence.mustPass, ...evidence.mustFail].some((wanted) => namesOf(candidate).includes(wanted));
    const excused = base && candidate && !isRequired ? excuseOf(candidate, base) : undefined;
    const flaw = excused ? undefined : checkFlaw(row, evidence, required);
    if (!candidate && !flaw) return [];
    const { name, command, package: folder } = Object.values(row)[0] as CheckRun;
    return {
      ...{ package: folder, name, command, base: base?.outcome, candidate: candidate?.outcome },
      ...{ frozen: frozen?.outcome, flaw, output: candidate?.output ?? frozen?.output },
      ...(excused && { excused }),
    };
  });
}

/** `required` are the files with tests that fail because they must. */
function checkFlaw(row: Across<CheckRun>, evidence: Evidence, required: Set<string>): Flaw | undefined {
  const { base, approved, candidate, frozen } = row;
  if (!candidate) {
    if (frozen?.name === SETUP.name) return 'fails-frozen';
    return approved && approved.name !== SETUP.name ? 'removed' : undefined;
  }
  const isIn = (names: readonly string[]): boolean => namesOf(candidate).some((name) => names.includes(name));
  // Of a script that must fail, it is the link with the tests that must.
  const isSideLink = candidate.name.includes(': ') && candidate.command.includes(' # ');
  const mustFail = isSideLink ? evidence.mustFail.includes(candidate.name) : isIn(evidence.mustFail);
  if (mustFail) return candidate.outcome === 'failed' ? 'fails-as-required' : 'must-fail';
  if (candidate.outcome === 'failed' && candidate.tests?.some(({ file }) => required.has(file))) {
    return 'fails-as-required';
  }
  if (candidate.outcome !== 'passed') {
    const isNoWorse = candidate.outcome === base?.outcome && candidate.outcome !== 'unfinished';
    return isNoWorse && !isIn(evidence.mustPass) ? 'still-fails' : 'fails';
  }
  if (!approved) return undefined;
  if (approved.tests && !candidate.tests) return 'vanished';
  // Some runners fail for want of tests, which is no reason to doubt a project's first ones.
  const hadNoTests = approved.tests?.length === 0 && frozen?.tests?.length === 0;
  if (frozen && frozen.outcome !== 'passed' && !hadNoTests) return 'fails-frozen';
  if (candidate.tests) return undefined;
  // An exit code cannot show that as much is checked as before.
  const lostTests = evidence.lostFiles && !evidence.candidate.some(({ tests }) => tests);
  return lostTests || String(approved.definition) !== String(candidate.definition) ? 'altered' : undefined;
}
