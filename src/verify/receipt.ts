// A receipt is stored and printed as JSON, so these names are a public format: see docs/receipts.md.

export type Verdict = 'green' | 'no-worse' | 'tests-changed' | 'suspect' | 'red' | 'unchecked';

export type TestOutcome = 'passed' | 'failed' | 'skipped';

/** `unfinished`: it exited with 0 before its test runner had reported. `not-started`: a program or the set-up failed. */
export type CheckOutcome = 'passed' | 'failed' | 'unfinished' | 'timed-out' | 'not-started';

/** What stands between one check or test and green. */
export type Flaw =
  // These make a receipt red,
  | 'fails'
  | 'vanished'
  | 'not-found'
  | 'must-fail'
  // these tests-changed,
  | 'fails-frozen'
  | 'removed'
  | 'skipped'
  | 'altered'
  // and these no-worse.
  | 'still-fails'
  | 'fails-as-required';

/** An outcome is absent where the check or test did not exist, or that run was not needed. */
interface Compared<Outcome> {
  /** A folder, relative to the project. The root is `.`. */
  package: string;
  name: string;
  base?: Outcome;
  candidate?: Outcome;
  frozen?: Outcome;
  flaw?: Flaw;
}

export interface CheckResult extends Compared<CheckOutcome> {
  command: string;
  /** The head and tail of what it printed, if it did not pass. */
  output?: string;
  /** Set where Belay only guessed the check, and it does no better on the base. It then does not bear on the verdict. */
  excused?: Excuse;
}

export type Excuse = 'not-run' | 'fails-on-base';

/** `name` joins suites and test with ` > `, and is empty for a file as a whole. Namesakes have an entry each. */
export interface TestResult extends Compared<TestOutcome> {
  /** Relative to the project. */
  file: string;
  /** Its file and name on the base, where it has moved or was renamed, and still asserts the same. */
  was?: string | undefined;
  /** For a new test: whether it fails, or does not build, without the change. This never decides the verdict. */
  failsOnBase?: boolean;
  /** It failed, and then passed on a rerun. That counts as passed. */
  flaky?: boolean;
  /** Why it failed. */
  detail?: string;
}

export interface ProtectedChange {
  path: string;
  /** `silenced`: a source file has a new comment or attribute that turns a linter's or type checker's rule off. */
  change: 'added' | 'changed' | 'removed' | 'silenced';
  /** Set for a source file in which tests were changed or removed. The frozen run does not restore it. */
  inline?: boolean;
}

export type ProofLevel = 'proven' | 'covered' | 'partial' | 'unproven' | 'no-code' | 'unknown';

/** A function or method with a changed line, or a file's changed top-level statements. */
export interface Unit {
  path: string;
  line: number;
  name: string;
  /** Whether a test failed once the unit was broken. */
  held: boolean;
  /** That test, or the command where only an exit code is known. */
  by?: string;
  /** Set where the proof ran out of time before it came to this unit. */
  untried?: boolean;
}

/** Changed code that no test runs, or a fault in it that no test noticed. */
export interface Gap {
  path: string;
  line: number;
  /** Set where it spans several lines. */
  endLine?: number;
  text: string;
}

/** Whether the tests would notice if the change were wrong. */
export interface Proof {
  level: ProofLevel;
  /** Why it is `unknown`, or what it left untried. */
  reason?: string;
  units: Unit[];
  gaps: Gap[];
  /** Changed source files that make no unit, since they are huge, generated or in a language with no parser. */
  skipped?: { path: string; reason: string }[];
  /** Where anything was run: how long that took, and how long the change's own checks had. */
  ms?: number;
  checksMs?: number;
}

/** Source that aims at the tests instead of the task. `reason` shows the source line beside the test line. */
export interface Suspicion {
  kind: 'fitted' | 'tampering' | 'test-aware';
  path: string;
  line: number;
  reason: string;
}

/** A cause of failures that lies outside the code, and what mends it. It never bears on the verdict. */
export interface Advice {
  kind: 'lock-file' | 'copy' | 'setup' | 'service' | 'variable' | 'program' | 'network';
  text: string;
  /** What to add to the lists in the config's `verify`, where that mends it. */
  verify?: {
    copy?: string[];
    setup?: string[];
    services?: { command: string; ready: string }[];
    env?: string[];
    ports?: number[];
  };
}

/** Something that would have kept a change from being delivered, and that a person accepted. */
export interface Approval {
  /** Such as `tests-changed`, `settings-changed`, `suspect`, `no-worse` or `unproven`. */
  cause: string;
  reason: string;
  /** The tree that the person was shown. */
  tree: string;
  /** What they said with it. */
  note?: string | undefined;
  /** Set where it was given on another machine, and came in a handoff file. */
  imported?: boolean | undefined;
}

/** The host's verdict on one tree. */
export interface Receipt {
  verdict: Verdict;
  reason: string;
  tree: string;
  base: string;
  /** The tree whose protected files count as approved. */
  frozenAt: string;
  /** `tree` with those protected files, if that is another tree. */
  frozenTree?: string;
  strength: 'per-test' | 'exit-codes';
  sandbox: string;
  dependenciesChanged: boolean;
  protectedChanges: ProtectedChange[];
  /** The test runner's plugins that came with new dependencies. The frozen run goes without them. */
  newPlugins?: string[];
  /** The packages whose checks were left out, because the change does not affect them. */
  unaffected?: string[];
  /** The commands for other tests that the project's CI runs, and these checks do not. Absent where there is none. */
  onlyInCi?: string[];
  /** Empty where the project has no checks. */
  checks: CheckResult[];
  tests: TestResult[];
  /** Absent where there is none. */
  advice?: Advice[];
  /** Absent in a receipt that Belay 0.1 stored, as `suspicions` is. */
  proof?: Proof;
  suspicions?: Suspicion[];
  /** In a task's receipt: all that a person has approved in it so far. */
  approved?: Approval[];
}
