import { once } from 'node:events';
import http from 'node:http';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { generateCa } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { secureContextFor } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import { onTestFinished } from 'vitest';
import { folder } from '../../support/files.ts';

/**
 * The variables that make a scripted model answer in place of any provider, by way of a proxy on loopback.
 * `renewed` is what it gives for a refresh token.
 */
export async function inPlaceOfEveryHost(model, renewed = {}) {
  const authority = { ...generateCa(), leafCerts: new Map(), secureContexts: new Map() };
  const proxy = http.createServer((request, response) => {
    const { method, url, headers } = request;
    if (url === '/oauth/token') return response.end(JSON.stringify(renewed));
    const onward = http.request(model.url + url.replace('/backend-api/codex', '/v1'), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  proxy.on('connect', ({ url }, client) => {
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    const secureContext = secureContextFor(authority, url.split(':')[0]);
    proxy.emit('connection', new TLSSocket(client, { isServer: true, secureContext }));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  const certificate = join(folder({ 'ca.pem': authority.certPem }), 'ca.pem');
  return {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NODE_EXTRA_CA_CERTS: certificate,
    SSL_CERT_FILE: certificate,
  };
}
