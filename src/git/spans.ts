import { hunksBetween } from './hunks.ts';
import { type Change, changesBetween, readFiles, type TreeFile, type Trees } from './trees.ts';

/** One stretch of work, which took a folder from one tree to another. */
export interface Span {
  from: string;
  to: string;
  /** The only paths that count. Default: all. */
  paths?: ReadonlySet<string> | undefined;
}

export const reversed = (spans: readonly Span[]): Span[] =>
  spans.map(({ from, to, paths }) => ({ from: to, to: from, paths })).reverse();

const isSame = (a: TreeFile | undefined, b: TreeFile | undefined): boolean => a?.id === b?.id && a?.mode === b?.mode;

/**
 * For each path that these spans change, its changes in order. They are joined into one wherever nothing else touched
 * the file in between.
 */
export async function changesOver(trees: Trees, spans: readonly Span[]): Promise<Change[][]> {
  const byPath = new Map<string, Change[]>();
  for (const { from, to, paths } of spans) {
    for (const change of await changesBetween(trees, from, to)) {
      if (paths && !paths.has(change.path)) continue;
      const steps = byPath.get(change.path) ?? [];
      const last = steps.at(-1);
      if (last && isSame(last.after, change.before)) last.after = change.after;
      else steps.push(change);
      byPath.set(change.path, steps);
    }
  }
  return [...byPath.values()]
    .map((steps) => steps.filter(({ before, after }) => !isSame(before, after)))
    .filter((steps) => steps.length > 0);
}

/** Both sides of these changes, by id. */
export const contentsOf = (trees: Trees, changes: readonly Change[]): Promise<Map<string, Buffer>> =>
  readFiles(
    trees,
    changes.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat()),
  );

/** A diff for reading. A file that something else edited between two spans shows twice. */
export async function diffOver(trees: Trees, spans: readonly Span[]): Promise<string> {
  const changes = (await changesOver(trees, spans)).flat();
  const contents = await contentsOf(trees, changes);
  const load = (file: TreeFile | undefined): Buffer => (file && contents.get(file.id)) ?? Buffer.alloc(0);
  const diffs = changes.map(({ path, before, after }) => {
    const [old, now] = [load(before), load(after)];
    const body = old.includes(0) || now.includes(0) ? 'It is binary.' : hunksBetween(String(old), String(now));
    return `diff --git a/${path} b/${path}\n--- ${before ? `a/${path}` : '/dev/null'}\n+++ ${after ? `b/${path}` : '/dev/null'}\n${body}`;
  });
  return diffs.join('\n');
}
