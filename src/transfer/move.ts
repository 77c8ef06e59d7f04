// From a state folder's SQLite store to a shared one.
import { existsSync } from 'node:fs';
import { shareVersion } from '../agent/guidance/memory.ts';
import type { Host } from '../config/host.ts';
import { runFolder, treesFolder } from '../config/state-folder.ts';
import { refuseOwned } from '../core/control.ts';
import type { Entry, EntryOf, Event, Pack } from '../core/events.ts';
import { listRuns } from '../core/find.ts';
import { hasFilesOf } from '../git/pack-parts.ts';
import { openTrees } from '../git/trees.ts';
import type { Inventory } from '../store/inventory.ts';
import type { TaskInput } from '../workflows/task/task.ts';
import { UNATTENDED_WORKFLOWS } from '../workflows/workflows.ts';
import { currentTree } from '../workspace/project.ts';
import { noteClaim, sendFolder, sendPack } from '../workspace/shared-trees.ts';

/** The ids of runs, by what became of them. */
export interface Move {
  moved: string[];
  /** Moved at an earlier time. */
  present: string[];
  /** Moved at an earlier time, and taken further in SQLite since. Neither copy is changed. */
  diverged: string[];
}

/** Copies each journal whole or not at all, so a move that was cut short can be repeated. */
export async function moveStore(host: Host, { store: source, journals, blobs }: Inventory): Promise<Move> {
  for (const row of await listRuns(source, { mayGoOn: true })) refuseOwned(row);
  for (const hash of blobs) await host.store.putBlob((await source.getBlob(hash)) ?? new Uint8Array());

  const listed = new Set((await listRuns(source)).map(({ id }) => id));
  const move: Move = { moved: [], present: [], diverged: [] };
  // Subagents go first, since a worker may take up their parent as soon as that arrives.
  for (const id of journals.toSorted((a, b) => Number(listed.has(a)) - Number(listed.has(b)))) {
    const [entries, there] = [await source.read(id), await host.store.read(id)];
    if (there.length === 0) await host.store.adopt(await withTrees(host, entries));
    const isSame = there[entries.length - 1]?.at === entries.at(-1)?.at;
    const outcome = there.length === 0 ? 'moved' : isSame ? 'present' : 'diverged';
    if (listed.has(id)) move[outcome].push(id);
  }
  return move;
}

const resultsOf = (entries: readonly Entry[], name: string): string[] =>
  entries.flatMap((entry) =>
    entry.type === 'step-finished' && entry.step.startsWith(`${name}#`) ? String(entry.result) : [],
  );

/** A journal as it would be in a shared store: a task that a worker may take has its trees and its memory there. */
async function withTrees(host: Host, entries: Entry[]): Promise<Entry[]> {
  const [created, ...rest] = entries as [EntryOf<'created'>, ...Entry[]];
  if (!UNATTENDED_WORKFLOWS.includes(created.workflow)) return entries;
  await shareVersion(host, rest.findLast((entry) => entry.type === 'pinned')?.memory ?? created.pins?.memory);
  const { folder } = created.input as TaskInput;
  const [base] = resultsOf(entries, 'snapshot');
  if (!base) {
    const mayBegin = created.workflow === 'ticket' && existsSync(folder) && !rest.some(({ type }) => type === 'cancel');
    return mayBegin ? [{ ...created, pack: await sendFolder(host, folder) }, ...rest] : entries;
  }

  const trees = await openTrees(treesFolder(host, folder));
  if (!(await hasFilesOf(trees, [base]))) return entries; // They were deleted, and the journal is all that is left.
  const checkpoints = entries.flatMap((entry) => (entry.type === 'checkpoint' ? entry.tree : []));
  const last = checkpoints.at(-1) ?? base;
  const current = (await currentTree(host, created.run, trees, base)) ?? last;
  const packs: Pack[] = [];
  for (const tip of new Set([base, ...checkpoints, current]))
    packs.push(await sendPack(host.store, trees, { tip }, packs));
  for (const tip of resultsOf(entries, 'commit'))
    packs.push(await sendPack(host.store, trees, { tip, parent: `${tip}^` }, packs));
  if (existsSync(runFolder(host, created.run))) noteClaim(host, created.run, entries);

  const added: Event[] = packs.map((pack) => ({ type: 'packed', pack }));
  if (current !== last) added.push({ type: 'checkpoint', tree: current });
  const { run, seq, at } = entries.at(-1) as Entry;
  return [...entries, ...added.map((event, n) => ({ ...event, run, seq: seq + n + 1, at }))];
}
