// `belay verify --replay`: a receipt for each of the last commits, and a summary.
import { fenced } from '../../core/fence.ts';
import { type Commit, lastCommits } from '../../git/last-commits.ts';
import { stdout, toned } from '../../stdio/screen.ts';
import { describeReceipt } from '../../verify/explain.ts';
import { receiptAsMarkdown } from '../../verify/markdown.ts';
import { standingOf, toneOfReceipt } from '../../verify/proof/words.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { counted } from '../../views/wording.ts';

export interface Replay {
  folder: string;
  count: number;
  format: 'json' | 'markdown' | 'text';
  receiptFor(commit: Commit): Promise<Receipt>;
  /** Whether `belay verify` would have exited with 0. */
  passes(receipt: Receipt): boolean;
}

type Replayed = Commit & { passes: boolean; receipt: Receipt };

export async function replay({ folder, count, format, receiptFor, passes }: Replay): Promise<void> {
  const commits: Replayed[] = [];
  for (const commit of await lastCommits(folder, count)) {
    const receipt = await receiptFor(commit);
    commits.push({ ...commit, passes: passes(receipt), receipt });
    const title = `${commit.commit.slice(0, 8)} ${commit.subject}`;
    if (format === 'markdown') stdout.print(`${fenced(title, 'text')}\n\n${receiptAsMarkdown(receipt)}\n`);
    else if (format === 'text') printBriefly(title, receipt);
  }

  const passing = commits.filter((each) => each.passes).length;
  const summary = {
    commits: commits.length,
    passing,
    verdicts: tally(commits.map(({ receipt }) => receipt.verdict)),
    proofs: tally(commits.map(({ receipt }) => receipt.proof?.level ?? 'unknown')),
  };
  if (format === 'json') return stdout.json({ commits, summary });
  stdout.print(toned('strong', `${passing} of ${counted(commits.length, 'commit')} would have passed.`));
  const standings = Object.entries(tally(commits.map(({ receipt }) => standingOf(receipt))));
  for (const [standing, times] of standings) stdout.print(`- ${times} ${standing}`);
}

function printBriefly(title: string, receipt: Receipt): void {
  const { headline, lines } = describeReceipt(receipt);
  stdout.print(toned('strong', title));
  stdout.print('  ', toned(toneOfReceipt(receipt), headline));
  for (const { tone, text } of lines) if (tone === 'warn' || tone === 'bad') stdout.print('    ', toned(tone, text));
  stdout.print();
}

/** How often each name occurs, the most frequent first. */
function tally(names: readonly string[]): Record<string, number> {
  const counts = [...new Set(names)].map((name) => [name, names.filter((each) => each === name).length] as const);
  return Object.fromEntries(counts.sort(([, a], [, b]) => b - a));
}
