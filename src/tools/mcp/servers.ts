import { setTimeout as sleep } from 'node:timers/promises';
import type { Tool as Listed } from '@modelcontextprotocol/sdk/types.js';
import type { McpServerSettings } from '../../config/extension-settings.ts';
import { withVariables } from '../../config/mcp-servers.ts';
import type { Warn } from '../../config/warning.ts';
import { messageOf, ToolError } from '../../core/errors.ts';
import { givenSchema } from '../given-schema.ts';
import { onDemand } from '../on-demand.ts';
import { type OutsideTool, toolName } from '../outside.ts';
import type { GivenSchema, JsonSchema, Tool } from '../tool.ts';
import { connect, LoginNeeded } from './connect.ts';
import { type Logins, savedLogin } from './logins.ts';
import { outputOf } from './output.ts';
import { type Restarting, restarting } from './restarting.ts';

const WAIT_SECONDS = 3;
/** Beyond this, about 2,000 tokens on every request, schemas are loaded on demand. */
const MOST_CHARACTERS = 8000;

const RESTARTED = 'The server had stopped and was started again, so it has lost what it held from earlier calls';
const RECONNECTED = 'This is a new session with the server, so it may have lost what it held from earlier calls';

export interface McpServers {
  /** The same list every time, so that a conversation's opening holds. */
  tools: Promise<OutsideTool[]>;
  /** Each tool by itself, once every server has started or failed. */
  everyTool(): Promise<OutsideTool[]>;
  close(): Promise<void>;
}

export interface McpHost {
  folder: string;
  env: NodeJS.ProcessEnv;
  warn: Warn;
  logins: Logins;
}

/** Starts the servers, and returns at once. One that is slow or broken is a warning. */
export function startServers(all: [string, McpServerSettings][], { folder, env, warn, logins }: McpHost): McpServers {
  const servers: Restarting[] = [];
  const starting = new Set(all.map(([name]) => name));
  const toolsOf = new Map<string, OutsideTool[]>();
  const known = (): OutsideTool[] => distinct(all.flatMap(([name]) => toolsOf.get(name) ?? []));
  let isClosed = false;

  async function start(name: string, settings: McpServerSettings): Promise<void> {
    try {
      const filled = withVariables(settings, env);
      const open = () => connect(filled, folder, filled.url ? savedLogin(filled.url, logins) : undefined);
      const server = restarting(open, filled, folder);
      servers.push(server);
      toolsOf.set(name, outsideTools(name, settings, await server.tools, server));
    } catch (error) {
      const needsLogin = `it wants a login. Run \`belay mcp-login ${name}\`, or check its "headers". An open chat then needs /refresh.`;
      const cause = error instanceof LoginNeeded ? needsLogin : messageOf(error);
      if (!isClosed) warn(`The MCP server ${name} did not start: ${cause}`);
    }
    starting.delete(name);
  }

  const starts = all.map(([name, settings]) => ({ settings, started: start(name, settings) }));

  async function offer(): Promise<OutsideTool[]> {
    const patience = ({ wait = WAIT_SECONDS }: McpServerSettings): Promise<void> =>
      sleep(wait * 1000, undefined, { ref: false });
    await Promise.all(starts.map(({ settings, started }) => Promise.race([started, patience(settings)])));
    if (isClosed) return [];
    for (const name of starting) warn(`The MCP server ${name} is slow to start. Its tools can be used once it has.`);
    const isFew = JSON.stringify(known()).length <= MOST_CHARACTERS;
    if (isFew && starting.size === 0) return known();
    const names = all.map(([name]) => name).filter((name) => starting.has(name) || toolsOf.has(name));
    const about = `the tools of these MCP servers: ${names.join(', ')}`;
    return [...(isFew ? known() : []), ...onDemand({ prefix: 'mcp', about, known, starting })];
  }

  return {
    tools: offer(),
    everyTool: () => Promise.all(starts.map(({ started }) => started)).then(known),
    async close() {
      isClosed = true;
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}

function outsideTools(
  server: string,
  { autoApprove = [], command }: McpServerSettings,
  tools: Listed[],
  connection: Restarting,
): OutsideTool[] {
  const afterRestart = command ? RESTARTED : RECONNECTED;

  function explain(error: unknown): never {
    if (!(error instanceof LoginNeeded)) throw error;
    const advice = `Ask the user to run \`belay mcp-login ${server}\`, and then call it again.`;
    throw new ToolError(`The server refused the call, because it wants a new login. ${advice}`);
  }

  return tools.map(({ name, description = '', inputSchema, annotations }) => {
    const { $schema: _, ...parameters } = inputSchema as JsonSchema;
    const tool: Tool<GivenSchema> = {
      description,
      parameters: givenSchema({ properties: {}, ...parameters }),
      effect(args) {
        const changed = connection.changedScript();
        const restart = changed ? `, after restarting it outside the sandbox though ${changed} has changed` : '';
        return {
          kind: 'mcp',
          name: `${server}__${name}`,
          granted: autoApprove.includes(name) || autoApprove.includes('*'),
          guarded: changed !== undefined,
          title: `Call ${name} on the MCP server ${server}${restart}`,
          detail: JSON.stringify(args, null, 2),
        };
      },
      async execute(args, { blobs }, { signal }) {
        const { result, wasRestarted } = await connection.call(name, args, signal).catch(explain);
        return { ...(await outputOf(result, blobs)), note: wasRestarted ? afterRestart : undefined };
      },
    };
    return {
      name: toolName(`${server}__${name}`),
      tool,
      kind: 'mcp',
      access: annotations?.readOnlyHint ? 'read' : 'change',
    };
  });
}

/** Names such as `a.b` and `a_b` come out alike, and a provider refuses two tools of one name. */
function distinct(tools: OutsideTool[]): OutsideTool[] {
  const taken = new Set<string>();
  return tools.map((each) => {
    let { name } = each;
    for (let n = 2; taken.has(name); n++) name = toolName(`${each.name}_${n}`);
    taken.add(name);
    return { ...each, name };
  });
}
