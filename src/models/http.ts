// All model traffic goes through here, on node:http. The global fetch is slow to load and gives up after 300 s.
import type { Agent, IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { getProxyForUrl } from 'proxy-from-env';
import type { Endpoint } from './endpoint.ts';
import { Fault, faultOf } from './faults.ts';
import { isLoopback } from './urls.ts';

/** As streamed, where a token takes some 300 bytes: three times the longest reply that any model may write. */
export const RESPONSE_LIMIT_MIB = 128;
const PEEK_LIMIT_MS = 2000;
const ERROR_BODY_LIMIT = 64 * 1024;
/** An event that is part of a reply, unlike the comments and pings that only keep a connection open. */
const PROGRESS = /^data:(?!\s*$| ?\{\s*"type":\s*"(ping|keepalive)")/m;

export interface Outgoing {
  /** The pieces of a JSON body. Without one, the request is a GET. */
  body?: readonly (string | Buffer)[];
  signal: AbortSignal;
  wantsEvents?: boolean;
}

interface Incoming {
  body: AsyncIterable<Buffer>;
}

/** Gives a successful response or throws. Redirects are not followed, so a key goes only to its own URL. */
export async function send(endpoint: Endpoint, path: string, outgoing: Outgoing): Promise<Incoming> {
  const response = await exchange(new URL(endpoint.root + path), endpoint, outgoing);
  // Some llama.cpp builds send their errors under a 200, and a web page at the wrong URL does too.
  const isDocument = /^(application\/json|text\/html)/i.test(response.headers['content-type'] ?? '');
  if ((response.statusCode ?? 0) >= 300 || (outgoing.wantsEvents && isDocument)) throw await refusal(response);
  const body = outgoing.wantsEvents ? whileProgressing(response, endpoint.timeout) : capped(response);
  return { body };
}

async function* capped(response: IncomingMessage): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > RESPONSE_LIMIT_MIB * 2 ** 20) throw new Fault(`over ${RESPONSE_LIMIT_MIB} MiB`, { code: 'endless' });
    yield chunk;
  }
}

/** The events of a response, which fails once nothing but pings has come for this many seconds. */
async function* whileProgressing(response: IncomingMessage, seconds: number): AsyncGenerator<Buffer> {
  const timer = setTimeout(() => response.destroy(idle(seconds)), seconds * 1000);
  try {
    for await (const events of inWholeEvents(capped(response))) {
      if (PROGRESS.test(events.toString('latin1'))) timer.refresh();
      yield events;
    }
  } finally {
    clearTimeout(timer);
  }
}

const idle = (seconds: number): Fault => new Fault(`${seconds} s`, { code: 'idle' });

/** Joins chunks until an event ends, since only a whole event can be told from a ping. */
async function* inWholeEvents(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let lastBytes = '';
  for await (const chunk of chunks) {
    held.push(chunk);
    const text = lastBytes + chunk.toString('latin1');
    lastBytes = text.slice(-2);
    if (!/\n\r?\n|\r\r/.test(text)) continue;
    yield Buffer.concat(held);
    held = [];
  }
  if (held.length > 0) yield Buffer.concat(held);
}

/** Asks for something that we can do without. Any failure, or a slow answer, gives `undefined`. */
export async function peek<T>(endpoint: Endpoint, path: string, fields?: object): Promise<T | undefined> {
  try {
    const body = fields && [JSON.stringify(fields)];
    const response = await send(endpoint, path, { body, signal: AbortSignal.timeout(PEEK_LIMIT_MS) });
    return ((await json(response.body)) as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

async function exchange(url: URL, endpoint: Endpoint, outgoing: Outgoing): Promise<IncomingMessage> {
  const { headers, timeout } = endpoint;
  const { body, signal } = outgoing;
  const agent = await agentFor(url);
  const length = body?.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0);
  const content = body && { 'content-type': 'application/json', 'content-length': length };
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    const request = transport(url).request(url, {
      method: body ? 'POST' : 'GET',
      headers: { 'user-agent': 'belay', ...content, ...headers },
      timeout: timeout * 1000,
      agent,
      signal,
    });
    request.on('response', (incoming) => {
      response = incoming;
      resolve(incoming);
    });
    request.on('timeout', () => {
      (response ?? request).destroy(idle(timeout));
    });
    request.on('error', (error: NodeJS.ErrnoException) => {
      // The server closed a kept connection just as we took it up again, which is no fault of anyone's.
      const isStale = !response && request.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(error.code ?? '');
      if (isStale) resolve(exchange(url, endpoint, outgoing));
      else reject(faultOf(error));
    });
    for (const piece of body ?? []) request.write(piece);
    request.end();
  });
}

/** Not imported, since importing node:http reads all its lazy exports, and on Node 22 one of them loads undici. */
export const transport = (url: URL): typeof import('node:http') =>
  process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http') as typeof import('node:http');

const agents = new Map<string, Agent>();

export async function agentFor(url: URL): Promise<Agent> {
  const proxy = url.protocol === 'https:' && !isLoopback(url) ? getProxyForUrl(url) : '';
  const name = proxy || url.protocol;
  const agent =
    agents.get(name) ??
    (proxy
      ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, { keepAlive: true })
      : new (transport(url).Agent)({ keepAlive: true }));
  agents.set(name, agent);
  return agent;
}

async function refusal(response: IncomingMessage): Promise<Fault> {
  let text = '';
  try {
    for await (const chunk of response.setEncoding('utf8')) {
      text += chunk;
      if (text.length > ERROR_BODY_LIMIT) break;
    }
  } catch {
    // The status says enough without the rest of its body.
  }
  return Fault.fromBody(text || (response.statusMessage ?? ''), response.statusCode, response.headers);
}
