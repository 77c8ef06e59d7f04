// What the adapters share on the way out: any stored history in a form that every provider accepts.
// Each message is encoded from itself alone, so a request always extends the one before it.
import { hashOf } from '../core/hash.ts';
import type { AssistantMessage, Image, Message, ToolCall } from '../core/messages.ts';
import { isTooDeep } from '../core/nesting.ts';
import type { Route } from './routes.ts';

/** Providers refuse blank content. */
export const textOf = ({ role, text }: Message): string =>
  /\S/.test(text) ? text : role === 'tool' ? '(no output)' : '(no text)';

export const dataUrl = ({ mediaType, data }: Image): string => `data:${mediaType};base64,${data}`;

export const hasImages = (message: Message): boolean => message.role !== 'assistant' && Boolean(message.images?.length);

export const withoutImages = (messages: readonly Message[]): Message[] =>
  messages.map((message) =>
    hasImages(message)
      ? { ...message, images: [], text: `${message.text}\n(An image is left out: this model cannot see images.)` }
      : message,
  );

/** Providers refuse a name that no tool could have, even in a call that has already failed. */
export const nameOf = ({ name }: { name: string }): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || '_';

/** A call's arguments as an object. Servers parse those in a history, and refuse all of it over one bad call. */
export function argumentsOf(call: ToolCall): Record<string, unknown> {
  try {
    const value = JSON.parse(call.arguments);
    if (value && typeof value === 'object' && !Array.isArray(value) && !isTooDeep(value)) return value;
  } catch {
    // Kept as text below, so that the model can see its mistake.
  }
  return { invalid_arguments: call.arguments };
}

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

interface Encoded {
  messages: Message[];
  buffer: Buffer;
  length: number;
}

/**
 * Makes JSON request bodies, as pieces to send in order. A conversation's bytes are kept and only added to, so a turn
 * costs what it adds and not the whole history again. `leading` are wire messages that go before the conversation.
 */
export function bodyEncoder(
  toWire: (messages: readonly Message[]) => object[],
  field = 'messages',
): (fields: object, messages: readonly Message[], leading?: object[]) => (string | Buffer)[] {
  // By their first message, since the list itself is often a copy.
  const conversations = new WeakMap<object, Encoded>();
  return (fields, messages, leading = []) => {
    const key = messages[0] ?? messages;
    let encoded = conversations.get(key);
    if (!encoded?.messages.every((message, index) => message === messages[index])) {
      encoded = { messages: [], buffer: Buffer.alloc(0), length: 0 };
      conversations.set(key, encoded);
    }
    const added = messages.slice(encoded.messages.length);
    for (const wire of toWire(added)) append(encoded, `,${JSON.stringify(wire)}`);
    for (const message of added) encoded.messages.push(message);

    const head = JSON.stringify({ ...fields, [field]: leading }).slice(0, -']}'.length);
    return [head, encoded.buffer.subarray(leading.length > 0 ? 0 : ','.length, encoded.length), ']}'];
  };
}

function append(encoded: Encoded, text: string): void {
  const needed = encoded.length + Buffer.byteLength(text);
  if (needed > encoded.buffer.length) {
    const larger = Buffer.allocUnsafe(2 * needed);
    encoded.buffer.copy(larger, 0, 0, encoded.length);
    encoded.buffer = larger;
  }
  encoded.length += encoded.buffer.write(text, encoded.length);
}
