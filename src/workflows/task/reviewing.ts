// The one way in which any workflow consults its reviewers.
import { consult } from '../../agent/consult.ts';
import type { Cast, Consultation } from '../../agent/consultation.ts';
import type { Finish } from '../../core/events.ts';
import { reading } from './guards.ts';
import { briefed, type Task } from './task.ts';

/** A reviewer, and its conversation, which holds nothing of another's. */
export type Seat = Cast & { conversation: string };

interface Sitting extends Pick<Consultation, 'key' | 'prompt'> {
  seats: Seat[];
  /** The tree under review, which the workspace holds. */
  tree: string;
  /** The tree whose instruction files the reviewers get. Default: the task's base. */
  briefedFrom?: string;
}

/** Gives each reviewer a turn, side by side. If one is cut short the others finish, and a resume asks only that one. */
export async function consultReviewers(task: Task, sitting: Sitting): Promise<Finish[]> {
  const { project, base } = task;
  const { key, prompt, seats, tree, briefedFrom = base } = sitting;
  // Where a person directs the work, a review needs no dependencies installed.
  const workspace = await (task.isDirected ? project.files(base) : project.workspace(base));
  // Several streams would run into one another on a screen.
  const live = seats.length > 1 ? { ...task.live, observer: { ...task.live.observer, onText() {} } } : task.live;

  const ready: Seat[] = [];
  for (const seat of seats) ready.push({ ...seat, ...(await briefed({ ...task, base: briefedFrom }, seat.role)) });
  const finished = await reading(
    task,
    { stage: 'review', conversation: seats[0]?.conversation ?? '', tree },
    async () => {
      const turns = ready.map((seat) =>
        consult(live, {
          key,
          stage: 'review',
          conversation: seat.conversation,
          role: async () => seat,
          workspace,
          prompt,
        }),
      );
      await Promise.allSettled(turns);
      return Promise.all(turns);
    },
  );
  return Array.isArray(finished) ? finished : seats.map(() => finished);
}
