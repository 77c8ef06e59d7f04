import type { Journal } from '../core/journal.ts';
import type { Sighting } from '../core/toolbox.ts';

/** The versions of a file that hold no edit of a person's that is news to a conversation's model. */
export function versionsSeen(journal: Journal, conversation: string, path: string): string[] {
  let sightings: (Sighting & { seq: number })[] = [];
  const starts = new Map<string | undefined, number>();
  let deniedAt = 0;
  for (const entry of journal.entries) {
    const { seq } = entry;
    if (entry.type === 'step-finished' && entry.step.startsWith('restore#')) deniedAt = seq;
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
  const last = sightings.at(-1);
  if (!last || last.seq > deniedAt) return last ? [last.version] : [];
  // The model has been told that a denial took its changes back.
  return sightings.flatMap(({ version, replaced }) => [version, replaced ?? version]);
}

/** The time of the last prompt or result in a conversation. */
export function lastHeardAt(journal: Journal, conversation: string): number {
  const heard = journal.entries.findLast(
    (entry) => (entry.type === 'prompted' || entry.type === 'call-finished') && entry.conversation === conversation,
  );
  return Date.parse(heard?.at ?? '');
}
