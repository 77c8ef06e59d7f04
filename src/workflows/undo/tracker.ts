// Records how each call changes a folder in which a person works too.
import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { allEnded } from '../../core/all-ended.ts';
import type { EntryOf } from '../../core/events.ts';
import type { Journal } from '../../core/journal.ts';
import { oneAtATime } from '../../core/slots.ts';
import type { Span } from '../../git/spans.ts';
import { changesBetween, editTree, listTree, type Trees } from '../../git/trees.ts';
import type { Track } from '../../tools/tool.ts';
import { changedWithoutCopy, type Ignored } from './ignored-files.ts';

/** The clock that stamps files lags behind the one that stamps events. */
const CLOCK_SLACK_MS = 20;
const MOST_UNRECORDED = 50;
export const WHOLE_FOLDER = './';

type Changing = EntryOf<'changing'>;

export interface Tracked {
  journal: Journal;
  folder: string;
  trees(): Promise<Trees>;
  /** The folder's tree, if it can be had. It holds the files in `also` even if they are ignored. */
  snapshot(also: string[]): Promise<string | undefined>;
  /** Given where ignored files are to be covered too. */
  ignored?(): Promise<Ignored | undefined>;
}

/** Snapshots around each piece of work, and not each turn, so that what the person edits in between stays theirs. */
export async function openTracker(tracked: Tracked, turn: string): Promise<Track> {
  const { journal } = tracked;
  const noted = new Set<string>();
  let ignored: Ignored | undefined;

  async function noteUnrecorded(all: readonly string[]): Promise<void> {
    const paths = all.filter((path) => !noted.has(path)).slice(0, MOST_UNRECORDED);
    for (const path of paths) noted.add(path);
    if (paths.length > 0) await journal.append({ type: 'unrecorded', paths });
  }

  /** Both snapshots of a change hold the same ignored files, or one of them would look added or deleted. */
  const including = (files: readonly string[]): Tracked => ({
    ...tracked,
    snapshot: (also) => tracked.snapshot([...files, ...also]),
  });

  async function finish(scope: Tracked, { turn, from, path, also = [], at }: Changing, late?: true): Promise<void> {
    const now = await scope.snapshot(path ? [path] : also);
    if (!now) await noteUnrecorded([path ?? WHOLE_FOLDER]);
    const to = now ? await withoutUnveiled(scope, { from, to: now }, Date.parse(at)) : from;
    await journal.append({ type: 'changed', turn, from, to, path, late });
  }

  async function compareIgnored(before: Ignored): Promise<void> {
    const after = await tracked.ignored?.();
    if (after) await noteUnrecorded(changedWithoutCopy(before, after));
  }

  const last = journal.all('changing').at(-1);
  if (last && last.seq > (journal.all('changed').at(-1)?.seq ?? 0)) {
    // It was killed, so all that is known of the time before is its tree.
    const copied = tracked.ignored ? [...(await listTree(await tracked.trees(), last.from)).keys()] : [];
    if (!last.path) await compareIgnored({ copied, stamps: new Map() });
    await finish(including(copied), last, true);
  }

  return async (work, path) => {
    if (!path || !ignored) ignored = await tracked.ignored?.();
    const [before, scope] = [ignored, including(ignored?.copied ?? [])];
    const from = await scope.snapshot(path ? [path] : []);
    if (!from) return noteUnrecorded([path ?? WHOLE_FOLDER]).then(() => work());
    let begun: Changing = await journal.append({ type: 'changing', turn, from, path });
    const { at } = begun;
    const inOrder = oneAtATime();
    const inner: Track = async (call, file) => {
      if (file) {
        await inOrder(async () => {
          begun = await covering(scope, begun, file);
        });
      }
      return call();
    };
    return work(inner).finally(() =>
      allEnded([
        finish(scope, { ...begun, at }),
        before && !path && compareIgnored({ ...before, copied: [...before.copied, ...(begun.also ?? [])] }),
      ]),
    );
  };
}

/** Widens an open record to a file that is about to be written. If git ignores it, its present content joins `from`. */
async function covering(tracked: Tracked, begun: Changing, file: string): Promise<Changing> {
  const { turn, from, also = [] } = begun;
  if (also.includes(file)) return begun;
  const [withFile, without] = [await tracked.snapshot([file]), await tracked.snapshot([])];
  if (!withFile || !without) return begun;
  const trees = await tracked.trees();
  const ignored = (await changesBetween(trees, without, withFile)).find(({ path, before }) => path === file && !before);
  const widened = ignored ? await editTree(trees, from, new Map([[file, ignored.after]])) : from;
  return tracked.journal.append({ type: 'changing', turn, from: widened, also: [...also, file] });
}

/** A file that only stopped being ignored looks new, and taking the change back would delete it. */
async function withoutUnveiled(tracked: Tracked, { from, to }: Span, began: number): Promise<string> {
  if (from === to) return to;
  const trees = await tracked.trees();
  const changes = await changesBetween(trees, from, to);
  if (!changes.some(({ path }) => basename(path) === '.gitignore')) return to;
  const unveiled = changes.filter(({ path, before }) => {
    const stats = before ? undefined : lstatSync(join(tracked.folder, path), { throwIfNoEntry: false });
    return stats && basename(path) !== '.gitignore' && (stats.birthtimeMs || stats.ctimeMs) < began - CLOCK_SLACK_MS;
  });
  return unveiled.length > 0 ? editTree(trees, to, new Map(unveiled.map(({ path }) => [path, undefined]))) : to;
}
