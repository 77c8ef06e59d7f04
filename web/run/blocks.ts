// A journal as a person reads it.
import type { Entry, Gate } from '../../src/core/events.ts';
import type { ToolCall } from '../../src/core/messages.ts';
import type { ToolResult } from '../../src/core/toolbox.ts';
import type { ReviewVerdict } from '../../src/tools/verdict.ts';
import type { Receipt } from '../../src/verify/receipt.ts';

export interface Call extends ToolCall {
  result?: ToolResult;
}

type Content =
  | { kind: 'said'; text: string }
  | { kind: 'step'; name: string }
  | { kind: 'reply'; text: string; role: string; model: string }
  | { kind: 'thinking'; text: string }
  | { kind: 'activity'; calls: Call[] }
  | { kind: 'receipt'; receipt: Receipt }
  | { kind: 'verdict'; verdict: ReviewVerdict; role: string }
  | { kind: 'decision'; gate: Gate; choice: string | undefined }
  | { kind: 'child'; run: string; task: string }
  | { kind: 'remembered'; text: string; version: string }
  | { kind: 'note'; text: string };

export type Block = Content & { key: string };

/** Choices that only carry words, and decide nothing. */
const MESSAGES = ['send', 'ask'];

/** A step of any workflow may have one in its result. */
export const receiptIn = (entry: Entry): Receipt | undefined =>
  entry.type === 'step-finished' ? (entry.result as { receipt?: Receipt } | null)?.receipt : undefined;

/** A step gets a heading once it has something to show, unless the heading before is the same. */
export function blocksOf(entries: readonly Entry[]): Block[] {
  const blocks: Block[] = [];
  const roles = new Map<string, string>();
  const calls = new Map<string, Call>();
  const gates = new Map<string, Gate>();
  /** Where each step's part begins, with the message that led to it. */
  const starts = new Map<string, number>();
  let model = '';
  let unannounced: string | undefined;

  for (const entry of entries) {
    const add = (content: Content): void => void blocks.push({ ...content, key: `${entry.seq} ${content.kind}` });
    const addToStep = (content: Content): void => {
      const heading = unannounced && blocks.findLast((block) => block.kind === 'step');
      if (unannounced && (!heading || heading.name !== stepName(unannounced)))
        add({ kind: 'step', name: stepName(unannounced) });
      unannounced = undefined;
      add(content);
    };
    switch (entry.type) {
      case 'created': {
        const { task, text = task } = (entry.input ?? {}) as { task?: unknown; text?: unknown };
        if (typeof text === 'string' && text) add({ kind: 'said', text });
        break;
      }
      case 'message':
        if (entry.text) add({ kind: 'said', text: entry.text });
        break;
      case 'edited':
        blocks.splice(starts.get(entry.step) ?? blocks.length);
        add({ kind: 'said', text: entry.text });
        break;
      case 'opened':
        roles.set(entry.conversation, entry.role);
        break;
      case 'step-started':
        if (!starts.has(entry.step)) starts.set(entry.step, blocks.length - (blocks.at(-1)?.kind === 'said' ? 1 : 0));
        unannounced = entry.step;
        break;
      case 'step-finished': {
        const receipt = receiptIn(entry);
        if (receipt) addToStep({ kind: 'receipt', receipt });
        unannounced = undefined;
        break;
      }
      case 'replied': {
        const { conversation, message } = entry;
        model = entry.model;
        const { text, thinking } = message;
        if (thinking?.trim()) addToStep({ kind: 'thinking', text: thinking });
        if (text.trim()) addToStep({ kind: 'reply', text, model, role: roles.get(conversation) ?? conversation });
        for (const call of message.calls.map((each): Call => ({ ...each }))) {
          calls.set(`${conversation} ${call.id}`, call);
          const last = blocks.at(-1);
          if (last?.kind === 'activity' && !unannounced) last.calls.push(call);
          else addToStep({ kind: 'activity', calls: [call] });
        }
        break;
      }
      case 'call-finished':
        Object.assign(calls.get(`${entry.conversation} ${entry.call}`) ?? {}, { result: entry.result });
        break;
      case 'ended': {
        // A role that ends with a tool's call has its words there.
        const { ending, conversation } = entry;
        const last = blocks.at(-1);
        const isInCall = last?.kind === 'activity' && last.calls.at(-1)?.result?.conclusion;
        if (isInCall) (last.calls.length > 1 ? last.calls : blocks).pop();
        const verdict = ending.kind === 'answered' ? (ending.result as ReviewVerdict | undefined) : undefined;
        const text = ending.kind === 'answered' ? ending.text : `I give up. ${ending.reason}`;
        const role = roles.get(conversation) ?? conversation;
        if (Array.isArray(verdict?.findings)) addToStep({ kind: 'verdict', verdict, role });
        else if (isInCall) add({ kind: 'reply', text, model, role });
        break;
      }
      case 'asked':
        gates.set(entry.gate.id, entry.gate);
        break;
      case 'answered': {
        const gate = gates.get(entry.gate) as Gate;
        const choice = MESSAGES.includes(entry.choice) ? undefined : entry.choice;
        if (choice || gate.detail) add({ kind: 'decision', gate, choice });
        if (entry.text) add({ kind: 'said', text: entry.text });
        break;
      }
      case 'rewind':
        blocks.splice(starts.get(entry.turn) ?? blocks.length);
        add({ kind: 'note', text: 'Went back to this point. The model no longer sees what had followed.' });
        break;
      case 'child-started':
        addToStep({ kind: 'child', run: entry.child, task: entry.task });
        break;
      case 'ran':
        add({ kind: 'note', text: `You ran \`${entry.text}\`: ${entry.status}` });
        break;
      case 'compacted':
        add({ kind: 'note', text: `Older messages were ${entry.how} to make room.` });
        break;
      case 'notice':
        add(
          entry.memory
            ? { kind: 'remembered', text: entry.text, version: entry.memory }
            : { kind: 'note', text: entry.text },
        );
        break;
    }
  }
  return blocks;
}

/** `repair` of `repair#2`. */
export const stepName = (step: string): string => step.replace(/#\d+$/, '');
