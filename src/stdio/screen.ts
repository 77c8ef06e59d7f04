// All that the command line prints goes through here, so that no text from a model or a repository can drive the terminal,
// and no known secret is shown.
import { outgoing, outgoingJson } from '../core/outgoing.ts';

export type Tone = 'plain' | 'strong' | 'faint' | 'accent' | 'good' | 'warn' | 'bad';

/** A piece of a line. */
export type Span = string | { tone: Tone; text: string };

export type Line = Span[];

export const toned = (tone: Tone, text: string): Span => ({ tone, text });

const SGR: Record<Tone, number | undefined> = {
  plain: undefined,
  strong: 1,
  faint: 2,
  accent: 36,
  good: 32,
  warn: 33,
  bad: 31,
};

/** Control characters other than tab and line feed, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const spelled = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Control characters are spelled out and not dropped, so that a person who approves something sees all of it. */
export const inert = (text: string): string => text.replaceAll('\r\n', '\n').replace(UNSAFE, spelled);

/** A span as a terminal takes it. */
export function painted(span: Span): string {
  if (typeof span === 'string') return inert(span);
  const code = process.env.NO_COLOR ? undefined : SGR[span.tone];
  return code ? `\x1b[${code}m${inert(span.text)}\x1b[0m` : inert(span.text);
}

class Screen {
  readonly #stream: NodeJS.WriteStream;
  /** The width of the live line that is showing. */
  #live = 0;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  get isTerminal(): boolean {
    return this.#stream.isTTY === true && process.env.TERM !== 'dumb';
  }

  print(...spans: Span[]): void {
    this.write(...spans, '\n');
  }

  write(...spans: Span[]): void {
    this.clear();
    this.#stream.write(spans.map((span) => this.#render(span)).join(''));
  }

  json(value: unknown): void {
    this.exactly(outgoingJson(value));
  }

  /** Prints a line that is of no use unless it is whole, such as a patch or a link with its token. */
  exactly(line: string): void {
    this.clear();
    this.#stream.write(`${inert(line)}\n`);
  }

  /** The same for one part of a very long line. It resolves once the reader has taken it, so parts do not pile up. */
  partOfLine(part: string): Promise<unknown> {
    return new Promise((done) => this.#stream.write(inert(part), done));
  }

  /** Shows one line that the next output replaces. */
  live(text: string): void {
    // Only ASCII, whose width is known, so that the line never wraps.
    const line = inert(outgoing(text))
      .replace(/[^ -~]/g, ' ')
      .slice(0, (this.#stream.columns || 80) - 1);
    this.#stream.write(`\r${line.padEnd(this.#live)}\r`);
    this.#live = line.length;
  }

  clear(): void {
    if (this.#live > 0) this.live('');
  }

  #render(span: Span): string {
    if (typeof span === 'string') return painted(outgoing(span));
    return painted(this.isTerminal ? toned(span.tone, outgoing(span.text)) : outgoing(span.text));
  }
}

export type { Screen };
export const stdout = new Screen(process.stdout);
export const stderr = new Screen(process.stderr);

/** Tells the user of something that was chosen or passed over for them. */
export const note = (text: string): void => stderr.print(toned('warn', text));
