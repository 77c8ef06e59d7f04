// What a reviewer's verdict means and how its findings read, in every workflow and on every screen. Pure.
import type { Finish } from '../../core/events.ts';
import type { Finding, ReviewVerdict } from '../../tools/verdict.ts';

/** A critical finding is a rejection, even if the reviewer says that it approves. */
export const approves = ({ approved, findings }: Omit<ReviewVerdict, 'summary'>): boolean =>
  approved && !findings.some(({ severity }) => severity === 'critical');

/** Whether a later pass has raised the same finding again. Its line may have moved, and its detail be worded anew. */
export const isSameFinding = (a: Finding, b: Finding): boolean =>
  a.title === b.title && a.path === b.path && a.severity === b.severity;

/** The verdict that a turn ended with, if it came to one. */
export function verdictOf(finish: Finish | undefined): ReviewVerdict | undefined {
  const given = finish?.kind === 'answered' ? (finish.result as ReviewVerdict | undefined) : undefined;
  return Array.isArray(given?.findings) ? { ...given, approved: approves(given) } : undefined;
}

export const verdictInWords = ({ approved }: { approved?: boolean | undefined }): string =>
  approved === undefined ? 'no verdict' : approved ? 'approves' : 'asks for changes';

export const placeOf = ({ path, line }: Finding): string => (path && line ? `${path}:${line}` : (path ?? ''));

export function findingInWords(finding: Finding & { id?: number }): string {
  const { id, severity, title, detail, path } = finding;
  return `${id ? `Finding ${id}, ` : ''}${severity}: ${title}${path ? ` (${placeOf(finding)})` : ''}. ${detail}`.trim();
}
