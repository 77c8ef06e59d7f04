// One MCP server, through the official SDK.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { type OAuthClientProvider, UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { OAuthError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { type CallToolResult, type Tool as Listed, McpError } from '@modelcontextprotocol/sdk/types.js';
import type { McpServerSettings } from '../../config/extension-settings.ts';
import { messageOf, ToolError } from '../../core/errors.ts';
import { scrubbed } from '../../sandbox/environment.ts';
import leash from './leash.sh?raw';

/** A first `npx` has a package to download. */
const START_SECONDS = 120;
const CALL_SECONDS = 120;
const MOST_TOOLS = 2000;
const LAST_WORDS = 500;

export interface Connection {
  tools: Listed[];
  /** Whether the server has died, or can no longer be reached in this session. */
  isLost(): boolean;
  call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult>;
}

export interface Server {
  /** Rejects with the cause where the server does not start. */
  ready: Promise<Connection>;
  close(): Promise<void>;
}

/** The server refused a start or a call, because there is no login or the saved one no longer works. */
export class LoginNeeded extends Error {}

/** A remote server no longer knows the session, as after a restart of its own. It did not take the call. */
export class SessionExpired extends ToolError {}

const isUnauthorized = (error: unknown): boolean =>
  error instanceof UnauthorizedError || error instanceof OAuthError || (error as { code?: unknown }).code === 401;

export function connect(settings: McpServerSettings, folder: string, login?: OAuthClientProvider): Server {
  const { version } = createRequire(import.meta.url)('belay-harness/package.json');
  const client = new Client({ name: 'belay', version });
  const transport = transportFor(settings, folder, login);
  let said = '';
  let isUnreachable = false;
  if (transport instanceof StdioClientTransport) {
    transport.stderr?.on('data', (chunk) => {
      said = (said + chunk).slice(-LAST_WORDS);
    });
  }
  const causeOf = (error: unknown): string => {
    const { cause } = error as Error;
    const lastWords = !client.transport && said.trim();
    return [messageOf(error), cause && messageOf(cause), lastWords].filter(Boolean).join(': ');
  };

  async function call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    // The SDK leaves its listener on the signal, and would cancel this call again at a later abort.
    const options = { signal: AbortSignal.any([signal]), timeout: (settings.timeout || CALL_SECONDS) * 1000 };
    try {
      return (await client.callTool({ name, arguments: args }, undefined, options)) as CallToolResult;
    } catch (error) {
      isUnreachable ||= !settings.command && !signal.aborted && !(error instanceof McpError);
      if (!settings.command && isUnauthorized(error)) throw new LoginNeeded(causeOf(error));
      // The protocol says 404, and many servers answer 400.
      const isRefused = error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400);
      if (isRefused) throw new SessionExpired(`The server refused the call. ${causeOf(error)}`);
      const next = settings.command ? 'The server has stopped. The next call starts it' : 'The next call connects';
      const advice = isLost() ? `\n${next} again.` : '';
      throw new ToolError(`The call failed, and may or may not have had its effect. ${causeOf(error)}${advice}`);
    }
  }

  const isLost = (): boolean => isUnreachable || !client.transport;

  async function start(): Promise<Connection> {
    try {
      await client.connect(transport, { timeout: START_SECONDS * 1000 });
      return { tools: client.getServerCapabilities()?.tools ? await listTools(client) : [], isLost, call };
    } catch (error) {
      const cause = causeOf(error);
      await client.close();
      throw isUnauthorized(error) ? new LoginNeeded(cause) : new Error(cause);
    }
  }
  return { ready: start(), close: () => client.close() };
}

function transportFor(
  { type, command, args = [], env, cwd, url, headers }: McpServerSettings,
  folder: string,
  authProvider: OAuthClientProvider | undefined,
): Transport {
  if (command && !url) {
    const place = resolve(folder, cwd ?? '.');
    if (!existsSync(place)) throw new Error(`its cwd, ${place}, does not exist`);
    return new StdioClientTransport({
      // The server's own PATH need not have it.
      command: existsSync('/bin/bash') ? '/bin/bash' : 'bash',
      args: ['--norc', '--noprofile', '-c', leash, 'belay', command, ...args],
      env: { ...scrubbed(process.env, 'unrestricted'), ...env },
      cwd: place,
      stderr: 'pipe',
    });
  }
  if (!url || command) throw new Error('give it either a command or a url');
  const Remote = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Remote(new URL(url), { requestInit: { headers }, authProvider });
}

async function listTools(client: Client): Promise<Listed[]> {
  const tools: Listed[] = [];
  for (let cursor: string | undefined, pages = 0; pages < MOST_TOOLS && tools.length <= MOST_TOOLS; pages++) {
    const page = await client.listTools({ cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
    if (!cursor) return tools;
  }
  throw new Error(`it lists more than ${MOST_TOOLS} tools`);
}
