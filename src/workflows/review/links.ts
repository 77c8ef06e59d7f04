import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../../config/config.ts';
import { runFolder } from '../../config/state-folder.ts';
import { UserError } from '../../core/errors.ts';
import { checkOut, listTree, SYMLINK } from '../../git/trees.ts';
import { isWithin, realPathOf } from '../../sandbox/paths.ts';
import { checkLinks, type LinkReport } from '../../services/lychee.ts';
import { remove } from '../../verify/site.ts';
import { type ReviewTask, record } from './task.ts';

const DOCUMENT = /\.(md|markdown|mdx|html?)$/i;

/** Why the check could not run is kept in its place, and it can be asked for again. */
export function links(task: ReviewTask): Promise<void> {
  return record(task, 'links', async () => {
    const scratch = join(runFolder(task.live.host, task.live.id), 'links');
    await remove(scratch);
    mkdirSync(scratch);
    try {
      return { links: await checkHead(task, scratch) };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { links: { files: [], working: 0, links: [], problem: error.message } };
    } finally {
      await remove(scratch);
    }
  });
}

/** On a checkout of its own, since a person may have edited the worktree. */
async function checkHead({ live, input, project, base, report }: ReviewTask, scratch: string): Promise<LinkReport> {
  const tree = await listTree(project.trees, base);
  const isDocument = (path: string): boolean => DOCUMENT.test(path) && (tree.get(path)?.mode ?? SYMLINK) !== SYMLINK;
  const files = report.files.map(({ path }) => path).filter(isDocument);
  if (files.length === 0) return { files, working: 0, links: [] };

  const root = join(scratch, 'head');
  await checkOut(project.trees, base, root);
  const symlinks = [...tree].flatMap(([path, { mode }]) => (mode === SYMLINK ? join(root, path) : []));
  for (const path of symlinks.filter((each) => !staysIn(root, each))) rmSync(path);
  const { places, env } = live.host;
  const privateHosts = loadConfig(places, input.folder, () => {}).web?.privateHosts ?? [];
  return checkLinks({ root, files, scratch, privateHosts, env, signal: live.run.signal });
}

function staysIn(root: string, symlink: string): boolean {
  try {
    return isWithin(root, realPathOf(symlink));
  } catch {
    return false; // A loop, or a way through a folder that is closed to us.
  }
}
