// How a journal looks to an editor.
import { resolve } from 'node:path';
import type { SessionUpdate, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { oneLine } from '../../core/clip.ts';
import type { Entry, Gate } from '../../core/events.ts';
import { fenced } from '../../core/fence.ts';
import type { ToolCall } from '../../core/messages.ts';
import { argumentsOf } from '../../models/history.ts';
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

/** Turns entries into updates, in the order of the journal. */
export class Updates {
  readonly #folder: string;
  /** What the editor has had of the reply that is on its way. */
  readonly #streamed = new Set<Chunk>();
  /** The diffs of edits that have not finished, by call. */
  readonly #diffs = new Map<string, ToolCallContent[]>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  ofStream(kind: Chunk, text: string): SessionUpdate[] {
    this.#streamed.add(kind);
    return chunk(kind, text);
  }

  of(entry: Entry): SessionUpdate[] {
    switch (entry.type) {
      case 'prompted':
        // The others are Belay's nudges.
        return entry.turn || entry.request ? chunk('user_message_chunk', entry.text) : [];
      case 'replied': {
        const { thinking, text, calls } = entry.message;
        const rest = (kind: Chunk, whole?: string): SessionUpdate[] =>
          this.#streamed.delete(kind) ? [] : chunk(kind, whole);
        const announced = calls.map((call) => this.#announce(call));
        return [...rest('agent_thought_chunk', thinking), ...rest('agent_message_chunk', text), ...announced];
      }
      case 'call-started':
        return [{ sessionUpdate: 'tool_call_update', toolCallId: entry.call, status: 'in_progress' }];
      case 'call-finished': {
        const { failed, text } = entry.result;
        const content = (!failed && this.#diffs.get(entry.call)) || verbatim(text);
        this.#diffs.delete(entry.call);
        const status = failed ? 'failed' : 'completed';
        return [{ sessionUpdate: 'tool_call_update', toolCallId: entry.call, status, content }];
      }
      case 'asked':
        return entry.gate.kind === 'question' ? aside(questionText(entry.gate)) : [];
      case 'compacted':
        return aside('Earlier messages were shortened to make room.');
      case 'notice':
        this.#streamed.clear(); // What was streamed starts over.
        return aside(entry.text);
      case 'stopped':
        this.#streamed.clear();
        return [];
      default:
        return [];
    }
  }

  #announce(call: ToolCall): SessionUpdate {
    const rawInput = argumentsOf(call);
    const { path: given, old_str: oldText, new_str: newText } = rawInput;
    const path = typeof given === 'string' ? resolve(this.#folder, given) : undefined;
    if (path && typeof oldText === 'string' && typeof newText === 'string')
      this.#diffs.set(call.id, [{ type: 'diff', path, oldText, newText }]);
    return {
      sessionUpdate: 'tool_call',
      toolCallId: call.id,
      title: oneLine(`${call.name} ${subjectOf(call)}`, 200),
      kind: Object.hasOwn(KINDS, call.name) ? KINDS[call.name] : 'other',
      status: 'pending',
      locations: path ? [{ path }] : [],
      rawInput,
    };
  }
}

const questionText = ({ title, choices }: Gate): string =>
  [title, ...choices.slice(0, -1).map((choice, at) => `${at + 1}. ${choice}`)].join('\n');

/** A journal without the turns that were taken back. */
export function standing(entries: readonly Entry[]): Entry[] {
  const kept: Entry[] = [];
  for (const entry of entries) {
    if (entry.type !== 'rewound') kept.push(entry);
    else kept.splice(kept.findLastIndex((each) => each.type === 'prompted' && each.turn === entry.turn));
  }
  return kept;
}
