// The real paths that a model may have meant by one that does not exist.
import { basename, extname } from 'node:path';
import { readable } from './reach.ts';
import type { ToolContext } from './tool.ts';
import { entriesBelow } from './walk.ts';

const MOST_NAMES = 5;
const LONGEST_NAME = 200;

/** A sentence that names them, best first. It is empty if nothing is near. */
export function nearestNames(wanted: string, context: ToolContext): string {
  if (wanted.length > LONGEST_NAME) return '';
  const stemOf = (name: string): string => basename(name, extname(name)).toLowerCase();
  const stem = stemOf(wanted);
  const slips = Math.min(Math.ceil(stem.length / 4), 3);
  const isAlike = (other: string): boolean =>
    Math.abs(other.length - stem.length) <= slips && distance(other, stem) <= slips;

  const near = entriesBelow(readable('.', context), context)
    .filter(({ name, kind }) => kind !== 'closed' && isAlike(stemOf(name)))
    .map(({ name, kind }) => ({
      name: kind === 'folder' ? `${name}/` : name,
      // The right name in another folder is likelier than another name in the right one.
      cost: 10 * distance(stemOf(name), stem) + distance(name.toLowerCase(), wanted.toLowerCase()),
    }))
    .sort((a, b) => a.cost - b.cost)
    .slice(0, MOST_NAMES);
  return near.length > 0 ? `The nearest names are: ${near.map(({ name }) => name).join(', ')}` : '';
}

/** How many characters must be added, dropped, changed or swapped to make one text the other. */
function distance(a: string, b: string): number {
  let earlier: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const [above = 0, diagonal = 0, left = 0] = [last[j], last[j - 1], row[j - 1]];
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? earlier[j - 2] : undefined;
      row.push(Math.min(above + 1, left + 1, diagonal + Number(a[i - 1] !== b[j - 1]), (swapped ?? a.length + j) + 1));
    }
    [earlier, last] = [last, row];
  }
  return last[b.length] ?? 0;
}
