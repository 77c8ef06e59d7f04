import { withImages } from './attachments.ts';
import type { Turn } from './backend.ts';
import { clip } from './clip.ts';
import { type Conversation, masked, sizeOf, tokensOf, totalSize } from './conversation.ts';
import { ProviderError } from './errors.ts';
import type { Compaction } from './events.ts';
import type { Model, ModelRequest, Reply } from './model.ts';
import firstRequest from './prompts/first-request.md?raw';
import summaryPrompt from './prompts/summary.md?raw';
import { summarise } from './summary.ts';
import { fill } from './template.ts';

// Shares of the window. Compacting from FULL down to ROOMY breaks a provider's cache seldom, and not on every turn.
const WARNINGS = [0.9, 0.7];
const FULL = 0.8;
const ROOMY = 0.6;
const RECENT = 0.25;
const WORTH_SUMMARISING = 0.1;
const ASKED = 0.4;

const OVERFLOW_RETRIES = 3;
/** What a summary that was asked for leaves whole. */
const KEPT_MESSAGES = 4;
/** The characters that a summary reckons with where the window is unknown. */
const ASSUMED_ROOM = 400_000;

type Caller = Pick<Turn, 'run' | 'conversation' | 'onText' | 'onThinking'> & Partial<Pick<Turn, 'limits'>>;

/** Keeps a turn's requests inside the model's window. */
export class Context {
  readonly #model: Model;
  readonly #turn: Caller;
  readonly #conversation: Conversation;
  /** In our estimate's tokens. It shrinks when the server says that a request was too long. */
  #window: number;
  readonly #compacts: boolean;
  #warned = 0;

  constructor(model: Model, turn: Caller) {
    this.#model = model;
    this.#turn = turn;
    this.#conversation = turn.conversation;
    const { compactAt } = turn.limits ?? {};
    const asked = typeof compactAt === 'number' ? compactAt / FULL : Number.POSITIVE_INFINITY;
    this.#window = Math.min(model.contextLimit ?? Number.POSITIVE_INFINITY, asked);
    this.#compacts = compactAt !== 'never';
  }

  /** The model's next reply, after making room for it. */
  async reply(mustCall: string | undefined): Promise<Reply & { model: string }> {
    const { opening } = this.#conversation;
    if (!opening) throw new Error(`The conversation ${this.#conversation.name} was never opened.`);
    let refusal: { error: ProviderError; characters: number } | undefined;
    for (let overflows = 0; ; overflows++) {
      try {
        const { summarise } = this.#conversation.turn;
        if (summarise) await this.compact(summarise.focus);
        await this.warn();
        if (this.#share() >= FULL) {
          if (this.#compacts) await this.#makeRoom();
          this.#refuseTooLong();
        }
        const { characters } = this.#conversation;
        if (refusal?.characters === characters) throw refusal.error; // Sending it again would be no use.
        const messages = await withImages(this.#conversation.messages, this.#turn.run.journal.blobs);
        return {
          model: this.#model.name,
          ...(await this.#model.reply({ ...opening, messages, mustCall, ...this.#caller() })),
        };
      } catch (error) {
        if (!(error instanceof ProviderError && error.kind === 'overflow') || overflows === OVERFLOW_RETRIES)
          throw error;
        refusal = { error, characters: this.#conversation.characters };
        this.#window = Math.min(this.#window, tokensOf(this.#conversation)) * (overflows === 0 ? 0.9 : 0.5);
      }
    }
  }

  /** Tells the user when the conversation has passed a mark. */
  async warn(): Promise<void> {
    const limit = this.#model.contextLimit;
    const share = tokensOf(this.#conversation) / (limit ?? Number.POSITIVE_INFINITY);
    const mark = WARNINGS.find((each) => share >= each) ?? 0;
    const isNew = mark > this.#warned;
    this.#warned = mark;
    if (isNew)
      await this.#caller().onNotice(`The conversation fills over ${mark * 100}% of the ${limit}-token context window.`);
  }

  /** Summarises all but the latest messages, however much room is left. False if there are too few. */
  async compact(focus: string): Promise<boolean> {
    const { messages } = this.#conversation;
    const latest = messages.findLastIndex(({ role }, at) => role !== 'tool' && at <= messages.length - KEPT_MESSAGES);
    const upTo = Math.max(latest, this.#startOfRecent());
    if (upTo < 2) return false;
    await this.#summariseUpTo(upTo, focus);
    return true;
  }

  /** Drops what is least missed first: old tool output, then most of the latest output, then the older messages. */
  async #makeRoom(): Promise<void> {
    const conversation = this.#conversation;
    await this.#mask(this.#startOfRecent(), 0);
    if (this.#share() > ROOMY) {
      const results =
        conversation.messages.length - 1 - conversation.messages.findLastIndex(({ role }) => role !== 'tool');
      if (results > 0) await this.#mask(conversation.messages.length, Math.floor(this.#characters(RECENT) / results));
    }
    if (this.#share() > ROOMY) await this.#summarise();
  }

  #refuseTooLong(): void {
    const needed = Math.round(tokensOf({ ...this.#conversation, surplus: 0 }));
    const limit = this.#model.contextLimit;
    // Some servers would drop the start of such a request without a word.
    if (limit && needed > limit) {
      throw new ProviderError(
        `The prompt needs about ${needed} tokens, and ${this.#model.name} has a context window of ${limit}. ` +
          'Resume with a larger --context-limit or another --model, or start again with a shorter prompt.',
      );
    }
  }

  async #mask(upTo: number, keep: number): Promise<void> {
    const older = this.#conversation.messages.slice(0, upTo);
    if (older.some((message) => masked(message, keep) !== message)) await this.#compact({ how: 'masked', upTo, keep });
  }

  async #summarise(): Promise<void> {
    const { messages, asked } = this.#conversation;
    const recent = this.#startOfRecent();
    // The latest reply may itself be what is too long, as when it writes a large file.
    const isBulky = messages.at(-1)?.role === 'tool' && totalSize(messages.slice(recent)) > this.#characters(ASKED);
    const upTo = isBulky ? messages.length : recent;
    const older = messages.slice(0, upTo);
    if (totalSize(older.filter((message) => !asked.includes(message))) < this.#characters(WORTH_SUMMARISING)) return;
    await this.#summariseUpTo(upTo);
  }

  async #summariseUpTo(upTo: number, focus?: string): Promise<void> {
    const { messages, asked, marks } = this.#conversation;
    const room = Number.isFinite(this.#window) ? this.#characters(1) : ASSUMED_ROOM;
    const { notes, usage } = await summarise(this.#model, messages.slice(0, upTo), { room, focus }, this.#caller());
    const kept = asked.filter((message) => !messages.includes(message, upTo));
    const [first = '', ...later] = kept.map(({ text }) => text);
    const texts = [
      // Without a remark, the first request of a long chat would read as a part of the latest one.
      marks.length > 1 ? fill(firstRequest, { text: first }) : first,
      ...later.map((text) => clip(text, this.#characters(ASKED) / kept.length)),
    ];
    const text = fill(summaryPrompt, { asked: texts.join('\n\n'), notes });
    await this.#compact({ how: 'summarised', upTo, text, model: this.#model.name, usage });
  }

  /** Where the messages begin that are kept whole: at least the latest, and never between a call and its result. */
  #startOfRecent(): number {
    const { messages } = this.#conversation;
    let start = messages.findLastIndex(({ role }) => role !== 'tool');
    let left = this.#characters(RECENT);
    for (const [at, message] of [...messages.entries()].reverse()) {
      left -= sizeOf(message);
      if (left < 0) break;
      if (message.role !== 'tool') start = at;
    }
    return start;
  }

  async #compact(compaction: Compaction): Promise<void> {
    await this.#turn.run.journal.append({ type: 'compacted', conversation: this.#conversation.name, ...compaction });
  }

  #share(): number {
    return tokensOf(this.#conversation) / this.#window;
  }

  /** How much of this conversation's text fits in a share of the window. */
  #characters(share: number): number {
    return (share * this.#conversation.characters) / this.#share();
  }

  #caller(): Pick<ModelRequest, 'signal' | 'onText' | 'onThinking' | 'onNotice'> {
    const { run, onText, onThinking } = this.#turn;
    return {
      signal: run.signal,
      onText,
      onThinking,
      onNotice: async (text) => void (await run.journal.append({ type: 'notice', text })),
    };
  }
}
