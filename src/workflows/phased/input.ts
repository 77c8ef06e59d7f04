// What a person gives to start a phased task. A browser may import this file.
import * as z from 'zod';
import type { Named } from '../../workspace/worktree.ts';
import { taskName } from '../task/name.ts';

export const MAX_TEXT = 100_000;

const words = z.string().trim().min(1, 'Say what you want.').max(MAX_TEXT);

const wishes = z.object({
  kind: z.enum(['chat', 'explore', 'feature', 'tests']),
  /** The first message: a question, an idea, or the scope of the tests. */
  task: words,
  /** `phased` stops after each phase. `full` runs on, and stops only at gates. */
  pace: z.enum(['phased', 'full']).default('phased'),
  /** Whether the handoff needs a walkthrough first. */
  walkthrough: z.boolean().default(false),
  /** For `tests`: whether they show a fault or cover what works, and what each should test. */
  expect: z.enum(['failing', 'passing']).default('failing'),
  behaviours: z.array(words).max(100).default([]),
});

export const modelPick = z.object({ backend: z.string().min(1).optional(), model: z.string().min(1).optional() });

export const taskForm = wishes.extend({
  /** Default: the first words of the task, numbered if that name is taken. */
  name: taskName.optional(),
  /** A branch, tag or commit. */
  base: z.string().trim().min(1).default('HEAD'),
  pick: modelPick.optional(),
});

export type TaskForm = z.input<typeof taskForm>;

/** Stored format. */
export type PhasedInput = z.output<typeof wishes> & Named;
