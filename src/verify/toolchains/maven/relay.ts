// Maven loads a POM's extensions while it fetches, and they can read all that Maven can. So Maven gets no password: it
// asks a relay on loopback, which logs in for it and can only download.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';

const MOST_REDIRECTS = 5;
const PASSED_BACK = ['content-type', 'content-length', 'last-modified'];

export interface Upstream {
  /** A repository's address, without a login. */
  url: URL;
  /** What logs in. It goes to that address's server and no other. */
  headers: Record<string, string>;
  /** The proxy and certificates by which to reach an address. */
  connection(url: URL): Promise<RequestOptions>;
}

export interface Relay {
  /** Stands for the repository. Its path cannot be guessed, so no other user of the machine can download through it. */
  url: string;
  close(): void;
}

export async function openRelay(upstream: Upstream): Promise<Relay> {
  const prefix = `/${randomUUID()}/`;
  const base = new URL(upstream.url.href.replace(/\/*$/, '/'));
  const server = http.createServer(async ({ method = '', url = '' }, response) => {
    const target = new URL(`./${url.slice(prefix.length)}`, base);
    if (!url.startsWith(prefix) || !target.href.startsWith(base.href) || !['GET', 'HEAD'].includes(method)) {
      return response.writeHead(403).end();
    }
    try {
      const answer = await download(target, method, upstream);
      const headers = Object.entries(answer.headers).filter(([name]) => PASSED_BACK.includes(name));
      response.writeHead(answer.statusCode ?? 502, Object.fromEntries(headers));
      return pipeline(answer, response, () => {});
    } catch (error) {
      // Maven shows the status line, and nothing else of an answer.
      return response.writeHead(502, `${base.host}: ${(error as NodeJS.ErrnoException).code ?? 'no answer'}`).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function download(url: URL, method: string, upstream: Upstream, redirects = 0): Promise<IncomingMessage> {
  const headers = { 'user-agent': 'belay', ...(url.origin === upstream.url.origin && upstream.headers) };
  const options = { ...(await upstream.connection(url)), method, headers };
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? https : http).request(url, options, resolve).on('error', reject).end();
  });
  const {
    statusCode = 0,
    headers: { location },
  } = answer;
  if (!location || statusCode < 300 || statusCode >= 400 || redirects === MOST_REDIRECTS) return answer;
  answer.resume();
  return download(new URL(location, url), method, upstream, redirects + 1);
}
