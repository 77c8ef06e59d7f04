// Where a run stands, as its journal tells it.
import { clip } from './clip.ts';
import {
  type Entry,
  type EntryOf,
  type Event,
  type Gate,
  type Owner,
  REQUESTS,
  type State,
  type StopCause,
  spendingIn,
} from './events.ts';
import { addUsage, NO_USAGE, type Usage } from './messages.ts';
import type { StepRecord } from './steps.ts';

/** What lists, searches and the scheduler know of a run. It stays small however large the run is. */
export interface Row {
  id: string;
  /** Its `input` lacks the long parts, such as the task's text. */
  created: Pick<EntryOf<'created'>, 'workflow' | 'input' | 'call' | 'parent' | 'at' | 'after'>;
  /** The name that a person gave it, or else the start of what they first asked. */
  title: string;
  updatedAt: string;
  /** Sorts runs by their last activity, even where the clock has been set back. */
  recency: string;
  state: State;
  /** Absent while it is queued or running. */
  cause?: StopCause | undefined;
  reason?: string | undefined;
  result?: Headline | undefined;
  /** As of its last stop. */
  retryAt?: string | undefined;
  /** The gate that still wants an answer. */
  gate?: Pick<Gate, 'id' | 'kind' | 'title'> | undefined;
  /** Set from the approval of a patch until the run has come to rest again. */
  isApplying?: boolean | undefined;
  /** Set from a cancel on, though the owner may not have stopped yet. */
  isCancelled?: boolean | undefined;
  /** Set from a discard until a person asks for something more. */
  isDiscarded?: boolean | undefined;
  /** Set from a claim until its stop. */
  owner?: Owner | undefined;
  /** In a row, as of its last stop. */
  usage: Usage;
}

/** The parts of any workflow's result that a list shows. */
export interface Headline {
  receipt?: { verdict: string; proof?: { level: string } | undefined } | undefined;
  patch?: object | undefined;
  applied?: boolean | undefined;
  pullRequest?: string | undefined;
}

/** All of it, from the whole journal. */
export interface Status extends Row {
  created: EntryOf<'created'>;
  result?: object | undefined;
  gate?: Gate | undefined;
  steps?: StepRecord[] | undefined;
}

/** The events that change a run's row. */
export const LIFECYCLE: readonly Event['type'][] = [
  'created',
  'claimed',
  'asked',
  'answered',
  ...REQUESTS,
  'renamed',
  'imported',
  'moved',
  'cancel',
  'discarded',
  'stopped',
];

/** An entry's place among those of all runs, as text that sorts. */
export const sortKeyOf = ({ at, after }: Pick<Entry, 'at' | 'after'>): string => (after ? `${after} ${at}` : at);

/** Whether a run has come to an outcome, and goes on only at a person's request. */
export const isAtRest = ({ state }: Row): boolean => state === 'done' || state === 'escalated';

/** The folder that a run works in or on. */
export const folderOf = ({ created }: Row): string => (created.input as { folder: string }).folder;

/** What a run wants of a person: `problem` is the attention mark, and `decision` an ordinary gate or a patch. */
export function attentionOf({ state, gate, result, created, isDiscarded }: Row): 'problem' | 'decision' | undefined {
  // A chat that only waits for the next message wants nothing.
  if (gate?.kind === 'chat' || isDiscarded) return undefined;
  if (gate) return gate.kind === 'blocked' || gate.kind === 'baseline' ? 'problem' : 'decision';
  if (state === 'done')
    return created.workflow === 'ticket' && result?.patch && !result.applied ? 'decision' : undefined;
  return state === 'paused' || state === 'escalated' || state === 'failed' ? 'problem' : undefined;
}

/** What the entries of one run add up to. Whether its owner is still alive is not in them. */
export function recordedStatus(entries: readonly Entry[]): Status {
  const [created] = entries;
  if (created?.type !== 'created') throw new Error('A journal must begin with its "created" event.');
  const { run: id, title, at: updatedAt } = created;
  const status: Status = { id, created, title, updatedAt, recency: '', state: 'queued', usage: NO_USAGE };
  for (const entry of entries) apply(status, entry);
  return status;
}

/** A run's row after one more event of its lifecycle. A journal that belongs to no run has no row. */
export function rowAfter(row: Row | undefined, entry: Entry): Row | undefined {
  if (row) return abridged(apply({ ...row }, entry));
  return entry.type === 'created' ? abridged(recordedStatus([entry])) : undefined;
}

/** The fields of inputs that can be long, at any depth. */
const LONG_FIELDS = new Set(['task', 'text', 'body', 'value', 'agent', 'behaviours', 'mustPass', 'tools', 'skills']);
const LONGEST_REASON = 4000;

function abridged({ created, gate, result, reason, ...row }: Row): Row {
  const { workflow, call, parent, at, after } = created;
  const input = JSON.stringify(created.input ?? {}, (key, field) => (LONG_FIELDS.has(key) ? undefined : field));
  const { receipt, patch, applied, pullRequest } = result ?? {};
  const standing = receipt && { verdict: receipt.verdict, proof: receipt.proof && { level: receipt.proof.level } };
  return {
    ...row,
    created: { workflow, input: JSON.parse(input), call, parent, at, after },
    reason: reason && clip(reason, LONGEST_REASON),
    gate: gate && { id: gate.id, kind: gate.kind, title: clip(gate.title, LONGEST_REASON) },
    result: result && { receipt: standing, patch, applied, pullRequest },
  };
}

function apply(row: Row, entry: Entry): Row {
  // A move is no activity of the run, so its times stay.
  if (entry.type === 'moved') {
    const input = { ...(row.created.input as object), folder: entry.folder };
    return Object.assign(row, { created: { ...row.created, input } });
  }
  Object.assign(row, changeBy(entry, row)).updatedAt = entry.at;
  if (sortKeyOf(entry) > row.recency) row.recency = sortKeyOf(entry);
  return row;
}

const GOING_ON = { cause: undefined, reason: undefined, gate: undefined };

function changeBy(entry: Entry, row: Row): Partial<Row> {
  switch (entry.type) {
    case 'claimed':
      return { ...GOING_ON, state: 'running', owner: entry.owner, result: undefined };
    case 'asked':
      return { state: 'waiting', cause: 'gate', reason: entry.gate.title, gate: entry.gate };
    case 'answered':
      return entry.gate === row.gate?.id ? { ...GOING_ON, state: row.owner ? 'running' : 'queued' } : {};
    case 'approved':
      return { ...reopened(row), isApplying: true };
    case 'message':
    case 'compact':
    case 'rewind':
    case 'recheck':
      return reopened(row);
    case 'imported':
      return {
        ...GOING_ON,
        state: 'paused',
        cause: 'imported',
        reason: 'imported',
        result: undefined,
        owner: undefined,
      };
    case 'renamed':
      return { title: entry.title };
    case 'cancel':
      return { isCancelled: true };
    case 'discarded':
      return { isDiscarded: true };
    case 'stopped': {
      const { state, cause, reason, result, retryAt, usage } = entry;
      const isApplying = row.isApplying && !result;
      const stopped = { state, cause, reason, result, retryAt, usage, isApplying, owner: undefined };
      if (state !== 'waiting') return { ...stopped, gate: undefined };
      // An answer can land between the owner's last look and its stop.
      return row.gate ? stopped : { ...stopped, ...GOING_ON, state: 'queued' };
    }
    default: {
      const spent = spendingIn(entry);
      return spent ? { usage: addUsage(row.usage, spent.usage) } : {};
    }
  }
}

const reopened = (row: Row): Partial<Row> =>
  isAtRest(row) ? { ...GOING_ON, state: 'queued', isDiscarded: undefined } : {};

/** Whether a run is waiting to be taken up, or will be if its owner has died. */
export const mayGoOn = ({ state, owner, retryAt, isCancelled }: Row): boolean =>
  !isCancelled && (owner !== undefined || state === 'queued' || (state === 'paused' && retryAt !== undefined));
