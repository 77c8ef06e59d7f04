import type { Host } from '../config/host.ts';
import { workspaceFolder } from '../config/state-folder.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { commitTree } from '../git/commit.ts';
import { treeAt } from '../git/revision.ts';
import { addWorktree, historyMounts, type Worktree } from '../git/worktree.ts';
import { openProject, type Project, placeWorkspace } from './project.ts';
import { snapshotUsersFolder } from './secret-files.ts';

/** The part of a run's input that makes it a named task, with a worktree and a branch of its own. */
export interface Named {
  /** The project's checkout. It is the only path of this machine. */
  folder: string;
  name: string;
  /** What the person asked for, and the commit that it meant. The worktree starts there. */
  base: { ref: string; commit: string };
  branch: string;
}

export const worktreeOf = (host: Host, id: string, { folder, branch }: Named): Worktree => ({
  folder,
  branch,
  root: workspaceFolder(host, id),
});

/** A project whose workspace is a worktree of the user's repository. */
export interface WorktreeProject extends Project {
  /** The files of any commit in the user's repository, as a tree of ours. */
  treeOf(commit: string): Promise<string>;
  /** Commits a tree to the task's branch, and gives the commit. */
  commit(base: string, tree: string, message: string): Promise<string>;
}

/** Makes a named task's worktree in the step `snapshot`, whose result is the tree of its base. */
export async function openWorktree(live: LiveRun, named: Named): Promise<{ project: WorktreeProject; base: string }> {
  const { host, id, run } = live;
  placeWorkspace(host, id);
  const worktree = worktreeOf(host, id, named);
  const opened = await openProject(live, named.folder, {
    attach: () => addWorktree(worktree, named.base.commit),
    mounts: () => historyMounts(worktree),
    isUsers: true,
  });
  opened.startAt({ commit: named.base.commit });
  const { trees } = opened;
  const project: WorktreeProject = {
    ...opened,
    treeOf: async (commit) => treeAt(trees, named.folder, await snapshotUsersFolder(host, trees, named.folder), commit),
    commit: (base, tree, message) =>
      commitTree(worktree, {
        trees,
        tree,
        message,
        base: { commit: named.base.commit, tree: base },
        unsigned: live.settings.unsignedCommits,
      }),
  };
  const base = await run.step('snapshot', async () => {
    const tree = await project.treeOf(named.base.commit);
    await project.files(tree);
    return tree;
  });
  return { project, base };
}
