// Runs the tests on edited versions of a change, each in a fresh checkout.
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Survey } from '../survey.ts';
import type { Check, Test } from '../toolchains/toolchain.ts';
import { type CheckRun, runOf, runTrial, type Trial } from '../trial.ts';
import type { Verifier } from '../verifier.ts';
import { focused, kindOf } from './focus.ts';
import { applyEdits, type Edit } from './grammar.ts';
import type { ChangedUnit } from './units.ts';

/** Broken code may fork or write without end. Threads count as processes. */
const LIMITS = { processes: 2000, fileSizeMb: 512 };

/** The change that is to be proved, with the trial that it has passed. */
export interface Subject extends Survey {
  trial: Trial;
}

/** Some checks, made ready to run on an edited version. */
export interface Selection {
  checks: Check[];
  /** What they gave and took on the unbroken change. */
  whole: Trial;
}

export type Edits = readonly { unit: ChangedUnit; edits: readonly Edit[] }[];

export interface Bench {
  /** Every test, after the builds that it may need. */
  all: Selection;
  /** Only these tests. */
  select(tests: readonly Test[]): Selection;
  /** Whether to select these tests leaves nothing out. */
  isAll(tests: readonly Test[]): boolean;
  /** Where probes create their files. */
  markers: string;
  /** `probed` are the probes that ran. */
  run(selection: Selection, edits: Edits, label: string): Promise<{ trial: Trial; probed: Set<number> }>;
}

/** Whether a check has shown that it can tell right from wrong: a test passed in it, or else it passed as a whole. */
export const isTestRun = (run: CheckRun): boolean =>
  run.tests?.length
    ? run.tests.some(({ outcome }) => outcome === 'passed')
    : run.outcome === 'passed' && !kindOf(run) && !run.tests;

/** `folder` is empty, and is the bench's own. */
export function openBench(verifier: Verifier, subject: Subject, folder: string): Bench {
  const [markers, hooks] = [join(folder, 'markers'), join(folder, 'hooks')];
  mkdirSync(hooks);
  const tests = subject.trial.flatMap((run) => run.tests ?? []);
  const bail = tests.every(({ outcome, flaky }) => outcome !== 'failed' && !flaky);

  function selectionOf(isWanted: (run: CheckRun) => boolean, only: readonly Test[]): Selection {
    const files = new Set(only.map(({ file }) => file));
    const others =
      only.length > 0 ? [...new Set(tests.map(({ file }) => file))].filter((file) => !files.has(file)) : [];
    const checks = subject.checks.flatMap((check) => {
      const run = runOf(subject.trial, check);
      const own = new Set(run?.tests);
      return run && isWanted(run)
        ? focused(check, { only: only.filter((test) => own.has(test)), others, bail }, hooks)
        : [];
    });
    return { checks, whole: subject.trial.filter(isWanted) };
  }

  const all = selectionOf((run) => isTestRun(run) || (kindOf(run) === 'build' && run.outcome === 'passed'), []);
  const passing = tests.filter(({ outcome }) => outcome === 'passed');
  return {
    markers,
    all,
    isAll: (some) => some.length === passing.length && all.whole.every((run) => run.tests?.length),
    select(only) {
      const wanted = new Set(only);
      return selectionOf((run) => run.tests?.some((test) => wanted.has(test)) === true, only);
    },
    async run({ checks, whole }, edits, label) {
      rmSync(markers, { recursive: true, force: true });
      mkdirSync(markers);
      verifier.onProgress(label);
      const trial = await runTrial(
        { ...verifier, onProgress: () => {}, openLog: undefined },
        { ...subject, checks },
        label,
        {
          files: textsWith(edits),
          mounts: [
            { path: hooks, writable: false },
            { path: markers, writable: true },
          ],
          limits: LIMITS,
          // A test that hangs has failed.
          timeLimitOf: (check) => 3 * (runOf(whole, check)?.ms ?? 0) + 4000,
        },
      );
      return { trial, probed: new Set(readdirSync(markers).map(Number)) };
    },
  };
}

function textsWith(edits: Edits): Map<string, string> {
  const byFile = new Map<string, { unit: ChangedUnit; all: Edit[] }>();
  for (const { unit, edits: some } of edits) {
    const entry = byFile.get(unit.file.path) ?? { unit, all: [] };
    entry.all.push(...some);
    byFile.set(unit.file.path, entry);
  }
  return new Map(
    [...byFile].map(([path, { unit, all }]) => {
      const text = applyEdits(unit.file.after.text, all);
      return [path, unit.grammar.finish?.(text, path) ?? text];
    }),
  );
}

const stemOf = (path: string): string => posix.basename(path).replace(/\..*/, '').toLowerCase();

/**
 * The tests that are most likely to hold a change: those that fail without it, or else those in the files that it touches, or
 * else those in the files that are named after its source.
 */
export function likelyTests(
  { trial, source }: Subject,
  telling: readonly Test[],
  touched: ReadonlySet<string>,
  units: readonly ChangedUnit[],
): Test[] {
  if (telling.length > 0) return [...telling];
  const passing = trial
    .flatMap((run) => run.tests ?? [])
    .filter(({ outcome, path, file }) => outcome === 'passed' && path.length > 0 && source.files.has(file));
  const stems = new Set(units.map(({ file }) => stemOf(file.path)));
  const isNamesake = ({ file }: Test): boolean =>
    stems.has(stemOf(file).replace(/^test[_-]?|[_-]?(tests?|spec)$/g, ''));
  const inTouched = passing.filter(({ file }) => touched.has(file));
  return inTouched.length > 0 ? inTouched : passing.filter(isNamesake);
}
