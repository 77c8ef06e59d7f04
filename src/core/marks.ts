// A mark is a permanent record, seen by every process on a store, that something outside any one run has been done.
import type { Store } from './store.ts';

/** Of all the processes that set a mark, one gets `true`. Its note is the one that is kept. */
export const setMark = async (store: Store, name: string, note?: object): Promise<boolean> =>
  (await store.append(`mark:${name}`, { type: 'marked', note }, { head: 0 })) !== undefined;

export async function noteOfMark<Note>(store: Store, name: string): Promise<Note | undefined> {
  const [entry] = await store.read(`mark:${name}`);
  return entry?.type === 'marked' ? (entry.note as Note) : undefined;
}

export const hasMark = async (store: Store, name: string): Promise<boolean> =>
  (await store.read(`mark:${name}`)).length > 0;
