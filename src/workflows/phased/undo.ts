// The person edits a task's worktree too, so only the agent's changes to it are ever taken back.
import { workspaceFolder } from '../../config/state-folder.ts';
import type { Track } from '../../tools/tool.ts';
import type { Stretch } from '../undo/authorship.ts';
import { openTracker } from '../undo/tracker.ts';
import type { PhasedTask } from './task.ts';

export function tracker({ live, project, base }: PhasedTask, turn: string): Promise<Track> {
  const folder = workspaceFolder(live.host, live.id);
  const [trees, snapshot] = [async () => project.trees, () => project.checkpoint(base)];
  return openTracker({ journal: live.run.journal, folder, trees, snapshot }, turn);
}

/**
 * Takes back what the agent did in some stretches of its work, and gives the worktree's tree. `refused` are the paths
 * whose changes the person has seen and denied.
 */
export async function undo(
  task: PhasedTask,
  isIncluded: (stretch: Stretch) => boolean,
  key: string,
  refused?: string[],
): Promise<string> {
  const { live, project, base } = task;
  const [{ stretchesIn }, { chooseSpans, takeBack }] = await Promise.all([
    import('../undo/authorship.ts'),
    import('../undo/take-back.ts'),
  ]);
  const { root: folder } = await project.files(base);
  const undoing = { live, trees: project.trees, folder, key };
  const stretches = stretchesIn(live.run.journal.entries).filter(isIncluded);
  await takeBack(undoing, await chooseSpans(undoing, stretches, refused), () => project.checkpoint(base));
  return project.checkpoint(base);
}
