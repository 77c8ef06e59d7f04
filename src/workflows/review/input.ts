// What a person gives to start a review. A browser may import this file.
import * as z from 'zod';
import type { Named } from '../../workspace/worktree.ts';
import { MAX_TEXT, modelPick } from '../phased/input.ts';
import { taskName } from '../task/name.ts';
import { REVIEWERS, type Reviewer } from './report.ts';

export const reviewForm = z.object({
  /** Default: one made from the target, numbered if that name is taken. */
  name: taskName.optional(),
  /** A branch, tag or commit, or a pull request's URL. */
  target: z.string().trim().min(1, 'Say what to review.').max(1000),
  /** What to compare with. Empty for the pull request's base, or the default branch. */
  against: z.string().trim().max(1000).default(''),
  reviewers: z.array(z.enum(REVIEWERS)).min(1, 'Choose a reviewer.'),
  focus: z.string().trim().max(MAX_TEXT).default(''),
  pick: modelPick.optional(),
});

export type ReviewForm = z.input<typeof reviewForm>;

export interface Pull {
  /** `owner/name` */
  repository: string;
  number: number;
  url: string;
  title: string;
  body: string;
  /** Where its diff on GitHub starts, whatever the review compares with. */
  mergeBase: string;
}

/** What is reviewed, as commits. */
export interface Target {
  /** The head under review. The workspace starts there, as any task's does at its base. */
  base: Named['base'];
  /** What the person compared with, and its merge base with the head. */
  against: Named['base'];
  pull?: Pull | undefined;
}

/** Stored format. With a name and a branch it has a worktree, and otherwise a private copy. */
export interface ReviewInput extends Target, Partial<Pick<Named, 'name' | 'branch'>> {
  folder: string;
  /** The focus, which may be empty. */
  task: string;
  reviewers: Reviewer[];
  /** Whether the links are checked unasked. */
  links: boolean;
  /** Whether it waits for a person once it has its findings. */
  keepOpen: boolean;
}
