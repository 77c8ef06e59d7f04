// Logs in to a remote MCP server through the user's browser, which comes back to a port on this machine.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth } from '@modelcontextprotocol/sdk/client/auth.js';
import type { McpServerSettings } from '../../config/extension-settings.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { connect } from './connect.ts';
import { type Login, type Logins, providerOf, saveLogin } from './logins.ts';

const PATIENCE_MINUTES = 10;

/** Shows the address to open, and waits for the browser. An earlier login stays until this one has succeeded. */
export async function logIn(
  settings: McpServerSettings & { url: string },
  logins: Logins,
  show: (address: string) => void,
): Promise<void> {
  const { url } = settings;
  const state = randomUUID();
  const callback = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
    if (query.get('state') !== state) return void response.writeHead(404).end();
    response.end('You can close this page and go back to Belay.', () => callback.emit('answered', query));
  });
  await once(callback.listen(0, '127.0.0.1'), 'listening');
  const login: Login = { redirectUrl: `http://127.0.0.1:${(callback.address() as AddressInfo).port}/callback` };
  let address: URL | undefined;
  const provider = {
    ...providerOf(login, logins, () => saveLogin(url, login, logins)),
    state: () => state,
    redirectToAuthorization(given: URL) {
      address = given;
    },
  };

  try {
    // The server's refusal says where to log in.
    const server = connect(settings, '/', provider);
    const refusal = await server.ready.then(() => 'it asks for no login', messageOf).finally(server.close);
    if (!address) throw new Error(refusal);
    if (!/^https?:$/.test(address.protocol)) throw new Error('its login page is not on the web');
    const answered = once(callback, 'answered', { signal: AbortSignal.timeout(PATIENCE_MINUTES * 60_000) });
    show(address.href);
    const [query] = (await answered.catch(() => {
      throw new Error(`no browser came back in ${PATIENCE_MINUTES} minutes`);
    })) as [URLSearchParams];
    const authorizationCode = query.get('code');
    if (!authorizationCode) throw new Error(query.get('error_description') ?? query.get('error') ?? 'it gave no code');
    await auth(provider, { serverUrl: url, authorizationCode });
  } catch (error) {
    throw new UserError(`Could not log in to ${new URL(url).origin}: ${messageOf(error)}`);
  } finally {
    callback.close().closeAllConnections();
  }
}
