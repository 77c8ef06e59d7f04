// Sockudo's AI transport (experimental): a request goes out on a shared channel, and a worker answers on a fresh one.
import { randomUUID } from 'node:crypto';
import { type Message, NO_USAGE, type ToolCall } from '../../core/messages.ts';
import type { ModelRequest } from '../../core/model.ts';
import { argumentsOf, argumentsText } from '../../core/nesting.ts';
import { type Adapter, type Draft, finish } from '../adapter.ts';
import { Fault } from '../faults.ts';
import { nameOf, textOf } from '../history.ts';
import { withoutImages } from '../images/fit.ts';
import { type Frame, listen, publish } from './app.ts';

const REQUESTS_CHANNEL = 'ai-output';
const ENDS = new Set(['sockudo:message.update', 'sockudo:message.delete', 'ai-turn-end', 'ai-run-end']);

/** What a message's data holds, where it is more than text. */
interface Payload {
  content?: string | undefined;
  tool_calls?: { id?: string; function: { name: string; arguments?: unknown } }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number };
  done_reason?: string;
}

export const sockudo: Adapter = (endpoint, { model, contextLimit }) => {
  const chosen = model === endpoint.kind.defaultModel ? undefined : model;

  function input({ instructions, tools, messages }: ModelRequest, channel: string): object {
    const system = instructions ? [{ role: 'system', content: instructions }] : [];
    const data = {
      model: chosen,
      stream: true,
      response_channel: channel,
      context_limit: contextLimit,
      messages: [...system, ...withoutImages(messages).map(toWire)],
      ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
    };
    const extras = chosen && { ai: { transport: { model: chosen } } };
    return { name: 'ai-input', channel: REQUESTS_CHANNEL, data: JSON.stringify(data), extras };
  }

  return async (request) => {
    const { signal, onText } = request;
    const channel = `${REQUESTS_CHANNEL}-${randomUUID()}`;
    const draft: Draft = { text: '', thinking: '', calls: [] };
    for await (const frame of listen(endpoint, channel, { signal, seconds: endpoint.timeout })) {
      // Published any sooner, the start of the answer could be missed.
      if (frame.event === 'subscription_succeeded') await publish(endpoint, input(request, channel), signal);
      throwIfFailed(frame);
      const isEnd = ENDS.has(frame.event);
      const { content = '', tool_calls: calls, usage, done_reason: reason } = payloadOf(frame, isEnd);
      if (calls?.length) draft.calls = calls.map(callOf);
      // An update holds the whole text, of which fragments may have been lost.
      draft.text = isEnd ? content || draft.text : draft.text + content;
      if (!isEnd) {
        if (content) onText(content);
        continue;
      }
      const counts = { inputTokens: usage?.prompt_tokens ?? 0, outputTokens: usage?.completion_tokens ?? 0 };
      const message = finish({ ...draft, end: reason === 'length' ? 'length' : 'whole' });
      return { message, usage: { ...NO_USAGE, ...counts } };
    }
    return { message: finish(draft), usage: NO_USAGE };
  };
};

function throwIfFailed({ event, extras }: Frame): void {
  const headers = extras?.ai?.transport ?? {};
  const reason = headers['run-reason'] ?? headers['turn-reason'] ?? headers.status;
  if (event === 'ai-cancel' || reason === 'cancelled') throw new Fault('the worker cancelled the reply');
  if (reason !== 'error' && !headers['error-code']) return;
  const status = /^[45]\d\d$/.test(headers['error-code'] ?? '') ? Number(headers['error-code']) : undefined;
  throw new Fault(headers['error-message'] ?? 'the worker failed', { status });
}

/** Data is either text or a payload in JSON. A model may write JSON too, which then has none of a payload's fields. */
function payloadOf({ event, data }: Frame, isEnd: boolean): Payload {
  if (!/^sockudo:message\.(create|append|update)$/.test(event) || !data) return {};
  const text = typeof data === 'string' ? data : JSON.stringify(data);
  try {
    const value = JSON.parse(text);
    if (['content', 'tool_calls', ...(isEnd ? ['usage', 'is_final'] : [])].some((field) => field in value)) {
      return { ...value, content: typeof value.content === 'string' ? value.content : '' };
    }
  } catch {
    // Plain text, as most fragments are.
  }
  return { content: text };
}

function callOf({
  id = '',
  function: { name, arguments: value = {} },
}: NonNullable<Payload['tool_calls']>[0]): ToolCall {
  return { id, name, arguments: typeof value === 'string' ? value : argumentsText(value) };
}

function toWire(message: Message): object {
  if (message.role === 'tool') return { role: 'tool', content: textOf(message), tool_call_id: message.call };
  if (message.role === 'user' || message.calls.length === 0) return { role: message.role, content: textOf(message) };
  const calls = message.calls.map((call) => ({
    id: call.id,
    type: 'function',
    function: { name: nameOf(call), arguments: argumentsOf(call) },
  }));
  return { role: 'assistant', content: message.text, tool_calls: calls };
}
