import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { reportsFolder, runFolder, stateFolder } from '../config/state-folder.ts';
import type { Status } from '../core/status.ts';
import type { ReviewResult } from '../workflows/review/review.ts';
import type { SpecResult } from '../workflows/spec/spec.ts';
import type { TaskResult } from '../workflows/task/task.ts';

/** A chat's result is the `answer` alone. */
export const resultOf = (status: Status): TaskResult & SpecResult & Partial<Pick<ReviewResult, 'report' | 'links'>> =>
  status.result ?? {};

export function patchPath(host: Host, status: Status): string | undefined {
  const { patch } = resultOf(status);
  return patch && join(runFolder(host, status.id), patch.file);
}

export function artifactPath(host: Host, status: Status): string | undefined {
  const { artifact } = resultOf(status);
  return artifact && join(stateFolder(host), artifact);
}

export function reportPath(host: Host, status: Status): string | undefined {
  const { report } = resultOf(status);
  return report && join(reportsFolder(host, status.id), report);
}

/** What `--json` prints of a run. Scripts rely on it, so a field may be added but never changed. */
export function toJson(host: Host, status: Status): object {
  const { id, state, reason, gate, usage, steps, title, created, updatedAt } = status;
  const { answer, pullRequest, draftFor, receipt, review, findings, links, applied, conflicts } = resultOf(status);
  const { workflow, at: createdAt } = created;
  const { folder, repository } = created.input as { folder?: string; repository?: string };
  const about = { workflow, title, ...(repository ? { repository } : { folder }), createdAt, updatedAt };
  const patch = patchPath(host, status);
  return {
    id,
    state,
    reason,
    answer,
    patch,
    artifact: artifactPath(host, status),
    pullRequest,
    draftFor,
    applied,
    conflicts,
    gate,
    receipt,
    review,
    findings,
    links,
    report: reportPath(host, status),
    usage,
    steps,
    ...about,
  };
}
