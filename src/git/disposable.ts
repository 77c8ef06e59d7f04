import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Mount } from '../core/sandbox.ts';
import { git, line } from './git.ts';
import type { History } from './history.ts';
import { outerRules } from './ignore.ts';
import { NEVER_SOURCE } from './snapshot.ts';
import { EXACT_BYTES, type Trees } from './trees.ts';

/** Maintenance would trip over what a partial clone lacks, and this directory does not last. */
const SETTINGS = '[user]\nname = Belay\nemail = belay@localhost\n[gc]\nauto = 0\n';

/** What a sandbox must see for a disposable git directory to work. */
export const objectsMount = (trees: Trees): Mount => ({ path: join(trees.gitDir, 'objects'), writable: false });

/**
 * Gives a fresh checkout a `.git` of its own, so that git works for commands there. `tree` stands in for the files of
 * the history's head, or is the only commit where there is no history. So the checkout is clean, and a change and its
 * base have the same commit and version. An `index` file that lists the tree already is moved into it.
 *
 * Call it before anything untrusted has run in the folder: the host never reads that `.git` again.
 */
export async function lendGit(
  trees: Trees,
  tree: string,
  folder: string,
  history?: History,
  index?: string,
): Promise<void> {
  const gitDir = join(folder, '.git');
  function write(path: string, content: string, encoding?: BufferEncoding): void {
    mkdirSync(dirname(join(gitDir, path)), { recursive: true });
    writeFileSync(join(gitDir, path), `${content}\n`, encoding);
  }
  mkdirSync(join(gitDir, 'refs'), { recursive: true });
  write('HEAD', 'ref: refs/heads/main');
  write('config', SETTINGS);
  write('objects/info/alternates', objectsMount(trees).path);
  write('info/attributes', EXACT_BYTES);
  write('info/exclude', outerRules(trees) + NEVER_SOURCE.join('\n'), 'latin1');

  const at = { cwd: folder, env: { GIT_DIR: gitDir } };
  if (index) renameSync(index, join(gitDir, 'index'));
  else await git(['read-tree', tree], at);
  if (!history) return write('refs/heads/main', line(await git(['commit-tree', '-m', 'Base', tree], at)));

  const { head, branch, refs, shallow, origin } = history;
  if (origin) write('config', `${SETTINGS}[remote "origin"]\nurl = ${origin}`);
  write('HEAD', branch ? `ref: ${branch}` : head.commit);
  if (refs.length > 0) write('packed-refs', refs.join('\n'));
  if (shallow.length > 0) write('shallow', shallow.join('\n'));
  if (tree !== head.tree) write(`refs/replace/${head.tree}`, tree);
}
