// A run as a Markdown document.
import { oneLine } from '../core/clip.ts';
import type { Entry } from '../core/events.ts';
import { fenced } from '../core/fence.ts';
import type { Status } from '../core/status.ts';
import { resultOf } from '../runs/result.ts';
import { receiptAsMarkdown } from '../verify/markdown.ts';
import { wordsForChoice } from '../workflows/phased/gates.ts';
import { type Item, Transcript } from './transcript.ts';
import { spending } from './wording.ts';

const LONGEST_LINE = 500;

/** Prose keeps its Markdown. In a quotation, a fence that it leaves open or a heading of its own ends with it. */
const quoted = (text: string): string => text.trim().replace(/^/gm, '> ');

const plain = (text: string): string => oneLine(text, LONGEST_LINE).replace(/[\\`*_[\]<>&]/g, '\\$&');

export function transcript(status: Status, entries: readonly Entry[]): string {
  const { id, created, state, reason, usage } = status;
  const { receipt } = resultOf(status);
  const { folder } = created.input as { folder: string };
  const blocks = [
    `# ${plain(created.title)}`,
    plain(
      [`Run ${id} (${created.workflow}) in ${folder}, begun ${created.at}`, spending(usage)].filter(Boolean).join('; '),
    ),
    ...new Transcript(entries).items.flatMap(paragraphsOf),
    `## Outcome: ${state}`,
    reason && quoted(reason),
    receipt && receiptAsMarkdown(receipt),
  ];
  return blocks.filter(Boolean).join('\n\n');
}

function paragraphsOf(item: Item): string[] {
  switch (item.type) {
    case 'prompt':
      return [item.conversation === 'assistant' ? '## User' : `## To ${plain(item.conversation)}`, quoted(item.text)];
    case 'reply':
      return [`### ${plain(item.conversation)} (${plain(item.model)})`, item.text.trim() && quoted(item.text)];
    case 'call': {
      const { call, state, result } = item;
      const made = [`Calls **${plain(call.name)}** (${plain(call.id)}):`, fenced(call.arguments.trimEnd())];
      return [...made, ...(result ? [`Result (${state}):`, fenced(result.text.trimEnd())] : [`No result (${state}).`])];
    }
    case 'question':
      return [`**Asked:** ${plain(item.gate.title)}`, fenced(item.gate.detail.trimEnd())];
    case 'answer':
      return [
        `**Answered:** ${plain(wordsForChoice(item.gate, item.answer.choice))}`,
        item.answer.text ? quoted(item.answer.text) : '',
      ];
    case 'taken-back':
      return ['*What had followed here was taken back. The export as JSON lines still has it.*'];
    case 'compacted':
      return item.how === 'summarised'
        ? ['*From here the model saw this summary of the above:*', quoted(item.text)]
        : [];
    case 'notice':
      return [`*${plain(item.text)}*`];
    default:
      return [];
  }
}
