// What the adapters share on the way out: any stored history in a form that every provider accepts.
// A message is encoded from itself and what came before it, so a request always extends the one before it.
import { createHash, type Hash } from 'node:crypto';
import { hashOf } from '../core/hash.ts';
import type { AssistantMessage, Image, Message } from '../core/messages.ts';
import type { Route } from './route.ts';

/** Providers refuse blank content. */
export const textOf = ({ role, text }: Message): string =>
  /\S/.test(text) ? text : role === 'tool' ? '(no output)' : '(no text)';

export const dataUrl = ({ mediaType, data }: Image): string => `data:${mediaType};base64,${data}`;

/** Providers refuse a name that no tool could have, even in a call that has already failed. */
export const nameOf = ({ name }: { name: string }): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || '_';

/** The only ids that Mistral's models take, even for calls that another model made. */
export const SHORT_ID = /^[a-zA-Z\d]{9}$/;

/** An id in the form that a provider allows. Nine letters and digits suit them all. */
export const idFor = (id: string, allowed: RegExp): string => (allowed.test(id) ? id : hashOf(id).slice(0, 9));

/** Keeps what a provider wants back. Signatures and extra fields mean something only to the model that sent them. */
export function replayer<Data>(protocol: string, { url, model }: Route) {
  const from = `${url && new URL(url).hostname} ${model}`;
  return {
    keep: (data: Data): AssistantMessage['replay'] => ({ protocol, data: { from, ...data } }),
    recall({ replay }: AssistantMessage): Data | undefined {
      const data = replay?.protocol === protocol ? (replay.data as Data & { from: string }) : undefined;
      return data?.from === from ? data : undefined;
    },
  };
}

interface Encoded<Wire> {
  /** These two are in JSON. A change of either calls for encoding anew. */
  style: string;
  opening: string;
  messages: Message[];
  buffer: Buffer;
  length: number;
  /** The latest wire message, and where its bytes begin. */
  last?: { wire: Wire; start: number };
  /** Takes in the bytes only when a prefix is asked for, and has had this many. */
  digest?: { hash: Hash; length: number };
}

/** What an encoder knows of the place where messages go. */
export interface Place<Wire, Style> {
  style: Style;
  previous: Wire | undefined;
  /** A hash of the instructions, the tools and the bytes of all earlier messages. Signed thinking is bound to those. */
  prefix(): string;
}

interface Parts<Wire, Style> {
  fields: object;
  messages: readonly Message[];
  /** Whatever else the encoding depends on. */
  style: Style;
  /** The instructions and tools, where the protocol has signed thinking. */
  opening?: unknown;
  /** Wire messages that go before the conversation. */
  leading?: Wire[];
  /** Changes the last wire message, for this request only. */
  closing?: ((last: Wire) => Wire) | undefined;
}

/**
 * Makes JSON request bodies, as pieces to send in order. A conversation's bytes are kept and only added to, so a turn
 * costs what it adds and not the whole history again. `toWire` gets one reply at most, as the first of its messages.
 */
export function bodyEncoder<Wire extends object, Style>(
  toWire: (messages: readonly Message[], place: Place<Wire, Style>) => Wire[],
  field = 'messages',
): (parts: Parts<Wire, Style>) => { body: (string | Buffer)[]; prefix(): string } {
  // By their first message, since the list itself is often a copy.
  const conversations = new WeakMap<object, Encoded<Wire>>();

  function encodedSoFar(messages: readonly Message[], style: string, opening: string): Encoded<Wire> {
    const key = messages[0] ?? messages;
    const known = conversations.get(key);
    const isAlike = known?.style === style && known.opening === opening;
    if (isAlike && known.messages.every((message, index) => message === messages[index])) return known;
    const fresh = { style, opening, messages: [], buffer: Buffer.alloc(0), length: 0 };
    conversations.set(key, fresh);
    return fresh;
  }

  return ({ fields, messages, style, opening, leading = [], closing }) => {
    const encoded = encodedSoFar(messages, JSON.stringify([style]), JSON.stringify([opening]));
    const prefix = (): string => digestOf(encoded);
    for (const group of fromEachReply(messages.slice(encoded.messages.length))) {
      for (const wire of toWire(group, { style, previous: encoded.last?.wire, prefix })) {
        encoded.last = { wire, start: encoded.length };
        append(encoded, `,${JSON.stringify(wire)}`);
      }
      for (const message of group) encoded.messages.push(message);
    }

    const { buffer, last, length } = encoded;
    const [end, tail] = closing && last ? [last.start, `,${JSON.stringify(closing(last.wire))}`] : [length, ''];
    const head = JSON.stringify({ ...fields, [field]: leading }).slice(0, -']}'.length);
    const comma = leading.length > 0 ? 0 : ','.length;
    return { body: [head, buffer.subarray(comma, end), `${tail.slice(end === 0 ? comma : 0)}]}`], prefix };
  };
}

function fromEachReply(messages: readonly Message[]): Message[][] {
  const groups: Message[][] = [];
  for (const message of messages) {
    if (message.role === 'assistant' || groups.length === 0) groups.push([]);
    groups.at(-1)?.push(message);
  }
  return groups;
}

function digestOf(encoded: Encoded<unknown>): string {
  const { hash, length } = encoded.digest ?? { hash: createHash('sha256').update(encoded.opening), length: 0 };
  encoded.digest = { hash: hash.update(encoded.buffer.subarray(length, encoded.length)), length: encoded.length };
  return hash.copy().digest('base64url').slice(0, 16);
}

function append(encoded: Encoded<unknown>, text: string): void {
  const needed = encoded.length + Buffer.byteLength(text);
  if (needed > encoded.buffer.length) {
    const larger = Buffer.allocUnsafe(2 * needed);
    encoded.buffer.copy(larger, 0, 0, encoded.length);
    encoded.buffer = larger;
  }
  encoded.length += encoded.buffer.write(text, encoded.length);
}
