// How an entry is written to either database, and read back.
import { UserError } from '../core/errors.ts';
import { CAUSE_OF_STATE, type Entry, type EntryOf, type Event, type StopCause } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import type { Blobs } from '../core/store.ts';

/** `data` is the event's JSON. */
export interface StoredEntry {
  run: string;
  seq: number;
  at: string;
  data: string;
}

/** An event's JSON, and the blobs that must be stored with it, by their hashes. */
export interface Encoded {
  data: string;
  blobs: Map<string, Buffer>;
}

/** Takes the place of a receipt's list of tests, which is large and comes again with every stop of a task. */
const TESTS_IN_BLOB = /(?<="tests":)\{"blob":"([0-9a-f]{64})","holds":"tests"\}/g;

export function encode(event: Event): Encoded {
  const blobs = new Map<string, Buffer>();
  function withoutTests(this: object, key: string, field: unknown): unknown {
    if (key !== 'tests' || !('verdict' in this) || !Array.isArray(field) || field.length === 0) return field;
    const content = Buffer.from(JSON.stringify(field));
    const blob = hashOf(content);
    blobs.set(blob, content);
    return { blob, holds: 'tests' };
  }
  return { data: JSON.stringify(event, 'result' in event ? withoutTests : undefined), blobs };
}

/** Entries as they were appended, with the tests of their receipts. */
export async function decode(stored: readonly StoredEntry[], store: Blobs): Promise<Entry[]> {
  const lists = new Map<string, string>();
  for (const { run, data } of stored) {
    for (const [, hash = ''] of data.matchAll(TESTS_IN_BLOB)) {
      if (lists.has(hash)) continue;
      const content = await store.getBlob(hash);
      if (!content) throw new UserError(`The store has lost a receipt of run ${run}. Restore it from a backup.`);
      lists.set(hash, new TextDecoder().decode(content));
    }
  }
  const whole = (data: string): string => data.replace(TESTS_IN_BLOB, (_, hash: string) => lists.get(hash) ?? '');
  return stored.map((entry) => parse(lists.size > 0 ? { ...entry, data: whole(entry.data) } : entry));
}

/** An entry without the tests of its receipts, which a row does not need. */
export function parse({ run, seq, at, data }: StoredEntry): Entry {
  const entry: Entry = { run, seq, at, ...JSON.parse(data) };
  if (entry.type === 'stopped') entry.cause ??= causeInFormat1(entry);
  return entry;
}

/** Format 1 stored only the sentence of a pause. These are the words that it used. */
const PAUSES_IN_FORMAT_1: [RegExp, StopCause][] = [
  [/^(subagent \w+: )?interrupted$/, 'interrupted'],
  [/^the daemon stopped$/, 'daemon-stopped'],
  [/has no quota left/, 'quota'],
  [/^(subagent \w+: )?round limit:/, 'round-limit'],
  [/^(subagent \w+: )?(token|cost) limit:/, 'cost-limit'],
  [
    /^(subagent \w+: )?(After \d+ retries, )?\S+ (at https?:|failed|reached|is being|is not logged|was refused)/,
    'provider-failure',
  ],
];

function causeInFormat1({ state, reason = '', retryAt }: EntryOf<'stopped'>): StopCause {
  if (state !== 'paused') return CAUSE_OF_STATE[state];
  return PAUSES_IN_FORMAT_1.find(([words]) => words.test(reason))?.[1] ?? (retryAt ? 'outage' : 'set-up');
}

/** The events by which runs are put in order. */
const ORDERING: Event['type'][] = ['created', 'message'];

/**
 * An event's time, and the event with the later time that it follows, if the clock has been set back. `latestKey` gives
 * the highest sort key in the store, which begins with the latest time.
 */
export async function stamped(
  event: Event,
  latestKey: () => Promise<string | null | undefined>,
): Promise<[at: string, event: Event & Pick<Entry, 'after'>]> {
  const latest = ORDERING.includes(event.type) && (await latestKey())?.split(' ')[0];
  const at = new Date().toISOString();
  return [at, latest && latest > at ? { ...event, after: latest } : event];
}
