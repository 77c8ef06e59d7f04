// Git opens a file by its name, and a running command can swap that name for a link to a file outside the folder. So
// what git has read stays apart from the objects, which commands can see, until its names are known to have been steady.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLOCK_MS, entryAt, wasSteady } from '../sandbox/exact.ts';
import { inTrees, SYMLINK, storeFiles, type Trees } from './trees.ts';

const READ_AT_ONCE = 200;

export const asInput = (paths: readonly string[]): Buffer =>
  Buffer.from(paths.map((path) => `${path}\0`).join(''), 'latin1');

/** Stores files of a folder and lists them in an index. Their paths are relative, with one character for each byte. */
export async function addFiles(trees: Trees, folder: string, index: string, paths: readonly string[]): Promise<void> {
  const root = realpathSync.native(folder, 'latin1');
  const update = (args: string[], items: readonly string[], objects?: string): Promise<Buffer> =>
    inTrees(trees, ['update-index', '-z', ...args], { index, workTree: folder, objects, input: asInput(items) });

  /** Has git add all of these or none, and gives those that were not steady meanwhile. */
  async function addByGit(names: readonly string[]): Promise<Set<string>> {
    const apart = mkdtempSync(join(trees.gitDir, 'incoming-'));
    try {
      mkdirSync(join(apart, 'info'));
      writeFileSync(join(apart, 'info', 'alternates'), '../objects\n');
      const since = Date.now() - CLOCK_MS;
      const [adding] = await Promise.allSettled([update(['--add', '--replace', '--stdin'], names, apart)]);
      const unsteady = names.filter(
        (name) => !wasSteady(root, join(root, name), since, { encoding: 'latin1', mayBeLink: true }),
      );
      if (unsteady.length > 0) await update(['--force-remove', '--stdin'], names);
      else if (adding.status === 'rejected') throw adding.reason;
      else moveObjects(apart, join(trees.gitDir, 'objects'));
      return new Set(unsteady);
    } finally {
      rmSync(apart, { recursive: true, force: true });
    }
  }

  async function addExactly(names: string[]): Promise<void> {
    while (names.length > 0) {
      const files = names.splice(0, READ_AT_ONCE).flatMap((name) => {
        const entry = entryAt(join(root, name));
        return entry ? { name, ...entry } : [];
      });
      const ids = await storeFiles(
        trees,
        files.map(({ content }) => content),
      );
      const lines = files.map(({ name, stats }, at) => {
        const mode = stats.mode & 0o100 ? '100755' : '100644';
        return `${stats.isSymbolicLink() ? SYMLINK : mode} ${ids[at]}\t${name}`;
      });
      await update(['--add', '--replace', '--index-info'], lines);
    }
  }

  // A file that was written just before looks unsteady too, so git gets a second try at all of them.
  if ((await addByGit(paths)).size === 0) return;
  for (let left = paths; left.length > 0; ) {
    const unsteady = await addByGit(left);
    if (unsteady.size === 0) return;
    await addExactly([...unsteady]);
    left = left.filter((name) => !unsteady.has(name));
  }
}

function moveObjects(from: string, to: string): void {
  for (const part of readdirSync(from).filter((name) => /^([0-9a-f]{2}|pack)$/.test(name))) {
    mkdirSync(join(to, part), { recursive: true });
    // Git finds a pack by its index, which this order moves last.
    for (const name of readdirSync(join(from, part)).sort().reverse()) {
      renameSync(join(from, part, name), join(to, part, name));
    }
  }
}
