// A POM's extensions can read Maven's settings, so a proxy's password stays out of those too. Maven is given a proxy on
// loopback that passes each request on and logs in for it. Its own password is random, and ends with the fetch.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { splice } from '../../../sandbox/proxy.ts';

export interface Proxy {
  host: string;
  port: number;
  username: string;
  password: string;
}

const CHALLENGE = 'Basic realm="Belay"';

const basic = ({ username, password }: Pick<Proxy, 'username' | 'password'>): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

export async function openProxyRelay(upstream: Proxy): Promise<Proxy & { close(): void }> {
  const { host, port } = upstream;
  const login = { username: 'belay', password: randomUUID() };
  const isOurs = ({ headers }: http.IncomingMessage): boolean => headers['proxy-authorization'] === basic(login);

  const server = http.createServer((request, response) => {
    if (!isOurs(request)) return void response.writeHead(407, { 'proxy-authenticate': CHALLENGE }).end();
    const headers = { ...request.headers, 'proxy-authorization': basic(upstream) };
    const onward = http.request({ host, port, path: request.url, method: request.method, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {}),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (request, client) => {
    client.on('error', () => {});
    if (!isOurs(request)) {
      const head = `Proxy-Authenticate: ${CHALLENGE}\r\nConnection: close\r\nContent-Length: 0`;
      return void client.end(`HTTP/1.1 407 Proxy Authentication Required\r\n${head}\r\n\r\n`);
    }
    const onward = connect(port, host);
    onward.write(
      `CONNECT ${request.url} HTTP/1.1\r\nHost: ${request.url}\r\nProxy-Authorization: ${basic(upstream)}\r\n\r\n`,
    );
    splice(client, onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = { host: '127.0.0.1', port: (server.address() as AddressInfo).port };
  return { ...address, ...login, close: () => server.close().closeAllConnections() };
}
