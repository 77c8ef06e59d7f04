// Turns blocks and lines into what a terminal of some width shows.
import { Markdown, setCapabilities, truncateToWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui';
import { inert, type Line, painted, toned } from '../../../stdio/screen.ts';
import type { Block } from '../transcript.ts';
import { highlightCode } from './highlight.ts';
import { faint, italic, MARKDOWN } from './theme.ts';

// A link shows where it leads, in place of hiding that behind its text.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

/** Past this, parsing a reply again for each piece that is streamed would lag. */
const MOST_MARKDOWN = 60_000;
const THEME = { ...MARKDOWN, highlightCode };

const flat = (line: Line): string => line.map(painted).join('').replaceAll('\t', '    ');

/** Exactly one row of this width. */
export const fitted = (line: Line, width: number): string =>
  truncateToWidth(flat(line).replaceAll('\n', ' '), width, '…', true);

/** A line's rows. Those after the first are indented. */
export function wrapped(line: Line, width: number): string[] {
  const rows = wrapTextWithAnsi(flat(line), width);
  if (rows.length === 1) return rows;
  return wrapTextWithAnsi(flat(line), Math.max(width - 2, 2)).map((row, at) => (at === 0 ? row : `  ${row}`));
}

function rowsOf(block: Block, width: number): string[] {
  if ('lines' in block) return block.lines().flatMap((line) => wrapped(line, width));
  const text = block.text.trim();
  if (!text) return [];
  const lines = text.split(/\r?\n/);
  if (block.kind === 'user') {
    return lines.flatMap((line, at) =>
      wrapped([toned('accent', at === 0 ? '> ' : '  '), toned('strong', line)], width),
    );
  }
  if (block.kind === 'thinking')
    return lines.flatMap((line) => wrapTextWithAnsi(flat([line]), width)).map((row) => faint(italic(row)));
  const plain = (): string[] => lines.flatMap((line) => wrapped([line], width));
  if (text.length > MOST_MARKDOWN) return plain();
  try {
    return new Markdown(inert(text), 0, 0, THEME).render(width).map((row) => row.trimEnd());
  } catch {
    return plain(); // Quotes or lists that are nested deeper than the parser's stack.
  }
}

const rendered = new WeakMap<Block, { width: number; rows: string[] }>();

/** A block's rows, with the gap above it. */
export function renderBlock(block: Block, width: number, showThinking = false): string[] {
  if (block.kind === 'thinking' && !showThinking) return [];
  const known = rendered.get(block);
  if (known?.width === width) return known.rows;
  const own = rowsOf(block, width);
  const rows = own.length > 0 && block.kind !== 'result' ? ['', ...own] : own;
  rendered.set(block, { width, rows });
  return rows;
}

/** The fewest blocks at the end that give `count` rows: where they begin, and their rows. Earlier ones cost nothing. */
export function renderTail(
  blocks: readonly Block[],
  end: number,
  count: number,
  render: (block: Block) => string[],
): { first: number; rows: string[] } {
  const parts: string[][] = [];
  let [first, total] = [end, 0];
  while (first > 0 && total < count) {
    const rows = render(blocks[--first] as Block);
    parts.push(rows);
    total += rows.length;
  }
  return { first, rows: parts.reverse().flat() };
}
