// The plan that a model keeps with the `checklist` tool, read from its calls.
import { argumentsOf } from '../core/nesting.ts';
import type { Item } from '../core/transcript.ts';

export interface ChecklistItem {
  text: string;
  state: 'done' | 'current' | 'waiting';
  /** Its place in the list as the model wrote it. */
  line: number;
}

const ITEM = /^\s*(?:[-*+]\s+|\d+[.)]\s+)?(?:\[([^\]]?)\]\s*)?(.*)$/s;

/** The list that an item of a transcript sets. Only a `checklist` call that has succeeded does. */
export function checklistOf(item: Item): ChecklistItem[] | undefined {
  if (item.type !== 'call' || item.state !== 'done' || item.call.name !== 'checklist') return undefined;
  return String(argumentsOf(item.call).items ?? '')
    .split('\n')
    .flatMap((written, line) => {
      const [, mark = '', text = ''] = ITEM.exec(written.trimEnd()) ?? [];
      const state = /[x\u2713\u2714]/i.test(mark) ? 'done' : mark.trim() ? 'current' : 'waiting';
      return text ? [{ text, state, line }] : [];
    });
}
