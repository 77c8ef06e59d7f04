// A task's artefacts in Markdown, for roles and for people. Pure.
import { describeReceipt } from '../../verify/explain.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { PHASE_LABELS, REVIEWS, type Specification } from './progress.ts';
import type { PhasedTask } from './task.ts';

export const bullets = (items: readonly string[]): string =>
  items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n');

export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

/** Nothing, where it would be empty. */
export const section = (heading: string, body: string | undefined): string => (body ? `${heading}\n\n${body}` : '');

export const specificationText = (specification: Specification): string =>
  paragraphs(
    section('## Problem', specification.problem),
    section('## Expected behaviour', specification.behaviour),
    section('## Acceptance criteria', bullets(specification.criteria)),
    section('## Out of scope', bullets(specification.outOfScope)),
    section('## Constraints', bullets(specification.constraints)),
    section('## Assumptions', bullets(specification.assumptions)),
    section('## Open questions', bullets(specification.openQuestions)),
  );

/** All that every role is told. */
export const sharedArtefacts = ({ input, progress: { specification, tests } }: PhasedTask, request: string): string =>
  paragraphs(
    request,
    section('# Behaviours to test', bullets(input.behaviours)),
    section('# The approved specification', specification && specificationText(specification)),
    section('# The approved tests', bullets(tests)),
  );

export function pullRequestText({ input, progress }: PhasedTask, receipt: Receipt): string {
  const { specification, commits, reviews, findings } = progress;
  const { headline, lines } = describeReceipt(receipt);
  const settled = findings.map(({ state, severity, title, reason }) =>
    `${state}, ${severity}: ${title}. ${reason ?? ''}`.trim(),
  );
  return paragraphs(
    `# ${input.name}`,
    specification ? specificationText(specification) : input.task,
    section('## Commits', bullets(commits.map(({ id, subject }) => `${id.slice(0, 12)} ${subject}`))),
    section('## Receipt', paragraphs(headline, bullets(lines.map(({ text }) => text)))),
    section('## Reviews by agents', bullets(REVIEWS.map((review) => `${PHASE_LABELS[review]}: ${reviews[review]}`))),
    section('## Findings', bullets(settled)),
  );
}
