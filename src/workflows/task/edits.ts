// A person may stop a step's turn and change their words. The step then has a new turn, under a new key.
import type { Journal } from '../../core/journal.ts';

/** The key of a step's present turn, and the person's new words if it has been edited. */
export function presentTurn(journal: Journal, step: string): { key: string; edited?: string } {
  const edit = journal.all('edited').findLast((each) => each.step === step);
  return edit ? { key: `${step}@${edit.seq}`, edited: edit.text } : { key: step };
}

/** The key of the turn that a conversation holds for a step. An edit may have replaced that turn since. */
export const turnBegunIn = (journal: Journal, conversation: string, step: string): string | undefined =>
  journal.conversation(conversation).marks.find(({ turn }) => turn.split('@')[0] === step)?.turn;
