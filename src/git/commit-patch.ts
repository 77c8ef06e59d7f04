import { git } from './git.ts';

/** A commit of a checkout with its author and message, as `git am` takes it. The user's config has no say in its form. */
export const patchOfCommit = (folder: string, commit: string): Promise<Buffer> =>
  git(['diff-tree', '--pretty=email', '--patch', '--binary', '--no-ext-diff', '--no-textconv', commit], {
    cwd: folder,
  });
