import * as z from 'zod';
import type { Host } from '../config/host.ts';
import { UsageError } from '../core/errors.ts';
import { findRun } from '../core/find.ts';
import { settingsIn } from '../execution/settings.ts';
import { type ReviewForm, type ReviewInput, reviewForm } from '../workflows/review/input.ts';
import { REVIEWERS } from '../workflows/review/report.ts';
import { pinTarget } from '../workflows/review/target.ts';
import { nameForReview } from '../workflows/task/name.ts';
import { enqueue } from './create.ts';
import { type Launch, taskSettings } from './launch.ts';
import { createNamed, freeName, startAfresh } from './named.ts';
import { findProject } from './projects.ts';

/** Stores a review as a named task, queued, and gives its id. */
export async function createReview(host: Host, project: string, form: ReviewForm, launch: Launch): Promise<string> {
  const { data, error } = reviewForm.safeParse(form);
  if (error) throw new UsageError(z.prettifyError(error));
  const { folder } = findProject(host, project);
  const input = {
    folder,
    name: data.name ?? (await freeName(host, folder, nameForReview(data.target))),
    task: data.focus,
    reviewers: REVIEWERS.filter((name) => data.reviewers.includes(name)),
    links: false,
    keepOpen: true,
    ...(await pinTarget(host, folder, data.target, data.against)),
  } satisfies ReviewInput;
  return createNamed(host, 'review', input, await taskSettings(host, folder, launch, data.pick));
}

/** A new review by the same reviewers, of the same pull request or branch as it is now. */
export async function reviewAgain(host: Host, id: string, launch: Launch): Promise<string> {
  const { entries, status } = await findRun(host.store, id);
  if (status.created.workflow !== 'review') throw new UsageError(`Run ${id} is not a review.`);
  const input = status.created.input as ReviewInput;
  const { folder, base, against, pull } = input;
  // A pull request has its own base, unless the person compared it with something else.
  const compared = pull?.mergeBase === against.commit ? undefined : against.ref;
  const target = await pinTarget(host, folder, pull?.url ?? base.ref, compared);
  if (input.name) return startAfresh(host, id, launch, target);
  const again = { ...input, ...target, keepOpen: true };
  return enqueue(host, { workflow: 'review', text: status.title, input: again, settings: settingsIn(entries) });
}
