// A workspace that is deleted takes with it what an agent has done there since its last checkpoint.
import type { Journal } from '../core/journal.ts';

export const LOST_NOTICE =
  'The workspace was deleted, and what the agent had changed since its last checkpoint is lost. ' +
  'It is rebuilt without those changes, and the agent is told so.';
const LOST_NEWS =
  'The workspace was deleted and rebuilt, so your latest changes to files are gone. Read the files again and redo them.';

const WORK = ['call-started', 'agent-started', 'child-started'] as const;
/** A turn takes a checkpoint before its step or its run ends, but records it only if the tree is new. */
const SAVED = ['checkpoint', 'step-finished', 'stopped'] as const;

const lastOf = (journal: Journal, types: typeof WORK | typeof SAVED | ['replied']): number =>
  Math.max(...types.map((type) => journal.all(type).at(-1)?.seq ?? 0));

const lastLoss = (journal: Journal): number =>
  journal.all('notice').findLast(({ text }) => text === LOST_NOTICE)?.seq ?? 0;

/** Whether an agent may have changed files that no checkpoint holds. */
export const hasUnsavedWork = (journal: Journal): boolean =>
  lastOf(journal, WORK) > Math.max(lastOf(journal, SAVED), lastLoss(journal));

/** What the model must be told before its next reply. */
export const newsOfLoss = (journal: Journal): string[] =>
  lastLoss(journal) > lastOf(journal, ['replied']) ? [LOST_NEWS] : [];
