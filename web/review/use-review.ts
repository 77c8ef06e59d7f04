import { useMemo } from 'react';
import type { SWRResponse } from 'swr';
import { reportOf } from '../../src/views/review.ts';
import type { EntryOf, Report, ReviewInput } from '../../src/views/types.ts';
import { type ApiError, api, resultOf, useQuery } from '../api.ts';
import type { FollowedRun } from '../run/use-run.ts';

export const inputOf = ({ entries }: FollowedRun): ReviewInput =>
  (entries[0] as EntryOf<'created'>).input as ReviewInput;

export const useReport = ({ entries }: FollowedRun): Report => useMemo(() => reportOf(entries), [entries]);

/** Both ends are pinned, so it never changes. */
export const useReviewedDiff = ({ view: { id } }: FollowedRun): SWRResponse<{ diff: string }, ApiError> =>
  useQuery(['reviewed diff', id], () => api.reviews[':id'].diff.$get({ param: { id } }), { once: true });

/** Sends a question while the review is busy. It is answered before the next gate. */
export const askLater = (id: string, text: string): Promise<unknown> =>
  resultOf(api.journals[':id'].message.$post({ param: { id }, json: { text } }));

/** The questions that have been put to all the reviewers, and have no answer yet. */
export function unanswered({ entries }: FollowedRun): string[] {
  let [waiting, current]: [EntryOf<'message'>[], string?] = [[]];
  for (const entry of entries) {
    if (entry.type === 'message') waiting.push(entry);
    if (entry.type === 'reopened') current = waiting.shift()?.text;
    if (entry.type === 'answered') current = /^revise$|-\d+$/.test(entry.choice) ? undefined : entry.text;
    if (entry.type === 'edited') current &&= entry.text;
    if (entry.type === 'step-finished' && entry.step.startsWith('answer#')) current = undefined;
  }
  return [current ?? '', ...waiting.map(({ text }) => text)].filter(Boolean);
}
