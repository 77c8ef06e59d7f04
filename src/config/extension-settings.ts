import * as z from 'zod';
import { ruleFrom } from '../sandbox/allowlist.ts';

const name = z.string().trim().min(1);
const variables = z.record(name, z.string()).optional();
const seconds = z.number().min(0).max(86_400).optional();
const address = z.lazy(() => z.url({ protocol: /^https?$/ })).optional();

export const mcpServerFields = z.lazy(() =>
  z.object({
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
  }),
);

/** `problem` stands in for an entry that cannot be used. */
export type McpServerSettings = z.infer<typeof mcpServerFields> & { problem?: string };

/** A fault in one server's entry costs only that server. Zod gives no context when it writes the JSON Schema. */
export const mcpServerEntry = (fields: z.ZodType<McpServerSettings>): z.ZodType<McpServerSettings> =>
  fields.catch((context) => context && { problem: context.error.issues.map(inWords).join('; ') });

const inWords = ({ path, message }: z.core.$ZodIssue): string =>
  path.length > 0 ? `${path.join('.')}: ${message}` : message;

const hook = z.lazy(() =>
  z.strictObject({
    type: z.enum(['command']).optional(),
    command: name,
    timeout: z.number().positive().optional(),
    /** A rule such as `Bash(git push *)`, which a call must fit as well as the matcher. */
    if: name.optional(),
    statusMessage: z.string().optional(),
    /** It is waited for all the same, but decides nothing. */
    async: z.boolean().optional(),
    /** Says where one of the user's own hooks runs. A project's always runs in the sandbox. */
    sandbox: z.boolean().optional(),
  }),
);

function isMatcher(text: string): boolean {
  try {
    return text === '*' || Boolean(new RegExp(text));
  } catch {
    return false;
  }
}

const hookGroups = z
  .lazy(() =>
    z.array(
      z.strictObject({
        matcher: z.string().refine(isMatcher, 'Give names such as Edit|Write, or a regular expression').optional(),
        hooks: z.array(hook),
      }),
    ),
  )
  .optional();

/** In the shape that Claude Code has them. */
export const hookSettings = z.lazy(() =>
  z.strictObject({
    SessionStart: hookGroups,
    UserPromptSubmit: hookGroups,
    PreToolUse: hookGroups,
    PostToolUse: hookGroups,
    Stop: hookGroups,
  }),
);

export type HookSettings = z.infer<typeof hookSettings>;
export type HookCommand = z.infer<typeof hook>;

/** The config's keys that give a chat more to know and to use. */
export const extensionSettings = z.lazy(() =>
  z.strictObject({
    instructionFiles: z.array(name).optional(),
    extraInstructionFiles: z.array(name).optional(),
    web: z
      .lazy(() =>
        z.strictObject({
          fetch: z.boolean().optional(),
          allowedHosts: z
            .array(name.refine(ruleFrom, 'Give a host, not a URL: example.com or *.example.com'))
            .optional(),
          privateHosts: z.array(name.refine(ruleFrom, 'Give a host, not a URL: localhost:3000 or wiki.lan')).optional(),
          searxngUrl: address,
          ollamaUrl: address,
        }),
      )
      .optional(),
    mcpServers: z.lazy(() => z.record(name, mcpServerEntry(mcpServerFields.unwrap().strict()))).optional(),
    hooks: hookSettings.optional(),
  }),
);
