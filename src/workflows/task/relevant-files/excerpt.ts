/** A path, or a path and some of its lines, as in `src/cart.js:31-90`. The step `provision` stores these. */
export type Excerpt = string;

export interface Extent {
  path: string;
  /** Lines, counted from 1. */
  from: number;
  to: number;
}

export function extentOf(excerpt: Excerpt): Extent {
  const [, path = excerpt, from = 1, to = Number.POSITIVE_INFINITY] = /^(.*):(\d+)-(\d+)$/s.exec(excerpt) ?? [];
  return { path, from: Number(from), to: Number(to) };
}

export const isWholeFile = (excerpt: Excerpt): boolean => extentOf(excerpt).path === excerpt;

/** Excerpts for these extents, with those that touch joined. Files keep the order in which they first come. */
export function excerptsFor(extents: readonly Extent[]): Excerpt[] {
  return [...new Set(extents.map(({ path }) => path))].flatMap((path) => {
    const joined: Extent[] = [];
    for (const extent of extents.filter((each) => each.path === path).sort((a, b) => a.from - b.from)) {
      const last = joined.at(-1);
      if (last && extent.from <= last.to + 1) last.to = Math.max(last.to, extent.to);
      else joined.push({ ...extent });
    }
    return joined.map(({ from, to }) => (Number.isFinite(to) ? `${path}:${from}-${to}` : path));
  });
}
