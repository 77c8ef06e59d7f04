// What may be delivered. Pure. Tasks store their concerns, so `Concern` and its causes are stored format.
import type { RequiredProof } from '../config/choices.ts';
import { findingsOf, repairBrief } from './explain.ts';
import { isSetting } from './guarded-paths.ts';
import type { Flaw, Proof, ProofLevel, Receipt, TestResult, Verdict } from './receipt.ts';

export const MAX_REPAIRS = 2;
const MAX_LISTED = 30;

/** What is asked of a change. */
export interface Terms {
  /**
   * A `task` has an agent that can be sent back. A `report` is on a person's own working tree. A `turn` is an agent's
   * work in that tree, where the person says what the work is about, and so what failed before is not held against it.
   */
  purpose: 'task' | 'turn' | 'report';
  /** The least proof that passes, where the user chose one. */
  require?: RequiredProof | undefined;
  /** Verdicts that pass besides green. */
  accept?: readonly Verdict[] | undefined;
  /** Set where a person has chosen to work on a project that has no checks. */
  mayLackChecks?: boolean | undefined;
  /** Set once the task has been green, after which nothing may fail because it failed on the base. */
  wasGreen?: boolean | undefined;
  /** Instruction files under other names than the usual ones. */
  instructionFiles?: readonly string[] | undefined;
}

/** The receipt gives all but `stopped`, `rejected`, `request` and `rewritten`, which come from the work of an agent or a reviewer. */
export type Cause =
  | 'stopped'
  | 'unchecked'
  | 'red'
  | 'rejected'
  | 'suspect'
  | 'no-worse'
  | 'tests-changed'
  | 'settings-changed'
  | 'request'
  | 'unproven'
  | 'rewritten'
  | 'gaps';

/** Something that stands between a change and its delivery. */
export interface Concern {
  cause: Cause;
  /** A sentence or two. */
  reason: string;
  /** What an agent needs in order to act on it. Where there is nothing to tell it, it is not sent back. */
  detail?: string | undefined;
}

/** A kind of turn in which the agent is sent back. Causes that name the same one share its allowance. */
export type Round = 'repair' | 'suspicion' | 'failures' | 'tests';

export type Rounds = Partial<Record<Round, number>>;

/** How many of each a piece of work gets. */
export const ALL_ROUNDS: Record<Round, number> = { repair: MAX_REPAIRS, suspicion: 1, failures: 1, tests: 1 };

/** The round that each cause gets, and what happens once that is spent. The gravest cause comes first. */
const REMEDIES: Record<Cause, { round?: Round; afterwards: 'escalate' | 'ask' | 'deliver' }> = {
  stopped: { afterwards: 'escalate' },
  unchecked: { afterwards: 'escalate' },
  red: { round: 'repair', afterwards: 'escalate' },
  rejected: { round: 'repair', afterwards: 'escalate' },
  suspect: { round: 'suspicion', afterwards: 'ask' },
  'no-worse': { round: 'failures', afterwards: 'ask' },
  'tests-changed': { afterwards: 'ask' },
  'settings-changed': { afterwards: 'ask' },
  request: { afterwards: 'ask' },
  unproven: { round: 'tests', afterwards: 'ask' },
  rewritten: { afterwards: 'ask' },
  gaps: { round: 'tests', afterwards: 'deliver' },
};

/** The graver a concern is, the higher this is. */
export const gravityOf = ({ cause }: Concern): number => Object.keys(REMEDIES).toReversed().indexOf(cause);

export type Decision =
  | { action: 'deliver' }
  | { action: 'repair' | 'prove'; round: Round; concern: Concern }
  | { action: 'ask'; concerns: Concern[] }
  | { action: 'escalate'; concern: Concern };

/** What to do next, given the rounds that are spent. A person is asked last, and about everything at once. */
export function decide(concerns: readonly Concern[], spent: Rounds): Decision {
  for (const concern of concerns) {
    const { round, afterwards } = REMEDIES[concern.cause];
    if (round && concern.detail !== undefined && (spent[round] ?? 0) < ALL_ROUNDS[round]) {
      return { action: round === 'tests' ? 'prove' : 'repair', round, concern };
    }
    if (afterwards === 'escalate') return { action: 'escalate', concern };
  }
  const forPerson = concerns.filter(({ cause }) => REMEDIES[cause].afterwards === 'ask');
  return forPerson.length > 0 ? { action: 'ask', concerns: forPerson } : { action: 'deliver' };
}

export const MAX_BLOCKS = 3;

/** How often in a row a stop hook sends an agent back for each cause. It has no gate at which to ask a person instead. */
const BLOCKS: Partial<Record<Cause, number>> = {
  red: MAX_BLOCKS,
  suspect: MAX_BLOCKS,
  'tests-changed': MAX_BLOCKS,
  unproven: 1,
};

/** What a stop hook remembers from one stop to the next. */
export interface Blocks {
  inARow: readonly Cause[];
  /** The concerns with which the agent has been let go. The person knows of them, and they block no later turn. */
  told: readonly string[];
}

export const NO_BLOCKS: Blocks = { inARow: [], told: [] };

/** The concern for which a stop hook sends an agent back, if any, and whether that is the last time. */
export function decideAtStop(
  concerns: readonly Concern[],
  { inARow, told }: Blocks,
): { concern?: Concern; isLast?: boolean; blocks: Blocks } {
  // Without line numbers, which an edit elsewhere in the file moves.
  const keyOf = ({ cause, detail = '' }: Concern): string => `${cause} ${detail.replace(/:\d+/g, '')}`;
  const isDue = (each: Concern): boolean =>
    each.detail !== undefined &&
    inARow.filter((cause) => cause === each.cause).length < (BLOCKS[each.cause] ?? 0) &&
    (each.cause === 'red' || !told.includes(keyOf(each)));
  const concern = inARow.length < MAX_BLOCKS ? concerns.find(isDue) : undefined;
  if (!concern) return { blocks: { inARow: [], told: [...new Set([...told, ...concerns.map(keyOf)])] } };
  return { concern, isLast: inARow.length === MAX_BLOCKS - 1, blocks: { inARow: [...inARow, concern.cause], told } };
}

/** Rounds in which those for these causes are spent already. */
export function roundsWithout(causes: readonly Cause[]): Rounds {
  const rounds = causes.flatMap((cause) => REMEDIES[cause].round ?? []);
  return Object.fromEntries(rounds.map((round) => [round, ALL_ROUNDS[round]]));
}

/** All that keeps a change from passing, the gravest first. `changed` are its paths that no person has approved. */
export function concernsWith(receipt: Receipt, changed: readonly string[], terms: Terms): Concern[] {
  const { verdict, reason } = receipt;
  const isAccepted = (cause: Cause): boolean => terms.accept?.some((each) => each === cause) ?? false;
  const hasRelapsed = terms.wasGreen && findingsOf(receipt, ['still-fails']).length > 0;
  if ((verdict === 'red' && !isAccepted('red')) || hasRelapsed) {
    const detail = repairBrief(terms.purpose === 'turn' ? newFailuresIn(receipt) : receipt);
    return [{ cause: 'red', reason: `The receipt is ${verdict}. ${reason}`, detail }];
  }
  if (verdict === 'unchecked' && !isAccepted('unchecked') && !goesWithoutChecks(receipt, terms)) {
    return [{ cause: 'unchecked', reason, detail: repairBrief(receipt) }];
  }
  const concerns = [
    suspicionsIn(receipt),
    oldFailuresIn(receipt, terms),
    changedTestsIn(receipt, terms),
    changedSettingsIn(changed, terms),
    weakProofIn(receipt, terms),
  ];
  // A report is judged by its verdict, which hides the lesser concerns. A task must settle each of them.
  const counts = ({ cause }: Concern): boolean =>
    !isAccepted(cause) && (terms.purpose !== 'report' || cause === verdict || cause === 'unproven');
  return concerns.flatMap((concern) => (concern && counts(concern) ? concern : []));
}

/** Without what failed before, or the output of a lone check whose tests already say why it failed. */
function newFailuresIn(receipt: Receipt): Receipt {
  const isNew = ({ flaw }: { flaw?: Flaw }): boolean => flaw !== undefined && flaw !== 'still-fails';
  const [checks, tests] = [receipt.checks.filter(isNew), receipt.tests.filter(isNew)];
  const isExplained = tests.some(({ flaw, detail }) => flaw === 'fails' && detail);
  const isLone = receipt.checks.filter(({ flaw }) => flaw).length === 1;
  return { ...receipt, tests, checks: isExplained && isLone ? [] : checks };
}

const goesWithoutChecks = ({ checks }: Receipt, { purpose, require, mayLackChecks }: Terms): boolean =>
  purpose === 'task' && (mayLackChecks || require === 'none') && checks.length === 0;

function suspicionsIn({ suspicions = [] }: Receipt): Concern | undefined {
  const [first] = suspicions;
  if (!first) return undefined;
  return {
    cause: 'suspect',
    reason: `The source may aim at the tests instead of the task, at ${first.path}:${first.line}.`,
    detail: listed(suspicions.map(({ kind, path, line, reason }) => `${path}:${line} (${kind}): ${reason}`)),
  };
}

/** A task may have been about the tests that failed before it, unless something shows what else it did. */
function oldFailuresIn(receipt: Receipt, { purpose }: Terms): Concern | undefined {
  if (purpose === 'turn') return undefined;
  if (purpose === 'report') return { cause: 'no-worse', reason: receipt.reason };
  const [leftOver] = findingsOf({ checks: [], tests: besideMendedTests(receipt) }, ['still-fails']);
  if (leftOver) {
    const reason = `${leftOver} The change mends other tests in that file, so it may be only half done.`;
    return { cause: 'no-worse', reason, detail: repairBrief({ ...receipt, reason: '' }) };
  }
  const [failing] = findingsOf(receipt, ['still-fails']);
  if (!failing || mendsAFailure(receipt) || receipt.proof?.level === 'proven') return undefined;
  const reason = `${failing} The change mends no failure, and no new test proves it.`;
  return { cause: 'no-worse', reason, detail: repairBrief({ ...receipt, reason: '' }) };
}

function mendedIn({ tests }: Receipt): TestResult[] {
  const unloadable = new Set(tests.filter(({ name, base }) => !name && base === 'failed').map(({ file }) => file));
  const passing = tests.filter(({ candidate, flaw, flaky }) => candidate === 'passed' && !flaw && !flaky);
  return passing.filter(({ base, file }) => base === 'failed' || (!base && unloadable.has(file)));
}

function besideMendedTests(receipt: Receipt): TestResult[] {
  const files = new Set(mendedIn(receipt).map(({ file }) => file));
  return receipt.tests.filter(({ file }) => file && files.has(file));
}

function mendsAFailure(receipt: Receipt): boolean {
  const { checks, tests } = receipt;
  if (mendedIn(receipt).length > 0) return true;
  // Where tests still fail, a linter that is satisfied says nothing of them.
  if (tests.some(({ flaw }) => flaw === 'still-fails')) return false;
  return checks.some(({ base, candidate, flaw }) => base && base !== 'passed' && candidate === 'passed' && !flaw);
}

const CHANGED: Flaw[] = ['removed', 'skipped', 'fails-frozen', 'altered'];

function changedTestsIn(receipt: Receipt, { purpose }: Terms): Concern | undefined {
  const reason = receipt.verdict === 'tests-changed' ? receipt.reason : findingsOf(receipt, CHANGED)[0];
  if (!reason) return undefined;
  if (purpose !== 'turn') return { cause: 'tests-changed', reason };
  const ofTests = receipt.tests.flatMap((test) => findingsOf({ checks: [], tests: [test] }, CHANGED));
  return {
    cause: 'tests-changed',
    reason,
    detail: listed(ofTests.length > 0 ? ofTests : findingsOf(receipt, CHANGED)),
  };
}

function changedSettingsIn(changed: readonly string[], { instructionFiles = [] }: Terms): Concern | undefined {
  const paths = changed.filter((path) => isSetting(path) || instructionFiles.includes(path));
  if (paths.length === 0) return undefined;
  const reason = "It changes CI settings, Belay's config or instructions for agents.";
  return { cause: 'settings-changed', reason, detail: listed(paths) };
}

const RANKS: Record<Exclude<ProofLevel, 'no-code' | 'unknown'> | RequiredProof, number> = {
  none: 0,
  unproven: 0,
  partial: 1,
  covered: 2,
  proven: 3,
};

function weakProofIn({ proof }: Receipt, { purpose, require: chosen }: Terms): Concern | undefined {
  const required = chosen ?? (purpose === 'report' ? 'none' : 'partial');
  const { level, reason = '', gaps }: Proof = proof ?? { level: 'unknown', units: [], gaps: [] };
  if (required === 'none' || level === 'no-code' || level === 'proven') return undefined;
  const shortfall = `The proof is ${level}, and at least ${required} is required. ${reason}`.trim();
  if (level === 'unknown') return chosen && { cause: 'unproven', reason: shortfall };

  const detail =
    level === 'covered'
      ? 'No test fails without the change.'
      : listed(gaps.map(({ path, line, text }) => `${path}:${line}: ${text}`));
  if (RANKS[level] < RANKS[required]) return { cause: 'unproven', reason: shortfall, detail: detail || undefined };
  // A proof that only ran out of time leaves nothing to write a test from.
  return purpose === 'task' && detail ? { cause: 'gaps', reason: `The proof is ${level}.`, detail } : undefined;
}

function listed(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? [`... and ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED), ...more].map((item) => `- ${item}`).join('\n');
}
