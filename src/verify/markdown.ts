import { fenced } from '../core/fence.ts';
import { describeReceipt, repairBrief, summaryOf } from './explain.ts';
import { standingOf, toneOfReceipt } from './proof/words.ts';
import type { Receipt, Verdict } from './receipt.ts';

const MARKS: Record<Exclude<Verdict, 'green'>, string> = {
  'no-worse': '🟡',
  'tests-changed': '🟠',
  suspect: '🟣',
  red: '🔴',
  unchecked: '⚪',
};

const GREEN_MARKS = { good: '🟢', warn: '🟡', plain: '⚪', bad: '🔴' };

/** A receipt for a pull request or a CI summary. */
export function receiptAsMarkdown(receipt: Receipt): string {
  const { verdict, lines } = describeReceipt(receipt);
  const mark = verdict === 'green' ? GREEN_MARKS[toneOfReceipt(receipt)] : MARKS[verdict];
  const sections = [
    `### ${mark} Belay receipt: ${standingOf(receipt)}`,
    fenced([summaryOf(receipt), '', ...lines.map(({ text }) => text)].join('\n'), 'text'),
    ...(verdict === 'red'
      ? ['<details><summary>What failed</summary>', fenced(repairBrief(receipt), 'text'), '</details>']
      : []),
    `<sub>Holds for tree \`${receipt.tree}\` only, against \`${receipt.base}\`.</sub>`,
  ];
  return sections.join('\n\n');
}
