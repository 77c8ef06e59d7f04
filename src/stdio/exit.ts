import type { State } from '../core/events.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, needsPerson: 3, interrupted: 130 } as const;

export const EXIT_BY_STATE: Record<State, number> = {
  queued: EXIT.done,
  running: EXIT.done,
  done: EXIT.done,
  failed: EXIT.failed,
  waiting: EXIT.needsPerson,
  paused: EXIT.needsPerson,
  escalated: EXIT.needsPerson,
  cancelled: EXIT.interrupted,
};
