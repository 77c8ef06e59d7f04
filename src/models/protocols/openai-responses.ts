// OpenAI Responses, as spoken by OpenAI and Azure. Nothing is stored there, so reasoning travels with the history.
import type {
  ResponseInputContent,
  ResponseOutputItem,
  ResponseOutputMessage,
  Response as ResponseState,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import {
  type AssistantMessage,
  type Message,
  NO_USAGE,
  type ToolCall,
  type ToolMessage,
  type Usage,
  type UserMessage,
} from '../../core/messages.ts';
import { argumentsOf } from '../../core/nesting.ts';
import { type Adapter, type Draft, finish, type Listeners } from '../adapter.ts';
import { openEvents } from '../events.ts';
import { Fault } from '../faults.ts';
import { bodyEncoder, dataUrl, idFor, nameOf, replayer, textOf } from '../history.ts';
import { quirksOf } from '../quirks.ts';
import { negotiating, temperatureFor } from './negotiate.ts';

const ALLOWED_ID = /^[\w-]{1,64}$/;

/** A reply's items in their order. A call stands as `null`, since the message holds it, under its final id. */
type Layout = (ResponseOutputItem | null)[];

export const openaiResponses: Adapter = (endpoint, route) => {
  const { model, think } = route;
  const replay = replayer<{ layout: Layout }>('openai-responses', route);
  const encode = bodyEncoder<object, { isSealed: boolean }>(
    (messages, { style }) => messages.flatMap((message) => toWire(message, replay.recall, style.isSealed)),
    'input',
  );

  const open = negotiating(quirksOf(endpoint, model), ({ instructions, tools, messages, mustCall, signal }, allows) => {
    // Refused by a model that does not reason, and after a change to a key that cannot unseal the history.
    const isSealed = allows('sealedReasoning');
    const summary = think && think !== 'off' && allows('summary') ? 'auto' : undefined;
    const fields = {
      model,
      stream: true,
      ...temperatureFor(route, allows),
      store: false,
      ...(isSealed && { include: ['reasoning.encrypted_content'] }),
      ...(think && allows('think') && { reasoning: { effort: think === 'off' ? 'none' : think, summary } }),
      // Strict is the default here, and would make every optional parameter required.
      ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })) }),
      ...(mustCall && allows('mustCall') && { tool_choice: { type: 'function', name: mustCall } }),
      ...(instructions && { instructions }),
    };
    const { body } = encode({ fields, messages, style: { isSealed } });
    return openEvents<ResponseStreamEvent>(endpoint, '/responses', { body, signal });
  });

  return async (request) => {
    const { items, last } = await collect(await open(request), request);
    const layout = items
      .filter((item) => item.type !== 'reasoning' || item.encrypted_content)
      .map((item) => (item.type === 'function_call' ? null : item));
    const isWanted = layout.some((item) => item?.type === 'reasoning' || (item?.type === 'message' && item.phase));
    return {
      message: finish(draftOf(items, last), isWanted ? replay.keep({ layout }) : undefined),
      usage: usageOf(last),
    };
  };
};

/** An item is whole only once it is done. Until then it matters only to a reply that is cut short. */
async function collect(
  events: AsyncIterable<ResponseStreamEvent>,
  { onText, onThinking }: Listeners,
): Promise<{ items: ResponseOutputItem[]; last: ResponseState | undefined }> {
  const open: ResponseOutputItem[] = [];
  const items: ResponseOutputItem[] = [];
  let last: ResponseState | undefined;
  for await (const event of events) {
    if (event.type === 'response.output_text.delta') onText(event.delta);
    if (event.type === 'response.reasoning_summary_text.delta') onThinking?.(event.delta);
    if (event.type === 'response.reasoning_text.delta') onThinking?.(event.delta);
    if (event.type === 'response.output_item.added') open.push(event.item);
    if (event.type === 'response.output_item.done') items.push(event.item);
    if (event.type === 'response.completed' || event.type === 'response.incomplete') last = event.response;
    if (event.type === 'error') throw Fault.fromBody(JSON.stringify(event));
    if (event.type === 'response.failed') throw Fault.fromBody(JSON.stringify(event.response.error ?? 'it failed'));
  }
  const unfinished = open.slice(items.length);
  if (last?.status === 'incomplete') return { items: [...items, ...unfinished], last };
  return { items, last: unfinished.length > 0 ? undefined : last };
}

function draftOf(items: ResponseOutputItem[], last: ResponseState | undefined): Draft {
  const cause = last?.incomplete_details?.reason === 'content_filter' ? 'declined' : 'length';
  const draft: Draft = {
    text: '',
    thinking: '',
    calls: [],
    end: last && (last.status === 'incomplete' ? cause : 'whole'),
  };
  for (const item of items) {
    if (item.type === 'function_call')
      draft.calls.push({ id: item.call_id, name: item.name, arguments: item.arguments });
    if (item.type === 'reasoning') {
      draft.thinking += [...(item.summary ?? []), ...(item.content ?? [])].map(({ text }) => text).join('\n\n');
    }
    if (item.type === 'message') draft.text += (draft.text && '\n\n') + textIn(item);
  }
  return draft;
}

const textIn = ({ content }: ResponseOutputMessage): string =>
  content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');

function usageOf(last: ResponseState | undefined): Usage {
  if (!last?.usage) return NO_USAGE;
  const { input_tokens: inputTokens, output_tokens: outputTokens, input_tokens_details: details } = last.usage;
  const { cached_tokens: cachedTokens, cache_write_tokens: cacheWriteTokens } = details ?? {};
  return { inputTokens, outputTokens, cachedTokens: cachedTokens ?? 0, ...(cacheWriteTokens && { cacheWriteTokens }) };
}

function toWire(
  message: Message,
  recall: (message: AssistantMessage) => { layout: Layout } | undefined,
  isSealed: boolean,
): object[] {
  if (message.role === 'user') return [{ role: 'user', content: contentOf(message) }];
  if (message.role === 'tool') {
    return [{ type: 'function_call_output', call_id: idFor(message.call, ALLOWED_ID), output: contentOf(message) }];
  }
  const calls = message.calls.map(functionCall);
  // Reasoning is refused without the item that followed it.
  const layout = calls.length > 0 || message.text.trim() ? recall(message)?.layout : undefined;
  if (layout) {
    const isVerbatim = isSealed && layout.some((item) => item?.type === 'reasoning');
    return [...layout.flatMap((item) => (item ? (isVerbatim ? item : withoutId(item)) : calls.splice(0, 1))), ...calls];
  }
  return calls.length > 0 && !message.text.trim() ? calls : [{ role: 'assistant', content: textOf(message) }, ...calls];
}

/** A message that has its id is refused without the reasoning that came before it. Its phase is wanted in any case. */
const withoutId = (item: ResponseOutputItem): object[] =>
  item.type === 'message' && textIn(item).trim()
    ? [{ role: 'assistant', content: textIn(item), phase: item.phase }]
    : [];

function contentOf(message: UserMessage | ToolMessage): string | ResponseInputContent[] {
  if (!message.images?.length) return textOf(message);
  return [
    { type: 'input_text', text: textOf(message) },
    ...message.images.map((image) => ({ type: 'input_image', image_url: dataUrl(image), detail: 'auto' }) as const),
  ];
}

const functionCall = (call: ToolCall): object => ({
  type: 'function_call',
  call_id: idFor(call.id, ALLOWED_ID),
  name: nameOf(call),
  arguments: JSON.stringify(argumentsOf(call)),
});
