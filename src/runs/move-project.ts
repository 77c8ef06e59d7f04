// Follows a checkout that the person has moved. Belay knows a project by its path, in its runs and in the state folder.
import { constants, cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { chooseRepository, chosenRepository } from '../agent/guidance/catalogue.ts';
import { withVersions } from '../agent/guidance/memory.ts';
import { type Assignment, guidanceOf, reviseGuidance } from '../agent/guidance/record.ts';
import type { Host } from '../config/host.ts';
import { projectId, projectsFolder } from '../config/state-folder.ts';
import { appendTo, refuseOwned } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import { listRuns } from '../core/find.ts';
import { folderOf, type Row } from '../core/status.ts';
import { repairWorktrees, tipOf } from '../git/worktree.ts';
import { isWithin } from '../sandbox/paths.ts';
import { hasWorkspace } from '../workspace/project.ts';
import { worktreeOf } from '../workspace/worktree.ts';
import { namedIn } from './named.ts';
import { addProject, checkoutAt, findProject, type ListedProject, removeProject } from './projects.ts';

/** Gives the project at its new place, with all its runs. The old entry goes last, so a move cut short can be repeated. */
export async function moveProject(host: Host, id: string, path: string): Promise<ListedProject> {
  const { folder: from, missing } = findProject(host, id);
  if (!missing) throw new UsageError(`${from} is still there. Add the other checkout as a project of its own.`);
  const to = await checkoutAt(host, path);
  const moved = (folder: string): string => to + folder.slice(from.length);
  const runs = (await listRuns(host.store, { search: from })).filter((run) => isWithin(from, folderOf(run) ?? '/'));
  runs.forEach(refuseOwned);
  await requireBranches(host, runs, to);

  for (const folder of new Set([from, ...runs.map(folderOf)])) copyState(host, folder, moved(folder));
  const project = await addProject(host, to);
  await mergeGuidance(host, from, to);
  await repairWorktrees(to);
  for (const run of runs) {
    await appendTo(host.store, run.id, (now) => {
      refuseOwned(now);
      return { type: 'moved', folder: moved(folderOf(run)) };
    });
  }
  await removeProject(host, id);
  return project;
}

/** A task's commits are only in the repository that it began in, so another clone will not do. */
async function requireBranches(host: Host, runs: Row[], folder: string): Promise<void> {
  const worktrees = runs.flatMap((run) => {
    const named = namedIn(run);
    return named && hasWorkspace(host, run.id) ? worktreeOf(host, run.id, { ...named, folder }) : [];
  });
  for (const worktree of worktrees) if (await tipOf(worktree)) return;
  if (worktrees[0]) {
    throw new UsageError(
      `${folder} lacks the branch ${worktrees[0].branch}, so it is not the checkout that was moved.`,
    );
  }
}

/** Snapshots and settings are copied, since the workspaces that exist still read objects at the old place. */
function copyState(host: Host, from: string, to: string): void {
  const [source, target] = [from, to].map((folder) => join(projectsFolder(host), projectId(folder))) as [
    string,
    string,
  ];
  if (existsSync(source)) cpSync(source, target, { recursive: true, force: false, mode: constants.COPYFILE_FICLONE });
}

/** Where the new place has been used already, its own memory stays current and its own assignments win. */
async function mergeGuidance(host: Host, from: string, to: string): Promise<void> {
  const earlier = guidanceOf(host, from);
  // The checkout may be the agent repository too.
  const follow = (each: Assignment): Assignment => (each.repository === from ? { ...each, repository: to } : each);
  if (chosenRepository(host) === from) await chooseRepository(host, to);
  await reviseGuidance(host, to, (now) => ({
    memory: now.memory ?? earlier.memory,
    versions: withVersions(earlier.versions, now.versions),
    agents: Object.fromEntries(
      Object.entries({ ...earlier.agents, ...now.agents }).map(([role, each]) => [role, follow(each)]),
    ),
  }));
}
