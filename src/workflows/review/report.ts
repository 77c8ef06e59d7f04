// What a review has found so far, as its steps add up. Pure: a browser may import this file.
import type { Entry } from '../../core/events.ts';
import type { StepRecord } from '../../core/steps.ts';
import type { FileStat } from '../../git/diff.ts';
import type { LinkReport } from '../../services/lychee.ts';
import type { Finding } from '../../tools/verdict.ts';
import { approves, isSameFinding } from '../task/verdicts.ts';

export const REVIEWERS = ['code', 'security', 'documentation'] as const;
export type Reviewer = (typeof REVIEWERS)[number];

export const REVIEWER_LABELS: Record<Reviewer, string> = {
  code: 'Code',
  security: 'Security',
  documentation: 'Documentation',
};

/** Every changed file, by how much of its patch one reviewer was given. The host takes this from the journal. */
export type Coverage = Record<'inspected' | 'partly' | 'uninspected' | 'binary', string[]>;

export interface PlacedFinding extends Finding {
  /** Set where the pull request's diff does not show its line. GitHub takes no comment there. */
  isOutsideDiff?: boolean | undefined;
}

export interface Opinion {
  reviewer: Reviewer;
  conversation: string;
  /** Absent where it came to no verdict. The summary then says why. */
  approved?: boolean | undefined;
  summary: string;
  findings: PlacedFinding[];
  coverage: Coverage;
  /** Set where a later pass came to no verdict, so that this one still stands: why that was. */
  laterFailure?: string;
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
  review: {
    focus: string;
    opinions: Opinion[];
    /** The reviewers who came to no verdict this time, and whose earlier review therefore stands. */
    failures?: Partial<Record<Reviewer, string>>;
    /** Absent from a pass that Belay 0.1 stored, whose findings took the place of the earlier ones. */
    keepsEarlier?: boolean;
  };
  dismiss: { finding: number; reason: string };
  answer: Exchange;
  post: Posting;
  links: { links: LinkReport };
}

export interface NumberedFinding extends PlacedFinding {
  /** Counts on through later passes, so that a number never names two findings. */
  id: number;
  reviewer: Reviewer;
  comment?: Omit<Posting, 'finding'>;
  /** Set where its reviewer's latest pass did not repeat it. */
  isFromEarlierPass?: boolean | undefined;
}

/** The opinions are each reviewer's latest that came to a verdict. A finding stays until a person dismisses it. */
export interface Report {
  files: FileStat[];
  focus: string;
  opinions: Omit<Opinion, 'findings'>[];
  findings: NumberedFinding[];
  dismissed: (NumberedFinding & { reason: string })[];
  /** Unset until a pass of a later Belay than 0.1, since a gate that has been answered must keep its choices. */
  canDismiss?: boolean | undefined;
  questions: Exchange[];
  links?: LinkReport;
  numbered: number;
}

export const NO_REPORT: Report = {
  files: [],
  focus: '',
  opinions: [],
  findings: [],
  dismissed: [],
  questions: [],
  numbered: 0,
};

const SEVERITIES: Finding['severity'][] = ['critical', 'high', 'medium', 'low', 'info'];

const gravestFirst = (a: Finding, b: Finding): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

const isRepeat = (a: Omit<NumberedFinding, 'id'>, b: Omit<NumberedFinding, 'id'>): boolean =>
  a.reviewer === b.reviewer && isSameFinding(a, b);

/** A finding that the pass repeats keeps its number, its comment and its questions. A dismissed one stays dismissed. */
function afterPass(
  earlier: Report,
  { focus, opinions, failures = {}, keepsEarlier }: Steps['review'],
): Partial<Report> {
  const raised = opinions.flatMap(({ reviewer, findings }) => findings.map((finding) => ({ ...finding, reviewer })));
  const kept = earlier.findings.flatMap((finding): NumberedFinding[] => {
    if (finding.reviewer in failures) return [finding];
    const isFromEarlierPass = !raised.some((each) => isRepeat(each, finding)) || undefined;
    return keepsEarlier ? [{ ...finding, isFromEarlierPass }] : [];
  });
  const known = [...kept, ...earlier.dismissed];
  const fresh = raised
    .filter((finding) => !known.some((each) => isRepeat(each, finding)))
    .sort(gravestFirst)
    .map((finding, at) => ({ id: earlier.numbered + at + 1, ...finding }));
  const standing = earlier.opinions.flatMap((each) =>
    each.reviewer in failures ? { ...each, laterFailure: failures[each.reviewer] } : [],
  );
  const hasFailed = opinions.length === 0;
  return {
    focus: hasFailed ? earlier.focus : focus,
    opinions: [...standing, ...opinions.map(({ findings: _, ...opinion }) => opinion)],
    findings: [...kept, ...fresh].sort(gravestFirst),
    canDismiss: keepsEarlier,
    questions: earlier.questions.filter(
      ({ finding }) => keepsEarlier || hasFailed || kept.some(({ id }) => id === finding),
    ),
    numbered: earlier.numbered + fresh.length,
  };
}

const ADD: { [Name in keyof Steps]: (report: Report, result: Steps[Name]) => Partial<Report> } = {
  diff: (_, files) => ({ files }),
  review: afterPass,
  dismiss: ({ findings, dismissed }, { finding, reason }) => ({
    findings: findings.filter(({ id }) => id !== finding),
    dismissed: [...dismissed, ...findings.flatMap((each) => (each.id === finding ? { ...each, reason } : []))],
  }),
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

/** The opinions as they count: no reviewer approves while a critical finding of its own is open, from whichever pass. */
export const verdictsIn = ({ opinions, findings }: Report): Report['opinions'] =>
  opinions.map(({ approved, ...opinion }) => ({
    ...opinion,
    approved:
      approved && approves({ approved, findings: findings.filter((each) => each.reviewer === opinion.reviewer) }),
  }));

export const FROM_EARLIER_PASS = 'From an earlier pass. It stays until you dismiss it.';

/** The step in which reviewers are at work, or were cut short. */
export const unfinishedTurn = (steps: readonly StepRecord[]): string | undefined =>
  steps.find(({ step, ms }) => ms === undefined && /^(review|answer)#/.test(step))?.step;

export const canBePosted = ({ path, line, isOutsideDiff, comment }: NumberedFinding): boolean =>
  Boolean(path && line) && !isOutsideDiff && !comment?.url;

export const summaryOfOpinion = ({ summary, laterFailure }: Pick<Opinion, 'summary' | 'laterFailure'>): string =>
  laterFailure ? `${summary}\n\nA later pass gave no verdict, so this review still stands. ${laterFailure}` : summary;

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
