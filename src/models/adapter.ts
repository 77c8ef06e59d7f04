// What the adapters share on the way in: the contract, and the rules for a reply that has ended.
import type { AssistantMessage, ToolCall } from '../core/messages.ts';
import type { Model, ModelRequest } from '../core/model.ts';
import type { ToolSpec } from '../core/tool-result.ts';
import type { Endpoint } from './endpoint.ts';
import { Fault } from './faults.ts';
import type { Route } from './route.ts';
import { splitThinking } from './thinking.ts';

/** Makes one attempt at a reply. Whatever it throws is read as a `Fault`. */
export type Attempt = Model['reply'];

/** Speaks one wire protocol. */
export type Adapter = (endpoint: Endpoint, route: Route) => Attempt;

/** Who is told of a reply as it streams. */
export type Listeners = Pick<ModelRequest, 'onText' | 'onThinking'>;

/** A reply as far as it has streamed. */
export interface Draft {
  text: string;
  thinking: string;
  calls: ToolCall[];
  /** Unset until the server says that the reply is over. */
  end?: 'whole' | 'length' | 'declined' | undefined;
}

/** A reply whose text was held to a tool's schema, as a call of that tool. */
function asCallOf(tool: ToolSpec | undefined, draft: Draft): Draft {
  if (!tool || draft.calls.length > 0 || !draft.text.trimStart().startsWith('{')) return draft;
  return { ...draft, text: '', calls: [{ id: '', name: tool.name, arguments: draft.text }] };
}

/** The message of a draft whose stream is over. Calls come only from a reply that ended by itself. */
export function finish(draft: Draft, replay?: AssistantMessage['replay'], heldTo?: ToolSpec): AssistantMessage {
  const { end, text, thinking, calls } = asCallOf(heldTo, { ...draft, ...splitThinking(draft) });
  if (!end) throw new Fault('the stream ended before the reply was complete');
  if (end === 'declined') throw new Fault(text || 'stopped by a content filter', { code: 'declined' });

  const message = { role: 'assistant', text, ...(thinking && { thinking }) } as const;
  if (end === 'length') return { ...message, calls: [], cut: calls.length > 0 ? 'call' : 'text' };
  if (calls.length === 0 && !text.trim()) return { ...message, calls, empty: true };

  if (calls.some(({ name }) => !name)) throw new Fault('the call had no name', { code: 'malformed' });
  const whole = calls.map(({ id, name, arguments: json }) => ({ id, name, arguments: json.trim() ? json : '{}' }));
  return { ...message, calls: whole, ...(replay && { replay }) };
}
