// Ollama's native API. Unlike its OpenAI-compatible one, it lets us set the window.
import type { ChatResponse, Message as WireMessage } from 'ollama/browser';
import { type Message, NO_USAGE, type Usage } from '../../core/messages.ts';
import { argumentsOf, argumentsText } from '../../core/nesting.ts';
import { type Adapter, type Draft, finish, type Listeners } from '../adapter.ts';
import { Fault } from '../faults.ts';
import { bodyEncoder, idFor, nameOf, SHORT_ID, textOf } from '../history.ts';
import { send } from '../http.ts';
import { quirksOf } from '../quirks.ts';
import { negotiating, temperatureFor } from './negotiate.ts';
import { type Accepted, acceptedFor, inOrder } from './turn-order.ts';

/** An empty reply that took more than this was a malformed call, which Ollama drops without a word. */
const TOKENS_OF_SILENCE = 8;

export const ollama: Adapter = (endpoint, route) => {
  const { model, contextLimit, think } = route;
  const encode = bodyEncoder<WireMessage, Accepted>((messages, { previous, style }) =>
    inOrder(messages, previous?.role, style).map((message) => toWire(message, style)),
  );

  const open = negotiating(
    quirksOf(endpoint, model),
    async ({ instructions, tools, messages, mustCall, maxOutput, stopAt, signal }, allows) => {
      // There is no tool_choice, but the text of a reply can be held to the tool's schema.
      const forced = mustCall && allows('mustCall') ? tools.find(({ name }) => name === mustCall) : undefined;
      const fields = {
        model,
        stream: true,
        options: {
          num_ctx: contextLimit,
          num_predict: maxOutput,
          stop: stopAt && [stopAt],
          ...temperatureFor(route, allows),
        },
        // By default Ollama silently drops the oldest messages, the task among them, once the window is full.
        truncate: false,
        shift: false,
        ...(think && allows('think') && { think: think !== 'off' && (allows('levels') ? think : true) }),
        tools: tools.map((tool) => ({ type: 'function', function: tool })),
        format: forced?.parameters,
      };
      const leading = instructions ? [{ role: 'system', content: instructions }] : [];
      const { body } = encode({ fields, messages, leading, style: acceptedFor(allows) });
      return { forced, ...(await send(endpoint, '/chat', { body, signal })) };
    },
  );

  return async (request) => {
    const { body, forced } = await open(request);
    const { draft, usage } = await assemble(body, forced ? { ...request, onText() {} } : request);
    const isEmpty = !draft.text && !draft.thinking && draft.calls.length === 0;
    if (isEmpty && draft.end === 'whole' && usage.outputTokens > TOKENS_OF_SILENCE) {
      throw new Fault(`the model wrote ${usage.outputTokens} tokens that Ollama dropped`, { code: 'malformed' });
    }
    return { message: finish(draft, undefined, forced), usage };
  };
};

async function assemble(
  body: AsyncIterable<Buffer>,
  { onText, onThinking }: Listeners,
): Promise<{ draft: Draft; usage: Usage }> {
  const draft: Draft = { text: '', thinking: '', calls: [] };
  let usage = NO_USAGE;
  for await (const line of linesOf(body)) {
    const part: Partial<ChatResponse> = JSON.parse(line);
    if ('error' in part) throw Fault.fromBody(line);
    const { content = '', thinking = '', tool_calls: calls } = part.message ?? {};
    draft.text += content;
    draft.thinking += thinking;
    if (thinking) onThinking?.(thinking);
    if (content) onText(content);
    for (const call of calls ?? []) {
      const { id = '' } = call as { id?: string };
      draft.calls.push({ id, name: call.function.name, arguments: argumentsText(call.function.arguments ?? {}) });
    }
    if (!part.done) continue;
    draft.end = part.done_reason === 'length' ? 'length' : 'whole';
    usage = { inputTokens: part.prompt_eval_count ?? 0, outputTokens: part.eval_count ?? 0, cachedTokens: 0 };
  }
  return { draft, usage };
}

/** Not readline, which also ends a line at characters that JSON may hold. */
async function* linesOf(body: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let open = '';
  for await (const chunk of body) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = open + lines[0];
    open = lines.pop() ?? '';
    yield* lines.filter((line) => line.trim());
  }
  if (open.trim()) yield open;
}

function toWire(message: Message, { anyCallId }: Accepted): WireMessage & { tool_call_id?: string } {
  const wireId = (id: string): string => (anyCallId ? id : idFor(id, SHORT_ID));
  if (message.role !== 'assistant') {
    const content = { content: textOf(message), images: message.images?.map(({ data }) => data) };
    if (message.role === 'user') return { role: 'user', ...content };
    return { role: 'tool', ...content, tool_name: nameOf(message), tool_call_id: wireId(message.call) };
  }
  const { thinking, calls } = message;
  if (calls.length === 0) return { role: 'assistant', content: textOf(message), thinking };
  const wireCalls = calls.map((call) => ({
    id: wireId(call.id),
    function: { name: nameOf(call), arguments: argumentsOf(call) },
  }));
  return { role: 'assistant', content: message.text, thinking, tool_calls: wireCalls };
}
