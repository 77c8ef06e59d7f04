import { fill } from '../../core/template.ts';
import type { Finding, ReviewVerdict } from '../../tools/verdict.ts';
import selected from '../prompts/phased/selected.md?raw';
import { isVersion1 } from '../task/task.ts';
import { findingInWords, isSameFinding } from '../task/verdicts.ts';
import { bullets } from './documents.ts';
import type { Review, TrackedFinding } from './progress.ts';
import type { PhasedTask } from './task.ts';

export const findingsIn = ({ progress }: PhasedTask, state: TrackedFinding['state']): TrackedFinding[] =>
  progress.findings.filter((finding) => finding.state === state);

/** For the coding roles, which see nothing else of a review. */
export function selectedFindings(task: PhasedTask): string {
  const findings = bullets(findingsIn(task, 'selected').map(findingInWords));
  return findings && fill(selected, { findings });
}

/** Takes in a pass. A finding stays until it is fixed or dismissed, whether or not the pass repeats it. */
export function track(task: PhasedTask, review: Review, { approved, summary, findings }: ReviewVerdict): void {
  const { progress } = task;
  let id = progress.findings.at(-1)?.id ?? 0;
  const unsettled = progress.findings.filter(
    (each) => each.review === review && ['open', 'selected'].includes(each.state),
  );
  // Belay 0.1 dropped them.
  if (isVersion1(task)) progress.findings = progress.findings.filter((each) => !unsettled.includes(each));
  // A fix that was chosen has not been made, so the person decides again.
  for (const finding of unsettled) finding.state = 'open';

  // A rejection must be dealt with, even if it lists nothing.
  const raised: Finding[] =
    approved || findings.length > 0 ? findings : [{ severity: 'high', title: summary, detail: '' }];
  const known = progress.findings.filter((each) => each.review === review && each.state !== 'fixed');
  for (const found of raised.filter((each) => !known.some((other) => isSameFinding(each, other)))) {
    progress.findings.push({ ...found, id: ++id, review, state: 'open' });
  }
  progress.reviews[review] = summary;
}
