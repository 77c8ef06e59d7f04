import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { logIn } from '../../../src/tools/mcp/log-in.ts';
import { startServers } from '../../../src/tools/mcp/servers.ts';
import { sendJson } from '../../models/harness.ts';
import { folder } from '../../support/files.ts';

/** An MCP server that is its own authorization server. Each token works until `expire`, and each refresh token once. */
async function guardedServer() {
  let [issued, valid, challenge] = [0, undefined, undefined];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, origin);
    const body = await text(request);
    const send = (value, status = 200) => sendJson(response, status, value);
    if (pathname === '/resource') return send({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    if (pathname === '/register') return send({ ...JSON.parse(body), client_id: 'belay' });
    if (pathname === '/authorize') {
      challenge = query.get('code_challenge');
      return response
        .writeHead(302, { location: `${query.get('redirect_uri')}?code=c&state=${query.get('state')}` })
        .end();
    }
    if (pathname === '/token') {
      const form = new URLSearchParams(body);
      const proof = createHash('sha256')
        .update(form.get('code_verifier') ?? '')
        .digest('base64url');
      if (proof !== challenge && form.get('refresh_token') !== `refresh-${issued}`)
        return send({ error: 'invalid_grant' }, 400);
      valid = `access-${++issued}`;
      return send({ token_type: 'Bearer', access_token: valid, refresh_token: `refresh-${issued}` });
    }
    if (pathname !== '/mcp' || request.method !== 'POST') return send({}, pathname === '/mcp' ? 405 : 404);
    if (request.headers.authorization !== `Bearer ${valid}`) {
      return response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${origin}/resource"` }).end();
    }
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const greeting = { ...params, capabilities: { tools: {} }, serverInfo: { name: 'tracker', version: '1' } };
    const result = method === 'initialize' ? greeting : { tools: [{ name: 'find', inputSchema: { type: 'object' } }] };
    send({ jsonrpc: '2.0', id, result });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  function expire({ forGood } = {}) {
    valid = 'none';
    if (forGood) issued++;
  }
  return { url: `${origin}/mcp`, expire };
}

it('asks for a login, keeps it private, renews it, and asks again once it is revoked', async () => {
  const { url, expire } = await guardedServer();
  const concealed = [];
  const logins = { state: folder(), concealValues: (values) => concealed.push(...values) };
  async function start() {
    const warnings = [];
    const servers = startServers([['tracker', { url }]], {
      folder: '/',
      env: {},
      logins,
      warn: (it) => warnings.push(it),
    });
    const tools = await servers.everyTool();
    await servers.close();
    return [...tools.map(({ name }) => name), ...warnings.filter((warning) => !warning.includes('slow'))];
  }
  const asking = [expect.stringContaining('belay mcp-login tracker')];
  expect(await start()).toEqual(asking);

  await logIn({ url }, logins, async (address) => {
    await fetch(`${new URL(address).searchParams.get('redirect_uri')}?error=stray&state=other`);
    await fetch(address).catch(() => {});
  });
  expect(await start()).toEqual(['tracker__find']);
  for (const _ of [1, 2]) {
    expire();
    expect(await start()).toEqual(['tracker__find']);
  }
  expect(concealed).toEqual(expect.arrayContaining(['access-3', 'refresh-3']));
  const saved = join(logins.state, 'mcp-logins');
  expect(readdirSync(saved).map((name) => statSync(join(saved, name)).mode & 0o777)).toEqual([0o600]);

  const open = startServers([['tracker', { url }]], { folder: '/', env: {}, logins, warn() {} });
  onTestFinished(() => open.close());
  const [{ tool }] = await open.everyTool();
  const call = () => tool.execute({}, {}, { signal: new AbortController().signal });
  expire({ forGood: true });
  expect(await start()).toEqual(asking);
  // The first call is refused in its session, and the second while it connects again.
  for (const _ of [1, 2]) await expect(call()).rejects.toThrow('Ask the user to run `belay mcp-login tracker`');
  await logIn({ url }, logins, (address) => fetch(address).catch(() => {}));
  expect(await call()).toMatchObject({ failed: false });
});
