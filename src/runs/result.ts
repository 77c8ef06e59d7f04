import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { reportsFolder, runFolder, stateFolder } from '../config/state-folder.ts';
import type { Status } from '../core/status.ts';
import type { ReviewResult } from '../workflows/review/review.ts';
import type { SpecResult } from '../workflows/spec/spec.ts';
import type { TaskResult } from '../workflows/task/task.ts';

/** What a run has to show, whatever its workflow. A chat's result is its last turn's `answer` and `receipt`. */
export const resultOf = (status: Status): TaskResult & SpecResult & Partial<Pick<ReviewResult, 'report' | 'links'>> =>
  status.result ?? {};

/** Whether a chat has changes whose checks it has offered, and not run. */
export const offersChecks = (result: object | undefined): boolean => result !== undefined && 'isOffered' in result;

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
