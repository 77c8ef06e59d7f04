// How a journal looks to an editor.
import { resolve } from 'node:path';
import type { SessionUpdate, ToolCallContent, ToolCallStatus, ToolKind } from '@agentclientprotocol/sdk';
import { oneLine } from '../../core/clip.ts';
import type { Entry, Gate } from '../../core/events.ts';
import { fenced } from '../../core/fence.ts';
import { argumentsOf } from '../../core/nesting.ts';
import { describeReceipt } from '../../verify/explain.ts';
import { checklistOf } from '../../views/checklist.ts';
import { type Item, type ItemOf, receiptIn, stepName, Transcript } from '../../views/transcript.ts';
import { subjectOf } from '../../views/wording.ts';

const KINDS: Record<string, ToolKind> = {
  ls: 'read',
  read: 'read',
  grep: 'search',
  glob: 'search',
  write: 'edit',
  edit: 'edit',
  run: 'execute',
  web_fetch: 'fetch',
  web_search: 'fetch',
  switch_mode: 'switch_mode',
};

type Chunk = 'user_message_chunk' | 'agent_message_chunk' | 'agent_thought_chunk';

const chunk = (sessionUpdate: Chunk, text = ''): SessionUpdate[] =>
  text ? [{ sessionUpdate, content: { type: 'text', text } }] : [];

/** Belay's own words, set apart from the model's. Editors render Markdown, and these must stay text. */
export const aside = (text: string): SessionUpdate[] => chunk('agent_message_chunk', `\n\n${fenced(text)}\n\n`);

export const verbatim = (text: string, language?: string): ToolCallContent[] =>
  text ? [{ type: 'content', content: { type: 'text', text: fenced(text, language) } }] : [];

/** Turns a transcript into updates, as it grows. */
export class Updates {
  readonly #folder: string;
  readonly #transcript: Transcript;
  /** What the editor has had of the reply that is on its way. */
  readonly #streamed = new Set<Chunk>();
  /** What the editor has been told of each call. */
  readonly #statuses = new WeakMap<Item, ToolCallStatus>();
  /** Set until a repair's prompt has passed, which the person did not write. */
  #isRepairNext = false;

  constructor(folder: string, earlier: readonly Entry[]) {
    this.#folder = folder;
    this.#transcript = new Transcript(earlier);
  }

  /** The whole conversation, without the turns that were taken back. */
  ofAll(): SessionUpdate[] {
    return this.#transcript.items.flatMap((item) => this.#ofItem(item));
  }

  ofStream(kind: Chunk, text: string): SessionUpdate[] {
    this.#streamed.add(kind);
    return chunk(kind, text);
  }

  of(entry: Entry): SessionUpdate[] {
    return this.#transcript.receive(entry).flatMap((item) => this.#ofItem(item));
  }

  #ofItem(item: Item): SessionUpdate[] {
    switch (item.type) {
      case 'step-started':
        this.#isRepairNext = stepName(item.step) === 'repair';
        return [];
      case 'prompt': {
        const isBelays = item.isNudge || this.#isRepairNext;
        this.#isRepairNext = false;
        return isBelays ? [] : chunk('user_message_chunk', item.typed ?? item.text);
      }
      case 'step-finished': {
        const receipt = receiptIn(item);
        if (!receipt) return [];
        const { headline, lines } = describeReceipt(receipt);
        return aside([`Receipt: ${headline}`, ...lines.map(({ text }) => `  ${text}`)].join('\n'));
      }
      case 'reply': {
        const rest = (kind: Chunk, whole: string): SessionUpdate[] =>
          this.#streamed.delete(kind) ? [] : chunk(kind, whole);
        return [...rest('agent_thought_chunk', item.thinking), ...rest('agent_message_chunk', item.text)];
      }
      case 'call':
        return item.call.name === 'checklist' ? planOf(item) : this.#ofCall(item);
      case 'question':
        return item.gate.kind === 'question' ? aside(questionText(item.gate)) : [];
      case 'compacted':
        return aside('Earlier messages were shortened to make room.');
      case 'notice':
        this.#streamed.clear(); // What was streamed starts over.
        return aside(item.text);
      case 'stopped':
        this.#streamed.clear();
        return [];
      default:
        return [];
    }
  }

  /** A call is announced once, and then updated whenever its status has changed. */
  #ofCall(item: ItemOf<'call'>): SessionUpdate[] {
    const { call, state, result, hasStarted } = item;
    const rawInput = argumentsOf(call);
    const { path: given, old_str: oldText, new_str: newText } = rawInput;
    const path = typeof given === 'string' ? resolve(this.#folder, given) : undefined;
    const told = this.#statuses.get(item);
    const status = result ? (state === 'done' ? 'completed' : 'failed') : hasStarted ? 'in_progress' : 'pending';
    this.#statuses.set(item, status);

    const updates: SessionUpdate[] = [];
    if (!told) {
      updates.push({
        sessionUpdate: 'tool_call',
        toolCallId: call.id,
        title: oneLine(`${call.name} ${subjectOf(call)}`, 200),
        kind: Object.hasOwn(KINDS, call.name) ? KINDS[call.name] : 'other',
        status: 'pending',
        locations: path ? [{ path }] : [],
        rawInput,
      });
    }
    if (status === (told ?? 'pending')) return updates;
    const isEdit = state === 'done' && path && typeof oldText === 'string' && typeof newText === 'string';
    const content = result && (isEdit ? [{ type: 'diff' as const, path, oldText, newText }] : verbatim(result.text));
    return [...updates, { sessionUpdate: 'tool_call_update', toolCallId: call.id, status, content }];
  }
}

const PLAN_STATUSES = { done: 'completed', current: 'in_progress', waiting: 'pending' } as const;

function planOf(item: Item): SessionUpdate[] {
  const entries = checklistOf(item)?.map(
    ({ text, state }) => ({ content: text, status: PLAN_STATUSES[state], priority: 'medium' }) as const,
  );
  return entries ? [{ sessionUpdate: 'plan', entries }] : [];
}

const questionText = ({ title, choices }: Gate): string =>
  [title, ...choices.slice(0, -1).map((choice, at) => `${at + 1}. ${choice}`)].join('\n');
