import type { Entry } from '../../core/events.ts';
import type { ToolCall } from '../../core/messages.ts';
import { type Line, toned } from '../../stdio/screen.ts';
import { subjectOf } from '../../views/wording.ts';
import type { ChatInput } from '../../workflows/chat/chat.ts';
import { answerLines, callLine, gateLines, ranLines, resultLines, stopLines } from './lines.ts';

/** A piece of the conversation as it is shown. It is never changed, only replaced, so its rendering can be kept. */
export type Block =
  | { kind: 'user' | 'reply' | 'thinking'; text: string }
  /** Worked out only if it comes into view. `output` answers a command; `result` belongs to the block before it. */
  | { kind: 'output' | 'aside' | 'result'; lines(): Line[] };

/** What a journal looks like, with what is being streamed and what this shell has said besides. */
export class Transcript {
  readonly blocks: Block[] = [];
  /** Goes up when blocks that were shown are gone or look different. */
  edition = 0;
  /** The latest output of a tool or of the user's own command, whole. */
  output: { title: string; text: string } | undefined;
  /** The blocks that are still being streamed, by their places. */
  #streams: { reply?: number; thinking?: number } = {};
  #calls: ToolCall[] = [];
  #wasAsked = false;
  #lastGate: string | undefined;
  /** Where the block of each message is, by its number and by the turn that it began. */
  readonly #places = new Map<number | string, number>();
  #takenUp = 1;

  /** The call that is being made. */
  get call(): ToolCall | undefined {
    return this.#calls[0];
  }

  get isStreaming(): boolean {
    return Object.keys(this.#streams).length > 0;
  }

  /** What the model is doing, as far as its stream shows. */
  get activity(): string {
    if (this.#streams.reply !== undefined) return 'writing';
    return this.isStreaming ? 'thinking' : 'waiting for the model';
  }

  add(kind: 'output' | 'aside' | 'result', lines: () => Line[]): void {
    this.blocks.push({ kind, lines });
  }

  stream(kind: 'reply' | 'thinking', more: string): void {
    // Thinking gets its place first, since some backends give it only with the whole reply.
    this.#streams.thinking ??= this.blocks.push({ kind: 'thinking', text: '' }) - 1;
    this.#streams[kind] ??= this.blocks.push({ kind, text: '' }) - 1;
    const at = this.#streams[kind];
    this.blocks[at] = { kind, text: (this.blocks[at] as { text: string }).text + more };
  }

  clear(from = 0): void {
    this.blocks.splice(from);
    for (const [key, at] of this.#places) if (at >= from) this.#places.delete(key);
    this.#streams = {};
    this.edition++;
  }

  receive(entry: Entry): void {
    switch (entry.type) {
      case 'created':
      case 'message': {
        const { text, attachments = [] } =
          entry.type === 'message' ? entry : { ...(entry.input as ChatInput), attachments: [] };
        if (text === undefined) break;
        this.#places.set(entry.seq, this.blocks.length);
        this.blocks.push({
          kind: 'user',
          text: [text, ...attachments.map(({ name }) => `[image: ${name}]`)].join(' '),
        });
        break;
      }
      case 'reopened':
        this.#takenUp = entry.request;
        break;
      case 'step-started':
        this.#places.set(entry.step, this.#places.get(this.#takenUp) ?? 0);
        break;
      case 'replied':
        this.#settle(entry.message.thinking, entry.message.text);
        this.#calls = [...entry.message.calls];
        this.#showCall();
        break;
      case 'call-finished': {
        const [call, wasAsked] = [this.#calls.shift() as ToolCall, this.#wasAsked];
        this.output = { title: `${call.name} ${subjectOf(call)}`, text: entry.result.text };
        this.add('result', () => resultLines(call, entry.result, wasAsked));
        this.#showCall();
        break;
      }
      case 'asked':
        this.#wasAsked = true;
        // A gate that a new owner puts again is in view already.
        if (this.#lastGate !== entry.gate.id) this.add('result', () => gateLines(entry.gate));
        this.#lastGate = entry.gate.id;
        break;
      case 'answered':
        this.add('result', () => answerLines(entry));
        break;
      case 'ran':
        this.output = { title: `! ${entry.text}`, text: entry.output };
        this.add('output', () => ranLines(entry));
        break;
      case 'compacted': {
        const what = entry.how === 'masked' ? 'Old tool output was masked' : `${entry.upTo} messages were summarised`;
        this.add('aside', () => [[toned('faint', `${what} to make room.`)]]);
        break;
      }
      case 'rewound':
        this.clear(this.#places.get(entry.turn) ?? 0);
        break;
      case 'notice':
        this.#settle(undefined, ''); // What was streamed starts over.
        this.add('aside', () => entry.text.split('\n').map((line) => [toned('warn', line)]));
        break;
      case 'stopped':
        this.#streams = {};
        if (entry.state !== 'done') this.add('aside', () => stopLines(entry));
        break;
    }
  }

  /** Puts what was stored in the place of what was streamed. */
  #settle(thinking = '', reply = ''): void {
    for (const [kind, text] of [
      ['thinking', thinking],
      ['reply', reply],
    ] as const) {
      const at = this.#streams[kind];
      if (at !== undefined) this.blocks[at] = { kind, text };
      else if (text) this.blocks.push({ kind, text });
    }
    this.#streams = {};
  }

  #showCall(): void {
    const { call } = this;
    this.#wasAsked = false;
    if (call) this.add('aside', () => [callLine(call)]);
  }
}
