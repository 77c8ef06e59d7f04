// What each workflow declares of itself, by the name that its journals record.
import { UsageError, UserError } from '../core/errors.ts';
import type { Request } from '../core/events.ts';
import type { Workflow } from '../execution/live-run.ts';
import { TURNS } from './phased/turn-names.ts';

/** What a person can ask of a run, besides answering its gate, pausing, resuming or cancelling it. */
export type RequestKind = Request['type'] | 'edited' | 'reopen' | 'discarded';

export interface Declaration {
  /** Its code is loaded only when a run needs it. */
  load(): Promise<Workflow>;
  /** Every shell refuses the others. */
  accepts: readonly RequestKind[];
  /** `copy` is a workspace or worktree, whose changes make a patch. `folder` is the user's own. */
  worksIn: 'copy' | 'folder' | 'nothing';
  /** Whether it cannot go on without a sandbox. */
  needsSandbox?: boolean;
  /** Whether a daemon may take it up, and tells people when it stops. */
  isUnattended?: boolean;
  /** The steps in which a model has a turn that a person can give new words. */
  turns?: readonly string[];
}

const WORKFLOWS: Record<string, Declaration> = {
  chat: {
    load: async () => (await import('./chat/chat.ts')).chat,
    accepts: ['message', 'compact', 'rewind', 'recheck'],
    worksIn: 'folder',
  },
  ticket: {
    load: async () => (await import('./ticket/ticket.ts')).ticket,
    accepts: ['message', 'approved', 'recheck', 'discarded'],
    worksIn: 'copy',
    needsSandbox: true,
    isUnattended: true,
  },
  delivery: {
    load: async () => (await import('./delivery/delivery.ts')).delivery,
    accepts: ['message', 'recheck', 'discarded'],
    worksIn: 'copy',
    needsSandbox: true,
    isUnattended: true,
  },
  phased: {
    load: async () => (await import('./phased/phased.ts')).phased,
    accepts: ['message', 'recheck', 'edited', 'reopen'],
    worksIn: 'copy',
    needsSandbox: true,
    turns: TURNS,
  },
  review: {
    load: async () => (await import('./review/review.ts')).review,
    accepts: ['message', 'edited', 'reopen'],
    worksIn: 'copy',
    turns: ['review', 'answer'],
  },
  spec: { load: async () => (await import('./spec/spec.ts')).spec, accepts: ['message'], worksIn: 'folder' },
  hook: { load: async () => (await import('./hook/hook.ts')).hook, accepts: ['recheck'], worksIn: 'folder' },
  workshop: {
    load: async () => (await import('./workshop/workshop.ts')).workshop,
    accepts: ['message'],
    worksIn: 'nothing',
  },
};

export const UNATTENDED_WORKFLOWS = Object.keys(WORKFLOWS).filter((name) => WORKFLOWS[name]?.isUnattended);

/** How the name of a workflow begins that is part of a program which uses the library. */
export const IN_A_PROGRAM = 'program:';

/** Throws for a run that only its parent, its program or a newer Belay can take further. */
export function declarationOfWorkflow(name: string): Declaration {
  if (name === 'subagent') throw new UsageError('A subagent goes on only with its parent. Resume that run.');
  if (name.startsWith(IN_A_PROGRAM)) throw new UsageError('This run goes on only in the program that began it.');
  const declaration = WORKFLOWS[name];
  if (!declaration) throw new UserError(`This Belay has no "${name}" workflow. Update Belay to go on with the run.`);
  return declaration;
}

export const acceptsRequest = (name: string, kind: RequestKind): boolean =>
  WORKFLOWS[name]?.accepts.includes(kind) ?? false;

export const workflowNamed = (name: string): Promise<Workflow> => declarationOfWorkflow(name).load();
