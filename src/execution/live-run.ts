import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Extensions } from '../agent/extensions.ts';
import type { Host } from '../config/host.ts';
import { claimRun } from '../core/control.ts';
import { UsageError, UserError } from '../core/errors.ts';
import type { Entry, EntryOf } from '../core/events.ts';
import { Journal } from '../core/journal.ts';
import { type Attend, Run } from '../core/run.ts';
import { storable } from '../core/secrets.ts';
import { type Settings, settingsIn } from './settings.ts';

/** How a shell follows a run. Only entries are stored; the rest is for screens. */
export interface Observer {
  onEntry(entry: Entry): void;
  onText(text: string): void;
  onThinking?(text: string): void;
  onProgress(text: string): void;
  onWarning(text: string): void;
  /** Absent where there is nobody to ask. */
  attend?: Attend | undefined;
  /** Given by a shell that keeps a chat's extensions open between turns. */
  extensions?: () => Promise<Extensions>;
}

/** A run that this process owns, with all that a workflow needs to move it on. */
export interface LiveRun {
  id: string;
  run: Run;
  host: Host;
  /** As the journal last gave them: a person may change them while the run is under way. */
  readonly settings: Settings;
  observer: Observer;
  /** Has something freed once the run has stopped, since the process may live on. */
  defer(free: () => Promise<unknown>): void;
  /** Set for a subagent, whose settings and budget are its parent's. */
  parent?: LiveRun | undefined;
}

export interface Workflow<Input = never> {
  /** Goes up when a journal of the new code would mislead the old. */
  version: number;
  /** Whether a shared store holds all that it needs, so that any machine can go on with it. */
  travels?: boolean;
  /** Never returns: a run rests or waits, and can always be taken further. */
  perform(live: LiveRun, input: Input): Promise<never>;
  /** Called each time that the run has stopped. It may no longer append. */
  afterwards?(live: LiveRun, input: Input): Promise<void>;
}

export interface Execution {
  created: EntryOf<'created'>;
  workflow: Workflow;
  observer: Observer;
  /** Aborting pauses the run. */
  signal: AbortSignal;
  /** Replaces the run's own settings from here on. */
  settings?: Settings | undefined;
  /** The start of the journal, where the shell has read it already. */
  known?: readonly Entry[];
  parent?: LiveRun;
}

const POLL_MS = 200;

/** Claims a run and takes it as far as it can go without a person. */
export async function execute(host: Host, execution: Execution): Promise<void> {
  const { created, workflow, observer, parent } = execution;
  if (created.version > workflow.version) {
    throw new UserError(`Run ${created.run} was made by a newer Belay. Update Belay to go on with it.`);
  }
  if (host.store.sharing && !workflow.travels && !parent) requireFolder(created);
  const cancel = new AbortController();
  const onEntry = (entry: Entry): void => {
    if (entry.type === 'cancel' || entry.type === 'pause') cancel.abort();
    observer.onEntry(entry);
  };
  const { before, entry: claim } = await claimRun(host.store, created.run, execution.known);
  const journal = new Journal(before, claim, { store: host.store, redact: host.redact, onEntry });
  const settings = storable(execution.settings ?? settingsIn(before), host.redact);
  if (!isDeepStrictEqual(settings, settingsIn(before))) await journal.append({ type: 'configured', settings });

  const run = new Run(
    journal,
    AbortSignal.any([execution.signal, cancel.signal, journal.fenced.signal]),
    observer.attend,
  );
  const deferred: (() => Promise<unknown>)[] = [];
  const live: LiveRun = {
    id: journal.id,
    run,
    host,
    observer,
    defer: (free) => void deferred.push(free),
    parent,
    get settings() {
      return parent?.settings ?? ((journal.all('configured').at(-1) ?? created).settings as Settings);
    },
  };
  const poll = keepUp(journal);
  try {
    await run.drive(() => workflow.perform(live, created.input as never));
    await workflow.afterwards?.(live, created.input as never);
  } finally {
    clearInterval(poll);
    await Promise.allSettled(deferred.map((free) => free()));
  }
}

function requireFolder({ run, input }: EntryOf<'created'>): void {
  const { folder } = (input ?? {}) as { folder?: string };
  if (folder === undefined || existsSync(folder)) return;
  throw new UsageError(
    `Run ${run} works in ${folder}, which this machine does not have. Go on with it where it began.`,
  );
}

/** Reads what others append, one read at a time, since a store may take long to answer. */
function keepUp(journal: Journal): NodeJS.Timeout {
  let isReading = false;
  return setInterval(async () => {
    if (isReading) return;
    isReading = true;
    await journal.catchUp().catch(() => {}); // The next append fails too, which reports it.
    isReading = false;
  }, POLL_MS);
}
