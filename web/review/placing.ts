// Where in a diff a finding belongs.
import type { Finding } from '../../src/views/types.ts';
import type { DiffFile, DiffLine } from '../diff/parse.ts';

const LINES_AROUND = 4;

/** Findings by file, and there by line. Those at no line of the file's diff are under `undefined`. */
export type Placed<Item> = Map<DiffFile, Map<DiffLine | undefined, Item[]>>;

/** Files come in the order of their first findings. */
export function place<Item extends Finding>(findings: readonly Item[], files: readonly DiffFile[]): Placed<Item> {
  const placed: Placed<Item> = new Map();
  for (const finding of findings) {
    const file = files.find(({ path }) => path === finding.path);
    if (!file) continue;
    const side = file.remarks.includes('deleted') ? 'before' : 'after';
    const line = finding.line ? file.lines.find((each) => each[side] === finding.line) : undefined;
    const byLine = placed.get(file) ?? new Map<DiffLine | undefined, Item[]>();
    placed.set(file, byLine.set(line, [...(byLine.get(line) ?? []), finding]));
  }
  return placed;
}

/** Only the lines around these. */
export function excerpt({ lines }: DiffFile, wanted: Iterable<DiffLine | undefined>): DiffLine[] {
  const places = [...wanted].flatMap((line) => (line ? lines.indexOf(line) : []));
  const isNear = (at: number): boolean => places.some((near) => Math.abs(near - at) <= LINES_AROUND);
  const first = Math.min(...places);
  return lines.flatMap((line, at): DiffLine[] => {
    if (!isNear(at)) return [];
    return at > first && !isNear(at - 1) && line.kind !== 'hunk' ? [{ kind: 'hunk', text: '⋯' }, line] : [line];
  });
}
