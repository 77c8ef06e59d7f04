// Where a task that was stopped at any point is taken up on another machine.
import type { Entry, EntryOf, Event } from '../../core/events.ts';
import type { Usage } from '../../core/messages.ts';
import { wordsForChoice } from '../../workflows/phased/gates.ts';
import { isMidway } from './journal.ts';

/**
 * The journal up to its last gate, model's turn or run of the checks. What followed is done again over there, so that
 * nothing is committed or published on an answer or a receipt from here. The files travel as they are now.
 */
export function upToSafePoint(entries: readonly Entry[], usage: Usage): Entry[] {
  for (let end = entries.length; end > 0; end--) {
    const kept = entries.slice(0, end);
    const last = kept.at(-1) as Entry;
    const add = (event: Event): number => kept.push({ ...event, run: last.run, seq: kept.length + 1, at: last.at });
    // A gate that was answered while its process waited has no stop after it.
    if (last.type === 'asked')
      add({ type: 'stopped', state: 'waiting', cause: 'gate', reason: last.gate.title, usage });
    if (isMidway(kept)) continue;
    for (const entry of entries.slice(end)) for (const event of whatStaysOf(entry, entries)) add(event);
    return kept;
  }
  return [];
}

/** What a person said or chose after that point is not dropped in silence. */
function whatStaysOf(entry: Entry, entries: readonly Entry[]): Event[] {
  const unheeded = (what: string, words = ''): Event[] => [
    { type: 'notice', text: `${what} came just before the handoff. Give it again if it still holds. ${words}`.trim() },
  ];
  if (entry.type === 'pinned' || entry.type === 'renamed') return [entry];
  if (entry.type === 'message' && entry.text) return unheeded('A message', `It said: ${entry.text}`);
  if (entry.type !== 'answered') return [];
  const { gate } = entries.find((each) => each.type === 'asked' && each.gate.id === entry.gate) as EntryOf<'asked'>;
  return unheeded(`The answer "${wordsForChoice(gate, entry.choice)}"`, entry.text && `It said: ${entry.text}`);
}
