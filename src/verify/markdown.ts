import { fenced } from '../core/fence.ts';
import { aboutTheChange, aboutTheChecks, summaryOf } from './explain.ts';
import { standingOf, toneOfReceipt } from './proof/words.ts';
import type { ProofLevel, Receipt, Verdict } from './receipt.ts';

const MARKS: Record<Exclude<Verdict, 'green'>, string> = {
  'no-worse': '🟡',
  'tests-changed': '🟠',
  suspect: '🟣',
  red: '🔴',
  unchecked: '⚪',
};

const GREEN_MARKS = { good: '🟢', warn: '🟡', plain: '⚪', bad: '🔴' };

/** For a reader who meets these words for the first time, under a heading that says "green". */
const WARNINGS: Partial<Record<ProofLevel, string>> = {
  unproven: 'The checks pass, but nothing shows that they would fail if this change were wrong.',
  partial: 'The checks pass, but they are shown to hold only a part of this change.',
};

/** Text in backticks, a test's name in quotes, or any other word. */
const PIECE = /`[^`]+`|"[^"]+"|\S+/g;
/** A word that cannot become a link, a mention or markup. */
const PLAIN_WORD = /^\(?([a-z]+(['-][a-z]+)*|\d+)\)?[,.:;]?$|^[,.:;]+$/i;

/**
 * A sentence that wraps, as a code block does not. All that may be the project's text stands in code spans.
 * Two spans that touch are parted, since their backticks would read as another delimiter.
 */
const prose = (text: string): string =>
  text
    .replace(/\s+/g, ' ')
    .replace(PIECE, (piece) => {
      if (PLAIN_WORD.test(piece)) return piece;
      const [, code = '', ending = ''] = /^[`"](.+)[`"]$/.exec(piece) ?? /^(.+?)([,.:;]?)$/.exec(piece) ?? [];
      return `\`${code.replaceAll('`', "'")}\`${ending}`;
    })
    .replaceAll('``', '` `');

const details = (summary: string, text: string, isOpen = false): string =>
  `<details${isOpen ? ' open' : ''}><summary>${summary}</summary>\n\n${fenced(text, 'text')}\n\n</details>`;

/** A receipt for a pull request or a CI summary. */
export function receiptAsMarkdown(receipt: Receipt): string {
  const { verdict, proof, tree, base } = receipt;
  const mark = verdict === 'green' ? GREEN_MARKS[toneOfReceipt(receipt)] : MARKS[verdict];
  const warning = verdict === 'green' && proof && WARNINGS[proof.level];
  const findings = aboutTheChange(receipt).map(({ text }) => `- ${prose(text)}`);
  const checks = aboutTheChecks(receipt, verdict === 'red');
  const needsLook = checks.some(({ tone }) => tone === 'bad' || tone === 'warn');
  const sections = [
    `### ${mark} Belay receipt: ${standingOf(receipt)}`,
    warning && `> [!WARNING]\n> ${warning}`,
    prose(summaryOf(receipt)),
    findings.join('\n'),
    details('Checks', checks.map(({ text }) => text).join('\n'), needsLook),
    `<sub>Holds for tree \`${tree}\` only, against \`${base}\`.</sub>`,
  ];
  return sections.filter(Boolean).join('\n\n');
}
