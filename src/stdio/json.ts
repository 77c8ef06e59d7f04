import type { Host } from '../config/host.ts';
import type { Status } from '../core/status.ts';
import { artifactPath, patchPath, reportPath, resultOf } from '../runs/result.ts';

/** What `--json` prints of a run. Scripts rely on it, so a field may be added but never changed. */
export function toJson(host: Host, status: Status): object {
  const { id, state, cause, reason, gate, usage, steps, title, created, updatedAt, isDiscarded } = status;
  const { answer, pullRequest, draftFor, receipt, review, findings, links, applied, conflicts } = resultOf(status);
  const { workflow, at: createdAt } = created;
  const { folder, repository } = created.input as { folder?: string; repository?: string };
  const about = { workflow, title, ...(repository ? { repository } : { folder }), createdAt, updatedAt };
  const patch = patchPath(host, status);
  return {
    id,
    state,
    cause,
    reason,
    answer,
    patch,
    artifact: artifactPath(host, status),
    pullRequest,
    draftFor,
    applied,
    discarded: isDiscarded,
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
