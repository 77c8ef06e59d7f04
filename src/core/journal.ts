import { advance, type Conversation, newConversation } from './conversation.ts';
import { UserError } from './errors.ts';
import { type Entry, type EntryOf, type Event, spendingIn } from './events.ts';
import { addUsage, NO_USAGE, type Usage } from './messages.ts';
import { type Redact, storable } from './secrets.ts';
import type { Blobs, Store } from './store.ts';

export class FencedError extends UserError {}

export interface JournalOptions {
  store: Store;
  redact: Redact;
  /** Sees each new entry, in order, once it is stored. */
  onEntry(entry: Entry): void;
}

/** A run's journal in its owner's memory. It appends only while no other process has claimed the run. */
export class Journal {
  readonly id: string;
  usage: Usage = NO_USAGE;
  /** Aborts once another process is seen to have claimed the run. */
  readonly fenced = new AbortController();
  readonly #options: JournalOptions;
  readonly #claim: number;
  readonly #byType = new Map<Event['type'], Entry[]>();
  readonly #conversations = new Map<string, Conversation>();
  readonly #entries: Entry[] = [];
  readonly #finished = new Map<string, EntryOf<'step-finished'>>();
  #head = 0;

  /** `history` is the whole journal up to this owner's claim. */
  constructor(history: readonly Entry[], claim: Entry, options: JournalOptions) {
    this.id = claim.run;
    this.#claim = claim.seq;
    this.#options = options;
    for (const entry of history) this.#fold(entry);
    this.#receive(claim);
  }

  /** Gives the event as it was stored. */
  async append<E extends Event>(event: E): Promise<E & Entry> {
    const { store, redact } = this.#options;
    const entry = await store.append(this.id, storable(event, redact), { claim: this.#claim });
    if (!entry) throw new FencedError(`Another process has taken over run ${this.id}.`);
    if (entry.seq === this.#head + 1) this.#receive(entry);
    else await this.catchUp();
    return entry as E & Entry;
  }

  /** Reads what other processes have appended, such as answers, messages and cancels. */
  async catchUp(): Promise<void> {
    for (const entry of await this.#options.store.read(this.id, this.#head)) {
      if (entry.type === 'claimed') return this.fenced.abort();
      if (entry.seq === this.#head + 1) this.#receive(entry);
    }
  }

  all<Type extends Event['type']>(type: Type): readonly EntryOf<Type>[] {
    return (this.#byType.get(type) ?? []) as EntryOf<Type>[];
  }

  get entries(): readonly Entry[] {
    return this.#entries;
  }

  entry(seq: number): Entry | undefined {
    return this.#entries[seq - 1];
  }

  finished(step: string): EntryOf<'step-finished'> | undefined {
    return this.#finished.get(step);
  }

  get blobs(): Blobs {
    return this.#options.store;
  }

  /** The same object for the journal's life, kept up to date. */
  conversation(name: string): Conversation {
    const conversation = this.#conversations.get(name) ?? newConversation(name);
    this.#conversations.set(name, conversation);
    return conversation;
  }

  #receive(entry: Entry): void {
    this.#fold(entry);
    this.#options.onEntry(entry);
  }

  #fold(entry: Entry): void {
    this.#head = entry.seq;
    this.#entries.push(entry);
    if (entry.type === 'step-finished') this.#finished.set(entry.step, entry);
    const sameType = this.#byType.get(entry.type);
    if (sameType) sameType.push(entry);
    else this.#byType.set(entry.type, [entry]);
    if ('conversation' in entry) advance(this.conversation(entry.conversation), entry);
    const spent = spendingIn(entry);
    if (spent) this.usage = addUsage(this.usage, spent.usage);
  }
}
