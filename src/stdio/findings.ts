import type { Finding } from '../tools/verdict.ts';
import {
  coverageInWords,
  FROM_EARLIER_PASS,
  gapsIn,
  linksInWords,
  REVIEWER_LABELS,
  summaryOfOpinion,
} from '../workflows/review/report.ts';
import type { ReviewResult } from '../workflows/review/review.ts';
import type { TaskResult } from '../workflows/task/task.ts';
import { placeOf, verdictInWords } from '../workflows/task/verdicts.ts';
import { type Line, type Screen, toned } from './screen.ts';

const MOST_PATHS = 8;

const headline = (finding: Finding): Line => [
  toned(finding.severity === 'critical' ? 'bad' : 'warn', finding.severity),
  ` ${finding.title} `,
  toned('faint', placeOf(finding)),
];

/** In brief where a review is one step of a task, and whole where it is the run. */
export function printReview(screen: Screen, result: TaskResult | ReviewResult): void {
  const { review, findings = [] } = result;
  if ('opinions' in result) printWhole(screen, result);
  else if (review) {
    screen.print('\n', toned('strong', 'Review: '), `${review.approved ? 'approved' : 'rejected'}. ${review.summary}`);
    for (const finding of findings) screen.print('  ', ...headline(finding));
  }
}

function printWhole(screen: Screen, { opinions, findings, links }: ReviewResult): void {
  for (const opinion of opinions) {
    const { reviewer, coverage } = opinion;
    screen.print(
      '\n',
      toned('strong', `${REVIEWER_LABELS[reviewer]} reviewer: ${verdictInWords(opinion)}.`),
      ` ${summaryOfOpinion(opinion)}`,
    );
    screen.print(coverageInWords(coverage));
    for (const [heading, paths] of gapsIn(coverage)) {
      const more = paths.length > MOST_PATHS ? `, and ${paths.length - MOST_PATHS} more` : '';
      screen.print(toned('faint', `  ${heading}: ${paths.slice(0, MOST_PATHS).join(', ')}${more}`));
    }
  }
  for (const finding of findings) {
    const { id, detail, comment, isFromEarlierPass } = finding;
    screen.print(`\n${id}. `, ...headline(finding));
    const below = [detail.trim(), isFromEarlierPass && FROM_EARLIER_PASS, comment?.url, comment?.refusal]
      .filter(Boolean)
      .join('\n');
    if (below) screen.print(below.replace(/^(?=.)/gm, '   '));
  }
  if (!links) return;
  screen.print('\n', toned('strong', 'Links: '), linksInWords(links));
  for (const { state, file, url, reason } of links.links.filter(({ state }) => state !== 'skipped')) {
    screen.print(
      '  ',
      toned(state === 'broken' ? 'bad' : 'warn', state),
      ` ${url} `,
      toned('faint', `in ${file}. ${reason}`),
    );
  }
}
