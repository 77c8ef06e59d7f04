export interface Span {
  start: number;
  end: number;
}

/** A search ends once it has found more than this. */
export const MOST_SPANS = 100_000;

type Matcher = (text: string, wanted: string) => Span[];

/** From strict to loose. */
const MATCHERS: Matcher[] = [(text, wanted) => (wanted.includes('\r') ? exactly(text, wanted) : []), withAnyEndings];

/** Where `wanted` occurs, in order, by the strictest matcher that finds it. Spans may overlap. */
export function findSpans(text: string, wanted: string): Span[] {
  for (const matcher of MATCHERS) {
    const spans = matcher(text, wanted);
    if (spans.length > 0) return spans;
  }
  return [];
}

function exactly(text: string, wanted: string): Span[] {
  const spans: Span[] = [];
  // One overlap shows that a match is ambiguous. Looking for them all would take quadratic time.
  for (let start = text.indexOf(wanted); start >= 0 && spans.length <= MOST_SPANS; ) {
    const end = start + wanted.length;
    spans.push({ start, end });
    const firstEnd = spans[0]?.end ?? end;
    start = text.indexOf(wanted, spans.length === 1 ? start + 1 : start < firstEnd ? firstEnd : end);
  }
  return spans;
}

/** Takes CRLF and LF for the same. A span never splits a CRLF. */
function withAnyEndings(text: string, wanted: string): Span[] {
  const spans = exactly(text.replaceAll('\r\n', '\n'), wanted.replaceAll('\r\n', '\n'));
  const [startIn, endIn] = [positionsIn(text), positionsIn(text)];
  return spans.map(({ start, end }) => ({ start: startIn(start), end: endIn(end) }));
}

/** Maps rising positions in the text without its CRs back to the text itself. */
function positionsIn(text: string): (position: number) => number {
  let skipped = 0;
  let next = text.indexOf('\r\n');
  return (position) => {
    for (; next >= 0 && next < position + skipped; skipped++) next = text.indexOf('\r\n', next + 2);
    return position + skipped;
  };
}
