// A run as a Markdown document.

import { oneLine } from '../core/clip.ts';
import type { Entry } from '../core/events.ts';
import type { Status } from '../core/status.ts';
import { resultOf } from '../runs/result.ts';
import { receiptAsMarkdown } from '../verify/markdown.ts';
import { spending } from './wording.ts';

const LONGEST_LINE = 500;

/** In a fence that nothing inside can close. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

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
    ...entries.flatMap(blocksOf),
    `## Outcome: ${state}`,
    reason && quoted(reason),
    receipt && receiptAsMarkdown(receipt),
  ];
  return blocks.filter(Boolean).join('\n\n');
}

function blocksOf(entry: Entry): string[] {
  switch (entry.type) {
    case 'prompted':
      return [
        entry.conversation === 'assistant' ? '## User' : `## To ${plain(entry.conversation)}`,
        quoted(entry.text),
      ];
    case 'replied': {
      const { text, calls } = entry.message;
      return [
        `### ${plain(entry.conversation)} (${plain(entry.model)})`,
        text.trim() && quoted(text),
        ...calls.flatMap((call) => [`Calls **${plain(call.name)}** (${plain(call.id)}):`, fenced(call.arguments)]),
      ];
    }
    case 'call-finished':
      return [`${entry.result.failed ? 'Failure' : 'Result'} of ${plain(entry.call)}:`, fenced(entry.result.text)];
    case 'asked':
      return [`**Asked:** ${plain(entry.gate.title)}`, fenced(entry.gate.detail)];
    case 'answered':
      return [`**Answered:** ${plain(entry.choice)}`, entry.text ? quoted(entry.text) : ''];
    case 'compacted':
      return entry.how === 'summarised'
        ? ['*From here the model saw this summary of the above:*', quoted(entry.text)]
        : [];
    case 'notice':
      return [`*${plain(entry.text)}*`];
    default:
      return [];
  }
}
