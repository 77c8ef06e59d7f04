// A journal as people read it. Every screen, export and report draws from this one fold, and adds only its rendering.
// It lies below views/ because workflows write reports from it.
import type { Answer, Entry, EntryOf, Gate } from './events.ts';
import type { Attachment, ToolCall } from './messages.ts';
import type { ToolResult } from './tool-result.ts';

/**
 * A call is `queued` behind the earlier calls of its reply, and `waiting` at a gate. One that is `stopped` was under
 * way when its run stopped, and one that was `skipped` never ran because something overtook it.
 */
export type CallState = 'queued' | 'waiting' | 'running' | 'stopped' | 'denied' | 'skipped' | 'failed' | 'done';

/** Who speaks in a conversation. `model` is the one that gave its latest reply. */
interface Speaker {
  conversation: string;
  role: string;
  model: string;
}

interface Call {
  type: 'call';
  conversation: string;
  call: ToolCall;
  state: CallState;
  /** Set once its intent is recorded. A call that only reads has no such record. */
  hasStarted?: boolean;
  /** The person's, if the call asked for one. */
  answer?: Answer;
  result?: ToolResult;
}

/** These are shown as the journal has them. */
type Plain = 'step-started' | 'step-finished' | 'child-started' | 'ran' | 'compacted' | 'notice' | 'stopped';

type Content =
  /** A person's own words: the run's first request, a message, the text of an answer, or an edit of one of those. */
  | { type: 'said'; text: string; attachments?: Attachment[] | undefined; isAnswer?: boolean }
  /** What a model was sent, which may hold the host's brief too. A nudge is the host's alone. */
  | { type: 'prompt'; conversation: string; text: string; typed?: string | undefined; isNudge: boolean }
  | ({ type: 'reply'; text: string; thinking: string } & Speaker)
  | Call
  | (Pick<EntryOf<'ended'>, 'type' | 'ending'> & Speaker)
  | { type: 'question'; gate: Gate }
  | { type: 'answer'; gate: Gate; answer: Answer }
  /** Items that came before this one have been removed. */
  | { type: 'taken-back'; by: 'edit' | 'rewind' }
  | EntryOf<Plain>;

/** `seq` is the number of the entry that added the item. */
export type Item = Content & { seq: number };

export type ItemOf<Type extends Item['type']> = Extract<Item, { type: Type }>;

/** Takes a journal's entries in order. An item keeps its identity, and only a call changes once it has been added. */
export class Transcript {
  /** All that still stands, oldest first. */
  items: Item[] = [];
  readonly #speakers = new Map<string, Speaker>();
  readonly #gates = new Map<string, Gate>();
  /** The calls that have no result yet, in the order in which they are made. */
  #open: ItemOf<'call'>[] = [];
  /** The call that each gate holds up. */
  readonly #heldUp = new Map<string, ItemOf<'call'>>();
  /** Where each step first started. */
  readonly #starts = new Map<string, number>();
  readonly #editedSteps = new Set<string>();
  /** Where a turn took up what was said, which is the place from which it is taken back. Until then it is infinite. */
  readonly #heardAt = new WeakMap<Item, number>();
  /** The words that the next turn will begin with. */
  #next: ItemOf<'said'> | undefined;
  #editable: ItemOf<'said'> | undefined;
  #touched: Item[] = [];
  #seq = 0;

  constructor(entries: readonly Entry[] = []) {
    for (const entry of entries) this.receive(entry);
  }

  /** The call that is being made, or waited on. */
  get call(): ItemOf<'call'> | undefined {
    return this.#open[0];
  }

  /** The person's words that the latest step's turn began with, or will. An edit takes their place. */
  get editable(): string {
    return this.#editable?.text ?? '';
  }

  /** Gives the items that the entry has added or changed. */
  receive(entry: Entry): Item[] {
    [this.#touched, this.#seq] = [[], entry.seq];
    this.#fold(entry);
    return this.#touched;
  }

  #fold(entry: Entry): void {
    switch (entry.type) {
      case 'created': {
        const { task, text = task } = (entry.input ?? {}) as { task?: unknown; text?: unknown };
        if (typeof text === 'string' && text) this.#next = this.#add({ type: 'said', text });
        break;
      }
      case 'message': {
        const { text, attachments } = entry;
        if (text || attachments) this.#heardAt.set(this.#add({ type: 'said', text, attachments }), Infinity);
        break;
      }
      case 'reopened':
        this.#next = this.#saidAt(entry.request);
        if (this.#next) this.#heardAt.set(this.#next, entry.seq);
        break;
      case 'opened':
        this.#speakerOf(entry).role = entry.role;
        break;
      case 'prompted':
        this.#prompt(entry);
        break;
      case 'replied':
        this.#reply(entry);
        break;
      case 'call-started':
        for (const item of this.#openIn(entry).slice(0, 1))
          this.#move(Object.assign(item, { hasStarted: true }), 'running');
        break;
      case 'call-finished':
        this.#finish(entry);
        break;
      case 'ended':
        this.#add({ type: 'ended', ending: entry.ending, ...this.#speakerOf(entry) });
        break;
      case 'asked':
        this.#ask(entry.gate);
        break;
      case 'answered':
        this.#answer(entry);
        break;
      case 'edited':
        this.#editedSteps.add(entry.step);
        if (this.#next) this.#heardAt.set(this.#next, entry.seq);
        this.#takeBack(entry.step, 'edit');
        this.#next = this.#add({ type: 'said', text: entry.text });
        this.#editable = this.#next;
        break;
      case 'rewound':
        // An edit took its turn back at once. This entry only tells the model's conversation.
        if (!this.#editedSteps.has(stepOf(entry.turn))) this.#takeBack(stepOf(entry.turn), 'rewind');
        break;
      case 'claimed':
        this.#moveCalls('stopped', 'running');
        break;
      case 'stopped':
        this.#moveCalls('running', 'stopped');
        if (entry.state === 'cancelled') this.#moveCalls('waiting', 'stopped');
        this.#add(entry);
        break;
      case 'step-started':
        if (this.#next || !this.#starts.has(entry.step)) this.#editable = this.#next;
        if (!this.#starts.has(entry.step)) this.#starts.set(entry.step, entry.seq);
        this.#add(entry);
        break;
      case 'step-finished':
      case 'child-started':
      case 'ran':
      case 'compacted':
      case 'notice':
        this.#add(entry);
        break;
    }
  }

  #prompt({ conversation, text, typed, turn, request, seq }: EntryOf<'prompted'>): void {
    const heard = request ? this.#saidAt(request) : turn && this.#next;
    if (heard) this.#heardAt.set(heard, seq);
    if (turn) this.#next = undefined;
    this.#add({ type: 'prompt', conversation, text, typed, isNudge: !turn && !request });
  }

  #reply(entry: EntryOf<'replied'>): void {
    const { conversation, model, message } = entry;
    const speaker = Object.assign(this.#speakerOf(entry), { model });
    this.#add({ type: 'reply', text: message.text, thinking: message.thinking ?? '', ...speaker });
    for (const [at, call] of message.calls.entries()) {
      this.#open.push(this.#add({ type: 'call', conversation, call, state: at === 0 ? 'running' : 'queued' }));
    }
  }

  #finish(entry: EntryOf<'call-finished'>): void {
    const [item, following] = this.#openIn(entry);
    if (!item) return;
    const { result } = entry;
    // Belay 0.1 stored no `notRun`, but a call that a person denied has their answer and no start.
    const wasDenied = item.answer?.choice === 'deny' && !item.hasStarted;
    this.#open = this.#open.filter((each) => each !== item);
    item.result = result;
    this.#move(item, result.notRun ?? (result.failed ? (wasDenied ? 'denied' : 'failed') : 'done'));
    if (following) this.#move(following, 'running');
  }

  #ask(gate: Gate): void {
    // A new owner puts an open gate again.
    if (!this.#gates.has(gate.id)) this.#add({ type: 'question', gate });
    this.#gates.set(gate.id, gate);
    const item = this.#open.findLast(({ state }) => state === 'running');
    if (!item) return;
    this.#heldUp.set(gate.id, item);
    this.#move(item, 'waiting');
  }

  #answer(answer: EntryOf<'answered'>): void {
    const [gate, item] = [this.#gates.get(answer.gate), this.#heldUp.get(answer.gate)];
    if (!gate) return;
    this.#add({ type: 'answer', gate, answer });
    const said = answer.text ? this.#add({ type: 'said', text: answer.text, isAnswer: true }) : undefined;
    if (!item) this.#next = said;
    if (item?.state !== 'waiting') return;
    if (!gate.subagent) item.answer = answer;
    // A denied call goes on waiting until its result says so, and is never shown as running.
    if (gate.subagent || answer.choice !== 'deny') this.#move(item, 'running');
  }

  /** Removes a step, all that followed it, and the words that it began with. A message that still waits stays. */
  #takeBack(step: string, by: ItemOf<'taken-back'>['by']): void {
    const start = this.#starts.get(step) ?? this.#seq;
    this.items = this.items.filter((item) => {
      const place = this.#heardAt.get(item) ?? item.seq;
      return place < start || place === Infinity;
    });
    this.#open = [];
    this.#add({ type: 'taken-back', by });
  }

  #add<Added extends Content>(content: Added): Added & Item {
    const item = { ...content, seq: this.#seq } as Added & Item;
    this.items.push(item);
    this.#touched.push(item);
    return item;
  }

  #move(item: ItemOf<'call'>, state: CallState): void {
    item.state = state;
    this.#touched.push(item);
  }

  #moveCalls(from: CallState, to: CallState): void {
    for (const item of this.#open) if (item.state === from) this.#move(item, to);
  }

  #openIn({ conversation }: { conversation: string }): ItemOf<'call'>[] {
    return this.#open.filter((item) => item.conversation === conversation);
  }

  #saidAt(seq: number): ItemOf<'said'> | undefined {
    return this.items.findLast((item): item is ItemOf<'said'> => item.type === 'said' && item.seq === seq);
  }

  #speakerOf({ conversation }: { conversation: string }): Speaker {
    const speaker = this.#speakers.get(conversation) ?? { conversation, role: conversation, model: '' };
    this.#speakers.set(conversation, speaker);
    return speaker;
  }
}

/** `chat#2` of the turn `chat#2@17`. */
const stepOf = (turn: string): string => turn.replace(/@\d+$/, '');
