// Finding runs in a store, and how they stand now.
import { UsageError } from './errors.ts';
import type { Entry } from './events.ts';
import { attentionOf, isAtRest, type Row, recordedStatus, type Status } from './status.ts';
import { stepsOf } from './steps.ts';
import type { RunFilter, Store } from './store.ts';

export interface Found {
  entries: Entry[];
  status: Status;
}

/** The run that an id, or a unique prefix of one, names. `known` is the start of its journal, which is not read again. */
export async function findRun(store: Store, prefix: string, known: readonly Entry[] = []): Promise<Found> {
  const [id, ...others] = prefix.trim() ? await store.find(prefix.trim().toLowerCase()) : [];
  if (id === undefined) throw new UsageError(`No run has an id that starts with "${prefix}". See \`belay list\`.`);
  if (others.length > 0) {
    const some = [id, ...others].slice(0, 5).join(', ');
    throw new UsageError(`${others.length + 1} runs start with "${prefix}", among them ${some}. Give more of the id.`);
  }
  const entries = known.concat(await store.read(id, known.length));
  return { entries, status: { ...(await statusOf(entries, store)), steps: stepsOf(entries) } };
}

export const statusOf = (entries: readonly Entry[], store: Store): Promise<Status> =>
  asItIsNow(recordedStatus(entries), store);

/** Adds what no event says: that the owner has died, or that a cancel has taken effect. */
async function asItIsNow<Known extends Row>(row: Known, store: Store): Promise<Known> {
  if (row.owner && (await store.isAlive(row.owner))) return row;
  const unowned = { ...row, owner: undefined };
  if (row.isCancelled || (await hasCancelledParent(row, store))) {
    return { ...unowned, state: 'cancelled', cause: 'cancelled', reason: undefined, gate: undefined };
  }
  return row.state === 'running' ? { ...unowned, state: 'paused', cause: 'owner-died', reason: 'owner died' } : unowned;
}

/** A subagent ends with its parent, whichever shell cancelled that. */
async function hasCancelledParent(row: Row, store: Store): Promise<boolean> {
  const { call, parent } = row.created;
  if (call === undefined || parent === undefined || isAtRest(row)) return false;
  const [found] = await store.rows({ id: parent, limit: 1 });
  return found?.isCancelled === true;
}

const PAGE_SIZE = 200;

/** The runs that fit a filter, a page at a time. Subagents are left out. */
export async function* eachRun(store: Store, filter: RunFilter = {}, pageSize = PAGE_SIZE): AsyncGenerator<Row> {
  for (let after: Row | undefined; ; ) {
    const page = await store.rows({ ...filter, after, limit: pageSize });
    for (const stored of page) {
      // The store cannot tell whether an owner is alive, so it gives every run that has one.
      const row = await asItIsNow(stored, store);
      const hasState = filter.states?.includes(row.state) ?? true;
      if (hasState && (!filter.needsPerson || attentionOf(row))) yield row;
    }
    if (page.length < pageSize) return;
    after = page.at(-1);
  }
}

/** The first of those runs. Leave `limit` out only where the filter is narrow. */
export async function listRuns(store: Store, filter: RunFilter = {}, limit = Number.POSITIVE_INFINITY): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const row of eachRun(store, filter, Math.min(limit, PAGE_SIZE))) if (rows.push(row) >= limit) break;
  return rows;
}
