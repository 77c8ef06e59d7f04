import type { Journal } from '../../../core/journal.ts';
import { type Excerpt, type Extent, excerptsFor, extentOf } from './excerpt.ts';

/** The lines that a conversation has read, ahead of these excerpts, so that the next role need not read them again. */
export function withLinesRead(journal: Journal, conversation: string, excerpts: readonly Excerpt[]): Excerpt[] {
  const results = journal.all('call-finished').filter((entry) => entry.conversation === conversation);
  const read = results.flatMap(({ result: { text, seen = [] } }): Extent[] => {
    const numbers = [...text.matchAll(/^(\d+)\t/gm)].map(([, number]) => Number(number));
    const [path, from, to] = [seen[0]?.path, numbers[0], numbers.at(-1)];
    return path && from && to ? [{ path, from, to }] : [];
  });
  return excerptsFor([...read, ...excerpts.map(extentOf)]);
}
