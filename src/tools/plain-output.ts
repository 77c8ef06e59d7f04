// A command's output as text that a model or a screen can show.
import { stripVTControlCharacters } from 'node:util';
import type { Redact } from '../core/secrets.ts';

export const SHOWN_CHARACTERS = 16_000;
const SHOWN_LINES = 20;

/** The last whole lines of an output, for a screen. The first is left out where it is cut, as a secret in it may be. */
export function latestLines(output: string, redact: Redact): string {
  const end = output.length > SHOWN_CHARACTERS ? output.slice(-SHOWN_CHARACTERS).replace(/^.*/, '') : output;
  const lines = redact(plain([Buffer.from(end)]))
    .split('\n')
    .slice(0, -1);
  return lines
    .filter((line) => line.trim())
    .slice(-SHOWN_LINES)
    .join('\n');
}

/** Text without colours, cursor movements and other control characters. */
export function plain(chunks: Buffer[]): string {
  const text = stripVTControlCharacters(Buffer.concat(chunks).toString());
  return text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\n\t]+/gu, '');
}
