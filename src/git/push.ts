// The host's commit and push for a pull request. Both are made in the host's own git directory, from a tree's id alone.
import { UserError } from '../core/errors.ts';
import { fetchClone, type Remote, withRemote } from './clone.ts';
import { GitError, git, line } from './git.ts';
import { submodulesIn } from './revision.ts';
import type { Span } from './spans.ts';
import { changesBetween, editTree, inTrees, listTree, type Trees } from './trees.ts';

const RIGHTS = 'The token needs the right to write contents, and workflows if the change touches one.';

export interface Author {
  name: string;
  email: string;
}

interface NewCommit {
  parent: string;
  /** The parent's files as they were checked out, and as they are to be. */
  change: Span;
  message: string;
  author: Author;
}

/** The parent's tree with the change. Its submodules and LFS pointers stay in place of their content. */
async function changedTree(trees: Trees, { parent, change }: NewCommit): Promise<string> {
  const committed = await listTree(trees, parent);
  const changes = await changesBetween(trees, change.from, change.to);
  const submodules = submodulesIn(committed);
  const pointers = new Map<string | undefined, string>();
  for (const { path, before, after } of changes) {
    const overlaps = (folder: string): boolean => `${path}/`.startsWith(`${folder}/`) || folder.startsWith(`${path}/`);
    if (submodules.some(overlaps)) throw cannotCommit(path, 'is in the place of a submodule');
    const stored = committed.get(path)?.id;
    if (!before || !stored || stored === before.id) continue;
    if (after && after.id !== before.id) throw cannotCommit(path, 'is kept in Git LFS');
    pointers.set(before.id, stored);
  }
  const edits = changes.map(
    ({ path, after }) => [path, after && { ...after, id: pointers.get(after.id) ?? after.id }] as const,
  );
  return editTree(trees, parent, new Map(edits));
}

const cannotCommit = (path: string, why: string): UserError =>
  new UserError(`${path} ${why}, so Belay cannot commit its change. Nothing was pushed.`);

export async function commitOnto(trees: Trees, commit: NewCommit): Promise<string> {
  const { parent, message, author } = commit;
  const whole = await changedTree(trees, commit);
  const identity = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, author.name],
    [`GIT_${role}_EMAIL`, author.email],
  ]);
  const env = { ...Object.fromEntries(identity), GIT_DIR: trees.gitDir };
  return line(await git(['commit-tree', whole, '-p', parent], { cwd: trees.gitDir, env, input: message }));
}

interface Advance {
  branch: string;
  /** The parent of `to`, where the branch must still be. Absent for a branch that must not exist yet. */
  from: string | undefined;
  to: string;
}

/** Moves a branch one commit on, and is safe to repeat. Gives `false`, changing nothing, if someone else has moved it. */
export async function push(remote: Remote, trees: Trees, { branch, from = '', to }: Advance): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  try {
    // A lease on the parent forces nothing. It is stricter than a plain push, which would undo a person's reset.
    await withRemote(
      remote,
      trees,
      ['push', `--force-with-lease=${ref}:${from}`, '--', remote.url, `${to}:${ref}`],
      RIGHTS,
    );
    return true;
  } catch (error) {
    if (!(error instanceof GitError && error.message.includes('(stale info)'))) throw error;
    // An earlier attempt may have arrived, and someone built on it.
    const { commit } = await fetchClone(remote, trees, ref);
    return line(await inTrees(trees, ['rev-list', '-1', to, `^${commit}`])) === '';
  }
}

/** Throws unless the server would take a push. Nothing is sent. */
export const checkPush = (remote: Remote, trees: Trees, branch: string): Promise<void> =>
  withRemote(remote, trees, ['push', '--dry-run', '--', remote.url, `:refs/heads/${branch}`], RIGHTS);
