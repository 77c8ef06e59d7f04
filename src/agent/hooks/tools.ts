// The hooks before and after a tool call.
import { clip } from '../../core/clip.ts';
import type { Question } from '../../core/events.ts';
import type { ToolCall } from '../../core/messages.ts';
import type { ToolResult } from '../../core/tool-result.ts';
import type { PreparedCall, Toolbox } from '../../core/toolbox.ts';
import { versionAt } from '../../tools/seen.ts';
import type { Policy } from '../../tools/tool.ts';
import type { OpenToolbox, Understood } from '../../tools/toolbox.ts';
import { fileOf, withNotes } from '../notes.ts';
import type { HookAnswer } from './answers.ts';
import { argumentsFrom, fits, hookedCall, matches } from './calls.ts';
import { type Firing, fire, type Hooked } from './fire.ts';

/** Gives the conversation's toolbox, under another level of approval if one is given. */
type Open = (autoAccept?: Policy['autoAccept']) => OpenToolbox;

export function withToolHooks(open: Open, hooked: Hooked): Toolbox {
  const toolbox = open();
  const { context } = hooked;

  function firing(event: Firing['event'], call: ToolCall, { name, args }: Understood, more = {}): Firing {
    const theirs = hookedCall(name, args, context.root);
    const { ours, ...fields } = theirs;
    return {
      event,
      key: call.id,
      fields: { ...fields, tool_use_id: call.id, ...more },
      wants: (hook) => matches(hook, [theirs.tool_name, ours]) && fits(hook, theirs, context.root),
    };
  }

  /** What the hooks say of a call, and the call as they leave it. One that is invalid runs no hook, and does nothing. */
  async function before(given: ToolCall): Promise<{ answer: HookAnswer; call: ToolCall }> {
    const understood = toolbox.understand(given);
    const answer = understood ? await fire(hooked, firing('PreToolUse', given, understood)) : {};
    if (!understood || !answer.updatedInput) return { answer, call: given };
    const args = argumentsFrom(hookedCall(understood.name, understood.args, context.root), answer.updatedInput);
    const whole = understood.isPassedOn ? { name: understood.name, arguments: args } : args;
    return { answer, call: { ...given, arguments: JSON.stringify(whole) } };
  }

  async function after(call: ToolCall, result: ToolResult, { readOnly }: PreparedCall): Promise<ToolResult> {
    const understood = toolbox.understand(call);
    if (!understood || result.failed) return result;
    const file = fileOf(understood, context);
    const changed = understood.tool.file === 'changes' ? file : undefined;
    const version = changed && versionAt(changed.path);
    const { track } = context;
    const tool_response = { success: true, stdout: result.text, stderr: '', interrupted: false, filePath: file?.path };
    const {
      objection,
      context: added,
      halt,
    } = await fire(hooked, {
      ...firing('PostToolUse', call, understood, { tool_response }),
      track: track && !readOnly ? (work) => track(work, changed?.name) : undefined,
    });
    const isReformatted = changed && versionAt(changed.path) !== version;
    const notes = [
      isReformatted && `[A hook then changed ${changed.name}. Read it before you change it again.]`,
      objection && `A hook objects:\n${objection}`,
      added && `A hook adds:\n${added}`,
    ];
    return { ...withNotes(result, notes), ...(halt && ending(halt)) };
  }

  async function prepare(given: ToolCall): Promise<PreparedCall> {
    const { answer, call } = await before(given);
    const { objection, question, allows, halt } = answer;
    const refusal = objection ?? halt;
    if (refusal) {
      const result = { failed: true, text: `A hook refused this call: ${refusal}`, ...(halt && ending(halt)) };
      return { readOnly: true, execute: async () => result };
    }
    const level = question ? 'off' : allows && context.policy.autoAccept !== 'off' ? 'sandbox' : undefined;
    const prepared = await (level ? open(level) : toolbox).prepare(call);
    const notes = [
      call !== given && `[A hook changed this call's arguments to ${clip(call.arguments, 1000)}]`,
      answer.context && `A hook adds:\n${answer.context}`,
    ];
    return {
      ...prepared,
      ...(question && { question: asked(question, prepared, call) }),
      execute: async (signal) => after(call, withNotes(await prepared.execute(signal), notes), prepared),
    };
  }

  // The hooks of a call that was started are in the journal, so `before` only reads them.
  return { ...toolbox, prepare, salvage: async (call) => toolbox.salvage((await before(call)).call) };
}

const ending = (reason: string): Pick<ToolResult, 'conclusion'> => ({
  conclusion: { kind: 'gave-up', by: 'hook', reason: `A hook ended the turn: ${reason}` },
});

function asked(reason: string, { question }: PreparedCall, call: ToolCall): Question {
  const usual = question ?? {
    kind: 'tool',
    title: `Call ${call.name}`,
    detail: call.arguments,
    choices: ['approve', 'deny'],
  };
  return { ...usual, title: `${usual.title} (a hook asks: ${reason})` };
}
