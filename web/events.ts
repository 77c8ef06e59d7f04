import { createParser } from 'eventsource-parser';
import { accepted, authorization } from './api.ts';

/**
 * Hands over each event of a stream until that ends, and rejects if it is refused, broken or aborted. The browser's own
 * `EventSource` sends no header, so it would need the token in the address.
 */
export async function readEvents<Event>(
  path: string,
  signal: AbortSignal,
  receive: (event: Event) => void,
): Promise<void> {
  const { body } = await accepted(fetch(`/api${path}`, { headers: { authorization }, signal }));
  // An event with a name reports a failure, and is the stream's last.
  const parser = createParser({ onEvent: ({ event, data }) => event || signal.aborted || receive(JSON.parse(data)) });
  await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
}
