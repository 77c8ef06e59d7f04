// A note goes to the next model that has a turn. Where the work would end without one, a turn is given for the note.
import type { Finish } from '../../core/events.ts';
import { Halt } from '../../core/run.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import closingNote from '../prompts/closing-note.md?raw';

export const CLOSING_NOTE = fill(closingNote);

/** The person's decision stands whether or not a model can be reached, so that failure is told and holds up nothing. */
export async function unlessUnreachable({ run: { journal } }: LiveRun, turn: () => Promise<Finish>): Promise<Finish> {
  return turn().catch(async (error: unknown): Promise<Finish> => {
    const hasReplied = (journal.all('replied').at(-1)?.seq ?? 0) > (journal.all('answered').at(-1)?.seq ?? 0);
    const stop = error instanceof Halt ? error.stop : undefined;
    if (hasReplied || stop?.state !== 'paused' || stop.cause !== 'provider-failure') throw error;
    await journal.append({ type: 'notice', text: `The model gave no answer to your note. ${stop.reason}` });
    return { kind: 'answered', text: '' };
  });
}
