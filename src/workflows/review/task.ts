import { once } from '../../core/once.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { treeAt } from '../../git/revision.ts';
import { openProject } from '../../workspace/project.ts';
import { snapshotUsersFolder } from '../../workspace/secret-files.ts';
import { type Named, openWorktree } from '../../workspace/worktree.ts';
import type { Task, TaskInput } from '../task/task.ts';
import type { ReviewInput } from './input.ts';
import { type Patch, patchesOf } from './patches.ts';
import { after, NO_REPORT, type Report, type Steps } from './report.ts';

/** A review as a task. Its `base` is the tree of the head under review. */
export interface ReviewTask extends Task {
  input: ReviewInput & TaskInput;
  report: Report;
  patches(): Promise<Patch[]>;
  /** The tree of the merge base. */
  before(): Promise<string>;
}

export async function openReview(live: LiveRun, input: ReviewInput): Promise<ReviewTask> {
  const { folder } = input;
  const treeOf = async (commit: string): Promise<string> =>
    treeAt(project.trees, folder, await snapshotUsersFolder(live.host, project.trees, folder), commit);
  const worktree = input.branch ? await openWorktree(live, input as Named) : undefined;
  const project = worktree?.project ?? (await openProject(live, folder));
  project.startAt({ commit: input.base.commit });
  const base = worktree?.base ?? (await live.run.step('snapshot', () => treeOf(input.base.commit)));
  return {
    live,
    input: { ...input, mustPass: [] },
    project,
    base,
    frozenAt: base,
    landed: base,
    isDirected: true,
    report: NO_REPORT,
    patches: once(() => patchesOf(input, live.host.redact)),
    before: once(() => treeOf(input.against.commit)),
  };
}

/** A step whose result adds to the report. */
export async function record<Name extends keyof Steps>(
  task: ReviewTask,
  name: Name,
  work: (key: string) => Promise<Steps[Name]>,
): Promise<void> {
  task.report = after(task.report, name, await task.live.run.step(name, work));
}
