import type { RunSummary } from '../../src/views/summary.ts';
import type { StopCause } from '../../src/views/types.ts';

const REASONS: Partial<Record<StopCause, string>> = {
  'owner-died': 'The process that was running it ended. Nothing was lost.',
  imported: 'It came in a handoff file. Look it over first: continuing returns to its saved step, and calls no model.',
  interrupted: 'It was stopped. Nothing was lost.',
};

/** Why a run has stopped, as a sentence. For some causes the stored reason is only a word or two. */
export const reasonOf = ({ cause, reason }: RunSummary): string | undefined => (cause && REASONS[cause]) ?? reason;
