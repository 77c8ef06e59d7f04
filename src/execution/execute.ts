import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Host } from '../config/host.ts';
import { claimRun } from '../core/control.ts';
import { UsageError, UserError } from '../core/errors.ts';
import type { Entry, EntryOf } from '../core/events.ts';
import { Journal } from '../core/journal.ts';
import { type AmendStop, type Attend, Run } from '../core/run.ts';
import { storable } from '../core/secrets.ts';
import type { LiveRun, Observer, Workflow } from './live-run.ts';
import { type Settings, settingsIn } from './settings.ts';

export interface Execution {
  created: EntryOf<'created'>;
  workflow: Workflow;
  observer: Observer;
  /** Aborting pauses the run. */
  signal: AbortSignal;
  /** Replaces the run's own settings from here on. */
  settings?: Settings | undefined;
  /** The start of the journal, where the shell has read it already. */
  known?: readonly Entry[] | undefined;
  parent?: LiveRun;
  amendStop?: AmendStop | undefined;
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
  /** By gate, what withdraws a question once any shell has answered it. */
  const questions = new Map<string, AbortController>();
  const onEntry = (entry: Entry): void => {
    if (entry.type === 'cancel' || entry.type === 'pause') cancel.abort();
    if (entry.type === 'answered') questions.get(entry.gate)?.abort();
    observer.onEntry(entry);
  };
  const attend: Attend = async (gate, signal) => {
    const answered = new AbortController();
    questions.set(gate.id, answered);
    if (!signal.aborted) await observer.attend?.(gate, AbortSignal.any([signal, answered.signal]));
  };
  const { before, entry: claim } = await claimRun(host.store, created.run, execution.known);
  const journal = new Journal(before, claim, { store: host.store, redact: host.redact, onEntry });
  const settings = storable(execution.settings ?? settingsIn(before), host.redact);
  if (!isSame(settings, settingsIn(before))) await journal.append({ type: 'configured', settings });

  const run = new Run(journal, AbortSignal.any([execution.signal, cancel.signal, journal.fenced.signal]), attend);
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
    await run.drive(() => workflow.perform(live, created.input as never), execution.amendStop);
    await workflow.afterwards?.(live, created.input as never);
  } finally {
    clearInterval(poll);
    await Promise.allSettled(deferred.map((free) => free()));
  }
}

/** Equal text is the usual case, in which Node need not load its deep comparison. */
const isSame = (first: Settings, second: Settings): boolean =>
  JSON.stringify(first) === JSON.stringify(second) || isDeepStrictEqual(first, second);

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
