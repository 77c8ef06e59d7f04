// Anthropic Messages.
import type {
  ContentBlock,
  ContentBlockParam,
  ImageBlockParam,
  MessageDeltaUsage,
  RawMessageStreamEvent,
  TextBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import type { Think } from '../../config/model-settings.ts';
import type { AssistantMessage, Message, ToolCall, ToolMessage, Usage, UserMessage } from '../../core/messages.ts';
import type { ModelRequest } from '../../core/model.ts';
import { argumentsOf, argumentsText } from '../../core/nesting.ts';
import { type Adapter, type Draft, finish, type Listeners } from '../adapter.ts';
import { openEvents } from '../events.ts';
import { Fault } from '../faults.ts';
import { bodyEncoder, idFor, nameOf, replayer, textOf } from '../history.ts';
import { quirksOf } from '../quirks.ts';
import { type Allows, isReplayable, negotiating, type Signed, signedFor, temperatureFor } from './negotiate.ts';

/** The API wants an output limit. A model with a lower one names it in its refusal. */
const MAX_TOKENS = 32_000;
const BUDGETS = { low: 2048, medium: 8192, high: 16_000 };
const BREAKPOINT = { cache_control: { type: 'ephemeral' } } as const;
const ALLOWED_ID = /^[\w-]{1,64}$/;
const ENDS: Record<string, Draft['end']> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'declined',
};

/** A reply's blocks in their order. A call stands as `null`, since the message holds it, under its final id. */
type Layout = (ContentBlock | null)[];

interface WireMessage {
  role: 'user' | 'assistant';
  content: ContentBlockParam[];
}

export const anthropic: Adapter = (endpoint, route) => {
  const quirks = quirksOf(endpoint, route.model);
  const envelope = quirks.envelope?.(route.model) ?? { path: '/messages', fields: { model: route.model } };
  const replay = replayer<{ layout: Layout; prefix?: string }>('anthropic', route);
  const encode = bodyEncoder<WireMessage, Signed>((messages, { style, prefix }) =>
    toWire(messages, (message) => {
      const kept = replay.recall(message);
      return kept && isReplayable(style, kept.prefix, prefix) ? kept.layout : undefined;
    }),
  );
  let maxTokens = MAX_TOKENS;

  async function post(
    request: ModelRequest,
    allows: Allows,
  ): Promise<{ events: AsyncIterable<RawMessageStreamEvent>; prefix(): string }> {
    const { instructions, messages, mustCall, signal } = request;
    const tools = request.tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
    // One breakpoint ends what all of a role's conversations share. The request's own follows the last message.
    const caches = allows('cache');
    const isAutomatic = caches && allows('automaticCache');
    const fields = {
      ...envelope.fields,
      max_tokens: maxTokens,
      stream: true,
      ...temperatureFor(route, allows),
      ...(isAutomatic && BREAKPOINT),
      ...(route.think
        ? allows('think') && thinking(route.think, maxTokens, allows)
        : quirks.hidesThinking && shown(allows)),
      ...(tools.length > 0 && { tools }),
      ...(mustCall && allows('mustCall') && { tool_choice: { type: 'tool', name: mustCall } }),
      ...(instructions && { system: [{ type: 'text', text: instructions, ...(caches && BREAKPOINT) }] }),
    };
    const closing = caches && !isAutomatic ? withBreakpoint : undefined;
    const opening = [instructions, tools];
    const { body, prefix } = encode({ fields, messages, style: signedFor(allows), opening, closing });
    try {
      return { events: await openEvents<RawMessageStreamEvent>(endpoint, envelope.path, { body, signal }), prefix };
    } catch (error) {
      const allowed = Number(error instanceof Fault ? /max_tokens: \d+ > (\d+)/.exec(error.message)?.[1] : undefined);
      if (!(allowed < maxTokens)) throw error;
      maxTokens = allowed;
      return post(request, allows);
    }
  }
  const open = negotiating(quirks, post);

  return async (request) => {
    const { events, prefix } = await open(request);
    const { draft, layout, usage } = await assemble(events, request);
    const thinks = layout.some((block) => block?.type === 'thinking' || block?.type === 'redacted_thinking');
    return { message: finish(draft, thinks ? replay.keep({ layout, prefix: prefix() }) : undefined), usage };
  };
};

const withBreakpoint = ({ role, content }: WireMessage): WireMessage => ({
  role,
  content: content.map((block, index) => (index === content.length - 1 ? { ...block, ...BREAKPOINT } : block)),
});

/** Newer models take only an effort, and older ones only a budget. */
function thinking(level: Think, maxTokens: number, allows: Allows): object {
  if (level === 'off') return { thinking: { type: 'disabled' } };
  if (allows('levels')) return { thinking: { type: 'adaptive' }, ...shown(allows), output_config: { effort: level } };
  return { thinking: { type: 'enabled', budget_tokens: Math.min(BUDGETS[level], Math.floor(maxTokens / 2)) } };
}

const shown = (allows: Allows): object =>
  allows('levels') && allows('summary') ? { thinking: { type: 'adaptive', display: 'summarized' } } : {};

async function assemble(
  events: AsyncIterable<RawMessageStreamEvent>,
  { onText, onThinking }: Listeners,
): Promise<{ draft: Draft; layout: Layout; usage: Usage }> {
  const blocks = new Map<number, ContentBlock>();
  const inputs = new Map<number, string>();
  let counts: Partial<MessageDeltaUsage> = {};
  let end: Draft['end'];

  for await (const event of events) {
    if (event.type === 'message_start') counts = { ...event.message.usage };
    if (event.type === 'content_block_start') blocks.set(event.index, event.content_block);
    if (event.type === 'message_delta') {
      const reason = event.delta.stop_reason;
      if (reason) end = ENDS[reason] ?? 'whole';
      // These counts are cumulative, and null where the first one stands.
      Object.assign(counts, Object.fromEntries(Object.entries(event.usage ?? {}).filter(([, count]) => count)));
    }
    if (event.type !== 'content_block_delta') continue;
    const { delta, index } = event;
    const block = blocks.get(index);
    if (delta.type === 'input_json_delta') inputs.set(index, (inputs.get(index) ?? '') + delta.partial_json);
    if (delta.type === 'thinking_delta' && block?.type === 'thinking') {
      block.thinking += delta.thinking;
      if (delta.thinking) onThinking?.(delta.thinking);
    }
    if (delta.type === 'signature_delta' && block?.type === 'thinking') block.signature = delta.signature;
    if (delta.type === 'text_delta' && block?.type === 'text') {
      block.text += delta.text;
      onText(delta.text);
    }
  }

  const draft: Draft = { text: '', thinking: '', calls: [], end };
  for (const [index, block] of blocks) {
    if (block.type === 'text') draft.text += block.text;
    if (block.type === 'thinking') draft.thinking += block.thinking;
    if (block.type === 'tool_use') {
      draft.calls.push({
        id: block.id,
        name: block.name,
        arguments: inputs.get(index) || argumentsText(block.input ?? {}),
      });
    }
  }
  const layout = [...blocks.values()].map((block) => (block.type === 'tool_use' ? null : block));
  return { draft, layout, usage: usageOf(counts) };
}

function usageOf(counts: Partial<MessageDeltaUsage>): Usage {
  const cachedTokens = counts.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = counts.cache_creation_input_tokens ?? 0;
  const inputTokens = (counts.input_tokens ?? 0) + cacheWriteTokens + cachedTokens;
  return {
    inputTokens,
    outputTokens: counts.output_tokens ?? 0,
    cachedTokens,
    ...(cacheWriteTokens && { cacheWriteTokens }),
  };
}

/** The results of one reply's calls must all be in the message that follows it. */
function toWire(
  messages: readonly Message[],
  layoutOf: (message: AssistantMessage) => Layout | undefined,
): WireMessage[] {
  const wire: WireMessage[] = [];
  for (const message of messages) {
    if (message.role === 'user') wire.push({ role: 'user', content: contentOf(message) });
    else if (message.role === 'assistant')
      wire.push({ role: 'assistant', content: blocksOf(message, layoutOf(message)) });
    else {
      if (wire.at(-1)?.content[0]?.type !== 'tool_result') wire.push({ role: 'user', content: [] });
      const result = {
        tool_use_id: idFor(message.call, ALLOWED_ID),
        content: message.images?.length ? contentOf(message) : textOf(message),
        is_error: message.failed,
      };
      wire.at(-1)?.content.push({ type: 'tool_result', ...result });
    }
  }
  return wire;
}

function contentOf(message: UserMessage | ToolMessage): (TextBlockParam | ImageBlockParam)[] {
  const images = (message.images ?? []).map(({ mediaType, data }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data },
  }));
  return [{ type: 'text', text: textOf(message) }, ...(images as ImageBlockParam[])];
}

function blocksOf(message: AssistantMessage, layout: Layout | undefined): ContentBlockParam[] {
  const calls = message.calls.map(toolUse);
  if (calls.length === 0 && !message.text.trim()) return [{ type: 'text', text: textOf(message) }];
  const blocks = layout
    ? layout.flatMap((block) => (block as ContentBlockParam | null) ?? calls.splice(0, 1))
    : [{ type: 'text' as const, text: message.text }];
  return [...blocks, ...calls].filter((block) => block.type !== 'text' || block.text.trim());
}

const toolUse = (call: ToolCall): ContentBlockParam => ({
  type: 'tool_use',
  id: idFor(call.id, ALLOWED_ID),
  name: nameOf(call),
  input: argumentsOf(call),
});
