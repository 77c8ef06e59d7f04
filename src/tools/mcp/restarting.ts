// An MCP server that is started again when a call finds it dead. A call that it may have taken is never sent twice.
import { statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { CallToolResult, Tool as Listed } from '@modelcontextprotocol/sdk/types.js';
import type { McpServerSettings } from '../../config/extension-settings.ts';
import { messageOf, ToolError } from '../../core/errors.ts';
import { isWithin } from '../../sandbox/paths.ts';
import { type Connection, LoginNeeded, type Server, SessionExpired } from './connect.ts';

export interface Restarting {
  /** As the server listed them at its first start. Rejects with the cause where it does not start. */
  tools: Promise<Listed[]>;
  /** If the next call would restart the server: a file of the project that its command names, and that has changed. */
  changedScript(): string | undefined;
  call(
    name: string,
    args: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<{ result: CallToolResult; wasRestarted: boolean }>;
  close(): Promise<void>;
}

export function restarting(open: () => Server, settings: McpServerSettings, folder: string): Restarting {
  const { command, args: words = [], cwd = '.' } = settings;
  const named = command ? [command, ...words].map((word) => resolve(folder, cwd, word)) : [];
  const scripts = named.filter((path) => isWithin(folder, path));
  let stamps = scripts.map(stampOf);
  let server = open();
  let connection: Connection | undefined;
  let restart: Promise<Connection> | undefined;
  let isClosed = false;

  async function startAgain(): Promise<Connection> {
    await server.close();
    if (isClosed) throw new ToolError('The server has been closed.');
    try {
      stamps = scripts.map(stampOf);
      server = open();
      connection = await server.ready;
      return connection;
    } catch (error) {
      if (error instanceof LoginNeeded) throw error;
      const problem = command ? 'had stopped, and did not start again' : 'cannot be reached';
      throw new ToolError(`The server ${problem}: ${messageOf(error)}`);
    }
  }

  /** Subagents may find the same server dead at once. */
  function restarted(): Promise<Connection> {
    restart ??= startAgain().finally(() => {
      restart = undefined;
    });
    return restart;
  }

  return {
    tools: server.ready.then((first) => {
      connection = first;
      return first.tools;
    }),
    changedScript() {
      const changed = connection?.isLost() && scripts.find((path, at) => stampOf(path) !== stamps[at]);
      return changed ? relative(folder, changed) : undefined;
    },
    async call(name, args, signal) {
      if (connection && !connection.isLost()) {
        try {
          return { result: await connection.call(name, args, signal), wasRestarted: false };
        } catch (error) {
          if (!(error instanceof SessionExpired)) throw error;
        }
      }
      return { result: await (await restarted()).call(name, args, signal), wasRestarted: true };
    },
    close() {
      isClosed = true;
      return server.close();
    },
  };
}

function stampOf(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.ctimeMs : undefined;
  } catch {
    return undefined; // The word is no path.
  }
}
