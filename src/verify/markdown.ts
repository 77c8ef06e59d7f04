import { fenced } from '../core/fence.ts';
import { describeReceipt, repairBrief } from './explain.ts';
import type { Receipt, Verdict } from './receipt.ts';

const MARKS: Record<Verdict, string> = {
  green: '🟢',
  'no-worse': '🟡',
  'tests-changed': '🟠',
  suspect: '🟣',
  red: '🔴',
  unchecked: '⚪',
};

/** A receipt for a pull request or a CI summary. */
export function receiptAsMarkdown(receipt: Receipt): string {
  const { verdict, lines } = describeReceipt(receipt);
  const sections = [
    `### ${MARKS[verdict]} Belay receipt: ${verdict}`,
    fenced([receipt.reason, '', ...lines.map(({ text }) => text)].join('\n'), 'text'),
    ...(verdict === 'red'
      ? ['<details><summary>What failed</summary>', fenced(repairBrief(receipt), 'text'), '</details>']
      : []),
    `<sub>Holds for tree \`${receipt.tree}\` only, against \`${receipt.base}\`.</sub>`,
  ];
  return sections.join('\n\n');
}
