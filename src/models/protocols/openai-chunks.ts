// Puts a streamed chat completion together, allowing for the ways in which compatible servers deviate.
import type { CompletionUsage } from 'openai/resources/completions';
import { NO_USAGE, type ToolCall, type Usage } from '../../core/messages.ts';
import { argumentsText } from '../../core/nesting.ts';
import type { Draft, Listeners } from '../adapter.ts';
import { Fault } from '../faults.ts';

/** The SDK's `ChatCompletionChunk` as servers really send it: with more fields, and none for certain. */
export interface Chunk {
  choices?: { delta?: Delta | null; finish_reason?: string | null }[] | null;
  usage?: Partial<CompletionUsage> | null;
  /** llama.cpp's own count, in which `prompt_n` leaves out the cached tokens. */
  timings?: { cache_n?: number; prompt_n?: number; predicted_n?: number };
}

interface Delta {
  /** Mistral sends a list, in which thinking is a part of its own. */
  content?: string | { text?: string; thinking?: string | { text?: string }[] }[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: Fragment[] | null;
}

/** A block of reasoning, or a fragment of one, as OpenRouter passes it on. */
interface Detail {
  type?: string;
  index?: number;
  text?: string | null;
  summary?: string | null;
  signature?: string | null;
}

interface Fragment {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null } | null;
  extra_content?: unknown;
}

/** What the server wants back with this reply. */
export interface Extras {
  /** The field that carried the thinking, where it must return in the same one. */
  reasoningField?: 'reasoning_content' | 'reasoning';
  /** OpenRouter's `reasoning_details`. */
  details?: Detail[];
  /** The prefix that the details were written under. */
  prefix?: string;
  /** Each call's `extra_content`, where Gemini puts its signature. */
  calls?: unknown[];
}

type OpenCall = ToolCall & { index: Fragment['index']; extra?: unknown };

const ENDS: Record<string, Draft['end']> = { length: 'length', model_length: 'length', content_filter: 'declined' };
/** Gemini's reasons for a reply whose call it could not read, and has dropped. */
const MALFORMED = /malformed_function_call|unexpected_tool_call/i;
const BROKEN = new Set(['error', 'abort', 'insufficient_system_resource']);

export async function assemble(
  chunks: AsyncIterable<Chunk | null>,
  { onText, onThinking }: Listeners,
): Promise<{ draft: Draft; usage: Usage; extras: Extras | undefined }> {
  const calls: OpenCall[] = [];
  const draft: Draft = { text: '', thinking: '', calls };
  const extras: Extras = {};
  const details: Detail[] = [];
  let usage = NO_USAGE;
  try {
    for await (const chunk of chunks) {
      usage = (chunk && usageOf(chunk)) ?? usage;
      const { delta, finish_reason: reason } = chunk?.choices?.[0] ?? {};
      if (delta) {
        const [thinking, text] = [thinkingOf(delta), textOf(delta)];
        draft.thinking += thinking;
        draft.text += text;
        if (thinking) onThinking?.(thinking);
        if (text) onText(text);
        if (typeof delta.reasoning_content === 'string') extras.reasoningField = 'reasoning_content';
        else if (delta.reasoning && !delta.reasoning_details) extras.reasoningField ??= 'reasoning';
        for (const detail of delta.reasoning_details ?? []) details.push(detail);
        for (const fragment of delta.tool_calls ?? []) addFragment(calls, fragment);
      }
      if (!reason) continue;
      if (MALFORMED.test(reason)) throw new Fault(reason, { code: 'malformed' });
      if (BROKEN.has(reason)) throw new Fault(`the reply ended with "${reason}"`);
      // Gemini adds its own reason after a colon.
      draft.end = ENDS[reason.replace(/:.*/s, '')] ?? draft.end ?? 'whole';
    }
  } catch (error) {
    // Only the usage follows the end, and a whole reply is worth more than its count.
    if (!draft.end || (error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
  }
  if (details.length > 0) extras.details = joinDetails(details);
  if (calls.some(({ extra }) => extra)) extras.calls = calls.map(({ extra }) => extra ?? null);
  return { draft, usage, extras: Object.keys(extras).length > 0 ? extras : undefined };
}

const textOf = ({ content, refusal }: Delta): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : content || refusal || '';

function thinkingOf({ reasoning_content, reasoning, reasoning_details: details, content }: Delta): string {
  const parts = (Array.isArray(content) ? content : []).flatMap(({ thinking = [] }) =>
    typeof thinking === 'string' ? [{ text: thinking }] : thinking,
  );
  const inContent = parts.map((part) => part?.text).join('');
  return reasoning_content || reasoning || inContent || (details ?? []).map((it) => it.text ?? it.summary).join('');
}

/** A signature holds for a block's whole text, and comes in the last of the block's fragments. */
export function joinDetails(fragments: readonly Detail[]): Detail[] {
  const blocks: Detail[] = [];
  for (const fragment of fragments) {
    const { type, index, signature } = fragment;
    const field = type === 'reasoning.text' ? 'text' : type === 'reasoning.summary' ? 'summary' : undefined;
    const last = blocks.at(-1);
    if (!field || !last || last.type !== type || last.index !== index || last.signature) blocks.push({ ...fragment });
    else
      Object.assign(
        last,
        { ...fragment, ...last },
        { [field]: (last[field] ?? '') + (fragment[field] ?? '') },
        signature && { signature },
      );
  }
  return blocks;
}

/** Merges a fragment into its call. An empty value never replaces a filled one. */
function addFragment(calls: OpenCall[], fragment: Fragment): void {
  const { id, index } = fragment;
  const { name, arguments: part } = fragment.function ?? {};
  let call = callFor(calls, fragment);
  if (!call) {
    call = { id: '', name: '', arguments: '', index };
    calls.push(call);
  }
  call.id ||= id ?? '';
  call.name ||= name ?? '';
  call.arguments += typeof part === 'string' ? part : part ? argumentsText(part) : '';
  call.extra ??= fragment.extra_content;
}

/** The call that a fragment belongs to. Indexes may be missing or all the same, and so may ids. */
function callFor(calls: OpenCall[], { id, index, function: part }: Fragment): OpenCall | undefined {
  const candidates = calls.filter((call) => typeof index !== 'number' || (call.index ?? index) === index);
  if (id) return candidates.findLast((call) => call.id === id || !(call.id || isComplete(call)));
  const last = candidates.at(-1);
  const startsAnother = last && part?.name && (part.name !== last.name || part.arguments) && isComplete(last);
  return startsAnother ? undefined : last;
}

function isComplete(call: OpenCall): boolean {
  try {
    return call.name !== '' && call.arguments.trimEnd().endsWith('}') && Boolean(JSON.parse(call.arguments));
  } catch {
    return false;
  }
}

function usageOf({ usage, timings }: Chunk): Usage | undefined {
  if (!usage && !timings) return undefined;
  const cachedTokens = usage?.prompt_tokens_details?.cached_tokens ?? timings?.cache_n ?? 0;
  const cacheWriteTokens = usage?.prompt_tokens_details?.cache_write_tokens;
  return {
    inputTokens: usage?.prompt_tokens ?? cachedTokens + (timings?.prompt_n ?? 0),
    outputTokens: usage?.completion_tokens ?? timings?.predicted_n ?? 0,
    cachedTokens,
    ...(cacheWriteTokens && { cacheWriteTokens }),
  };
}
