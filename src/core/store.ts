import type { Entry, Event, Owner, State } from './events.ts';
import type { Row } from './status.ts';

/** What must still hold for an append to go through. */
export type Guard =
  /** The journal ends at this number; 0 for a new run. */
  | { head: number }
  /** This is the number of the run's latest claim. */
  | { claim: number };

export interface Blobs {
  /** Stores content and returns its name, which is its hash. */
  putBlob(content: Uint8Array): Promise<string>;
  getBlob(hash: string): Promise<Uint8Array | undefined>;
}

/** A run that a worker has been handed. It is only a proposal: the claim in the journal decides who executes it. */
export interface Job {
  run: string;
  /** Never fails. */
  release(): Promise<void>;
}

/** Hands each run to one worker, the oldest first, and to another if that one falls silent. */
export interface Jobs {
  /** Takes the first entry of each run. One that has a job already gets no second. */
  offer(runs: readonly Pick<Entry, 'run' | 'at' | 'after'>[]): Promise<void>;
  take(count: number): Promise<Job[]>;
  close(): Promise<void>;
}

/** What a store has besides, where many machines use it. */
export interface Sharing {
  /** Where it is. This holds no password. */
  name: string;
  /** Whether a daemon is there to take queued runs. */
  hasWorkers(): Promise<boolean>;
  /** Makes this process a worker. */
  openJobs(warn: (text: string) => void): Promise<Jobs>;
}

/** Which runs a list holds. Each field that is given narrows it. */
export interface RunFilter {
  workflows?: readonly string[] | undefined;
  folder?: string | undefined;
  states?: readonly State[] | undefined;
  needsPerson?: boolean | undefined;
  /** Only runs that are queued, owned, or paused until a time. */
  mayGoOn?: boolean | undefined;
  /** Only tasks with a name and a worktree. */
  isNamed?: boolean | undefined;
  /** Words that must all be in its id, title, folder, workflow or state, in any letter case. */
  search?: string | undefined;
  /** ISO times, or the start of one. */
  updatedSince?: string | undefined;
  updatedBefore?: string | undefined;
  /** By when runs were made, or else by their last activity. Default: `newest`. */
  order?: 'newest' | 'oldest' | 'last-active' | undefined;
}

/** One page of a list. */
export interface RowQuery extends RunFilter {
  /** The only way to ask for a subagent's row. */
  id?: string;
  /** The last row of the page before. */
  after?: Row | undefined;
  limit: number;
}

export interface Store extends Blobs {
  /** Absent where the store serves one state folder. */
  readonly sharing?: Sharing;
  /** Commits and syncs one event under the run's next number, or gives `undefined` where the guard fails. */
  append(run: string, event: Event, guard?: Guard): Promise<Entry | undefined>;
  /** Stores the whole journal of a new run, with its own numbers and times: all of it, or none. */
  adopt(entries: readonly Entry[]): Promise<void>;
  /** A run's entries after a number, in order. */
  read(run: string, after?: number): Promise<Entry[]>;
  /** Each run has a row, which is written in the same transaction as the event that changes it. */
  rows(query: RowQuery): Promise<Row[]>;
  /** Makes every row again from its run's journal, and gives their number. */
  rebuildRows(): Promise<number>;
  /** The ids of the runs that start with a prefix. */
  find(prefix: string): Promise<string[]>;
  /** Deletes a run's journal, and the blobs that no other run names. */
  remove(run: string): Promise<void>;
  /** Deletes the blobs that only these runs' tool results name, and gives their number. */
  freeOutputs(runs: readonly string[]): Promise<number>;
  /** This process, as a claim names it. */
  self(): Owner;
  isAlive(owner: Owner): Promise<boolean>;
  close(): Promise<void>;
}
