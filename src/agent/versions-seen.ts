import type { Journal } from '../core/journal.ts';
import type { Sighting } from '../core/tool-result.ts';

type Dated = Sighting & { seq: number };

function sightingsOf(journal: Journal, conversation: string, path: string): Dated[] {
  let sightings: Dated[] = [];
  const starts = new Map<string | undefined, number>();
  for (const entry of journal.entries) {
    const { seq } = entry;
    if (entry.type === 'prompted') starts.set(entry.turn, seq);
    if (entry.type === 'rewound') sightings = sightings.filter((each) => each.seq < (starts.get(entry.turn) ?? 0));
    if (entry.type !== 'call-finished' && entry.type !== 'prompted') continue;
    for (const each of (entry.type === 'prompted' ? entry.seen : entry.result.seen) ?? []) {
      if (each.path !== path) continue;
      // What another role made of the same version has nothing of a person's in it.
      const follows = each.replaced !== undefined && each.replaced === sightings.at(-1)?.version;
      if (entry.conversation === conversation || follows) sightings.push({ ...each, seq });
    }
  }
  return sightings;
}

/** The versions of a file that hold no edit of a person's that is news to a conversation's model. */
export function versionsSeen(journal: Journal, conversation: string, path: string): string[] {
  const sightings = sightingsOf(journal, conversation, path);
  const deniedAt = journal.all('step-finished').findLast(({ step }) => step.startsWith('restore#'))?.seq ?? 0;
  const last = sightings.at(-1);
  if (!last || last.seq > deniedAt) return last ? [last.version] : [];
  // The model has been told that a denial took its changes back.
  return sightings.flatMap(({ version, replaced }) => [version, replaced ?? version]);
}

/** Whether the model has read some pages of a file's latest version, but not all. Its own edits change nothing in that. */
export function hasSeenOnlyPart(journal: Journal, conversation: string, path: string): boolean {
  let [current, isWhole, isPartial] = ['', false, false];
  let pages: NonNullable<Sighting['part']>[] = [];
  for (const { version, replaced, isUnread, part } of sightingsOf(journal, conversation, path)) {
    if (version !== current) pages = [];
    if (version !== current && replaced !== current) [isWhole, isPartial] = [false, false];
    current = version;
    if (part) {
      pages = [...pages, part].sort((a, b) => a.start - b.start);
      isPartial = true;
      isWhole ||=
        pages.reduce((reach, { start, end }) => (start <= reach ? Math.max(reach, end) : reach), 0) >= part.size;
    } else if (!isUnread) isWhole = true;
  }
  return isPartial && !isWhole;
}

/** The time of the last prompt or result in a conversation. */
export function lastHeardAt(journal: Journal, conversation: string): number {
  const heard = journal.entries.findLast(
    (entry) => (entry.type === 'prompted' || entry.type === 'call-finished') && entry.conversation === conversation,
  );
  return Date.parse(heard?.at ?? '');
}
