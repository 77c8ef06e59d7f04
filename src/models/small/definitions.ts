// The top-level parts of a source file in any language, found by their indentation alone.

/** A line at the margin that neither closes a definition nor goes on with one. */
const OPENS = /^(?![\s)\]}{]|end\b|else\b|$)/;
const LEADS_IN = /^(\/\/|\/\*|#|@|--)/;
const TRIPLE_QUOTES = /"""|'''/g;
const COMMENTS = /^(?:(?:\/\/|\/\*| \*|#(?=[ \n])|--).*\n)*/;
const SIGNATURE = /^(?:@.*\n)*[\s\S]*?[:{][ \t]*\n/;
const DOCSTRING = /^\s*[ru]?("""|''')[\s\S]*?\1[ \t]*(\n|$)/;

/** A text in its top-level parts, each with the comments above it, by the words that it starts with. */
export function definitionsIn(text: string): Map<string, string> {
  const parts = new Map<string, string>();
  let [head, above, isInString] = ['', '', false];
  for (const line of text.split('\n')) {
    const wasInString = isInString;
    if ((line.match(TRIPLE_QUOTES)?.length ?? 0) % 2 === 1) isInString = !isInString;
    if (!wasInString && (LEADS_IN.test(line) || (above && !OPENS.test(line)))) {
      above += `${line}\n`;
      continue;
    }
    if (!wasInString && OPENS.test(line)) head = headOf(line, parts);
    parts.set(head, `${parts.get(head) ?? ''}${above}${line}\n`);
    above = '';
  }
  return above ? parts.set(`${parts.size}`, above) : parts;
}

/** `export function add(a, b) {` gives `export function add`. A line that names nothing, or nothing new, is its own head. */
function headOf(line: string, taken: ReadonlyMap<string, string>): string {
  const head = /^[\w$]+(?: [\w$*]+)+(?= *[(=:{<])/.exec(line)?.[0] ?? line;
  return taken.has(head) ? `${line} ${taken.size}` : head;
}

/** The name in the head of a function's definition. */
export const functionNameIn = (head: string): string | undefined =>
  /\b(?:def|function|fn|func|fun) (\w+)$/.exec(head)?.[1];

/** Joined in this order, the pieces are the definition. */
export interface Pieces {
  comments: string;
  signature: string;
  docstring: string;
  body: string;
}

export function piecesOf(definition: string): Pieces {
  let body = definition;
  function take(pattern: RegExp): string {
    const piece = pattern.exec(body)?.[0] ?? '';
    body = body.slice(piece.length);
    return piece;
  }
  const [comments, signature, docstring] = [take(COMMENTS), take(SIGNATURE), take(DOCSTRING)];
  return { comments, signature, docstring, body };
}

/** A new version of a definition, with the old one's comments and docstring where it has none of its own. */
export function keepingDocs(definition: string, old: string): string {
  const [{ comments, signature, docstring, body }, before] = [piecesOf(definition), piecesOf(old)];
  const indentation = /^[ \t]*(?=\S)/m;
  const keptDocstring = signature && before.docstring.replace(indentation, indentation.exec(body)?.[0] ?? '');
  return (comments || before.comments) + signature + (docstring || keptDocstring) + body;
}
