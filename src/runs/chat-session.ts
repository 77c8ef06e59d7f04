import { isDeepStrictEqual } from 'node:util';
import type { Host } from '../config/host.ts';
import { oneLine } from '../core/clip.ts';
import { advance, newConversation } from '../core/conversation.ts';
import { type Entry, type EntryOf, type Event, REQUESTS, spendingIn } from '../core/events.ts';
import { newRunId } from '../core/hash.ts';
import { addUsage, NO_USAGE } from '../core/messages.ts';
import { storable } from '../core/secrets.ts';
import type { Observer } from '../execution/live-run.ts';
import type { ChatSettings, Settings } from '../execution/settings.ts';
import type { Route } from '../models/route.ts';
import { ASSISTANT } from '../workflows/chat/assistant.ts';
import type { ChatInput } from '../workflows/chat/chat.ts';
import { enqueue } from './create.ts';
import { drive } from './drive.ts';
import { submit } from './requests.ts';

/** One chat as a shell holds it: its journal so far, and what that adds up to. It is stored at its first event. */
export class Session {
  readonly folder: string;
  /** The id that it gets, if it has none yet. */
  readonly idToBe = newRunId();
  readonly entries: Entry[] = [];
  readonly conversation = newConversation(ASSISTANT);
  usage = NO_USAGE;
  title = '';
  /** Sees each entry once, in order. */
  onEntry: (entry: Entry) => void = () => {};
  readonly #host: Host;
  #settings: Settings;
  /** Whether the journal lacks the settings, as it does while a chat is only being looked at. */
  #isUnsaved = false;
  /** The numbers of the messages that no turn has taken up. */
  readonly #pending = new Set<number>();

  constructor(host: Host, folder: string, settings: Settings, entries: readonly Entry[] = []) {
    this.#host = host;
    this.folder = folder;
    this.#settings = settings;
    for (const entry of entries) this.receive(entry);
    this.#isUnsaved ||= !isDeepStrictEqual(this.#settings, storable(settings, host.redact));
    this.#settings = settings;
  }

  get id(): string | undefined {
    return this.entries[0]?.run;
  }

  get settings(): Settings {
    return this.#settings;
  }

  get chat(): ChatSettings {
    return this.#settings.chat as ChatSettings;
  }

  get route(): Route {
    return this.#settings.routes.chat as Route;
  }

  get hasPendingMessage(): boolean {
    return this.#pending.size > 0;
  }

  all<Type extends Event['type']>(type: Type): EntryOf<Type>[] {
    return this.entries.filter((entry): entry is EntryOf<Type> => entry.type === type);
  }

  async append(event: Event): Promise<void> {
    const { store, redact } = this.#host;
    const text = event.type === 'message' ? event.text : '';
    const input: ChatInput = { folder: this.folder };
    const id =
      this.id ??
      (await enqueue(this.#host, { workflow: 'chat', id: this.idToBe, text, input, settings: this.#settings }));
    if (this.id && !this.title && text) await store.append(id, { type: 'renamed', title: oneLine(redact(text), 80) });
    await this.#save();
    const kind = REQUESTS.find((type) => type === event.type);
    await (kind ? submit(this.#host, id, kind, () => event, this.entries) : store.append(id, storable(event, redact)));
    await this.catchUp(id);
  }

  async configure(changes: Partial<Settings>): Promise<void> {
    this.#settings = { ...this.#settings, ...changes };
    this.#isUnsaved = true;
    await this.#save();
  }

  configureChat(changes: Partial<ChatSettings>): Promise<void> {
    return this.configure({ chat: { ...this.chat, ...changes } });
  }

  /** Owns the run for as long as it has something to do. In between, any shell may take it further. */
  async drive(observer: Omit<Observer, 'onEntry'>, signal: AbortSignal): Promise<void> {
    await this.#save();
    await drive(this.#host, this.id as string, {
      known: [...this.entries],
      observer: { ...observer, onEntry: (entry) => this.receive(entry) },
      signal,
    }).finally(() => this.catchUp());
  }

  async catchUp(id = this.id): Promise<void> {
    if (id) for (const entry of await this.#host.store.read(id, this.entries.length)) this.receive(entry);
  }

  receive(entry: Entry): void {
    if (entry.seq !== this.entries.length + 1) return;
    this.entries.push(entry);
    if ('conversation' in entry) advance(this.conversation, entry);
    if (entry.type === 'created' || entry.type === 'renamed') this.title = entry.title;
    if (entry.type === 'created' || entry.type === 'configured') this.#adopt(entry.settings as Settings);
    if (entry.type === 'message') this.#pending.add(entry.seq);
    if ('request' in entry && entry.request) this.#pending.delete(entry.request);
    const spent = spendingIn(entry);
    if (spent) this.usage = addUsage(this.usage, spent.usage);
    this.onEntry(entry);
  }

  /** Another shell may store settings from before this one made the run a chat. */
  #adopt(settings: Settings): void {
    this.#isUnsaved = !settings.chat;
    this.#settings = settings.chat ? settings : { ...settings, chat: this.#settings.chat };
  }

  async #save(): Promise<void> {
    if (!this.id || !this.#isUnsaved) return;
    const { store, redact } = this.#host;
    await store.append(this.id, storable({ type: 'configured', settings: this.#settings }, redact));
    await this.catchUp();
  }
}
