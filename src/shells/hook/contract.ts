// What each agent sends to a hook, and the answer that it understands.
import * as z from 'zod';
import type { Agent } from '../../config/stop-hook/agents.ts';
import { UsageError } from '../../core/errors.ts';
import type { Reply } from '../../workflows/hook/session.ts';

const text = z.string().min(1).optional().catch(undefined);

const eventSchema = z.object({
  session_id: text,
  conversation_id: text,
  cwd: text,
  workspace_roots: z.array(z.string()).optional().catch(undefined),
  status: text,
  cursor_version: text,
});

export interface HookEvent {
  session: string;
  /** Where the agent works. Only Cursor has several. */
  folders: string[];
  /** Cursor also runs the hooks in Claude Code's settings. */
  isFromCursor: boolean;
  /** Cursor also calls its stop hook when the person has interrupted the agent, or the agent has failed. */
  isCutShort: boolean;
}

function parsedOrNot(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    return undefined;
  }
}

export function readEvent(input: string): HookEvent {
  const { data } = eventSchema.safeParse(parsedOrNot(input));
  const session = data?.conversation_id ?? data?.session_id;
  if (!data || !session) throw new UsageError("The hook's input is not a JSON object that names a session.");
  const { workspace_roots: roots = [], cwd = process.cwd(), status = 'completed' } = data;
  return {
    session,
    folders: roots.length > 0 ? roots : [cwd],
    isFromCursor: data.cursor_version !== undefined,
    isCutShort: status !== 'completed',
  };
}

/** Codex fails a hook whose answer has any other key. */
export function answerFor({ name }: Agent, { toAgent, toPerson }: Reply): object {
  if (name === 'cursor') return { followup_message: toAgent };
  const block = toAgent && { decision: name === 'gemini' ? 'deny' : 'block', reason: toAgent };
  return { ...block, systemMessage: toPerson };
}
