// An HTTP proxy through which a command can download from known hosts and do nothing else. A registry or a git host also
// takes uploads, so the proxy opens TLS with a certificate authority of its own, and judges each request.
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { generateCa, type MitmCA } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { secureContextFor } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import { messageOf } from '../core/errors.ts';
import { allows, hostOf, type Rule } from '../sandbox/allowlist.ts';
import { createProxy } from '../sandbox/proxy.ts';
import { GIT_HOSTS, PUBLIC_HOSTS } from './registries.ts';

/** Any other header could choose another site of the same server, change the method, or carry data. */
const PASSED = 'accept accept-encoding authorization git-protocol if-modified-since if-none-match range'.split(' ');
const PASSED_WITH_BODY = [...PASSED, 'content-type', 'content-encoding', 'content-length'];
const GIT_QUERY = '?service=git-upload-pack';
const GIT_LISTING = 'application/x-git-upload-pack-advertisement';

export interface DownloadRules {
  /** Whether an address may be downloaded from. */
  isKnown(url: URL): boolean;
  /** The hosts that the agent's own commands reach. Nothing is judged on the way to them. */
  open: readonly Rule[];
  /** The proxy and certificates by which to reach an address. */
  connection(url: URL): Promise<RequestOptions>;
}

export interface DownloadProxy {
  /** Of 127.0.0.1. */
  port: number;
  /** What a client must trust, in PEM. */
  certificate: string;
  /** What was refused or could not be reached, in words. Few programs show that themselves. */
  problems: Set<string>;
  close(): void;
}

/** Its key is never stored, and only the commands that use this proxy trust it. */
let authority: MitmCA | undefined;

export async function openDownloadProxy({ isKnown, open, connection }: DownloadRules): Promise<DownloadProxy> {
  authority ??= { ...generateCa({ cn: 'Belay downloads' }), leafCerts: new Map(), secureContexts: new Map() } as MitmCA;
  const signer = authority;
  const problems = new Set<string>();
  /** The requests that a known host has led to, such as a redirect to its storage, as `METHOD URL`. */
  const invited = new Set<string>();
  const origins = new WeakMap<Duplex, string>();
  const unjudged = createProxy(open, (text) => problems.add(text.trim()));
  const isOpen = (url: URL): boolean =>
    allows(open, hostOf(url), Number(url.port || (url.protocol === 'https:' ? 443 : 80)));

  function refusalOf(method: string, url: URL): string | undefined {
    if (invited.has(`${method} ${url.href}`)) return undefined;
    if (!isKnown(url)) return `${shown(url)} is on no host that the project or the user has named.`;
    // A public site acts on some queries, and no download from one needs any.
    const hasQuery = url.search && url.search !== GIT_QUERY && PUBLIC_HOSTS.includes(url.hostname);
    return hasQuery || !['GET', 'HEAD'].includes(method) ? `${method} ${shown(url)} is not a download.` : undefined;
  }

  function noteInvitations(url: URL, { statusCode = 0, headers }: IncomingMessage): void {
    // Git asks for its objects with a POST, from which a git server stores nothing.
    if (headers['content-type'] === GIT_LISTING && url.search === GIT_QUERY)
      invited.add(`POST ${new URL('../git-upload-pack', url)}`);
    // On a git host, anyone can publish a link that redirects to a server of their own.
    const isRedirect = statusCode >= 300 && statusCode < 400 && !GIT_HOSTS.includes(url.hostname);
    if (!isRedirect || !headers.location || !URL.canParse(headers.location, url.href)) return;
    const target = Object.assign(new URL(headers.location, url), { hash: '' });
    for (const method of ['GET', 'HEAD']) invited.add(`${method} ${target.href}`);
  }

  async function forward(request: IncomingMessage, response: ServerResponse, url: URL): Promise<void> {
    const { method = '' } = request;
    const refusal = refusalOf(method, url);
    if (refusal) {
      problems.add(`Belay refused a request: ${refusal}`);
      response.writeHead(403, { connection: 'close' }).end(`${refusal}\n`);
      return;
    }
    const names = method === 'POST' ? PASSED_WITH_BODY : PASSED;
    const passed = Object.entries(request.headers).filter(([name]) => names.includes(name));
    // PyPI publishes what clients say of themselves. Some git hosts serve only a client that is called git.
    const client = request.headers['user-agent']?.startsWith('git/') ? 'git/2' : 'belay';
    const headers = { ...Object.fromEntries(passed), 'user-agent': client };
    const options = { ...(await connection(url)), method, headers };
    const onward = (url.protocol === 'https:' ? https : http).request(url, options).on('error', () => {});
    response.on('close', () => response.writableFinished || onward.destroy());
    if (method === 'POST') request.pipe(onward);
    else onward.end();
    const [answer] = (await once(onward, 'response')) as [IncomingMessage];
    noteInvitations(url, answer);
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
  }

  const server = http.createServer({ requestTimeout: 0 }, (request, response) => {
    const origin = origins.get(request.socket);
    const address = `${origin ?? ''}${request.url}`;
    if (!URL.canParse(address) || (origin && !request.url?.startsWith('/'))) return response.writeHead(400).end();
    const url = new URL(address);
    if (!origin && isOpen(url)) return unjudged.emit('request', request, response);
    return forward(request, response, url).catch((error: unknown) => {
      if (response.destroyed) return;
      problems.add(`Belay could not reach ${url.host}: ${messageOf(error)}`);
      response.writeHead(502).end();
    });
  });

  const sockets = new Set<Duplex>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.on('connect', (request, client: Duplex, head: Buffer) => {
    client.on('error', () => {});
    if (!URL.canParse(`https://${request.url}`)) return client.destroy();
    const url = new URL(`https://${request.url}`);
    if (isOpen(url)) return unjudged.emit('connect', request, client, head);
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    // Some clients tunnel plain HTTP too. A TLS handshake starts with this byte.
    return client.once('readable', () => {
      const first = client.read() as Buffer | null;
      if (!first) return;
      client.unshift(first);
      const isTls = first[0] === 0x16;
      const secureContext = isTls ? secureContextFor(signer, hostOf(url)) : undefined;
      const inside = isTls ? new TLSSocket(client, { isServer: true, secureContext }).on('error', () => {}) : client;
      origins.set(inside, isTls ? url.origin : `http://${request.url}`);
      server.emit('connection', inside);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    certificate: signer.certPem,
    problems,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A query may hold a signature. */
const shown = ({ origin, pathname }: URL): string => origin + pathname.slice(0, 100);
