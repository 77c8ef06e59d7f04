// The files that a review leaves for people and for scripts. All of them can be made again from the journal.
import { existsSync, writeFileSync } from 'node:fs';
import { fenced } from '../../core/fence.ts';
import { reportFile } from '../../execution/reports.ts';
import type { LinkReport } from '../../services/lychee.ts';
import { placeOf, verdictInWords } from '../task/verdicts.ts';
import type { ReviewInput } from './input.ts';
import { layOut } from './patches.ts';
import {
  coverageInWords,
  type Exchange,
  gapsIn,
  linksInWords,
  type NumberedFinding,
  REVIEWER_LABELS,
  type Report,
  summaryOfOpinion,
  verdictsIn,
} from './report.ts';
import type { ReviewTask } from './task.ts';

export const REVIEW_FILE = 'review.md';
/** Written last. */
const WHOLE_DIFF = 'patches/all.diff';

export async function writeReports({ live, input, report, patches }: ReviewTask): Promise<void> {
  const write = (name: string, text: string): void => writeFileSync(reportFile(live, name), text);
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  write(REVIEW_FILE, `${asMarkdown(input, report)}\n`);
  write('review.json', json(asJson(input, report)));
  if (report.links) write('documentation-links.json', json(report.links));
  if (existsSync(reportFile(live, WHOLE_DIFF))) return;
  layOut(reportFile(live, 'patches'), await patches());
  write(WHOLE_DIFF, (await patches()).map(({ text }) => text).join(''));
}

/** Scripts rely on it, so a field may be added but never changed. */
function asJson({ base, against, pull }: ReviewInput, report: Report): object {
  const { focus, files, findings, dismissed, questions } = report;
  const reviewers = verdictsIn(report).map(({ conversation: _, ...opinion }) => opinion);
  return {
    head: base,
    mergeBase: against,
    pullRequest: pull?.url,
    focus,
    files,
    reviewers,
    findings,
    dismissed,
    questions,
  };
}

const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

function asMarkdown({ base, against, pull }: ReviewInput, report: Report): string {
  const { focus, findings, dismissed, questions, links } = report;
  const asked = (id?: number): string[] => questions.filter(({ finding }) => finding === id).map(exchangeText);
  return paragraphs(
    `# Review of ${pull?.url ?? base.ref}`,
    `Head \`${base.commit}\`, against \`${against.commit}\`, its merge base with ${against.ref}.`,
    focus && `Focus: ${focus}`,
    ...verdictsIn(report).flatMap((opinion) => [
      `## ${REVIEWER_LABELS[opinion.reviewer]}: ${verdictInWords(opinion)}`,
      summaryOfOpinion(opinion),
      coverageInWords(opinion.coverage),
      ...gapsIn(opinion.coverage).map(([heading, paths]) => `${heading}:\n\n${fenced(paths.join('\n'))}`),
    ]),
    '## Findings',
    findings.length === 0 && 'None.',
    ...findings.flatMap((finding) => [findingText(finding), ...asked(finding.id)]),
    dismissed.length > 0 && '## Dismissed',
    ...dismissed.flatMap((each) => [findingText(each), ...asked(each.id), `**Dismissed:** ${each.reason}`]),
    asked().length > 0 && paragraphs('## Questions', ...asked()),
    links && linksText(links),
  );
}

function findingText(finding: NumberedFinding): string {
  const { id, severity, reviewer, title, detail, path, comment, isFromEarlierPass } = finding;
  const facts = [
    severity,
    `${reviewer} reviewer`,
    isFromEarlierPass && 'earlier pass',
    path && `\`${placeOf(finding)}\``,
    comment?.url,
  ];
  return paragraphs(`### ${id}. ${title}`, facts.filter(Boolean).join(' · '), detail);
}

const exchangeText = ({ question, answers }: Exchange): string =>
  paragraphs(
    `**You:** ${question}`,
    ...answers.map(({ reviewer, text }) => `**${REVIEWER_LABELS[reviewer]}:** ${text}`),
  );

function linksText(report: LinkReport): string {
  const lines = report.links.map(({ state, file, url, reason }) => `${state}: ${url} in ${file}. ${reason}`);
  return paragraphs('## Links', linksInWords(report), lines.length > 0 && fenced(lines.join('\n')));
}
