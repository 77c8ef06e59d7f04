// What any process may do to a run, owner or not.
import { UsageError } from './errors.ts';
import type { Answer, Entry, Event } from './events.ts';
import { findRun } from './find.ts';
import { newRunId } from './hash.ts';
import type { Row, Status } from './status.ts';
import type { Store } from './store.ts';

/** Gives the run's id: the one that was wanted, unless that is taken. */
export async function createRun(
  store: Store,
  created: Extract<Event, { type: 'created' }>,
  wanted = newRunId(),
): Promise<string> {
  for (let id = wanted; ; id = newRunId()) if (await store.append(id, created, { head: 0 })) return id;
}

/** Appends what `decide` makes of a run as it stands, and decides again if another process got in between. */
export async function appendTo<E extends Event>(
  store: Store,
  id: string,
  decide: (status: Status) => E,
  known?: readonly Entry[],
): Promise<{ before: Entry[]; entry: E & Entry }> {
  for (;;) {
    const { entries, status } = await findRun(store, id, known);
    const entry = await store.append(status.id, decide(status), { head: entries.length });
    if (entry) return { before: entries, entry: entry as E & Entry };
  }
}

export function refuseCancelled({ id, state }: Row): void {
  if (state === 'cancelled') throw new UsageError(`Run ${id} was cancelled, and cannot go on. Start a new one.`);
}

export function refuseOwned({ id, owner }: Row): void {
  if (!owner) return;
  throw new UsageError(`Run ${id} is under way in process ${owner.pid}${owner.machine ? ` on ${owner.machine}` : ''}.`);
}

/** Makes this process the run's one owner. The store refuses an earlier owner's appends from then on. */
export function claimRun(
  store: Store,
  id: string,
  known?: readonly Entry[],
): Promise<{ before: Entry[]; entry: Entry }> {
  const claim = (status: Status): Event => {
    refuseCancelled(status);
    refuseOwned(status);
    return { type: 'claimed', owner: store.self() };
  };
  return appendTo(store, id, claim, known);
}

/** Answers a run's open gate. Only the first answer counts, however many shells offer one. */
export async function answerGate(store: Store, id: string, answer: Answer, known?: readonly Entry[]): Promise<void> {
  const answered = ({ gate, state }: Status): Event => {
    if (gate?.id !== answer.gate) {
      const now = gate ? `It waits at gate ${gate.id}` : `It is ${state}`;
      throw new UsageError(`Run ${id} has no open gate ${answer.gate}. ${now}.`);
    }
    const choice = gate.choices.find((each) => each.toLowerCase() === answer.choice.toLowerCase());
    if (!choice) throw new UsageError(`Gate ${gate.id} takes ${gate.choices.join(' or ')}, not "${answer.choice}".`);
    if (gate.needsText?.includes(choice) && !answer.text?.trim()) {
      throw new UsageError(`The choice "${choice}" needs some words with it, such as a question or a reason.`);
    }
    return { type: 'answered', ...answer, choice };
  };
  await appendTo(store, id, answered, known);
}
