import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { areOneFile, type File, folded, parentsOf, prune, put, read, same, statIn } from './files.ts';
import { GitError } from './git.ts';
import { withLock } from './lock.ts';
import { changesOver, contentsOf, type Span } from './spans.ts';
import { type Change, inTrees, SYMLINK, type TreeFile, type Trees } from './trees.ts';

/** Takes one path from what is there now to what it should be; `undefined` is no file. */
export interface Edit {
  path: string;
  now: File | undefined;
  next: File | undefined;
}

export interface Conflict {
  path: string;
  cause: string;
}

/**
 * Makes the changes between two trees in the user's folder, merged with what the user has changed since: all of them,
 * or none and the conflicts. Git's metadata there is not touched. A change that is already made is passed over, so
 * calling this again after a crash finishes the job.
 */
export const applyChanges = (trees: Trees, from: string, to: string, folder: string): Promise<Conflict[]> =>
  applySpans(trees, [{ from, to }], folder);

/**
 * The same for several spans in turn. What happened to the folder between them is left as it is. `onReady` sees the
 * edits just before they are made, and `place` makes each.
 */
export const applySpans = (
  trees: Trees,
  spans: readonly Span[],
  folder: string,
  { onReady, place = put }: { onReady?(edits: readonly Edit[]): Promise<void>; place?: typeof put } = {},
): Promise<Conflict[]> =>
  withLock(join(dirname(trees.gitDir), 'apply-lock'), async () => {
    const { edits, conflicts } = await planSpans(trees, spans, folder);
    if (conflicts.length > 0) return conflicts;
    await onReady?.(edits);
    return perform(edits, folder, (path, file) => place(folder, path, file, trees.gitDir));
  });

/** What applying these spans would do to the folder as it is now. */
export async function planSpans(
  trees: Trees,
  spans: readonly Span[],
  folder: string,
): Promise<{ edits: Edit[]; conflicts: Conflict[] }> {
  if (!fs.existsSync(folder)) {
    return { edits: [], conflicts: [{ path: folder, cause: 'the folder is gone, or is on another machine' }] };
  }
  const byPath = await changesOver(trees, spans);
  const contents = await contentsOf(trees, byPath.flat());
  const changes = byPath.map((steps) => steps.at(-1) as Change);
  const load = (file: TreeFile | undefined): File | undefined =>
    file && {
      content: contents.get(file.id) as Buffer,
      link: file.mode === SYMLINK,
      permissions: (file.mode === '100755' ? 0o777 : 0o666) & ~process.umask(),
    };
  const deleted = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const respelled = respellings(changes, folder);
  const newNames = new Set(respelled.values());

  const edits: Edit[] = [];
  const conflicts: Conflict[] = [];
  for (const [index, change] of changes.entries()) {
    const obstacle = obstacleTo(change, folder, deleted);
    // A file whose name changes only in case is removed under the old name, and so is not there under the new.
    const now = obstacle || newNames.has(change) ? undefined : read(folder, change.path);
    const renamed = respelled.get(change.path);
    if (renamed && now && same(now, load(renamed.after))) {
      edits.push({ path: change.path, now, next: undefined });
      continue;
    }
    let next: File | undefined | string = obstacle ?? now;
    for (const { before, after } of byPath[index] ?? []) {
      if (typeof next !== 'string') next = await merge(trees, load(before), next, load(after));
    }
    if (typeof next === 'string') conflicts.push({ path: change.path, cause: next });
    else if (next !== now) edits.push({ path: change.path, now, next });
  }
  // Deletions go first, as they may make room for a folder or a file of the same name.
  edits.sort((a, b) => Number(a.next !== undefined) - Number(b.next !== undefined));
  return { edits, conflicts };
}

/** For each deleted path that this disk takes for an added one, the change that adds it. */
function respellings(changes: readonly Change[], folder: string): Map<string, Change> {
  const added = new Map(changes.filter(({ before }) => !before).map((change) => [folded(change.path), change]));
  const found = new Map<string, Change>();
  for (const { path, after } of changes) {
    const twin = after ? undefined : added.get(folded(path));
    if (twin?.after && areOneFile(folder, path, twin.path)) found.set(path, twin);
  }
  return found;
}

function obstacleTo({ path, after }: Change, folder: string, deleted: ReadonlySet<string>): string | undefined {
  if (path.includes('\uFFFD')) return 'its name is not UTF-8; apply the patch file with `git apply`';
  if (!after) return undefined;
  const blocked = parentsOf(path).find((at) => statIn(folder, at)?.isDirectory() === false && !deleted.has(at));
  if (blocked) return `${blocked} is not a folder here`;
  const emptiesOut = (at: string): boolean =>
    statIn(folder, at)?.isDirectory()
      ? fs.readdirSync(join(folder, at)).every((name) => emptiesOut(join(at, name)))
      : deleted.has(at);
  const stats = statIn(folder, path);
  if (!stats || stats.isFile() || stats.isSymbolicLink() || emptiesOut(path)) return undefined;
  return 'the patch puts a file where you have something else';
}

/** What a file should become (`now` itself, if it should stay), or why that cannot be told. */
async function merge(trees: Trees, before?: File, now?: File, after?: File): Promise<File | undefined | string> {
  if (!now) return before && after ? 'you have deleted it, and the patch changes it' : after;
  if (!after)
    return before && same(before, now) ? undefined : 'you have changed it, and the patch removes or renames it';
  if (!before) return same(now, after) ? now : 'the patch adds it, and you have another file of that name';
  if (before.link || now.link || after.link) {
    if (same(now, after)) return now;
    return same(now, before) ? after : 'you and the patch have both changed this link';
  }
  const content = await mergeContent(trees, before.content, now.content, after.content);
  if (!content) return 'you and the patch have changed the same part of it';
  // Only a change of the executable bit is the patch's to make; the other permissions stay the user's.
  const executable = after.permissions & 0o100 ? (now.permissions & 0o444) >> 2 : 0;
  const permissions =
    before.permissions === after.permissions ? now.permissions : (now.permissions & ~0o111) | executable;
  return permissions === now.permissions && content.equals(now.content) ? now : { content, link: false, permissions };
}

async function mergeContent(trees: Trees, before: Buffer, now: Buffer, after: Buffer): Promise<Buffer | undefined> {
  if (now.equals(before) || now.equals(after)) return after;
  if (after.equals(before)) return now;
  const scratch = fs.mkdtempSync(join(trees.gitDir, 'merge-'));
  try {
    const paths = [now, before, after].map((content, n) => {
      fs.writeFileSync(join(scratch, String(n)), content);
      return join(scratch, String(n));
    });
    return await inTrees(trees, ['merge-file', '--stdout', ...paths]);
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

/** Makes the edits. If one fails, on a full disk say, it takes back those before it. */
function perform(
  edits: readonly Edit[],
  folder: string,
  place: (path: string, file: File | undefined) => void,
): Conflict[] {
  for (const [done, { path, now, next }] of edits.entries()) {
    try {
      // An editor takes no lock, and may have saved the file since it was read.
      if (!same(read(folder, path), now))
        throw new Error('it changed just now, or another file has the same name here');
      place(path, next);
    } catch (error) {
      prune(folder, path);
      for (const edit of edits.slice(0, done).reverse()) {
        if (same(read(folder, edit.path), edit.next)) place(edit.path, edit.now);
      }
      return [{ path, cause: messageOf(error) }];
    }
  }
  return [];
}
