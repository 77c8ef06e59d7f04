import { type Backend, dropped, type Heard, open, type Turn } from './backend.ts';
import { Context } from './context.ts';
import { withUniqueIds } from './conversation.ts';
import { ProviderError } from './errors.ts';
import type { Ending, EntryOf } from './events.ts';
import { type ToolCall, totalTokens } from './messages.ts';
import type { Model } from './model.ts';
import { passOnNotes } from './notes.ts';
import cutCall from './prompts/cut-call.md?raw';
import cutText from './prompts/cut-text.md?raw';
import emptyReply from './prompts/empty-reply.md?raw';
import repeating from './prompts/repeating.md?raw';
import resultMissing from './prompts/result-missing.md?raw';
import withheld from './prompts/withheld.md?raw';
import { fill } from './template.ts';
import type { ToolResult } from './tool-result.ts';

const REPEATS_TO_NUDGE = 3;
const REPEATS_TO_STOP = 5;
const REMINDERS = 2;
const CANCELLED: Ending = { kind: 'cancelled', reason: 'interrupted' };
const DENIED = 'The user denied this call.';

/** The model and the tools take turns until a named ending. Every decision is read from the journal. */
export const circuit =
  (model: Model): Backend =>
  async (turn) => {
    const context = new Context(model, turn);
    for (;;) {
      await answerCalls(turn);
      if (turn.run.signal.aborted) return CANCELLED;
      await open(turn);
      await interject(turn);
      const ending = conclusion(turn) ?? limit(turn) ?? (await consultModel(context, turn));
      if (ending) return ending;
    }
  };

async function answerCalls(turn: Turn): Promise<void> {
  const { run, conversation } = turn;
  for (const call of [...conversation.unanswered]) {
    if (run.signal.aborted) return;
    await open(turn);
    const result = await resultOf(call, turn);
    await run.journal.append({ type: 'call-finished', conversation: conversation.name, call: call.id, result });
  }
}

async function resultOf(call: ToolCall, turn: Turn): Promise<ToolResult> {
  const { run, conversation, toolbox } = turn;
  if (conversation.started === call.id) return toolbox.salvage(call);
  if (conversation.turn.conclusion)
    return { failed: true, text: 'Not run: the turn had already ended.', notRun: 'skipped' };
  if (steering(turn).length > 0) return dropped(run, call, 'a message from the user');

  const { question, remember, readOnly, execute } = await toolbox.prepare(call);
  if (question) {
    const { choice, text } = await run.gate(
      { ...question, takesText: ['deny'] },
      { key: `${conversation.name}/${call.id}` },
    );
    if (choice === 'always') await remember?.();
    else if (choice !== 'approve') return { failed: true, text: `${DENIED} ${text ?? ''}`.trim(), notRun: 'denied' };
  }
  // Intent before effect. A read-only call needs no record, since running it again does no harm.
  if (readOnly) return execute(run.signal);
  await run.journal.append({ type: 'call-started', conversation: conversation.name, call: call.id });
  const result = await execute(run.signal);
  await turn.checkpoint?.();
  return result;
}

function steering({ run, role }: Turn): EntryOf<'message'>[] {
  return role.steerable ? run.pendingRequests().filter((request) => request.type === 'message') : [];
}

/** Passes on what a person has said meanwhile, or else nudges a model that has strayed. */
async function interject(turn: Turn): Promise<void> {
  const prompted = { type: 'prompted', conversation: turn.conversation.name } as const;
  await passOnNotes(turn.run.journal, turn.conversation);
  for (const { text, attachments, seq } of steering(turn)) {
    const heard: Heard = (await turn.hear?.(text, `message#${seq}`)) ?? { text };
    if (heard.refusal) await turn.run.journal.append({ type: 'notice', text: heard.refusal });
    const images = heard.attachments?.length ? [...(attachments ?? []), ...heard.attachments] : attachments;
    const typed = heard.text === text ? undefined : text;
    const passed = heard.refusal ? { text: fill(withheld), typed } : { ...heard, typed, attachments: images };
    await turn.run.journal.append({ ...prompted, ...passed, request: seq });
  }
  const { messages, turn: state } = turn.conversation;
  // News must not bring back a model that has finished.
  if (messages.at(-1)?.role !== 'assistant' && !state.conclusion && state.repeat.count < REPEATS_TO_NUDGE) {
    await turn.toolbox.tellNews?.(async (text) => void (await turn.run.journal.append({ ...prompted, text })));
  }
  const text = nudge(turn);
  if (text) await turn.run.journal.append({ ...prompted, text });
}

function nudge({ role, conversation: { messages, turn } }: Turn): string | undefined {
  const last = messages.at(-1);
  if (turn.conclusion) return undefined;
  if (last?.role === 'tool' && turn.repeat.count === REPEATS_TO_NUDGE) return fill(repeating, turn.repeat);
  if (last?.role !== 'assistant') return undefined;
  if (last.cut === 'call') return fill(cutCall);
  if (role.resultTool)
    return turn.textReplies <= REMINDERS ? fill(resultMissing, { tool: role.resultTool }) : undefined;
  if (turn.unfinished === 0 || turn.unfinished > REMINDERS) return undefined;
  return fill(last.text.trim() ? cutText : emptyReply);
}

function conclusion({ role, conversation: { messages, turn } }: Turn): Ending | undefined {
  const last = messages.at(-1);
  if (turn.conclusion) return turn.conclusion;
  if (last?.role === 'tool' && turn.repeat.count >= REPEATS_TO_STOP) {
    return { kind: 'stuck', reason: `it made the same ${last.name} call ${turn.repeat.count} times in a row` };
  }
  if (last?.role !== 'assistant') return undefined;
  if (role.resultTool) return { kind: 'stuck', reason: `it never called ${role.resultTool}, even when reminded` };
  if (turn.unfinished > 0) {
    const fault = last.cut ? 'cut off by the output limit' : 'empty';
    return { kind: 'stuck', reason: `its reply was ${fault}, even when it was asked to go on` };
  }
  return { kind: 'answered', text: turn.answer };
}

function limit({
  run,
  payer = run,
  conversation,
  limits: { maxRounds, maxTokens, maxCost },
}: Turn): Ending | undefined {
  if (conversation.turn.rounds >= maxRounds) {
    return { kind: 'round-limit', reason: `round limit: ${maxRounds} replies in one turn (maxRounds)` };
  }
  if (maxTokens !== undefined && totalTokens(payer.journal.usage) >= maxTokens) {
    return { kind: 'cost-limit', reason: `token limit: the run has used its ${maxTokens} tokens (--max-tokens)` };
  }
  const { cost } = payer.journal.usage;
  if (maxCost !== undefined && cost === undefined && maxTokens === undefined) {
    return {
      kind: 'cost-limit',
      reason:
        'cost limit: the price is unknown, so --max-cost cannot hold. Add --max-tokens, or a "price" in the config',
    };
  }
  if (maxCost !== undefined && cost !== undefined && cost >= maxCost) {
    return { kind: 'cost-limit', reason: `cost limit: the run has spent its $${maxCost} (--max-cost)` };
  }
  return undefined;
}

/** Stores the model's next reply, or gives the ending that prevented it. */
async function consultModel(context: Context, { run, role, conversation }: Turn): Promise<Ending | undefined> {
  const { journal, signal } = run;
  try {
    // A role that was reminded of its result has had its chance to look around.
    const mustCall = conversation.turn.textReplies > 0 ? role.resultTool : undefined;
    const { model, message: reply, usage } = await context.reply(mustCall);
    const message = { ...reply, calls: withUniqueIds(conversation, reply.calls) };
    await journal.append({ type: 'replied', conversation: conversation.name, model, message, usage });
    if (message.cut) await journal.append({ type: 'notice', text: 'The reply was cut short.' });
    await context.warn();
    return undefined;
  } catch (error) {
    if (signal.aborted) return CANCELLED;
    if (!(error instanceof ProviderError)) throw error;
    return { kind: 'provider-failure', reason: error.message, isQuota: error.kind === 'quota' || undefined };
  }
}
