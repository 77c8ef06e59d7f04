import { reportInterruption } from './agent.ts';
import type { Conversation } from './conversation.ts';
import type { Ending, Finish, Interruption, StopCause } from './events.ts';
import type { Attachment, ToolCall } from './messages.ts';
import { passOnNotes } from './notes.ts';
import { Halt, type Run } from './run.ts';
import type { Sighting, ToolResult } from './tool-result.ts';
import type { Toolbox } from './toolbox.ts';

export interface Role {
  name: string;
  instructions: string;
  tools: readonly string[];
  /** The tool whose arguments are the role's result. A role without one ends in text. */
  resultTool?: string | undefined;
  /** Whether a person's messages reach it in the middle of a turn. */
  steerable?: boolean;
  /** A conversation keeps the instructions and tools that it was opened with, until this changes. */
  edition?: string | undefined;
}

export interface Limits {
  /** Replies in one turn. */
  maxRounds: number;
  /** Tokens in the whole run. */
  maxTokens?: number | undefined;
  /** US dollars in the whole run. */
  maxCost?: number | undefined;
  /** Subagents at work at once. Without any, there is no `delegate`. */
  maxSubagents?: number | undefined;
  /** The tokens at which a conversation is compacted, if that comes before its window is full. */
  compactAt?: number | 'never' | undefined;
}

/** A person's message as the model gets it. */
export interface Heard {
  text: string;
  attachments?: Attachment[] | undefined;
  /** The files that it shows. */
  seen?: Sighting[] | undefined;
  /** Why the model is not to get it. */
  refusal?: string | undefined;
}

/** One prompt to a role, and all that follows until an ending. */
export interface Turn {
  run: Run;
  /** The step that the turn belongs to. */
  key: string;
  role: Role;
  conversation: Conversation;
  prompt: string;
  attachments?: Attachment[] | undefined;
  /** The person's own words, and the files that they attached, where the prompt has more than those words. */
  said?: { typed: string; seen: Sighting[] | undefined } | undefined;
  /** Prepares a message that comes in the middle of the turn. `key` is the same whenever a replay comes to it. */
  hear?: ((text: string, key: string) => Promise<Heard>) | undefined;
  toolbox: Toolbox;
  /** The role and its tools anew, if they have changed since the last look. */
  recast?(): Promise<Pick<Turn, 'role' | 'toolbox'> | undefined>;
  /**
   * Stores the workspace's files, so that a machine which reads of a change in the journal can also get that change.
   */
  checkpoint?: (() => Promise<void>) | undefined;
  limits: Limits;
  /** The run whose tokens and cost the limits hold for. Default: this one. */
  payer?: Run | undefined;
  /** Streamed text, for screens only. */
  onText(text: string): void;
  onThinking?: ((text: string) => void) | undefined;
}

/** What answers for a role. It takes a prompted turn, from wherever the journal left it, to an ending. */
export type Backend = (turn: Turn) => Promise<Ending>;

/** Begins a turn or goes on with it. An ending from outside the model pauses the run. */
export async function takeTurn(backend: Backend, turn: Turn): Promise<Finish> {
  const { run, conversation, attachments } = turn;
  const at = { conversation: conversation.name };
  await open(turn);
  if (conversation.agent) await reportInterruption(turn, conversation.agent);
  if (conversation.turn.key !== turn.key) {
    const { key, prompt: text, said } = turn;
    const named = turn.toolbox.seenIn?.(said?.typed ?? text);
    const seen = said?.seen?.length ? [...(named ?? []), ...said.seen] : named;
    await run.journal.append({ type: 'prompted', ...at, turn: key, text, typed: said?.typed, attachments, seen });
  }
  if (isFinish(conversation.turn.ending)) return conversation.turn.ending;

  if (conversation.unanswered.length === 0) await passOnNotes(run.journal, conversation);
  const ending = await backend(turn);
  await run.journal.append({ type: 'ended', ...at, ending });
  if (isFinish(ending)) return ending;
  throw new Halt({ state: 'paused', cause: causeOf(ending), reason: ending.reason });
}

function causeOf({ kind, isQuota }: Interruption): StopCause {
  if (isQuota) return 'quota';
  return kind === 'cancelled' ? 'interrupted' : kind;
}

/** Records the role's instructions and tools again if they have changed since the conversation was opened. */
export async function open(turn: Turn): Promise<void> {
  Object.assign(turn, await turn.recast?.());
  const { run, conversation, toolbox } = turn;
  const { name: role, instructions, edition } = turn.role;
  if (conversation.opening && conversation.edition === edition) return;
  const opening = { role, instructions, tools: toolbox.specs, edition };
  await run.journal.append({ type: 'opened', conversation: conversation.name, ...opening });
}

/** Ends a turn that was cut short, without a model, because the person has gone on to something else. */
export const setAside: Backend = async ({ run, conversation, toolbox }) => {
  for (const call of [...conversation.unanswered]) {
    const result = conversation.started === call.id ? await toolbox.salvage(call) : dropped(run, call, 'the user');
    await run.journal.append({ type: 'call-finished', conversation: conversation.name, call: call.id, result });
  }
  return { kind: 'gave-up', reason: 'interrupted' };
};

/** The result of a call that was not made because a person asked for something else first. */
export function dropped({ journal }: Run, { id }: ToolCall, by: string): ToolResult {
  const hasBegun = journal.all('child-started').some(({ call }) => call === id);
  const outcome = hasBegun ? 'Its subagents may have done part of the work' : 'Not run';
  return { failed: true, text: `${outcome}: interrupted by ${by}.`, ...(!hasBegun && { notRun: 'skipped' }) };
}

const isFinish = (ending: Ending | undefined): ending is Finish =>
  ending?.kind === 'answered' || ending?.kind === 'gave-up' || ending?.kind === 'stuck';
