// What Belay would have said of commits that are already made.
import { UsageError } from '../core/errors.ts';
import { items, usersGit } from './git.ts';
import { commitOf } from './revision.ts';

export interface Commit {
  commit: string;
  parent: string;
  subject: string;
}

/** The newest commits that change a folder, oldest first. A merge counts as one, and a commit without a parent as none. */
export async function lastCommits(folder: string, count: number): Promise<Commit[]> {
  if (!(await commitOf(folder, 'HEAD'))) throw new UsageError(`${folder} has no commits to replay.`);
  const log = ['log', '-z', '--first-parent', '--no-show-signature', `--max-count=${count}`, '--format=%H %P%n%s'];
  const commits = items(await usersGit([...log, 'HEAD', '--', '.'], folder)).flatMap((entry): Commit | [] => {
    const [ids = '', subject = ''] = entry.split('\n');
    const [commit = '', parent] = ids.split(' ');
    return parent ? { commit, parent, subject } : [];
  });
  if (commits.length > 0) return commits.reverse();
  throw new UsageError(
    `No commit in ${folder} has a parent to compare it with. A shallow clone needs \`git fetch --deepen ${count}\`.`,
  );
}
