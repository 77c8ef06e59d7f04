// What a turn has changed in the project. A turn that only reads never loads this file.
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { nearestWith } from '../../config/folders.ts';
import { projectRootOf } from '../../config/project-root.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { EntryOf } from '../../core/events.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { changesBetween } from '../../git/trees.ts';
import { isWithin } from '../../sandbox/paths.ts';
import { snapshotForReceipt, treesOfFolder } from '../../workspace/working-tree.ts';

/** The project's folder, and its tree before a turn first changed anything. This is stored format. */
export type Base = Pick<EntryOf<'turn-base'>, 'folder' | 'tree'>;

const DOCUMENT = /\.(md|markdown|rst|adoc)$/i;

/** The tree as it is now. Where there is none to be had, the person is told that the turn is not verified. */
export async function treeOf({ host, settings, run }: LiveRun, folder: string): Promise<string | undefined> {
  try {
    return await snapshotForReceipt(host, folder, settings.secretFiles);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await run.journal.append({ type: 'notice', text: `These changes are NOT verified. ${messageOf(error)}` });
    return undefined;
  }
}

export async function recordBase(live: LiveRun, chatFolder: string, turn: string): Promise<void> {
  const folder = projectRootOf(chatFolder, nearestWith('.git', chatFolder) ?? chatFolder);
  if (isWithin(folder, realpathSync(homedir()))) return; // That is no project.
  const tree = await treeOf(live, folder);
  if (tree) await live.run.journal.append({ type: 'turn-base', turn, folder, tree });
}

/** Whether anything but documents differs from the base by now, in a project that had checks or has some now. */
export async function callsForReceipt(live: LiveRun, { folder, tree: base }: Base): Promise<boolean> {
  const now = await treeOf(live, folder);
  if (!now || now === base) return false;
  const [trees, { looksLikeTest }, { survey }] = await Promise.all([
    treesOfFolder(live.host, folder),
    import('../../verify/protected.ts'),
    import('../../verify/survey.ts'),
  ]);
  const changes = await changesBetween(trees, base, now);
  if (changes.every(({ path }) => DOCUMENT.test(path) && !looksLikeTest(path))) return false;
  for (const tree of [now, base]) {
    const { checks, problem } = await survey({ trees, settings: live.settings.verify, env: live.host.env }, tree);
    if (checks.length > 0 || problem) return true;
  }
  return false;
}
