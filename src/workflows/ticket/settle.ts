// An unattended task's side of the repair loop: the receipt first, then the review, then a person.
import { clip } from '../../core/clip.ts';
import type { Finish, Question } from '../../core/events.ts';
import { fenced } from '../../core/fence.ts';
import { ALL_ROUNDS, type Concern, decide, MAX_REPAIRS, type Rounds } from '../../verify/policy.ts';
import {
  describeConcerns,
  freshRounds,
  headlineOf,
  recordApproval,
  unapproved,
  withApprovals,
} from '../task/approvals.ts';
import { CLOSING_NOTE } from '../task/closing-note.ts';
import { mayBeDeclined, promptFor, repairLoop } from '../task/repair-loop.ts';
import { messagesTo, review, savePatch, work } from '../task/steps.ts';
import { isVersion1, type Screened, type Task, type TaskOutcome, type TaskResult } from '../task/task.ts';
import { findingInWords, verdictOf } from '../task/verdicts.ts';
import { type Verification, verify } from '../task/verification.ts';

const LEAK =
  'The change holds a key, password or other credential of yours, so no patch was made. Resume with a message to have it taken out.';

/** The implementer's work, and all that is known of it. */
export interface Candidate {
  task: Task;
  work: Screened;
  rounds: Rounds;
  verification?: Verification | undefined;
  /** `null` where no model is able to review. */
  review?: Finish | null | undefined;
  /** Set once a person has asked for the checks alone, after which no model has a turn. */
  isRechecked?: boolean;
  /** Set where the implementer is not to be sent back. */
  skipsRepairs?: boolean;
}

export const candidateFrom = (task: Task, work: Screened): Candidate => ({ task, work, rounds: freshRounds(task) });

export const withoutRepairs = (candidate: Candidate): Candidate => ({
  ...candidate,
  rounds: { ...ALL_ROUNDS },
  skipsRepairs: true,
});

/** Has the checks run again on the same work. Its review, if it had one, still stands. */
export function recheck(candidate: Candidate): void {
  Object.assign(candidate.rounds, ALL_ROUNDS);
  Object.assign(candidate, { verification: undefined, isRechecked: true, skipsRepairs: true });
}

export const settle = (candidate: Candidate): Promise<TaskOutcome> =>
  repairLoop({
    rounds: candidate.rounds,
    concerns: () => concernsOf(candidate),
    sendBack: (step, concern) => sendBack(candidate, step, concern),
    ask: (concerns) => ask(candidate, concerns),
    escalate: (concern) => escalate(candidate, reasonToStop(candidate, concern)),
    deliver: () => deliver(candidate),
  });

async function concernsOf(candidate: Candidate): Promise<Concern[]> {
  const concerns = await concernsBeforeReview(candidate);
  const { task, verification, rounds, isRechecked } = candidate;
  const { action } = decide(concerns, rounds);
  if (!verification || (action !== 'deliver' && action !== 'ask')) return concerns;

  if (!isRechecked && candidate.review === undefined) candidate.review = await review(task, verification.receipt);
  return [...objections(candidate.review), ...concerns, ...unreadRewrite(candidate)];
}

/** No test can show what the old body of a function did beyond the tests, so a reviewer or a person must compare the two. */
function unreadRewrite({ task, work, review }: Candidate): Concern[] {
  const name = task.implementer?.rewrites;
  if (!name || review) return [];
  const reason = `The model wrote \`${name}\` anew without seeing its old body. Check that it has lost nothing that the tests leave out.`;
  return unapproved(task, work.tree, [{ cause: 'rewritten', reason }]);
}

/** What the implementer's own ending and the receipt have against a candidate. */
export async function concernsBeforeReview(candidate: Candidate): Promise<Concern[]> {
  const { task, work, isRechecked } = candidate;
  const { finish, tree } = work;
  const gaveUp = finish.kind === 'gave-up' ? `The agent gave up: ${finish.reason}` : undefined;
  if (work.leaks) return [{ cause: 'stopped', reason: LEAK }];
  if (gaveUp && !(isRechecked && tree !== task.landed)) return [{ cause: 'stopped', reason: gaveUp }];
  if (tree === task.landed) {
    const reason = finish.kind === 'stuck' ? `The agent is stuck: ${finish.reason}.` : 'Nothing was changed.';
    return [{ cause: 'stopped', reason }];
  }

  candidate.verification ??= await verify(task, tree, {
    wording: { plan: task.plan, requests: messagesTo(task) },
    // Belay 0.1 began a task without checks unasked.
    mayLackChecks: isVersion1(task),
  });
  const { concerns } = candidate.verification;
  return unapproved(task, tree, gaveUp ? [...concerns, { cause: 'request', reason: gaveUp }] : concerns);
}

function objections(review: Candidate['review']): Concern[] {
  if (!review) return [];
  const verdict = verdictOf(review);
  if (!verdict) {
    const why = review.kind === 'answered' ? review.text : review.reason;
    return [{ cause: 'stopped', reason: `The reviewer gave no verdict: ${why}.` }];
  }
  const { approved, summary, findings } = verdict;
  if (approved) return [];
  const critical = findings.find(({ severity }) => severity === 'critical');
  const listed = findings.map((finding) => `- ${findingInWords(finding)}`);
  const reason = critical
    ? `The review has a critical finding: ${critical.title}`
    : `The review rejected it: ${summary}`;
  return [{ cause: 'rejected', reason, detail: [summary, ...listed].join('\n') }];
}

async function sendBack(candidate: Candidate, step: 'repair' | 'prove', concern: Concern): Promise<void> {
  const before = candidate.work;
  const after = await work(candidate.task, step, promptFor(concern));
  const isDeclined = mayBeDeclined(concern) && after.tree === before.tree;
  if (!isDeclined) Object.assign(candidate, { work: after, verification: undefined, review: undefined });
  // The account of the work itself must outlast a turn that only added tests, or only gave a reason.
  if (isDeclined || (step === 'prove' && after.finish.kind === 'answered')) {
    const text = [before, after].map(({ finish }) => (finish.kind === 'answered' ? finish.text : finish.reason));
    candidate.work = { ...after, finish: { kind: 'answered', text: text.join('\n\n').trim() } };
  }
}

async function ask(candidate: Candidate, concerns: Concern[]): Promise<TaskOutcome | undefined> {
  const { task, work, verification } = candidate;
  if (task.deliversDraft) return deliver(candidate, concerns);
  const question = questionOn(concerns, verification?.detail);
  const { choice, text = '' } = await task.live.run.gate(question, {
    result: evidenceOf(candidate),
    keepsWording: true,
  });
  if (choice === 'recheck') return void recheck(candidate);
  if (choice === 'approve') {
    recordApproval(task, work.tree, concerns, text);
    task.frozenAt = work.tree;
  }
  if (text.trim() && !isVersion1(task) && (await changesForNote(candidate))) return undefined;
  if (choice === 'approve') return deliver(candidate);
  return escalate(candidate, `${headlineOf(concerns)}, and that was denied. ${text}`.trim());
}

/** Gives the implementer the person's note, and tells whether it changed anything. Changed work is judged afresh. */
async function changesForNote(candidate: Candidate): Promise<boolean> {
  const after = await work(candidate.task, 'note', () => CLOSING_NOTE);
  if (after.tree === candidate.work.tree) return false;
  Object.assign(candidate, { work: after, verification: undefined, review: undefined, isRechecked: false });
  return true;
}

/** A gate's kind is its gravest concern. One of the kind `tests-changed` has its diff in its detail. */
function questionOn(concerns: Concern[], diff = ''): Question {
  const kind = concerns[0]?.cause ?? 'request';
  const [title, detail] = [`${headlineOf(concerns)}. Accept that?`, describeConcerns(concerns, fenced)];
  const shown = kind === 'tests-changed' ? { detail: `${detail}\n\n${diff}` } : { detail, diff };
  return { kind, title, ...shown, choices: ['approve', 'deny'] };
}

function reasonToStop({ skipsRepairs }: Candidate, { cause, reason, detail = '' }: Concern): string {
  if (cause === 'unchecked')
    return `${clip(detail, 2000)}\nIf other commands check this project, resume with --verify.`;
  return cause === 'stopped' || skipsRepairs ? reason : `${MAX_REPAIRS} repair rounds were not enough. ${reason}`;
}

async function escalate(candidate: Candidate, reason: string): Promise<TaskOutcome> {
  const { task, work } = candidate;
  const patch = work.tree === task.landed || work.leaks ? undefined : await savePatch(task, 'keep', work.tree);
  return { state: 'escalated', reason, result: { ...resultOf(candidate), patch } };
}

async function deliver(candidate: Candidate, draftFor?: Concern[]): Promise<TaskOutcome> {
  const patch = await savePatch(candidate.task, 'deliver', candidate.work.tree);
  return { state: 'done', result: { ...resultOf(candidate), patch, draftFor } };
}

function resultOf(candidate: Candidate): TaskResult {
  const { finish } = candidate.work;
  return { ...evidenceOf(candidate), answer: finish.kind === 'answered' ? finish.text : undefined };
}

function evidenceOf({ task, verification, review }: Candidate): TaskResult {
  const receipt = verification && withApprovals(task, verification.receipt);
  const verdict = review && verdictOf(review);
  if (!verdict) return { receipt };
  const { approved, summary, findings } = verdict;
  return { receipt, review: { approved, summary }, findings };
}
