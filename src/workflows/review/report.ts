// What a review has found so far, as its steps add up. Pure: a browser may import this file.
import { approves } from '../task/verdicts.ts';

export { placeOf, verdictInWords } from '../task/verdicts.ts';

import type { Entry } from '../../core/events.ts';
import type { StepRecord } from '../../core/steps.ts';
import type { FileStat } from '../../git/diff.ts';
import type { LinkReport } from '../../services/lychee.ts';
import type { Finding } from '../../tools/verdict.ts';

export const REVIEWERS = ['code', 'security', 'documentation'] as const;
export type Reviewer = (typeof REVIEWERS)[number];

export const REVIEWER_LABELS: Record<Reviewer, string> = {
  code: 'Code',
  security: 'Security',
  documentation: 'Documentation',
};

/** Every changed file, by how much of its patch one reviewer was given. The host takes this from the journal. */
export type Coverage = Record<'inspected' | 'partly' | 'uninspected' | 'binary', string[]>;

export interface Opinion {
  reviewer: Reviewer;
  conversation: string;
  /** Absent where it came to no verdict. The summary then says why. */
  approved?: boolean | undefined;
  summary: string;
  findings: Finding[];
  coverage: Coverage;
}

/** What came of posting a finding. */
export type Posting = { finding: number; url?: string; refusal?: string };

export interface Exchange {
  /** Absent for a question about the whole review. */
  finding?: number | undefined;
  question: string;
  answers: { reviewer: Reviewer; text: string }[];
}

/** The steps' names and results are stored format. */
export interface Steps {
  diff: FileStat[];
  review: { focus: string; opinions: Opinion[] };
  answer: Exchange;
  post: Posting;
  links: { links: LinkReport };
}

export interface NumberedFinding extends Finding {
  /** Counts on through later passes, so that a number never names two findings. */
  id: number;
  reviewer: Reviewer;
  comment?: Omit<Posting, 'finding'>;
}

/** Opinions, findings and questions are those of the latest pass. */
export interface Report {
  files: FileStat[];
  focus: string;
  opinions: Omit<Opinion, 'findings'>[];
  findings: NumberedFinding[];
  questions: Exchange[];
  links?: LinkReport;
  numbered: number;
}

export const NO_REPORT: Report = { files: [], focus: '', opinions: [], findings: [], questions: [], numbered: 0 };

const SEVERITIES: Finding['severity'][] = ['critical', 'high', 'medium', 'low', 'info'];

const ADD: { [Name in keyof Steps]: (report: Report, result: Steps[Name]) => Partial<Report> } = {
  diff: (_, files) => ({ files }),
  review({ numbered }, { focus, opinions }) {
    const findings = opinions
      .flatMap(({ reviewer, findings }) => findings.map((finding) => ({ ...finding, reviewer })))
      .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
      .map((finding, at) => ({ id: numbered + at + 1, ...finding }));
    // Belay 0.1 stored an approval beside a critical finding.
    const summaries = opinions.map(({ findings, approved, ...opinion }) => ({
      ...opinion,
      approved: approved && approves({ approved, findings }),
    }));
    return { focus, opinions: summaries, findings, questions: [], numbered: numbered + findings.length };
  },
  answer: ({ questions }, exchange) => ({ questions: [...questions, exchange] }),
  post: ({ findings }, { finding, ...comment }) => ({
    findings: findings.map((each) => (each.id === finding ? { ...each, comment } : each)),
  }),
  links: (_, result) => result,
};

export const after = <Name extends keyof Steps>(report: Report, name: Name, result: Steps[Name]): Report => ({
  ...report,
  ...ADD[name](report, result),
});

export function reportOf(entries: readonly Entry[]): Report {
  let report = NO_REPORT;
  for (const entry of entries) {
    if (entry.type !== 'step-finished') continue;
    const [name = ''] = entry.step.split('#');
    if (Object.hasOwn(ADD, name)) report = after(report, name as keyof Steps, entry.result as never);
  }
  return report;
}

/** The step in which reviewers are at work, or were cut short. */
export const unfinishedTurn = (steps: readonly StepRecord[]): string | undefined =>
  steps.find(({ step, ms }) => ms === undefined && /^(review|answer)#/.test(step))?.step;

const GAPS = { uninspected: 'Not inspected', partly: 'Inspected in part', binary: 'Binary' } as const;

/** What a reviewer did not see whole, under each heading that has any. */
export const gapsIn = (coverage: Coverage): [heading: string, paths: string[]][] =>
  Object.entries(GAPS).flatMap(([gap, heading]) => {
    const paths = coverage[gap as keyof typeof GAPS];
    return paths.length > 0 ? [[heading, paths]] : [];
  });

export function coverageInWords(coverage: Coverage): string {
  const total = Object.values(coverage).flat().length;
  const gaps = gapsIn(coverage).map(([heading, paths]) => ` ${heading}: ${paths.length}.`);
  return `Inspected ${coverage.inspected.length} of ${total} changed file${total === 1 ? '' : 's'}.${gaps.join('')}`;
}

export function linksInWords({ files, working, links, problem }: LinkReport): string {
  if (problem) return `The links were not checked. ${problem}`;
  if (files.length === 0) return 'No Markdown, MDX or HTML file is added or changed.';
  const count = (wanted: string): number => links.filter(({ state }) => state === wanted).length;
  return `${working} working, ${count('broken')} broken, ${count('unsure')} to look at, ${count('skipped')} skipped.`;
}
