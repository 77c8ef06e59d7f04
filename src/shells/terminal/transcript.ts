import type { Entry } from '../../core/events.ts';
import type { ToolCall } from '../../core/messages.ts';
import { receiptLines } from '../../stdio/changes.ts';
import { type Line, toned } from '../../stdio/screen.ts';
import { checklistOf } from '../../views/checklist.ts';
import { type Item, type ItemOf, Transcript as Items, receiptIn } from '../../views/transcript.ts';
import { subjectOf } from '../../views/wording.ts';
import { answerLines, callLine, checklistLines, gateLines, ranLines, resultLines, stopLines } from './lines.ts';

/** A piece of the conversation as it is shown. It is never changed, only replaced, so its rendering can be kept. */
export type Block =
  | { kind: 'user' | 'reply' | 'thinking'; text: string }
  /** Worked out only if it comes into view. `output` answers a command; `result` belongs to the block before it. */
  | { kind: 'output' | 'aside' | 'result'; lines(): Line[] };

/** What a journal looks like, with what is being streamed and what this shell has said besides. */
export class Transcript {
  blocks: Block[] = [];
  /** Goes up when blocks that were shown are gone or look different. */
  edition = 0;
  /** The latest output of a tool or of the user's own command, whole. */
  output: { title: string; text: string } | undefined;
  /** The item of its checklist that the model is on, until the run stops. */
  task: string | undefined;
  /** The blocks that are still being streamed, by their places. */
  #streams: { reply?: number; thinking?: number } = {};
  readonly #items = new Items();
  /** The item that each block shows or follows. A block goes when its item is taken back. */
  readonly #sources = new WeakMap<Block, Item>();
  #source: Item | undefined;
  #shownCall: Item | undefined;

  /** The call that is being made. */
  get call(): ToolCall | undefined {
    return this.#items.call?.call;
  }

  get isStreaming(): boolean {
    return Object.keys(this.#streams).length > 0;
  }

  /** What the model is doing, as far as its stream shows. */
  get activity(): string {
    if (this.#streams.reply !== undefined) return 'writing';
    return this.isStreaming ? 'thinking' : 'waiting for the model';
  }

  /** The line that the model is thinking, while it has written nothing else. */
  get thought(): string {
    const { thinking, reply } = this.#streams;
    const block = thinking === undefined || reply !== undefined ? undefined : this.blocks[thinking];
    return block?.kind === 'thinking' ? (block.text.slice(-500).trim().split('\n').at(-1) ?? '') : '';
  }

  add(kind: 'output' | 'aside' | 'result', lines: () => Line[]): void {
    this.#put({ kind, lines });
  }

  stream(kind: 'reply' | 'thinking', more: string): void {
    // Thinking gets its place first, since some backends give it only with the whole reply.
    this.#streams.thinking ??= this.#put({ kind: 'thinking', text: '' });
    this.#streams[kind] ??= this.#put({ kind, text: '' });
    const at = this.#streams[kind];
    this.#put({ kind, text: (this.blocks[at] as { text: string }).text + more }, at);
  }

  /** Removes the blocks from the screen, except those that `keeps` chooses. */
  clear(keeps = (_block: Block): boolean => false): void {
    this.blocks = this.blocks.filter(keeps);
    this.#streams = {};
    this.edition++;
  }

  receive(entry: Entry): void {
    for (const item of this.#items.receive(entry)) {
      this.#source = item;
      this.#show(item);
    }
  }

  #show(item: Item): void {
    switch (item.type) {
      case 'said': {
        const images = item.attachments?.map(({ name }) => `[image: ${name}]`) ?? [];
        if (!item.isAnswer) this.#put({ kind: 'user', text: [item.text, ...images].join(' ') });
        break;
      }
      case 'reply':
        this.#settle(item.thinking, item.text);
        break;
      case 'call':
        this.#showCall(item);
        break;
      case 'question':
        this.add('result', () => gateLines(item.gate));
        break;
      case 'answer':
        this.add('result', () => answerLines(item.answer));
        break;
      case 'ran':
        this.output = { title: `! ${item.text}`, text: item.output };
        this.add('output', () => ranLines(item));
        break;
      case 'step-finished': {
        const receipt = receiptIn(item);
        if (receipt) this.add('aside', () => receiptLines(receipt));
        break;
      }
      case 'compacted': {
        const what = item.how === 'masked' ? 'Old tool output was masked' : `${item.upTo} messages were summarised`;
        this.add('aside', () => [[toned('faint', `${what} to make room.`)]]);
        break;
      }
      case 'taken-back': {
        const standing = new Set<Item | undefined>([undefined, ...this.#items.items]);
        this.clear((block) => standing.has(this.#sources.get(block)));
        break;
      }
      case 'notice':
        this.#settle('', ''); // What was streamed starts over.
        this.add('aside', () => item.text.split('\n').map((line) => [toned('warn', line)]));
        break;
      case 'stopped':
        this.task = undefined;
        this.#streams = {};
        if (item.state !== 'done') this.add('aside', () => stopLines(item));
        break;
    }
  }

  /** A call gets its line when its turn comes, and its result under that. */
  #showCall(item: ItemOf<'call'>): void {
    const { call, state, result, answer } = item;
    if (state === 'queued') return;
    if (item !== this.#shownCall) this.add('aside', () => [callLine(call)]);
    this.#shownCall = item;
    if (!result) return;
    const checklist = checklistOf(item);
    if (checklist) {
      this.task = checklist.find((each) => each.state === 'current')?.text;
      this.add('result', () => checklistLines(checklist));
      return;
    }
    this.output = { title: `${call.name} ${subjectOf(call)}`, text: result.text };
    // The person's own answer, just above, says that they denied it.
    if (state !== 'denied') this.add('result', () => resultLines(call, result, answer !== undefined));
  }

  /** Puts what was stored in the place of what was streamed. */
  #settle(thinking: string, reply: string): void {
    for (const [kind, text] of [
      ['thinking', thinking],
      ['reply', reply],
    ] as const) {
      if (text || this.#streams[kind] !== undefined) this.#put({ kind, text }, this.#streams[kind]);
    }
    this.#streams = {};
  }

  /** Gives the block's place, which is at the end unless it replaces another. */
  #put(block: Block, at = this.blocks.length): number {
    this.blocks[at] = block;
    if (this.#source) this.#sources.set(block, this.#source);
    return at;
  }
}
