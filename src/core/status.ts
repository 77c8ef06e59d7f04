import {
  type Entry,
  type EntryOf,
  type Event,
  type Gate,
  type Owner,
  REQUESTS,
  type State,
  spendingIn,
} from './events.ts';
import { addUsage, NO_USAGE, type Usage } from './messages.ts';
import type { StepRecord } from './steps.ts';
import type { Store } from './store.ts';

/** Where a run stands, as its journal tells it. */
export interface Status {
  id: string;
  created: EntryOf<'created'>;
  /** The name that a person gave it, or else the start of what they first asked. */
  title: string;
  updatedAt: string;
  /** Sorts runs by their last activity, even where the clock has been set back. */
  recency: string;
  state: State;
  reason?: string | undefined;
  result?: object | undefined;
  /** As of its last stop. */
  retryAt?: string | undefined;
  /** The gate that still wants an answer. */
  gate?: Gate | undefined;
  /** Set from the approval of a patch until the run has come to rest again. */
  isApplying?: boolean | undefined;
  /** Set from a claim until its stop. */
  owner?: Owner | undefined;
  usage: Usage;
  /** Absent in a list, which reads only part of each journal. */
  steps?: StepRecord[];
}

/** The events that decide a run's state, so that a list need not read conversations. */
const LIFECYCLE: Event['type'][] = [
  'created',
  'claimed',
  'asked',
  'answered',
  ...REQUESTS,
  'renamed',
  'imported',
  'cancel',
  'stopped',
];

/** An entry's place among those of all runs, as text that sorts. */
const placeOf = ({ at, after }: Entry): string => (after ? `${after} ${at}` : at);

/** For sorting by such places. */
export const latestFirst = (a: string, b: string): number => Number(a < b) - Number(a > b);

/** The status of the run that these entries belong to. */
export async function statusOf(entries: readonly Entry[], store: Store): Promise<Status> {
  const [created] = entries;
  if (created?.type !== 'created') throw new Error('A journal must begin with its "created" event.');
  const { run: id, title, at: updatedAt } = created;
  const status: Status = { id, created, title, updatedAt, recency: '', state: 'queued', usage: NO_USAGE };
  for (const entry of entries) {
    Object.assign(status, change(status, entry)).updatedAt = entry.at;
    if (placeOf(entry) > status.recency) status.recency = placeOf(entry);
  }

  if (status.owner && (await store.isAlive(status.owner))) return status;
  const unowned = { ...status, owner: undefined };
  if (entries.some(({ type }) => type === 'cancel') || (await fallsWithParent(status, store))) {
    return { ...unowned, state: 'cancelled', reason: undefined, gate: undefined };
  }
  return status.state === 'running' ? { ...unowned, state: 'paused', reason: 'owner died' } : unowned;
}

/** Derived, so that it holds whichever shell cancelled the parent, and whether or not that had an owner. */
async function fallsWithParent(status: Status, store: Store): Promise<boolean> {
  const { call, parent } = status.created;
  if (call === undefined || isAtRest(status)) return false;
  return (await store.scan(['cancel'])).some(({ run }) => run === parent);
}

/** Whether a run has come to an outcome, and goes on only at a person's request. */
export const isAtRest = ({ state }: Status): boolean => state === 'done' || state === 'escalated';

const reopened = (status: Status): Partial<Status> => (isAtRest(status) ? { state: 'queued', reason: undefined } : {});

function change(status: Status, entry: Entry): Partial<Status> {
  switch (entry.type) {
    case 'claimed':
      return { owner: entry.owner, state: 'running', reason: undefined, result: undefined, gate: undefined };
    case 'asked':
      return { state: 'waiting', reason: entry.gate.title, gate: entry.gate };
    case 'answered':
      if (entry.gate !== status.gate?.id) return {};
      return { state: status.owner ? 'running' : 'queued', reason: undefined, gate: undefined };
    case 'approved':
      return { ...reopened(status), isApplying: true };
    case 'message':
    case 'compact':
    case 'rewind':
    case 'recheck':
      return reopened(status);
    case 'imported':
      return { state: 'paused', reason: 'imported', result: undefined, gate: undefined };
    case 'renamed':
      return { title: entry.title };
    case 'stopped': {
      const { state, reason, result, retryAt, usage } = entry;
      const stopped = {
        state,
        reason,
        result,
        retryAt,
        usage,
        owner: undefined,
        isApplying: status.isApplying && !result,
      };
      if (state !== 'waiting') return { ...stopped, gate: undefined };
      // An answer can land between the owner's last look and its stop.
      return status.gate ? stopped : { ...stopped, state: 'queued', reason: undefined };
    }
    default: {
      const spent = spendingIn(entry);
      return spent ? { usage: addUsage(status.usage, spent.usage) } : {};
    }
  }
}

/** Every run but the subagents, newest first. A run that is under way shows its usage as of its last stop. */
export async function listRuns(store: Store): Promise<Status[]> {
  const journals = new Map<string, Entry[]>();
  for (const entry of await store.scan(LIFECYCLE)) {
    if (entry.type === 'created' && entry.call === undefined) journals.set(entry.run, []);
    journals.get(entry.run)?.push(entry);
  }
  const statuses = await Promise.all([...journals.values()].map((entries) => statusOf(entries, store)));
  return statuses.sort((a, b) => latestFirst(placeOf(a.created), placeOf(b.created)));
}
