import * as z from 'zod';
import { ruleFrom } from '../sandbox/allowlist.ts';

const name = z.string().trim().min(1);
const variables = z.record(name, z.string()).optional();
const seconds = z.number().min(0).max(86_400).optional();
const address = z.url({ protocol: /^https?$/ }).optional();

export const mcpServerFields = z.object({
  /** Needed only for `sse`, since `command` or `url` tells the others apart. */
  type: z.enum(['stdio', 'http', 'streamable-http', 'sse']).optional(),
  command: name.optional(),
  args: z.array(z.string()).optional(),
  env: variables,
  cwd: name.optional(),
  url: name.optional(),
  headers: variables,
  /** The server's own names of the tools that run unasked, or `*`. */
  autoApprove: z.array(name).optional(),
  /** For one call. */
  timeout: seconds,
  /** How long the first message waits for the server to start. */
  wait: seconds,
  disabled: z.boolean().optional(),
});

/** The config's keys that give a chat more to know and to use. */
export const extensionSettings = z.strictObject({
  instructionFiles: z.array(name).optional(),
  extraInstructionFiles: z.array(name).optional(),
  web: z
    .strictObject({
      fetch: z.boolean().optional(),
      allowedHosts: z.array(name.refine(ruleFrom, 'Give a host, not a URL: example.com or *.example.com')).optional(),
      privateHosts: z.array(name.refine(ruleFrom, 'Give a host, not a URL: localhost:3000 or wiki.lan')).optional(),
      searxngUrl: address,
      ollamaUrl: address,
    })
    .optional(),
  mcpServers: z.record(name, mcpServerFields.strict()).optional(),
});

export type McpServerSettings = z.infer<typeof mcpServerFields>;
