import type { Cast, Variation } from '../../agent/consultation.ts';
import { instructed } from '../../agent/task-instructions.ts';
import type { Role } from '../../core/backend.ts';
import type { Finish } from '../../core/events.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import type { Conflict } from '../../git/apply.ts';
import type { Finding } from '../../tools/verdict.ts';
import type { Concern } from '../../verify/policy.ts';
import type { Approval, Receipt } from '../../verify/receipt.ts';
import type { Project } from '../../workspace/project.ts';

export interface TaskInput {
  task: string;
  folder: string;
  mustPass: string[];
  /** The folder's branch when the task was given, which is the one that its patch is for. */
  checkedOut?: string | undefined;
}

/** What the steps of a task share. A replay rebuilds all of it from their results. */
export interface Task {
  live: LiveRun;
  input: TaskInput;
  project: Project;
  /** The folder when the task began. */
  base: string;
  /** The tree whose tests the change is held to: the base, until a person approves changed tests. */
  frozenAt: string;
  /** The tree that the folder already has: the base, until a patch is applied. */
  landed: string;
  /** What needs a person goes to them in a draft pull request, and so needs no gate here. */
  deliversDraft?: boolean;
  /** Set where a person directs the work step by step, and so may be editing the workspace too. */
  isDirected?: boolean;
  /** The planner's words. */
  plan?: string;
  approvals?: Approval[];
  /** Absent while the implementer is in its first conversation. */
  implementer?: Implementer | undefined;
}

/** The conversation in which the implementer works, and how it differs from the first one. */
export type Implementer = Variation & { conversation: string };

/** One turn of the implementer, and the tree that it left. */
export interface Work {
  finish: Finish;
  tree: string;
}

/** A turn's work, and whether it holds one of the user's credentials. No patch is made of a tree that does. */
export type Screened = Work & { leaks?: boolean };

export interface TaskOutcome {
  state: 'done' | 'escalated';
  reason?: string;
  result: TaskResult;
}

/** What a task has to show when it rests. */
export interface TaskResult {
  /** The implementer's own account. */
  answer?: string | undefined;
  /** `file` is in the run's folder. */
  patch?: { from: string; to: string; file: string } | undefined;
  /** Its URL. */
  pullRequest?: string | undefined;
  /** Why the pull request is a draft. */
  draftFor?: Concern[] | undefined;
  receipt?: Receipt | undefined;
  review?: { approved: boolean; summary: string } | undefined;
  findings?: Finding[] | undefined;
  applied?: boolean;
  /** Why the last attempt to apply the patch changed nothing. `branch` is checked out, and is not the task's. */
  conflicts?: (Conflict & { branch?: string })[] | undefined;
}

/** The one place where a task's role gets its instructions. */
export const briefed = ({ live, input, project, base }: Task, role: Role): Promise<Cast> =>
  instructed(role, live.host, { folder: input.folder, trees: project.trees, base });

/** Whether Belay 0.1 began the run. A replay must then take the steps and put the gates that it did. */
export const isVersion1 = ({ live }: Task): boolean => live.run.journal.all('created')[0]?.version === 1;
