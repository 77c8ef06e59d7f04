// What a hook's exit status and output mean, by Claude Code's contract.
import * as z from 'zod';
import type { HookEvent } from '../../config/hooks.ts';
import { clip } from '../../core/clip.ts';
import type { ScriptResult } from '../../core/events.ts';

const LONGEST_TEXT = 10_000;

export interface HookAnswer {
  /** Why it refuses the prompt or the call, objects to the call's result, or sends the agent back. */
  objection?: string | undefined;
  /** Why a person is to be asked about the call. */
  question?: string | undefined;
  allows?: boolean;
  updatedInput?: Record<string, unknown> | undefined;
  /** For the model. */
  context?: string | undefined;
  /** For the person. */
  message?: string | undefined;
  /** Why the whole turn is to end. */
  halt?: string | undefined;
  /** Set where the hook itself went wrong, which stops nothing. */
  hasFailed?: boolean;
}

/** A field that is null or of another type counts as absent, so that it does not void a refusal beside it. */
const loose = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const text = loose(z.string().transform((given) => clip(given.trim(), LONGEST_TEXT) || undefined));
const word = loose(z.string().toLowerCase());

const printed = z.object({
  continue: loose(z.boolean()),
  stopReason: text,
  systemMessage: text,
  decision: word,
  reason: text,
  hookSpecificOutput: loose(
    z.object({
      permissionDecision: word,
      permissionDecisionReason: text,
      updatedInput: loose(z.looseObject({})),
      additionalContext: text,
    }),
  ),
});

function jsonIn(output: string): z.infer<typeof printed> | undefined {
  try {
    return printed.parse(JSON.parse(output));
  } catch {
    return undefined; // It is plain text.
  }
}

/** `name` is how a sentence about the hook begins. */
export function answerOf(event: HookEvent, { status, output, errors }: ScriptResult, name: string): HookAnswer {
  const noReason = `${name} gave no reason.`;
  const isGuard = event === 'PreToolUse' || event === 'UserPromptSubmit';
  // It might have refused.
  if (status === 'interrupted' && isGuard)
    return { objection: `${name} was interrupted before it answered. Try again.` };
  const json = jsonIn(output);
  if (status === 2 && event !== 'SessionStart') {
    // Python exits 2 when its script is missing, and the agent would be sent back again and again.
    const isMissing = event === 'Stop' && !output && /can't open file .*No such file/.test(errors);
    const reason = errors || json?.reason || json?.hookSpecificOutput?.permissionDecisionReason || output;
    return isMissing ? { hasFailed: true } : { objection: clip(reason, LONGEST_TEXT) || noReason };
  }
  if (status !== 0) return { hasFailed: true };
  if (!json) return event === 'UserPromptSubmit' || event === 'SessionStart' ? { context: text.parse(output) } : {};

  const { permissionDecision, permissionDecisionReason, updatedInput, additionalContext } =
    json.hookSpecificOutput ?? {};
  const decision = (event === 'PreToolUse' && permissionDecision) || json.decision;
  const reason = permissionDecisionReason ?? json.reason ?? noReason;
  return {
    objection: (decision === 'block' || decision === 'deny') && event !== 'SessionStart' ? reason : undefined,
    question: decision === 'ask' || decision === 'defer' ? reason : undefined,
    allows: decision === 'allow' || decision === 'approve',
    updatedInput,
    context: additionalContext,
    message: json.systemMessage,
    halt: json.continue === false ? (json.stopReason ?? noReason) : undefined,
  };
}

/** The answers of hooks that ran side by side, as one. */
export function combined(answers: readonly HookAnswer[]): HookAnswer {
  const all = (field: 'objection' | 'question' | 'context' | 'halt'): string | undefined =>
    answers.flatMap((answer) => answer[field] ?? []).join('\n') || undefined;
  return {
    objection: all('objection'),
    question: all('question'),
    context: all('context'),
    halt: all('halt'),
    allows: answers.some(({ allows }) => allows),
    updatedInput: answers.findLast(({ updatedInput }) => updatedInput)?.updatedInput,
  };
}
