import type { Gate } from '../../src/views/types.ts';
import { api, resultOf } from '../api.ts';
import { useDraft } from '../stored.ts';

interface Answering {
  /** An answered gate stays on the page until the stream brings what follows. A second answer to it would be lost. */
  isOpen: boolean;
  answer(choice: string, text?: string): Promise<void>;
}

/** Answers a run's gate, and closes it for every part of the page. */
export function useAnswer(id: string, gate: Gate | undefined): Answering {
  const [answered, setAnswered] = useDraft(`answered ${id}`);
  async function answer(choice: string, text = ''): Promise<void> {
    if (!gate) return;
    const json = { gate: gate.id, choice, text: text.trim() || undefined };
    await resultOf(api.journals[':id'].answer.$post({ param: { id }, json }));
    setAnswered(gate.id);
  }
  return { isOpen: gate !== undefined && gate.id !== answered, answer };
}
