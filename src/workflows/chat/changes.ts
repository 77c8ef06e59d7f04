// What a chat's agent did to the user's folder: recording it, showing it, and taking it back.
import { lstatSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { EntryOf } from '../../core/events.ts';
import { applySpans } from '../../git/apply.ts';
import { hunksBetween } from '../../git/hunks.ts';
import { snapshotFolder } from '../../git/snapshot.ts';
import { changesOver, contentsOf, type Span } from '../../git/spans.ts';
import { changesBetween, editTree, openTrees, type TreeFile, type Trees } from '../../git/trees.ts';
import type { Host } from '../../runtime/host.ts';
import { stateFolder, treesFolder } from '../../runtime/layout.ts';
import type { LiveRun } from '../../runtime/live-run.ts';
import { isWithin } from '../../sandbox/paths.ts';
import type { Track } from '../../tools/tool.ts';
import { ASSISTANT } from './assistant.ts';

/** A chat may be opened in any folder, and must not quietly copy one full of downloads. */
const MOST_GIGABYTES = 1;

const treesOf = (host: Host, folder: string): Promise<Trees> => openTrees(treesFolder(host, folder));

/** Snapshots around each piece of work, and not each turn, so that what the user edits in between stays theirs. */
export function tracker({ run, host }: LiveRun, folder: string, turn: string): Track {
  let hasFailed = false;

  async function attempt<T>(record: (trees: Trees) => Promise<T>): Promise<T | undefined> {
    try {
      if (isWithin(folder, realpathSync(homedir()))) throw new UsageError('Belay does not snapshot your home folder.');
      return await record(await treesOf(host, folder));
    } catch (error) {
      hasFailed = true;
      await run.journal.append({ type: 'notice', text: `These changes cannot be undone. ${messageOf(error)}` });
      return undefined;
    }
  }

  return async (work, path) => {
    const options = { also: path ? [path] : [], gigabytes: MOST_GIGABYTES };
    const snapshot = (trees: Trees): Promise<string> => snapshotFolder(trees, folder, stateFolder(host), options);
    const began = Date.now();
    const from = hasFailed ? undefined : await attempt(snapshot);
    if (!from) return work();
    try {
      return await work();
    } finally {
      const to = await attempt(async (trees) =>
        withoutUnveiled(trees, { from, to: await snapshot(trees) }, folder, began),
      );
      if (to && to !== from) await run.journal.append({ type: 'changed', turn, from, to });
    }
  };
}

/** A file that only stopped being ignored looks new, and taking the change back would delete it. */
async function withoutUnveiled(trees: Trees, { from, to }: Span, folder: string, began: number): Promise<string> {
  const changes = from === to ? [] : await changesBetween(trees, from, to);
  if (!changes.some(({ path }) => basename(path) === '.gitignore')) return to;
  const unveiled = changes.filter(({ path, before }) => {
    const stats = before ? undefined : lstatSync(join(folder, path), { throwIfNoEntry: false });
    return stats && (stats.birthtimeMs || stats.ctimeMs) < began;
  });
  return unveiled.length > 0 ? editTree(trees, to, new Map(unveiled.map(({ path }) => [path, undefined]))) : to;
}

/** The spans of these turns, oldest first. */
export function spansOf(changed: readonly EntryOf<'changed'>[], marks: readonly { turn: string }[]): Span[] {
  const turns = new Set(marks.map(({ turn }) => turn));
  return changed.filter(({ turn }) => turns.has(turn));
}

export async function pathsIn(host: Host, folder: string, spans: readonly Span[]): Promise<string[]> {
  const changes = spans.length > 0 ? await changesOver(await treesOf(host, folder), spans) : [];
  return [...new Set(changes.flat().map(({ path }) => path))];
}

/** A diff for reading. A file that the user edited between two of the agent's changes shows twice. */
export async function diffOf(host: Host, folder: string, spans: readonly Span[]): Promise<string> {
  if (spans.length === 0) return '';
  const trees = await treesOf(host, folder);
  const changes = (await changesOver(trees, spans)).flat();
  const contents = await contentsOf(trees, changes);
  const load = (file: TreeFile | undefined): Buffer => (file && contents.get(file.id)) ?? Buffer.alloc(0);
  const diffs = changes.map(({ path, before, after }) => {
    const [old, now] = [load(before), load(after)];
    const body = old.includes(0) || now.includes(0) ? 'It is binary.' : hunksBetween(String(old), String(now));
    return `--- ${before ? `a/${path}` : '/dev/null'}\n+++ ${after ? `b/${path}` : '/dev/null'}\n${body}`;
  });
  return diffs.join('\n');
}

/** Takes back a turn and all after it, in the files and the conversation together, or else changes nothing. */
export async function rewind({ run, host }: LiveRun, folder: string, request: EntryOf<'rewind'>): Promise<void> {
  const { journal } = run;
  const { marks } = journal.conversation(ASSISTANT);
  const at = marks.findIndex(({ turn }) => turn === request.turn);
  if (at < 0) return; // It was done just before a crash.

  const spans = request.keepFiles ? [] : spansOf(journal.all('changed'), marks.slice(at));
  const backwards = spans.map(({ from, to }) => ({ from: to, to: from })).reverse();
  const conflicts = spans.length > 0 ? await applySpans(await treesOf(host, folder), backwards, folder) : [];
  if (conflicts.length === 0) {
    await journal.append({ type: 'rewound', conversation: ASSISTANT, turn: request.turn });
    return;
  }
  const causes = conflicts.map(({ path, cause }) => `  ${path}: ${cause.replace('the patch', 'the undo')}`);
  const text = ['Nothing was taken back, as that would cost edits of yours:', ...causes].join('\n');
  await journal.append({ type: 'notice', text });
}
