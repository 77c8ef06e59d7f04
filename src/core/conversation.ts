import { clip } from './clip.ts';
import type { Compaction, ConversationEvent, Ending } from './events.ts';
import type { Message, ToolCall } from './messages.ts';
import type { Conclusion, ToolResult, ToolSpec } from './tool-result.ts';

/** One role's exchange with its backend, as the journal tells it. */
export interface Conversation {
  readonly name: string;
  opening?: { instructions: string; tools: readonly ToolSpec[] };
  edition?: string | undefined;
  /** What the model sees. */
  messages: Message[];
  /** Of the opening and the messages. */
  characters: number;
  /** The tokens that the server last counted beyond our estimate. */
  surplus: number;
  /** What was asked, which a summary keeps word for word: the first prompt, and those of this turn. */
  asked: Message[];
  callIds: Set<string>;
  /** The calls of the last reply that have no result yet, in order. */
  unanswered: ToolCall[];
  /** The id of the last call whose intent was recorded. */
  started?: string;
  /** The agent CLI that was started and has not been seen to stop. */
  agent?: string | undefined;
  turn: TurnState;
  /** The turns that have not been taken back, oldest first. */
  marks: Mark[];
}

/** How a conversation stood as a turn began. Its list of messages is shared, since a list only ever grows. */
export interface Mark extends Pick<Conversation, 'messages' | 'asked'> {
  turn: string;
  text: string;
  /** The person's own words, where `text` has more. */
  typed?: string | undefined;
  length: number;
}

export interface TurnState {
  key?: string;
  /** Replies since the turn began or last hit the round limit. */
  rounds: number;
  /** Replies that called no tool. */
  textReplies: number;
  /** The latest replies in a row that were empty or cut off in their text. */
  unfinished: number;
  /** The latest reply's text, after that of the unfinished ones which it continues. */
  answer: string;
  /** The latest call with its result, and how often in a row it has come. */
  repeat: { signature: string; count: number };
  conclusion?: Conclusion | undefined;
  /** A summary that the model has asked for and not yet got. */
  summarise?: ToolResult['summarise'];
  ending?: Ending;
}

const CHARACTERS_PER_TOKEN = 4;
/** About what providers count for a screenshot. */
const CHARACTERS_PER_IMAGE = 1000 * CHARACTERS_PER_TOKEN;
const MASKED = '[Old output was removed to save room. Call again if you need it.]';

export const sizeOf = (message: Message): number =>
  message.role === 'assistant'
    ? message.calls.reduce((size, call) => size + call.arguments.length + 40, message.text.length + 10)
    : message.text.length + 10 + (message.attachments?.length ?? 0) * CHARACTERS_PER_IMAGE;

/** What the next request will take of the window. */
export const tokensOf = ({ characters, surplus }: Conversation): number => characters / CHARACTERS_PER_TOKEN + surplus;

const newTurn = (key?: string): TurnState => ({
  key,
  rounds: 0,
  textReplies: 0,
  unfinished: 0,
  answer: '',
  repeat: { signature: '', count: 0 },
});

export const newConversation = (name: string): Conversation => ({
  name,
  messages: [],
  characters: 0,
  surplus: 0,
  asked: [],
  callIds: new Set(),
  unanswered: [],
  turn: newTurn(),
  marks: [],
});

/** Moves a conversation on by one event. */
export function advance(conversation: Conversation, event: ConversationEvent): void {
  const { turn } = conversation;
  switch (event.type) {
    case 'opened':
      conversation.opening = { instructions: event.instructions, tools: event.tools };
      conversation.edition = event.edition;
      measure(conversation);
      break;
    case 'prompted':
      prompt(conversation, event);
      break;
    case 'replied':
      conversation.surplus = Math.max(event.usage.inputTokens - conversation.characters / CHARACTERS_PER_TOKEN, 0);
      add(conversation, event.message);
      conversation.unanswered = [...event.message.calls];
      for (const call of event.message.calls) conversation.callIds.add(call.id);
      turn.rounds++;
      turn.summarise = undefined;
      if (event.message.calls.length === 0) turn.textReplies++;
      turn.answer = (turn.unfinished > 0 ? turn.answer : '') + event.message.text;
      turn.unfinished = event.message.empty || event.message.cut === 'text' ? turn.unfinished + 1 : 0;
      break;
    case 'call-started':
      conversation.started = event.call;
      break;
    case 'call-finished':
      answerCall(conversation, event.result);
      break;
    case 'agent-started':
      conversation.agent = event.agent;
      break;
    case 'agent-stopped':
      conversation.agent = undefined;
      // Its rounds are not the circuit's to limit: it is started once for all of them.
      turn.rounds = 0;
      break;
    case 'compacted':
      compact(conversation, event);
      break;
    case 'rewound':
      rewind(conversation, event.turn);
      break;
    case 'ended':
      turn.ending = event.ending;
      if (event.ending.kind === 'round-limit') turn.rounds = 0;
      break;
  }
}

function add(conversation: Conversation, message: Message): void {
  conversation.messages.push(message);
  conversation.characters += sizeOf(message);
}

function measure(conversation: Conversation): void {
  conversation.characters = JSON.stringify(conversation.opening ?? {}).length + totalSize(conversation.messages);
}

function prompt(conversation: Conversation, event: ConversationEvent & { type: 'prompted' }): void {
  const { text, turn, request, attachments } = event;
  if (turn !== undefined) {
    const { messages, asked } = conversation;
    conversation.marks.push({ turn, text, typed: event.typed, messages, asked, length: messages.length });
    conversation.turn = newTurn(turn);
    conversation.asked = asked.slice(0, 1);
  }
  const message: Message = { role: 'user', text, ...(attachments && { attachments }) };
  add(conversation, message);
  conversation.turn.conclusion = undefined;
  // What follows a person's message answers that message, and continues nothing.
  if (request !== undefined) conversation.turn.unfinished = 0;
  if (turn !== undefined || request !== undefined) conversation.asked.push(message);
}

/** The ids of calls stay taken, so that no approval from a turn that is gone can hold for a new call. */
function rewind(conversation: Conversation, turn: string): void {
  const at = conversation.marks.findIndex((mark) => mark.turn === turn);
  if (at < 0) throw new Error(`The journal takes back ${turn}, which it does not hold.`);
  const [{ messages, length, asked }] = conversation.marks.splice(at) as [Mark];
  const earlier = { messages: messages.slice(0, length), asked, surplus: 0, turn: newTurn() };
  Object.assign(conversation, earlier, { unanswered: [], agent: undefined });
  measure(conversation);
}

/** A tool result with only `keep` characters left of it. Any other message, or a short one, stays as it is. */
export function masked(message: Message, keep: number): Message {
  if (message.role !== 'tool' || sizeOf(message) <= keep + 2 * MASKED.length) return message;
  return { ...message, attachments: undefined, text: keep > 0 ? clip(message.text, keep) : MASKED };
}

function compact(conversation: Conversation, compaction: Compaction): void {
  const { messages, characters } = conversation;
  const older = messages.slice(0, compaction.upTo);
  const shorter: Message[] =
    compaction.how === 'masked'
      ? older.map((message) => masked(message, compaction.keep))
      : [{ role: 'user', text: compaction.text }];
  conversation.messages = [...shorter, ...messages.slice(compaction.upTo)];
  conversation.characters += totalSize(shorter) - totalSize(older);
  conversation.surplus *= conversation.characters / characters;
  if (compaction.how === 'summarised') conversation.turn.summarise = undefined;
}

export const totalSize = (messages: readonly Message[]): number =>
  messages.reduce((size, message) => size + sizeOf(message), 0);

function answerCall(conversation: Conversation, result: ToolResult): void {
  const { turn, unanswered } = conversation;
  const call = unanswered.shift();
  if (!call) throw new Error('The journal holds a result that answers no call.');
  const { text, failed, attachments } = result;
  add(conversation, {
    role: 'tool',
    call: call.id,
    name: call.name,
    text,
    failed,
    ...(attachments && { attachments }),
  });
  turn.summarise ??= result.summarise;
  turn.conclusion ??= result.conclusion;
  const signature = [call.name, call.arguments, result.text].join('\n');
  turn.repeat = { signature, count: signature === turn.repeat.signature ? turn.repeat.count + 1 : 1 };
}

/** Servers leave ids out or use them again, and providers refuse a history like that. */
export function withUniqueIds({ callIds }: Conversation, calls: ToolCall[]): ToolCall[] {
  const taken = new Set<string>();
  return calls.map((call) => {
    let id = call.id;
    for (let n = callIds.size + 1; !id || callIds.has(id) || taken.has(id); n++) id = `call_${n}`;
    taken.add(id);
    return { ...call, id };
  });
}
