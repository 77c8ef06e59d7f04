// The hooks that run at the start of a chat, and for each of the person's messages.
import { combined, type HookAnswer } from './answers.ts';
import { matches } from './calls.ts';
import { fire, type Hooked } from './fire.ts';

/** The chats that this process has had a turn of. Any other that has a turn already is being resumed. */
const opened = new Set<string>();

/** Why the start hooks are due before this turn, if they are. */
function sourceOf({ live, conversation }: Hooked): 'startup' | 'compact' | 'resume' | undefined {
  const { journal } = live.run;
  if (conversation.marks.length === 0) return 'startup';
  const lastTurn = journal.all('prompted').findLast(({ turn }) => turn)?.seq ?? 0;
  if (journal.all('compacted').some(({ how, seq }) => how === 'summarised' && seq > lastTurn)) return 'compact';
  return opened.has(live.id) ? undefined : 'resume';
}

/** `key` names the message. Start hooks wait for the first one, so that a chat that is only opened runs and stores nothing. */
export async function promptHooks(
  hooked: Hooked,
  prompt: string,
  key: string,
  beginsTurn: boolean,
): Promise<HookAnswer> {
  const source = beginsTurn ? sourceOf(hooked) : undefined;
  opened.add(hooked.live.id);
  const start = source
    ? await fire(hooked, {
        event: 'SessionStart',
        // A first turn that is refused or taken back leaves the next one what the start hooks said.
        key: source === 'startup' ? source : key,
        fields: { source },
        wants: (hook) => matches(hook, [source]),
      })
    : {};
  return combined([start, await fire(hooked, { event: 'UserPromptSubmit', key, fields: { prompt } })]);
}
