import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { type McpServerSettings, mcpServerEntry, mcpServerFields } from './extension-settings.ts';
import { parseJsonc } from './jsonc.ts';
import type { ProjectFile } from './trust.ts';

const LONGEST_TIMEOUT_S = 86_400;

/** Claude Code reads this file's `timeout` as milliseconds, and ignores one below 1,000, which can only mean seconds. */
const timeout = z
  .number()
  .min(0)
  .transform((value) => (value < 1000 ? value : Math.min(value / 1000, LONGEST_TIMEOUT_S)))
  .optional();

/** A project's `.mcp.json`. Other programs read it too, so keys that Belay does not know are passed over. */
export function parseMcpServers({ path, text }: ProjectFile): Record<string, McpServerSettings> {
  const entry = mcpServerEntry(mcpServerFields.unwrap().extend({ timeout }));
  const schema = z.object({ mcpServers: z.record(z.string(), entry).default({}) });
  return parseJsonc(text, path, schema).mcpServers;
}

/** With `${NAME}` and `${NAME:-default}` filled in, so that no key has to stand in a config. */
export function withVariables(settings: McpServerSettings, env: NodeJS.ProcessEnv): McpServerSettings {
  if (settings.problem) throw new UsageError(`its entry has a fault (${settings.problem})`);
  const expand = (text: string): string =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const value = env[name] || fallback;
      if (value === undefined) throw new UsageError(`it needs the variable ${name}, which is not set`);
      return value;
    });
  return JSON.parse(JSON.stringify(settings), (_, value) => (typeof value === 'string' ? expand(value) : value));
}
