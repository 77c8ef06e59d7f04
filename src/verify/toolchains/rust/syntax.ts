// Enough of Rust's grammar to cut a file into items. Layout and comments are dropped, so formatting changes nothing.

const TOKEN =
  /\/\/[^\n]*|\/\*|[bc]?r(#*)".*?"\1|"[^"\\]*(?:\\.[^"\\]*)*"|'(?:\\.[^'\n]*|[^\\'])'|(?:r#)?[\p{L}\p{N}_]+|\S/gsu;
const KINDS = new Set('fn mod impl struct enum union trait type const static use macro_rules'.split(' '));
const ENDS_AT_SEMICOLON = new Set(['type', 'const', 'static', 'use']);
const MODIFIER = /^(pub|async|unsafe|default|extern|\(|".*)$/;

export interface Item {
  /** Its keyword, or `other`, as for the call of a macro. */
  kind: string;
  name: string;
  /** Each with its tokens joined by spaces, such as `cfg ( test )`. */
  attributes: string[];
  /** From after the attributes to before the braces. */
  head: string[];
  /** What is in its braces, if it has any. */
  body?: string[] | undefined;
}

const opens = (token = ''): boolean => token === '(' || token === '[' || token === '{';
const closes = (token = ''): boolean => token === ')' || token === ']' || token === '}';

export function tokensOf(source: string): string[] {
  const text = source.replaceAll('\r\n', '\n');
  const pattern = new RegExp(TOKEN);
  const tokens: string[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [token] = match;
    if (closes(token) && tokens.at(-1) === ',') tokens.pop();
    if (token === '/*') pattern.lastIndex = endOfComment(text, pattern.lastIndex);
    else if (!token.startsWith('//')) tokens.push(token);
  }
  return tokens;
}

/** Block comments nest. */
function endOfComment(text: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(text);
    if (!mark) return text.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}

/** The place after a token, or after the group that it opens. */
function after(tokens: readonly string[], start: number): number {
  let [at, depth] = [start, 0];
  do {
    depth += Number(opens(tokens[at])) - Number(closes(tokens[at]));
    at++;
  } while (depth > 0 && at < tokens.length);
  return at;
}

export function itemsOf(tokens: readonly string[]): Item[] {
  const items: Item[] = [];
  for (let at = 0; at < tokens.length; ) {
    const attributes: string[] = [];
    while (tokens[at] === '#') {
      const isInner = tokens[at + 1] === '!';
      const start = at + (isInner ? 2 : 1);
      at = after(tokens, start);
      if (!isInner) attributes.push(tokens.slice(start + 1, at - 1).join(' '));
    }

    const start = at;
    const isConstFn = (): boolean => tokens[at] === 'const' && /^(fn|async|unsafe|extern)$/.test(tokens[at + 1] ?? '');
    while (MODIFIER.test(tokens[at] ?? '') || isConstFn()) at = after(tokens, at);
    const kind = KINDS.has(tokens[at] ?? '') ? (tokens[at] as string) : 'other';
    const name = tokens.slice(at + 1, at + 3).find((token) => token !== '!' && token !== 'mut') ?? '';

    const isEnd = (): boolean => tokens[at] === ';' || (tokens[at] === '{' && !ENDS_AT_SEMICOLON.has(kind));
    while (at < tokens.length && !isEnd()) at = after(tokens, at);
    const end = after(tokens, at);
    const body = tokens[at] === '{' ? tokens.slice(at + 1, end - 1) : undefined;
    items.push({ kind, name, attributes, head: tokens.slice(start, at), body });
    at = end;
  }
  return items;
}
