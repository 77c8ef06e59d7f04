// A transcript grouped for a page: steps under headings, calls in a row as one line, receipts and verdicts as cards.
import type { Entry, Finish, Gate, State } from '../core/events.ts';
import type { Item, ItemOf } from '../core/transcript.ts';
import type { ReviewVerdict } from '../tools/verdict.ts';
import type { Receipt } from '../verify/receipt.ts';
import { verdictOf } from '../workflows/task/verdicts.ts';
import { type ChecklistItem, checklistOf } from './checklist.ts';

export { type CallState, type Item, type ItemOf, Transcript } from '../core/transcript.ts';

type Content =
  | { kind: 'said' | 'thinking' | 'note'; text: string }
  | { kind: 'step'; name: string }
  | { kind: 'reply'; text: string; role: string; model: string }
  | { kind: 'activity'; calls: ItemOf<'call'>[] }
  | { kind: 'checklist'; items: ChecklistItem[] }
  | { kind: 'receipt'; receipt: Receipt }
  | { kind: 'verdict'; verdict: ReviewVerdict; role: string }
  | { kind: 'decision'; gate: Gate; choice: string | undefined }
  | { kind: 'child'; run: string; task: string }
  | { kind: 'remembered'; text: string; version: string };

export type Block = Content & { key: string };

/** Choices that only carry words, and decide nothing. */
const MESSAGES = ['send', 'ask'];
/** Blocks of these kinds are no part of a step's work, so they bring no heading. */
const BETWEEN_STEPS: Content['kind'][] = ['said', 'decision', 'note', 'remembered'];

/** `repair` of `repair#2`. */
export const stepName = (step: string): string => step.replace(/#\d+$/, '');

/** A step of any workflow may have a receipt in its result. */
export const receiptIn = (entry: Entry | Item): Receipt | undefined =>
  entry.type === 'step-finished' ? (entry.result as { receipt?: Receipt } | null)?.receipt : undefined;

/** A step gets a heading once it has something to show, unless the heading before is the same. */
export function blocksOf(items: readonly Item[], state: State): Block[] {
  const blocks: Block[] = [];
  let [step, heading] = ['', ''];
  /** The conversations whose turn a call has just ended. The turn's words are in that call. */
  const concluded = new Set<string>();
  for (const item of items) {
    if (item.type === 'step-started') step = stepName(item.step);
    if (item.type === 'call' && item.result?.conclusion) {
      concluded.add(item.conversation);
      continue;
    }
    for (const content of contentsOf(asOf(state, item), item.type === 'ended' && concluded.delete(item.conversation))) {
      if (step !== heading && !BETWEEN_STEPS.includes(content.kind)) {
        heading = step;
        blocks.push({ kind: 'step', name: step, key: `${item.seq} step` });
      }
      // A turn has one checklist, which stands where it was last brought up to date.
      const earlier =
        content.kind === 'checklist' ? blocks.findLastIndex(({ kind }) => kind === 'checklist' || kind === 'said') : -1;
      if (blocks[earlier]?.kind === 'checklist') blocks.splice(earlier, 1);
      const last = blocks.at(-1);
      if (content.kind === 'activity' && last?.kind === 'activity') last.calls.push(...content.calls);
      else blocks.push({ ...content, key: `${item.seq} ${content.kind}` });
    }
  }
  return blocks;
}

/** A process that is killed writes no stop, so only the run's state shows that its call is no longer under way. */
function asOf(state: State, item: Item): Item {
  const isOpen = item.type === 'call' && (item.state === 'running' || item.state === 'waiting');
  return isOpen && (state === 'paused' || state === 'cancelled') ? { ...item, state: 'stopped' } : item;
}

function contentsOf(item: Item, isConcluded: boolean): Content[] {
  const note = (text: string): Content[] => [{ kind: 'note', text }];
  switch (item.type) {
    case 'said':
      return item.text ? [{ kind: 'said', text: item.text }] : [];
    case 'reply': {
      const { text, thinking, role, model } = item;
      const parts = [{ kind: 'thinking', text: thinking } as const, { kind: 'reply', text, role, model } as const];
      return parts.filter((part) => part.text.trim());
    }
    case 'call': {
      const items = checklistOf(item);
      return [items ? { kind: 'checklist', items } : { kind: 'activity', calls: [item] }];
    }
    case 'ended': {
      const { role, model } = item;
      const finish = item.ending as Finish;
      const verdict = verdictOf(finish);
      if (verdict) return [{ kind: 'verdict', verdict, role }];
      if ('by' in finish) return note(finish.reason);
      if (finish.kind === 'stuck') return note(`The ${role} is stuck: ${finish.reason}.`);
      const text = finish.kind === 'answered' ? finish.text : `I give up. ${finish.reason}`;
      return isConcluded ? [{ kind: 'reply', text, role, model }] : [];
    }
    case 'step-finished': {
      const receipt = receiptIn(item);
      return receipt ? [{ kind: 'receipt', receipt }] : [];
    }
    case 'answer': {
      const choice = MESSAGES.includes(item.answer.choice) ? undefined : item.answer.choice;
      return choice || item.gate.detail ? [{ kind: 'decision', gate: item.gate, choice }] : [];
    }
    case 'taken-back':
      return item.by === 'rewind' ? note('Went back to this point. The model no longer sees what had followed.') : [];
    case 'child-started':
      return [{ kind: 'child', run: item.child, task: item.task }];
    case 'ran':
      return note(`You ran \`${item.text}\`: ${item.status}`);
    case 'compacted':
      return note(`Older messages were ${item.how} to make room.`);
    case 'notice':
      return item.memory ? [{ kind: 'remembered', text: item.text, version: item.memory }] : note(item.text);
    default:
      return [];
  }
}

/** The key of the reply to the person's question, if their last answer asked one. */
export function keyOfAnswer(items: readonly Item[], blocks: readonly Block[]): string | undefined {
  const last = items.findLast((item) => item.type === 'answer');
  const reply = blocks.findLast(({ kind }) => kind === 'reply' || kind === 'said');
  return last?.answer.text && reply?.kind === 'reply' && MESSAGES.includes(last.answer.choice) ? reply.key : undefined;
}
