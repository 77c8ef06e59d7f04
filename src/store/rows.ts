import type { Entry, Event } from '../core/events.ts';

/** An entry as both databases hold it. `data` is the event's JSON. */
export interface Row {
  run: string;
  seq: number;
  at: string;
  data: string;
}

export const toEntry = ({ run, seq, at, data }: Row): Entry => ({ run, seq, at, ...JSON.parse(data) });

/** In the order of the table of events. */
export const toColumns = ({ run, seq, at, ...event }: Entry): (string | number)[] => [
  run,
  seq,
  at,
  event.type,
  JSON.stringify(event),
];

/** The events by which runs are put in order. */
const ORDERING: Event['type'][] = ['created', 'message'];

/** Selects `latest`, given the name of the table of events. */
export const latestTimeIn = (table: string): string =>
  `SELECT max(at) AS latest FROM ${table} WHERE type IN ('created', 'message', 'stopped')`;

/** An event's time, and the event with the later time that it follows, if the clock has been set back. */
export async function stamped(
  event: Event,
  latestTime: () => Promise<string | null | undefined>,
): Promise<[at: string, event: Event & Pick<Entry, 'after'>]> {
  const latest = ORDERING.includes(event.type) && (await latestTime());
  const at = new Date().toISOString();
  return [at, latest && latest > at ? { ...event, after: latest } : event];
}
