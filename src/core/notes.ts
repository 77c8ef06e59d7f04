// A note is the text that a person adds to an answer, where whoever asked has no use for it. A model gets it next.
import type { Conversation } from './conversation.ts';
import type { Answer, Question } from './events.ts';
import type { Journal } from './journal.ts';
import note from './prompts/note.md?raw';
import { fill } from './template.ts';

export const isNote = ({ needsText, takesText = needsText }: Question, { choice, text }: Answer): boolean =>
  Boolean(text?.trim()) && !takesText?.includes(choice);

/** Adds the notes that no model has had to a conversation. It must have no call open. */
export async function passOnNotes(journal: Journal, { name: conversation }: Conversation): Promise<void> {
  // Belay 0.1 passed on none, and those of its notes that a model has gone past are out of date.
  const lastReply = journal.all('replied').at(-1)?.seq ?? 0;
  for (const answer of journal.all('answered').filter(({ seq }) => seq > lastReply)) {
    const { seq, choice, text = '' } = answer;
    const gate = journal.all('asked').findLast((asked) => asked.gate.id === answer.gate)?.gate;
    // A subagent gets the answers to its gates itself.
    if (!gate || gate.subagent || !isNote(gate, answer)) continue;
    if (journal.all('prompted').some(({ request }) => request === seq)) continue;
    const words = fill(note, { question: gate.title, choice, text });
    await journal.append({ type: 'prompted', conversation, text: words, request: seq });
  }
}
