// The OAuth logins of remote MCP servers. The SDK speaks the protocol, and this keeps what it hands over.
import { join } from 'node:path';
import type { OAuthClientProvider, OAuthDiscoveryState } from '@modelcontextprotocol/sdk/client/auth.js';
import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import { rewrite } from '../../config/save-config.ts';
import { readText } from '../../config/text-file.ts';
import { hashOf } from '../../core/hash.ts';

export interface Login {
  redirectUrl: string;
  discovery?: OAuthDiscoveryState;
  client?: OAuthClientInformationMixed;
  tokens?: OAuthTokens;
}

export interface Logins {
  /** The state folder, which no command can see. */
  state: string;
  /** Redacts these values from now on. */
  concealValues(values: readonly string[]): void;
}

/** By its URL and not its name, so that a project cannot have a token sent elsewhere by using the same name. */
const fileOf = (url: string, { state }: Logins): string => join(state, 'mcp-logins', `${hashOf(url)}.json`);

export const saveLogin = (url: string, login: Login, logins: Logins): Promise<void> =>
  rewrite(fileOf(url, logins), 0o600, () => JSON.stringify(login));

/** Keeps a login in memory, and `save`s it whenever it gets tokens. It asks nobody to log in. */
export function providerOf(login: Login, logins: Logins, save: () => Promise<void>): OAuthClientProvider {
  let verifier = '';
  function conceal(): void {
    const { tokens, client } = login;
    logins.concealValues(
      [tokens?.access_token, tokens?.refresh_token, client?.client_secret].flatMap((it) => it ?? []),
    );
  }
  conceal();
  return {
    redirectUrl: login.redirectUrl,
    clientMetadata: {
      client_name: 'Belay',
      redirect_uris: [login.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    discoveryState: () => login.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(login, { discovery }),
    clientInformation: () => login.client,
    saveClientInformation: (client) => void Object.assign(login, { client }),
    tokens: () => login.tokens,
    saveTokens(tokens) {
      login.tokens = tokens;
      conceal();
      return save();
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(given) {
      verifier = given;
    },
    redirectToAuthorization() {},
  };
}

/** What signs requests to a server that the user has logged in to, and renews its tokens. */
export function savedLogin(url: string, logins: Logins): OAuthClientProvider | undefined {
  const read = (): Login | undefined => JSON.parse(readText(fileOf(url, logins)) ?? 'null') ?? undefined;
  const login = read();
  if (!login) return undefined;
  return {
    ...providerOf(login, logins, () => saveLogin(url, login, logins)),
    // Another process may have renewed the tokens, and a refresh token is often good only once.
    tokens() {
      const before = login.tokens?.access_token;
      Object.assign(login, read());
      const { access_token = '', refresh_token = '' } = login.tokens ?? {};
      if (access_token !== before) logins.concealValues([access_token, refresh_token]);
      return login.tokens;
    },
  };
}
