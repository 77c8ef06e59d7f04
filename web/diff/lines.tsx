import { diffWordsWithSpace } from 'diff';
import { Fragment, memo, type ReactNode } from 'react';
import type { Gap } from '../../src/views/types.ts';
import { type Piece, Pieces, piecesOf, visible } from '../ui/code.tsx';
import { useSome } from '../ui/fold.tsx';
import { withCommands } from '../ui/surfaces.tsx';
import { numbered } from '../wording.ts';
import { type DiffFile, type DiffLine, type Pair, paired } from './parse.ts';

const LINES_AT_FIRST = 500;
/** Lines that differ by more edits have little in common, and get no marks. */
const MOST_EDITS = 12;
const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' };

/** A line in colour, with the words marked that its counterpart lacks. */
function coloured(line: DiffLine, counterpart: DiffLine | undefined, language: string): Piece[] {
  const text = visible(line.text);
  const pieces = piecesOf(text, language);
  if (!counterpart || counterpart === line) return pieces;
  const words = diffWordsWithSpace(visible(counterpart.text), text, { maxEditLength: MOST_EDITS }) ?? [];
  const marks = words.flatMap(({ value, added, removed }) => (removed ? [] : Array<boolean>(value.length).fill(added)));
  let offset = 0;
  return pieces.flatMap(({ text, className = '' }) => {
    const parts: Piece[] = [];
    for (let from = 0, to = 1; to <= text.length; to++) {
      if (to < text.length && marks[offset + to] === marks[offset + from]) continue;
      parts.push({ text: text.slice(from, to), className: marks[offset + from] ? `${className} changed` : className });
      from = to;
    }
    offset += text.length;
    return parts;
  });
}

/** What to show under a line, or without one, at the end of the file. */
export type Notes = (file: DiffFile, line?: DiffLine) => ReactNode;

interface LinesProps {
  file: DiffFile;
  split: boolean;
  notes?: Notes | undefined;
  gaps?: readonly Gap[] | undefined;
}

export const Lines = memo(function Lines({ file, split, notes, gaps = [] }: LinesProps): ReactNode {
  const [lines, more] = useSome(file.lines, LINES_AT_FIRST, 'line');
  const language = file.path.slice(file.path.lastIndexOf('.') + 1);
  const pairs = paired(lines);
  const counterparts = new Map(pairs.flatMap(([a, b]) => [[a, b] as const, [b, a] as const]));

  const ownGaps = gaps.filter(({ path }) => path === file.path);
  const isUnheld = ({ after = 0 }: DiffLine): boolean =>
    ownGaps.some(({ line, endLine = line }) => line <= after && after <= endLine);
  const gapsAt = ({ after }: DiffLine): ReactNode =>
    numbered(ownGaps.filter(({ line }) => line === after)).map(([place, { text }]) => (
      <p key={place} className="diff-gap small" data-tone="warn">
        {withCommands(text)}
      </p>
    ));

  const cells = (line: DiffLine | undefined, sides: ('before' | 'after')[]): ReactNode => (
    <>
      {sides.map((side) => (
        <span
          key={side}
          className="diff-number"
          data-kind={line?.kind ?? 'absent'}
          data-unheld={(side === 'after' && line && isUnheld(line)) || undefined}
        >
          {line?.[side]}
        </span>
      ))}
      <code className="diff-code" data-kind={line?.kind ?? 'absent'} data-sign={line && SIGNS[line.kind]}>
        {line && <Pieces pieces={coloured(line, counterparts.get(line), language)} />}
      </code>
    </>
  );
  const row = (place: number, [line, beside]: Pair, content: () => ReactNode): ReactNode => (
    <Fragment key={place}>
      <div className="diff-row">
        {line?.kind === 'hunk' || line?.kind === 'remark' ? (
          <code className="diff-hunk">{visible(line.text)}</code>
        ) : (
          content()
        )}
      </div>
      {beside && gapsAt(beside)}
      {line && notes?.(file, line)}
      {beside && beside !== line && notes?.(file, beside)}
    </Fragment>
  );

  return (
    <div className={split ? 'diff-split' : 'diff-unified'}>
      {split
        ? numbered(pairs).map(([place, [before, after]]) =>
            row(place, [before, after], () => (
              <>
                {cells(before, ['before'])}
                {cells(after, ['after'])}
              </>
            )),
          )
        : numbered(lines).map(([place, line]) => row(place, [line, line], () => cells(line, ['before', 'after'])))}
      {more}
      {notes?.(file)}
    </div>
  );
});
