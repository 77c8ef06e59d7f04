import type { Gate } from '../core/events.ts';
import type { FileStat } from '../git/diff.ts';
import { describeReceipt } from '../verify/explain.ts';
import { toneOfReceipt } from '../verify/proof/words.ts';
import type { Receipt } from '../verify/receipt.ts';
import { counted } from '../views/wording.ts';
import { type Line, type Screen, type Tone, toned } from './screen.ts';

const MAX_NAME_WIDTH = 60;

export function printDiffstat(screen: Screen, stats: readonly FileStat[]): void {
  const nameOf = ({ path, renamedFrom }: FileStat): string =>
    (renamedFrom ? `${renamedFrom} => ${path}` : path).replaceAll('\n', '\\n');
  const width = stats.reduce((widest, stat) => Math.max(widest, Math.min(nameOf(stat).length, MAX_NAME_WIDTH)), 0);
  for (const stat of stats) {
    const { added, removed } = stat;
    const lines = added === undefined ? ['binary'] : [toned('good', `+${added}`), ' ', toned('bad', `-${removed}`)];
    screen.print(`  ${nameOf(stat).padEnd(width)}  `, ...lines);
  }
  const sum = (key: 'added' | 'removed'): number => stats.reduce((total, stat) => total + (stat[key] ?? 0), 0);
  screen.print(toned('faint', `  ${counted(stats.length, 'file')} changed, +${sum('added')} -${sum('removed')}`));
}

function toneOf(line: string): Tone {
  if (/^(diff |index |@@|\+\+\+ |--- )/.test(line)) return 'faint';
  if (line.startsWith('+')) return 'good';
  return line.startsWith('-') ? 'bad' : 'plain';
}

export const diffLines = (diff: string, indent = ''): Line[] =>
  diff
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => [indent, toned(toneOf(line), line)]);

export function printDiff(screen: Screen, diff: string, indent = ''): void {
  for (const line of diffLines(diff, indent)) screen.print(...line);
}

export function printGate(screen: Screen, { title, detail, diff }: Gate): void {
  screen.print();
  screen.print(toned('strong', title));
  if (diff === undefined) printDiff(screen, detail, '  ');
  else {
    for (const line of detail.split('\n')) screen.print('  ', line);
    printDiff(screen, diff, '  ');
  }
}

export function receiptLines(receipt: Receipt, isFull = false): Line[] {
  const { headline, lines } = describeReceipt(receipt, isFull);
  const details = lines.map(({ tone, text }) => ['  ', toned(tone, text)]);
  return [[toned('strong', 'Receipt: '), toned(toneOfReceipt(receipt), headline)], ...details];
}

export function printReceipt(screen: Screen, receipt: Receipt, isFull = false): void {
  for (const line of receiptLines(receipt, isFull)) screen.print(...line);
}
