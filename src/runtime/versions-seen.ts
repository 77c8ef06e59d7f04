import type { Journal } from '../core/journal.ts';
import type { Sighting } from '../core/toolbox.ts';

/** The versions of a file that hold nothing that is news to a conversation's model. */
export function versionsSeen(journal: Journal, conversation: string, path: string): string[] {
  let sightings: (Sighting & { seq: number })[] = [];
  const starts = new Map<string | undefined, number>();
  let deniedAt = 0;
  for (const entry of journal.entries) {
    const { seq } = entry;
    if (entry.type === 'step-finished' && entry.step.startsWith('restore#')) deniedAt = seq;
    if (!('conversation' in entry) || entry.conversation !== conversation) continue;
    if (entry.type === 'prompted') starts.set(entry.turn, seq);
    if (entry.type === 'rewound') sightings = sightings.filter((each) => each.seq < (starts.get(entry.turn) ?? 0));
    const seen = entry.type === 'call-finished' ? entry.result.seen : entry.type === 'prompted' ? entry.seen : [];
    for (const each of seen ?? []) if (each.path === path) sightings.push({ ...each, seq });
  }
  const last = sightings.at(-1);
  if (!last || last.seq > deniedAt) return last ? [last.version] : [];
  // The model has been told that a denial took its changes back.
  return sightings.flatMap(({ version, replaced }) => [version, replaced ?? version]);
}
