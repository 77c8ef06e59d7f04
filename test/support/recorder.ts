import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { generateCa } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { mintLeafCert } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import { onTestFinished } from 'vitest';
import { folder } from './files.ts';

/** A server on loopback that keeps all that it is sent. `files` and `redirects` are by path. */
export async function recorder({ tls = false, files = {}, redirects = {} } = {}) {
  const authority = tls && { ...generateCa(), leafCerts: new Map() };
  const leaf = tls && mintLeafCert(authority, '127.0.0.1');
  const server = tls ? https.createServer({ cert: leaf.certPem, key: leaf.keyPem }) : http.createServer();
  const requests = [];
  server.on('request', async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ line: `${method} ${url}`, headers, body: (await request.toArray()).join('') });
    if (redirects[url]) response.writeHead(302, { location: redirects[url] }).end();
    else response.writeHead(files[url] === undefined ? 404 : 200).end(files[url]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`,
    certificateFile: tls && join(folder({ 'ca.pem': authority.certPem }), 'ca.pem'),
    requests,
  };
}
