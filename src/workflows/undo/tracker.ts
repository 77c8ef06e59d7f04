// Records how each call changes a folder in which a person works too.
import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { EntryOf } from '../../core/events.ts';
import type { Journal } from '../../core/journal.ts';
import { oneAtATime } from '../../core/slots.ts';
import type { Span } from '../../git/spans.ts';
import { changesBetween, editTree, type Trees } from '../../git/trees.ts';
import type { Track } from '../../tools/tool.ts';

/** The clock that stamps files lags behind the one that stamps events. */
const CLOCK_SLACK_MS = 20;

type Changing = EntryOf<'changing'>;

export interface Tracked {
  journal: Journal;
  folder: string;
  trees(): Promise<Trees>;
  /** The folder's tree, if it can be had. It holds the files in `also` even if they are ignored. */
  snapshot(also: string[]): Promise<string | undefined>;
}

/** Snapshots around each piece of work, and not each turn, so that what the person edits in between stays theirs. */
export async function openTracker(tracked: Tracked, turn: string): Promise<Track> {
  const { journal, snapshot } = tracked;

  async function finish({ turn, from, path, also = [], at }: Changing, late?: true): Promise<void> {
    const now = await snapshot(path ? [path] : also);
    const to = now ? await withoutUnveiled(tracked, { from, to: now }, Date.parse(at)) : from;
    await journal.append({ type: 'changed', turn, from, to, path, late });
  }

  const last = journal.all('changing').at(-1);
  const wasKilled = last && last.seq > (journal.all('changed').at(-1)?.seq ?? 0);
  if (wasKilled) await finish(last, true);

  return async (work, path) => {
    const from = await snapshot(path ? [path] : []);
    if (!from) return work();
    let begun: Changing = await journal.append({ type: 'changing', turn, from, path });
    const { at } = begun;
    const inOrder = oneAtATime();
    const inner: Track = async (call, file) => {
      if (file) {
        await inOrder(async () => {
          begun = await covering(tracked, begun, file);
        });
      }
      return call();
    };
    return work(inner).finally(() => finish({ ...begun, at }));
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
