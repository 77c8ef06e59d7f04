// The hooks that run when the assistant has answered, and that may send it back to work.
import type { Backend } from '../../core/backend.ts';
import type { Entry } from '../../core/events.ts';
import { fill } from '../../core/template.ts';
import sentBack from '../prompts/stop-hook.md?raw';
import { fire, type Hooked } from './fire.ts';

/** A tool call begins the count again, and the round limit bounds the whole turn. */
const MOST_IN_A_ROW = 8;

export const withStopHooks =
  (backend: Backend, hookedNow: () => Hooked): Backend =>
  async (turn) => {
    const { journal } = turn.run;
    for (;;) {
      const ending = await backend(turn);
      if (ending.kind !== 'answered') return ending;
      const hooked = hookedNow();
      const began = journal.all('prompted').findLast((entry) => entry.turn === turn.key)?.seq ?? 0;
      const entries = journal.entries.slice(began);
      const { objection, halt } = await fire(hooked, {
        event: 'Stop',
        key: String(journal.all('replied').at(-1)?.seq),
        fields: { stop_hook_active: entries.some(isSentBack), last_assistant_message: ending.text },
        track: hooked.context.track,
      });
      if (halt) await journal.append({ type: 'notice', text: `A hook ended the turn: ${halt}` });
      if (halt || !objection) return ending;

      const inARow = entries
        .slice(entries.findLastIndex(({ type }) => type === 'call-finished') + 1)
        .filter(isSentBack);
      if (inARow.length >= MOST_IN_A_ROW) {
        const text = `A Stop hook still objects after ${MOST_IN_A_ROW} replies, so the turn ends here: ${objection}`;
        await journal.append({ type: 'notice', text });
        return ending;
      }
      const text = fill(sentBack, { objection });
      await journal.append({ type: 'prompted', conversation: turn.conversation.name, text, by: 'hook' });
      await journal.append({ type: 'notice', text: `A Stop hook sent the agent back: ${objection}` });
    }
  };

const isSentBack = (entry: Entry): boolean => entry.type === 'prompted' && entry.by === 'hook';
