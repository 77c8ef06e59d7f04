// OpenAI chat completions, as spoken by llama.cpp, vLLM and gateways.
import type { ChatCompletionContentPart, ChatCompletionMessageParam } from 'openai/resources/chat/completions';
import type { Think } from '../../config/model-settings.ts';
import type { Image, Message, UserMessage } from '../../core/messages.ts';
import { argumentsOf } from '../../core/nesting.ts';
import type { ToolSpec } from '../../core/tool-result.ts';
import { type Adapter, finish } from '../adapter.ts';
import { openEvents } from '../events.ts';
import { bodyEncoder, dataUrl, idFor, nameOf, type Place, replayer, SHORT_ID, textOf } from '../history.ts';
import { type Quirks, quirksOf } from '../quirks.ts';
import { type Allows, isReplayable, negotiating, type Signed, signedFor, temperatureFor } from './negotiate.ts';
import { assemble, type Chunk, type Extras, joinDetails } from './openai-chunks.ts';
import { type Accepted, acceptedFor, inOrder, UNDERSTOOD } from './turn-order.ts';

const ALLOWED_ID = /^[\w.:-]{1,40}$/;

interface Style extends Accepted {
  signed: Signed;
  reasoningBack: boolean;
}

export const openaiChat: Adapter = (endpoint, route) => {
  const { model, think } = route;
  const quirks = quirksOf(endpoint, model);
  const replay = replayer<Extras>('openai-chat', route);

  function extrasOf(message: Message, { style, prefix }: Place<unknown, Style>): Extras {
    const { details, ...extras } = (message.role === 'assistant' && replay.recall(message)) || {};
    if (extras.reasoningField === 'reasoning' && !style.reasoningBack) delete extras.reasoningField;
    // A journal may hold the fragments as they were streamed.
    return details && isReplayable(style.signed, extras.prefix, prefix)
      ? { ...extras, details: joinDetails(details) }
      : extras;
  }

  const encode = bodyEncoder<ChatCompletionMessageParam, Style>((messages, place) =>
    inOrder(withResultImages(messages), place.previous?.role, place.style).map((message) =>
      toWire(message, quirks, place.style, extrasOf(message, place)),
    ),
  );

  const open = negotiating(
    quirks,
    async ({ instructions, tools, messages, mustCall, maxOutput, stopAt, signal }, allows) => {
      const forced = mustCall && allows('mustCall') ? tools.find(({ name }) => name === mustCall) : undefined;
      const heldTo = quirks.forcesCallsBySchema ? forced : undefined;
      const fields = {
        model,
        stream: true,
        max_tokens: maxOutput,
        stop: stopAt && [stopAt],
        ...temperatureFor(route, allows),
        ...(allows('usage') && { stream_options: { include_usage: true } }),
        ...(quirks.cachesOnRequest && allows('cache') && { cache_control: { type: 'ephemeral' } }),
        ...(think && allows('think') && thinking(think, quirks)),
        ...(heldTo ? formatOf(heldTo) : offering(tools, forced)),
      };
      const { body, prefix } = encode({
        fields,
        messages,
        style: { ...acceptedFor(allows), signed: signedFor(allows), reasoningBack: allows('reasoningBack') },
        opening: [instructions, forced ?? tools],
        leading: instructions ? openingWith(instructions, allows) : [],
      });
      return { heldTo, prefix, chunks: await openEvents<Chunk>(endpoint, '/chat/completions', { body, signal }) };
    },
  );

  return async (request) => {
    const { heldTo, prefix, chunks } = await open(request);
    const { draft, usage, extras } = await assemble(chunks, heldTo ? { ...request, onText() {} } : request);
    const kept = extras && replay.keep({ ...extras, ...(extras.details && { prefix: prefix() }) });
    return { message: finish(draft, kept, heldTo), usage };
  };
};

/** A template without a system role gets the instructions as the user's first turn. */
function openingWith(instructions: string, allows: Allows): ChatCompletionMessageParam[] {
  if (allows('systemRole')) return [{ role: 'system', content: instructions }];
  return [
    { role: 'user', content: instructions },
    { role: 'assistant', content: UNDERSTOOD },
  ];
}

/** Many servers take no tool's name as the choice, but they do require a call of the only tool. */
function offering(tools: readonly ToolSpec[], forced: ToolSpec | undefined): object {
  const offered = (forced ? [forced] : tools).map((tool) => ({ type: 'function', function: tool }));
  return { ...(offered.length > 0 && { tools: offered }), ...(forced && { tool_choice: 'required' }) };
}

const formatOf = ({ name, parameters }: ToolSpec): object => ({
  response_format: { type: 'json_schema', json_schema: { name, schema: parameters } },
});

/** Chat templates read one name or the other. */
function thinking(level: Think, { thinksByTemplate }: Quirks): object {
  if (!thinksByTemplate) return { reasoning_effort: level === 'off' ? 'none' : level };
  if (level === 'off') return { chat_template_kwargs: { enable_thinking: false } };
  return { chat_template_kwargs: { enable_thinking: true, reasoning_effort: level } };
}

/** A result cannot hold an image here, so a user message after the last of a reply's results brings them. */
function withResultImages(messages: readonly Message[]): Message[] {
  const waiting: Image[] = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role === 'tool') waiting.push(...(message.images ?? []));
    if (waiting.length === 0 || messages[index + 1]?.role === 'tool') return [message];
    return [message, { role: 'user', text: 'The images of the results above:', images: waiting.splice(0) }];
  });
}

function userContent(message: UserMessage): string | ChatCompletionContentPart[] {
  if (!message.images?.length) return textOf(message);
  const images = message.images.map((image) => ({ type: 'image_url' as const, image_url: { url: dataUrl(image) } }));
  return [{ type: 'text', text: textOf(message) }, ...images];
}

function toWire(message: Message, quirks: Quirks, { anyCallId }: Style, extras: Extras): ChatCompletionMessageParam {
  const allowedId = anyCallId ? ALLOWED_ID : SHORT_ID;
  if (message.role === 'user') return { role: 'user', content: userContent(message) };
  if (message.role === 'tool') {
    return { role: 'tool', tool_call_id: idFor(message.call, allowedId), content: textOf(message) };
  }

  const { reasoningField: field = quirks.reasoningField, details, calls: signatures } = extras;
  const reasoning = { ...(field && { [field]: message.thinking ?? '' }), reasoning_details: details };
  if (message.calls.length === 0) return { role: 'assistant', content: textOf(message), ...reasoning };

  const calls = message.calls.map((call, index) => ({
    id: idFor(call.id, allowedId),
    type: 'function' as const,
    function: { name: nameOf(call), arguments: JSON.stringify(argumentsOf(call)) },
    extra_content: signatures?.[index] ?? (index === 0 ? quirks.unsignedCall : undefined),
  }));
  return { role: 'assistant', content: message.text.trim() ? message.text : null, tool_calls: calls, ...reasoning };
}
