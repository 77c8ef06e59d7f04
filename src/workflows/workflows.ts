import { UsageError, UserError } from '../core/errors.ts';
import type { Workflow } from '../execution/live-run.ts';

/** By the name that a journal records. Each loads only when a run needs it. */
const WORKFLOWS: Record<string, () => Promise<Workflow>> = {
  chat: async () => (await import('./chat/chat.ts')).chat,
  delivery: async () => (await import('./delivery/delivery.ts')).delivery,
  review: async () => (await import('./review/review.ts')).review,
  spec: async () => (await import('./spec/spec.ts')).spec,
  workshop: async () => (await import('./workshop/workshop.ts')).workshop,
  ticket: async () => (await import('./ticket/ticket.ts')).ticket,
  phased: async () => (await import('./phased/phased.ts')).phased,
};

/** How the name of a workflow begins that is part of a program which uses the library. */
export const IN_A_PROGRAM = 'program:';

export function workflowNamed(name: string): Promise<Workflow> {
  if (name === 'subagent') throw new UsageError('A subagent goes on only with its parent. Resume that run.');
  if (name.startsWith(IN_A_PROGRAM)) throw new UsageError('This run goes on only in the program that began it.');
  const load = WORKFLOWS[name];
  if (!load) throw new UserError(`This Belay has no "${name}" workflow. Update Belay to go on with the run.`);
  return load();
}
