// A session as the journal that a chat would have written, so that replaying it comes to rest after its last turn.
import { newConversation, withUniqueIds } from '../../core/conversation.ts';
import type { Event, Finish } from '../../core/events.ts';
import { NO_USAGE } from '../../core/messages.ts';
import type { SessionMessage } from './session-file.ts';

const conversation = 'assistant';
const NO_RESULT = { failed: true, text: 'No result of this call was recorded. Its outcome is unknown.' };

/** The messages from each one of the user's up to the next. Any before the first are in no turn. */
export function turnsOf(messages: readonly SessionMessage[]): SessionMessage[][] {
  const turns: SessionMessage[][] = [];
  for (const message of messages) {
    if (message.role === 'user') turns.push([message]);
    else if (message.role !== 'system') turns.at(-1)?.push(message);
  }
  return turns;
}

/** All that follows the `created` event, whose input holds the first message. `kept` counts the messages in them. */
export function eventsOf(turns: readonly SessionMessage[][], model: string): { events: Event[]; kept: number } {
  const events: Event[] = [];
  const history = newConversation(conversation);
  let kept = 0;

  /** Every call gets one result and every result one call, or providers would refuse the history. */
  function reply({ content, tool_calls }: SessionMessage, results: SessionMessage[]): void {
    const theirs = (tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
      id: id ?? '',
      name,
      arguments: typeof args === 'string' ? args : JSON.stringify(args ?? {}),
    }));
    const calls = withUniqueIds(history, theirs);
    const message = { role: 'assistant', text: content ?? '', calls } as const;
    events.push({ type: 'replied', conversation, model, message, usage: NO_USAGE });
    kept++;
    for (const [index, { id }] of calls.entries()) {
      history.callIds.add(id);
      const isItsResult = ({ tool_call_id }: SessionMessage): boolean =>
        tool_call_id === theirs[index]?.id || !theirs.some((each) => each.id === tool_call_id);
      const at = results.findIndex(isItsResult);
      const [found] = at < 0 ? [] : results.splice(at, 1);
      const result = found ? { text: found.content ?? '', failed: /^Error\b/.test(found.content ?? '') } : NO_RESULT;
      events.push({ type: 'call-finished', conversation, call: id, result });
      if (found) kept++;
    }
  }

  let answer = '';
  for (const [index, [asked, ...later]] of turns.entries()) {
    const [step, text] = [`turn#${index + 1}`, asked?.content ?? ''];
    // The journal is numbered from 1, and starts with `created`.
    const request = events.length + 2;
    if (index > 0) events.push({ type: 'message', text }, { type: 'reopened', request });
    events.push({ type: 'step-started', step }, { type: 'prompted', conversation, turn: step, text });
    kept++;
    for (const [at, message] of later.entries())
      if (message.role === 'assistant') reply(message, resultsAfter(later, at));
    answer = later.findLast(({ role }) => role === 'assistant')?.content ?? '';
    const ending: Finish = { kind: 'answered', text: answer };
    events.push({ type: 'ended', conversation, ending }, { type: 'step-finished', step, result: ending });
  }
  events.push({ type: 'stopped', state: 'done', cause: 'finished', result: { answer }, usage: NO_USAGE });
  return { events, kept };
}

function resultsAfter(messages: SessionMessage[], at: number): SessionMessage[] {
  let end = at + 1;
  while (messages[end]?.role === 'tool') end++;
  return messages.slice(at + 1, end);
}
