import type { Entry, Event, Owner } from './events.ts';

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

export interface Store extends Blobs {
  /** Absent where the store serves one state folder. */
  readonly sharing?: Sharing;
  /** Commits and syncs one event under the run's next number, or gives `undefined` where the guard fails. */
  append(run: string, event: Event, guard?: Guard): Promise<Entry | undefined>;
  /** Stores the whole journal of a new run, with its own numbers and times: all of it, or none. */
  adopt(entries: readonly Entry[]): Promise<void>;
  /** A run's entries after a number, in order. */
  read(run: string, after?: number): Promise<Entry[]>;
  /** The entries of these types in all runs, ordered by run and number. */
  scan(types: readonly Event['type'][]): Promise<Entry[]>;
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
