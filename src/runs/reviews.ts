import * as z from 'zod';
import type { Host } from '../config/host.ts';
import { UsageError } from '../core/errors.ts';
import { type ReviewForm, type ReviewInput, reviewForm } from '../workflows/review/input.ts';
import { REVIEWERS } from '../workflows/review/report.ts';
import { pinTarget } from '../workflows/review/target.ts';
import { type Launch, taskSettings } from './launch.ts';
import { createNamed } from './named.ts';
import { findProject } from './projects.ts';

/** Stores a review as a named task, queued, and gives its id. */
export async function createReview(host: Host, project: string, form: ReviewForm, launch: Launch): Promise<string> {
  const { data, error } = reviewForm.safeParse(form);
  if (error) throw new UsageError(z.prettifyError(error));
  const { folder } = findProject(host, project);
  const input = {
    folder,
    name: data.name,
    task: data.focus,
    reviewers: REVIEWERS.filter((name) => data.reviewers.includes(name)),
    links: false,
    keepOpen: true,
    ...(await pinTarget(host, folder, data.target, data.against)),
  } satisfies ReviewInput;
  return createNamed(host, 'review', input, await taskSettings(host, folder, launch, data.pick));
}
