// One run says little of a test that passes or fails by chance. These runs settle what is chance, and whose fault it is.
import type { ChangedFile } from './proof/changed.ts';
import type { Check, Test } from './toolchains/toolchain.ts';
import { type CheckRun, runOf, type Trial, timeOf } from './trial.ts';
import type { Tried } from './trials.ts';

/** A fault that shows half of the time gets through this many runs, and the first, once in 256 tries. */
const MAX_REPEATS = 7;
const MAX_REPEAT_MS = 20_000;
const DEPENDS_ON_CHANCE =
  /random|\brand(::|\.|\()|uuid[._]?(v?4|New)|Date\.now|new Date\(\)|performance\.now|hrtime|\btime\.(time|Now|monotonic|perf_counter)|datetime\.now|(Instant|SystemTime)(::|\.)now|nanoTime|currentTimeMillis|getpid|process\.pid/i;

interface Trees {
  base: Tried;
  candidate: Tried;
  frozen: Tried | undefined;
}

/** Corrects the trials of these trees. A flaky test passes only where it is flaky without the change too. */
export async function settleChance({ base, candidate, frozen }: Trees, files: readonly ChangedFile[]): Promise<void> {
  if (candidate === base) return rerunFailures(candidate, { known: [], excused: async (flaky) => flaky });
  let seenFlaky = await confirmOldFailures(base, candidate.trial);
  async function excused(flaky: ReadonlySet<string>): Promise<ReadonlySet<string>> {
    seenFlaky = await flakyOnBase(base, seenFlaky, flaky);
    return new Set([...flaky].filter((key) => seenFlaky.has(key)));
  }
  const earlier = await repeatIfByChance(candidate, files);
  await rerunFailures(candidate, { known: base.trial, earlier, excused });
  if (frozen && frozen !== base) await rerunFailures(frozen, { known: [...base.trial, ...candidate.trial], excused });
}

const keyOf = (check: CheckRun, { file, path }: Test): string => JSON.stringify([check.package, file, path]);

/** A file that does not load is no test. */
const keysOf = (trial: Trial, outcome: Test['outcome']): Set<string> =>
  new Set(
    trial.flatMap((check) =>
      (check.tests ?? [])
        .filter((test) => test.outcome === outcome && test.path.length > 0)
        .map((test) => keyOf(check, test)),
    ),
  );

const hasAnyOf = (check: CheckRun, keys: ReadonlySet<string>): boolean =>
  check.tests?.some((test) => keys.has(keyOf(check, test))) === true;

const among =
  (runs: Trial) =>
  (check: Check): boolean =>
    runOf(runs, check) !== undefined;

function repeatsFor(trial: Trial): number {
  return Math.max(1, Math.min(MAX_REPEATS, Math.floor(MAX_REPEAT_MS / timeOf(trial))));
}

/**
 * A failure on the base excuses the same one on the candidate only once it has been seen twice. One that is not is taken
 * out of the base's trial. Gives the tests that were flaky there.
 */
async function confirmOldFailures(base: Tried, candidate: Trial): Promise<Set<string>> {
  const excusing = base.trial.filter(
    (check) => check.outcome === 'failed' && !check.guessed && runOf(candidate, check)?.outcome === 'failed',
  );
  if (excusing.length === 0) return new Set();
  const again = await base.runAgain(among(excusing), 'the base again, to confirm its failures');
  const flaky = passedOnlyIn(again, base.trial);
  base.trial = base.trial.map((check) => {
    const second = runOf(again, check);
    return second?.outcome === 'passed' ? second : withPassed(check, flaky);
  });
  return flaky;
}

/** Where a change draws on chance, passing once shows little. The first run that fails takes the place of the trial. */
async function repeatIfByChance(candidate: Tried, files: readonly ChangedFile[]): Promise<Trial | undefined> {
  const drawsOnChance = files.some(({ after, addedLines }) =>
    after.text.split('\n').some((line, at) => addedLines.has(at + 1) && DEPENDS_ON_CHANCE.test(line)),
  );
  const first = candidate.trial;
  const passing = first.filter(({ outcome, kind }) => outcome === 'passed' && !kind);
  if (!drawsOnChance || passing.length === 0) return undefined;
  for (let left = repeatsFor(first); left > 0; left--) {
    const again = await candidate.runAgain(among(passing), 'the change again, since it draws on chance');
    if (!passing.some((check) => runOf(again, check)?.outcome === 'failed')) continue;
    candidate.trial = first.map((check) => runOf(again, check) ?? check);
    return first;
  }
  return undefined;
}

interface Rerun {
  /** Failures that these trials have too get no second chance. */
  known: Trial;
  /** A run of the same tree that can stand for the second. */
  earlier?: Trial | undefined;
  /** Which of these flaky tests are flaky without the change too. */
  excused(flaky: ReadonlySet<string>): Promise<ReadonlySet<string>>;
}

/** Gives the tests that newly fail one more run. Those that then pass are marked as flaky, and pass if they are excused. */
async function rerunFailures(tried: Tried, { known, earlier, excused }: Rerun): Promise<void> {
  const old = keysOf(known, 'failed');
  const failures = new Set([...keysOf(tried.trial, 'failed')].filter((key) => !old.has(key)));
  if (failures.size === 0) return;
  // A check that ran out of time has failed whatever its tests do, and would take as long again.
  const failing = tried.trial.filter((check) => check.outcome !== 'timed-out' && hasAnyOf(check, failures));
  if (failing.length === 0) return;
  const rerun = (): Promise<Trial> => tried.runAgain(among(failing), 'it again, in case of flaky tests');
  let again = earlier ?? (await rerun());
  const flaky = passedOnlyIn(again, tried.trial);
  if (flaky.size === 0) return;
  // Two flaky tests can fail in turn, and the check itself must be seen to pass.
  const passedFirst = keysOf(tried.trial, 'passed');
  for (let left = repeatsFor(failing); left > 0; left--) {
    const others = [...keysOf(again, 'failed')];
    if (others.length === 0 || !others.every((key) => passedFirst.has(key) || flaky.has(key))) break;
    for (const key of others) flaky.add(key);
    again = await rerun();
  }

  const passed = await excused(flaky);
  tried.trial = tried.trial.map((check) => {
    const second = runOf(again, check);
    if (!second || !hasAnyOf(check, flaky)) return check;
    // A runner that stopped at the failure has run the rest only in the second trial.
    const unexcused = new Set([...keysOf([check], 'failed'), ...flaky].filter((key) => !passed.has(key)));
    const isCleared = second.outcome === 'passed' && !hasAnyOf(check, unexcused);
    const kept = withPassed(isCleared ? second : check, passed);
    return {
      ...kept,
      tests: kept.tests?.map((test) => (flaky.has(keyOf(check, test)) ? { ...test, flaky: true } : test)),
    };
  });
}

/** Which of these tests, which passed on the base, can be seen to fail there too. `known` were seen to already. */
async function flakyOnBase(
  base: Tried,
  known: ReadonlySet<string>,
  suspects: ReadonlySet<string>,
): Promise<Set<string>> {
  const flaky = new Set(known);
  const passing = keysOf(base.trial, 'passed');
  for (let left = repeatsFor(base.trial); left > 0; left--) {
    const open = new Set([...suspects].filter((key) => passing.has(key) && !flaky.has(key)));
    if (open.size === 0) break;
    const checks = base.trial.filter((check) => hasAnyOf(check, open));
    const again = await base.runAgain(among(checks), 'the base again, to see if it is flaky too');
    for (const key of keysOf(again, 'failed')) flaky.add(key);
  }
  return flaky;
}

function passedOnlyIn(second: Trial, first: Trial): Set<string> {
  const [passed, failed] = [keysOf(second, 'passed'), keysOf(second, 'failed')];
  return new Set([...keysOf(first, 'failed')].filter((key) => passed.has(key) && !failed.has(key)));
}

function withPassed(check: CheckRun, keys: ReadonlySet<string>): CheckRun {
  const pass = (test: Test): Test =>
    test.outcome === 'failed' && keys.has(keyOf(check, test)) ? { ...test, outcome: 'passed' } : test;
  return { ...check, tests: check.tests?.map(pass) };
}
