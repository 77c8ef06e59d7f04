import type { Journal } from '../../core/journal.ts';
import { type Extent, extentOf, type Lead, leadsFor } from './lead.ts';

/** The lines that a conversation has read, ahead of these leads, so that the next role need not read them again. */
export function withLinesRead(journal: Journal, conversation: string, leads: readonly Lead[]): Lead[] {
  const results = journal.all('call-finished').filter((entry) => entry.conversation === conversation);
  const read = results.flatMap(({ result: { text, seen = [] } }): Extent[] => {
    const numbers = [...text.matchAll(/^(\d+)\t/gm)].map(([, number]) => Number(number));
    const [path, from, to] = [seen[0]?.path, numbers[0], numbers.at(-1)];
    return path && from && to ? [{ path, from, to }] : [];
  });
  return leadsFor([...read, ...leads.map(extentOf)]);
}
