import { fill } from '../../core/template.ts';
import type { ReviewVerdict } from '../../tools/verdict.ts';
import selected from '../prompts/phased/selected.md?raw';
import { findingInWords } from '../task/verdicts.ts';
import { bullets } from './documents.ts';
import type { Progress, Review, TrackedFinding } from './progress.ts';
import type { PhasedTask } from './task.ts';

export const findingsIn = ({ progress }: PhasedTask, state: TrackedFinding['state']): TrackedFinding[] =>
  progress.findings.filter((finding) => finding.state === state);

/** For the coding roles, which see nothing else of a review. */
export function selectedFindings(task: PhasedTask): string {
  const findings = bullets(findingsIn(task, 'selected').map(findingInWords));
  return findings && fill(selected, { findings });
}

/** Takes in a pass, in place of what its reviewer's last one left unsettled. What was dismissed stays so. */
export function track(progress: Progress, review: Review, { approved, summary, findings }: ReviewVerdict): void {
  const isSettled = ({ state }: TrackedFinding): boolean => state === 'fixed' || state === 'dismissed';
  let id = progress.findings.at(-1)?.id ?? 0;
  const kept = progress.findings.filter((finding) => finding.review !== review || isSettled(finding));
  const dismissed = kept.filter((finding) => finding.review === review && finding.state === 'dismissed');
  // A rejection must be dealt with, even if it lists nothing.
  const raised =
    approved || findings.length > 0 ? findings : [{ severity: 'high' as const, title: summary, detail: '' }];
  const fresh = raised.filter(
    (found: ReviewVerdict['findings'][number]) =>
      !dismissed.some(
        ({ title, path, severity }) => title === found.title && path === found.path && severity === found.severity,
      ),
  );
  progress.findings = [
    ...kept,
    ...fresh.map((found): TrackedFinding => ({ ...found, id: ++id, review, state: 'open' })),
  ];
  progress.reviews[review] = summary;
}
