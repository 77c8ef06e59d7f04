// A CLI's commands can read all that the CLI can. So it gets only a stand-in for its credential, and no network but a
// relay on the host, which puts the real one into its requests for a model's reply.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { messageOf } from '../../core/errors.ts';
import { agentFor, transport } from '../http.ts';
import type { Agent } from './agent.ts';
import { TOKEN_FIELD } from './own-login.ts';

const CREDENTIAL_HEADERS = ['authorization', 'x-api-key'];
/** A CLI reads the kind of a key from its prefix, and a plan and an expiry from the claims of a JWT. */
const PUBLIC_PART = /^(sk-ant-[a-z]{3}\d*-|eyJ[\w-]+\.[\w-]+\.)/;

/** Gives the reason why no more may be sent to the provider, if there is one. */
export type Objection = () => Promise<string | undefined>;

interface Target {
  /** What takes the place of `/v1` in a request's path. */
  root: string;
  paths: readonly string[];
  /** Each credential by its stand-in. */
  credentials: ReadonlyMap<string, string>;
  objection: Objection | undefined;
}

/** Calls `use` with the agent as its sandbox may know it. Without a sandbox there is nothing to keep from a command. */
export async function withRelay<Result>(
  agent: Agent,
  objection: Objection | undefined,
  use: (agent: Agent) => Promise<Result>,
): Promise<Result> {
  const { cli, route, key, borrowed, sandbox } = agent;
  if (!cli.api || !sandbox.confined || !(key || borrowed || route.url)) return use(agent);

  const credentials = new Map<string, string>();
  function standInFor(credential: string): string {
    const standIn = `${PUBLIC_PART.exec(credential)?.[0] ?? ''}stand-in${randomBytes(18).toString('base64url')}`;
    credentials.set(standIn, credential);
    return standIn;
  }
  const standIns = {
    key: key && { ...key, value: standInFor(key.value) },
    borrowed: borrowed?.replace(TOKEN_FIELD, (field, token) => field.replace(token, standInFor(token))),
  };

  const target = { root: cli.api.root(route, borrowed), paths: cli.api.paths, credentials, objection };
  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    forward(request, response, target).catch((error: unknown) => refuse(response, 502, messageOf(error)));
  });
  // Codex tries a WebSocket first, and takes this status to mean that it should use HTTP.
  server.on('upgrade', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 426 Upgrade Required\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await use({ ...agent, ...standIns, relayPort: (server.address() as AddressInfo).port });
  } finally {
    server.close().closeAllConnections();
  }
}

async function forward(request: IncomingMessage, response: ServerResponse, target: Target): Promise<void> {
  const { pathname, search } = new URL(request.url ?? '', 'http://relay');
  // The provider's other paths could make a new key with this one.
  const path = target.paths.find((each) => pathname === `/v1${each}`);
  if (!path) return refuse(response, 404, 'Belay passes on only requests to a model.');

  const { host: _, connection: __, ...headers } = request.headers;
  const given = CREDENTIAL_HEADERS.filter((name) => headers[name]);
  for (const name of given) {
    const [, scheme = '', standIn = ''] = /^(Bearer )?(.*)$/.exec(String(headers[name])) ?? [];
    const credential = target.credentials.get(standIn);
    // Other users of the machine can reach this port, and a command could bring a stranger's key.
    if (!credential && target.credentials.size > 0) return refuse(response, 403, 'Belay did not issue this key.');
    headers[name] = scheme + (credential ?? standIn);
  }
  const objection = await target.objection?.();
  if (objection) return refuse(response, 400, objection);

  const url = new URL(target.root + path + search);
  const onward = transport(url).request(url, { method: request.method, headers, agent: await agentFor(url) });
  response.on('close', () => response.writableFinished || onward.destroy());
  request.pipe(onward.on('error', () => {}));
  const [answer] = (await once(onward, 'response')) as [IncomingMessage];
  response.writeHead(answer.statusCode ?? 502, answer.rawHeaders).flushHeaders();
  pipeline(answer, response, () => {});
}

function refuse(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }));
}
