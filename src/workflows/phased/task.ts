import type { Answer, Question } from '../../core/events.ts';
import { isNote } from '../../core/notes.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { openWorktree, type WorktreeProject } from '../../workspace/worktree.ts';
import { withApprovals } from '../task/approvals.ts';
import type { Brief } from '../task/steps.ts';
import type { Task, TaskResult } from '../task/task.ts';
import { actionsOf, GATES, type GateKind } from './gates.ts';
import type { PhasedInput } from './input.ts';
import { noProgress, type Phase, type Progress } from './progress.ts';

/** A task with a branch, on which `landed` is the tree of the last commit. A replay rebuilds all of it. */
export interface PhasedTask extends Task {
  input: Task['input'] & PhasedInput;
  project: WorktreeProject;
  progress: Progress;
  /** The approved tests that no commit has made pass yet. */
  failing: string[];
  /** Set once the checks are known to run. */
  brief?: Brief;
  /** The receipt of the last commit, or else of the baseline. */
  receipt?: Receipt;
  /** How many handoffs lay behind the run when that receipt was made, and when the handoff's documents were. */
  madeAfter: { receipt?: number; handoff?: number };
  /** Once it has been, nothing may fail again because it failed on the base. */
  wasGreen?: boolean;
  /** What a role said last. */
  answer?: string;
  /** Set from an answer with a note until a role has had a turn. */
  hasNote?: boolean;
  /** Why the last phase ended with no result, for the choice of the next step. */
  setback?: string | undefined;
  /** The phase in which an agent first changed what no commit holds yet. */
  uncommitted?: Phase | undefined;
  /** What each conversation has been shown of the shared artefacts. */
  shown: Map<string, string>;
  /** The progress as it was last journalled, and how many times it has been. */
  recorded: { json: string; count: number };
}

export type Step = keyof (typeof GATES)['next-step'] | 'chat';

/** The step to take, and what the person said as they chose it. */
export interface Move {
  step: Step;
  said?: string | undefined;
}

/** How a phase ends. After `done` a task may run on; after `left` the person chooses. */
export type PhaseEnd = 'done' | 'left' | 'finished' | Move;

export async function openTask(live: LiveRun, input: PhasedInput): Promise<PhasedTask> {
  const { project, base } = await openWorktree(live, input);
  return {
    ...{ live, project, base, frozenAt: base, landed: base, isDirected: true, input: { ...input, mustPass: [] } },
    ...{ progress: noProgress(), failing: [], madeAfter: {}, shown: new Map(), recorded: { json: '', count: 0 } },
  };
}

export function keepReceipt(task: PhasedTask, receipt: Receipt): void {
  task.receipt = withApprovals(task, receipt);
  task.madeAfter.receipt = task.live.run.handoffs;
  task.wasGreen ||= receipt.verdict === 'green';
}

/** Whether something came in a handoff file, and so is only the sender's word. */
export const isForeign = ({ live, madeAfter }: PhasedTask, what: keyof PhasedTask['madeAfter']): boolean =>
  (madeAfter[what] ?? Number.POSITIVE_INFINITY) < live.run.journal.all('imported').length;

export function complete({ progress }: PhasedTask, phase: Phase): void {
  if (!progress.done.includes(phase)) progress.done.push(phase);
}

export function reopen({ progress }: PhasedTask, phases: readonly Phase[]): void {
  progress.done = progress.done.filter((phase) => !phases.includes(phase));
}

/** Journals the progress if it has changed, unless this is a replay of that. */
export async function record({ live, progress, recorded }: PhasedTask): Promise<void> {
  const { journal } = live.run;
  const json = JSON.stringify(progress);
  if (json === recorded.json) return;
  recorded.json = json;
  if (++recorded.count > journal.all('progressed').length) await journal.append({ type: 'progressed', progress });
}

type Asking = Pick<Question, 'title'> &
  Partial<Pick<Question, 'detail' | 'diff' | 'choices'>> &
  Pick<TaskResult, 'receipt'>;

/** A diff and a receipt from a handoff file are only the sender's word, so no approval rests on them. */
const RECHECK_FIRST = {
  title: 'This was checked on another machine. Run the checks here before you approve it.',
  choices: ['recheck', 'ask', 'revise'],
};

/** Waits at a gate, which offers all the choices of its kind unless told which. */
export async function ask(task: PhasedTask, kind: GateKind, { receipt, ...asking }: Asking): Promise<Answer> {
  if (task.live.run.isInImport && asking.diff !== undefined) Object.assign(asking, RECHECK_FIRST);
  const { choices = Object.keys(GATES[kind]) } = asking;
  const actions = actionsOf({ kind, choices });
  const needsText = actions.flatMap(({ choice, text }) => (text === 'required' ? choice : []));
  // The reason for a dismissal is recorded, and passed on as a note.
  const takesText = actions.flatMap(({ choice, text, finding }) => (text && !finding ? choice : []));
  const result: TaskResult = { answer: task.answer, receipt };
  await record(task);
  const question = { kind, detail: '', ...asking, choices, needsText, takesText };
  const answer = await task.live.run.gate(question, { result, keepsWording: true });
  task.hasNote ||= isNote(question, answer) && !needsText.includes(answer.choice);
  task.answer = undefined;
  return answer;
}
