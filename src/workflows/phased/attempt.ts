// A role's uncommitted work: the turns that change it, its receipt, its repairs, and its commit.
import type { Role } from '../../core/backend.ts';
import { clip } from '../../core/clip.ts';
import type { Finish } from '../../core/events.ts';
import { fenced } from '../../core/fence.ts';
import { fill } from '../../core/template.ts';
import { diffBetween } from '../../git/diff.ts';
import { changesBetween } from '../../git/trees.ts';
import { type Concern, MAX_REPAIRS, type Rounds } from '../../verify/policy.ts';
import type { Receipt } from '../../verify/receipt.ts';
import question from '../prompts/phased/question.md?raw';
import { freshRounds } from '../task/approvals.ts';
import { leaksCredential } from '../task/guards.ts';
import { mayBeDeclined, promptFor } from '../task/repair-loop.ts';
import { paragraphs } from './documents.ts';
import type { Phase } from './progress.ts';
import { inWords } from './roles.ts';
import { ask, isForeign, keepReceipt, type PhasedTask, reopen } from './task.ts';
import { type Prompt, textOf, turn } from './turn.ts';
import type { TurnName } from './turn-names.ts';

const LEAK = 'The change holds a credential of yours. It cannot be shown or committed until that is taken out.';

export interface Attempt {
  task: PhasedTask;
  role: Role;
  tree: string;
  leaks?: boolean | undefined;
  /** Of `tree`, until anything changes. */
  receipt?: Receipt | undefined;
  /** What the policy holds against that receipt. */
  concerns?: Concern[];
  /** Set where the last commit's receipt came in a handoff file, and so must be made again. */
  mustConfirm?: boolean | undefined;
  /** How many handoffs lay behind the run when the receipt was last wanted. */
  handoffs?: number;
  /** Why the role stopped short, until it goes on. */
  obstacle?: string | undefined;
  /** The arguments of the last tool that ended one of its turns. */
  result?: unknown;
  /** What the role said of each change, for the commit's message. */
  summaries: string[];
  rounds: Rounds;
}

/** Begins with the worktree as it is, which may hold the person's own edits. */
export async function newAttempt(task: PhasedTask, role: Role): Promise<Attempt> {
  const attempt: Attempt = { task, role, tree: task.landed, summaries: [], rounds: freshRounds(task) };
  await look(attempt);
  return attempt;
}

/** Records the worktree as it is now. Gives `true` if it has not changed since the last look. */
export async function look(attempt: Attempt): Promise<boolean> {
  const { task, tree: before } = attempt;
  const { mustConfirm, ...seen } = await task.live.run.step('look', async () => ({
    ...(await screened(task)),
    // It is stored, so that a task which Belay 0.1 took past this point replays as it went.
    mustConfirm: isForeign(task, 'receipt') || undefined,
  }));
  attempt.mustConfirm = mustConfirm;
  moveTo(attempt, seen);
  return attempt.tree === before;
}

async function screened(task: PhasedTask): Promise<{ tree: string; leaks: boolean }> {
  await task.project.files(task.base);
  const tree = await task.project.checkpoint(task.base);
  return { tree, leaks: await leaksCredential(task, tree) };
}

export function moveTo(attempt: Attempt, { tree, leaks }: Pick<Attempt, 'tree' | 'leaks'>): void {
  if (tree !== attempt.tree) Object.assign(attempt, { tree, leaks, receipt: undefined, obstacle: undefined });
}

export async function recheck(attempt: Attempt): Promise<void> {
  await look(attempt);
  Object.assign(attempt, { receipt: undefined, obstacle: undefined });
}

/** A receipt that came in a handoff file proves nothing on this machine. */
export function dropForeignReceipt(attempt: Attempt): void {
  const { handoffs } = attempt.task.live.run;
  if (attempt.handoffs !== handoffs) Object.assign(attempt, { handoffs, receipt: undefined });
}

export async function act(attempt: Attempt, name: TurnName, prompt: Prompt): Promise<void> {
  attempt.obstacle = undefined;
  takeUp(attempt, await turn(attempt.task, name, attempt.role, prompt));
}

/** New instructions come with a new allowance of repairs. */
export function revise(attempt: Attempt, said: string | undefined): Promise<void> {
  attempt.rounds.repair = 0;
  return act(attempt, 'revise', { said });
}

/** A question may also ask for a change. One that does not leaves everything as it was. */
export async function answer(attempt: Attempt, said: string | undefined): Promise<void> {
  takeUp(attempt, await turn(attempt.task, 'revise', inWords(attempt.role), { brief: () => fill(question), said }));
}

function takeUp(attempt: Attempt, work: Pick<Attempt, 'tree' | 'leaks'> & { finish: Finish }): void {
  const { finish, tree } = work;
  if (finish.kind === 'answered' && tree !== attempt.tree) attempt.summaries.push(finish.text.trim());
  if (tree !== attempt.tree) attempt.task.uncommitted ??= attempt.task.progress.phase;
  moveTo(attempt, work);
  if (finish.kind !== 'answered') attempt.obstacle = textOf(finish);
  else if (finish.result) Object.assign(attempt, { result: finish.result, receipt: undefined });
}

/** The reason why running the checks would be pointless, if there is one. */
export const obstacleIn = ({ leaks, obstacle }: Attempt): string | undefined => (leaks ? LEAK : obstacle);

/** A role that is sent back without having to change anything may also give up. Its work then stands as it was. */
export async function sendBack(attempt: Attempt, step: 'repair' | 'prove', concern: Concern): Promise<void> {
  const { tree } = attempt;
  await act(attempt, step, { brief: promptFor(concern) });
  if (mayBeDeclined(concern) && attempt.tree === tree) attempt.obstacle = undefined;
}

/** Waits for a person with the diagnostics. They may leave the phase, which keeps the files as they are. */
export async function pause(attempt: Attempt, concern: Concern): Promise<'left' | undefined> {
  const { cause, reason, detail = '' } = concern;
  const { choice, text } = await ask(attempt.task, 'blocked', {
    title: cause === 'stopped' ? reason : `${MAX_REPAIRS} repairs were not enough.`,
    detail: fenced(detail),
    receipt: attempt.receipt,
  });
  if (choice === 'ask') await answer(attempt, text);
  if (choice === 'recheck') await recheck(attempt);
  if (choice === 'repair') {
    attempt.rounds.repair = 1;
    await act(attempt, 'repair', { brief: promptFor(concern), said: text });
  }
  return choice === 'other' ? 'left' : undefined;
}

/** All that a commit would hold, as a diff and as paths. */
export function examine({ task, tree }: Attempt): Promise<{ diff: string; paths: string[] }> {
  const { live, project, landed } = task;
  return live.run.step('examine', async () => ({
    diff: await diffBetween(project.trees, landed, tree),
    paths: (await changesBetween(project.trees, landed, tree)).map(({ path }) => path),
  }));
}

export const VOIDED = 'The worktree has changed since it was checked, so that counts no longer. It is checked again.';

/** Commits exactly the tree that was checked. False if the worktree is another by now. */
export async function commit(attempt: Attempt, phase: Phase, subject: string): Promise<boolean> {
  const { task, tree, summaries } = attempt;
  const { live, project, base } = task;
  const made = await live.run.step('commit', async (key): Promise<{ tree: string; leaks?: boolean; id?: string }> => {
    const now = await screened(task);
    if (now.tree !== tree) {
      await live.run.journal.append({ type: 'notice', text: VOIDED });
      return now;
    }
    const message = paragraphs(
      subject,
      ...summaries.map((text) => clip(text, 2000)),
      `Belay-Step: ${live.id}/${key}\n`,
    );
    return { tree, id: await project.commit(base, tree, message.replaceAll('\0', '')) };
  });
  moveTo(attempt, made);
  if (!made.id) return false;
  task.progress.commits.push({ id: made.id, tree, subject, phase });
  task.landed = tree;
  task.uncommitted = undefined;
  if (attempt.receipt) keepReceipt(task, attempt.receipt);
  reopen(task, ['code-review', 'security-review', 'walkthrough', 'handoff']);
  return true;
}
