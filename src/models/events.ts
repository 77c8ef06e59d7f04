// A streamed reply: server-sent events that each hold JSON.
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Endpoint } from './endpoint.ts';
import { Fault } from './faults.ts';
import { type Outgoing, send } from './http.ts';

/** Posts to a path that answers with server-sent events, and gives their data. An event that reports an error throws. */
export async function openEvents<Data>(
  endpoint: Endpoint,
  path: string,
  outgoing: Outgoing,
): Promise<AsyncIterable<Data>> {
  const { body } = await send(endpoint, path, { ...outgoing, wantsEvents: true });
  return dataOf<Data>(eventsIn(body));
}

async function* eventsIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const decoder = new TextDecoder();
  for await (const chunk of chunks) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield* events.splice(0);
  }
  // The parser holds back a last carriage return, in case a line feed follows it.
  parser.feed('\n');
  yield* events;
}

async function* dataOf<Data>(events: AsyncIterable<EventSourceMessage>): AsyncGenerator<Data> {
  let isDone = false;
  // The response is read to its end, so that its connection can be used again.
  for await (const { event, data } of events) {
    isDone ||= data.startsWith('[DONE]');
    if (isDone || event === 'ping' || !data) continue;
    if (event === 'error') throw Fault.fromBody(data);
    const parsed = JSON.parse(data);
    if (parsed?.error) throw Fault.fromBody(data);
    yield parsed;
  }
}
