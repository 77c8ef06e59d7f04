import { statSync } from 'node:fs';
import * as z from 'zod';
import type { Redact } from '../core/secrets.ts';
import { KEPT_BYTES } from './output.ts';
import { readable, sizeOfFile } from './reach.ts';
import { globTest, search } from './search.ts';
import { tool } from './tool.ts';

const MOST_LINES = 200;
const LINE_LENGTH = 400;
const BEFORE_MATCH = 150;
/** This much on each side of a match is redacted, so that no secret near the shown part is cut in two first. */
const REDACTED_BYTES = 16_384;

const FLAGS = ['--line-number', '--column', '--with-filename', '--null', `--max-columns=${KEPT_BYTES}`];

export const grep = tool({
  description: 'Search file contents by regex. include is a glob.',
  parameters: z.object({ pattern: z.string().min(1), path: z.string().optional(), include: z.string().optional() }),
  file: 'reads',
  async execute({ pattern, path = '.', include }, context, { signal }) {
    const place = readable(path, context);
    if (!statSync(place.path).isDirectory()) sizeOfFile(place);
    const matches = await globTest(include || '**', context.root);
    const covers = (file: string): boolean => matches(file) || matches(file.replace(`${place.name}/`, ''));
    const show = (line: string): string | undefined => {
      const [, file = '', number, column, text = ''] = /^([^\0]*)\0(\d+):(\d+):(.*)$/s.exec(line) ?? [];
      // Ripgrep says in a line of its own that a binary file matches.
      if (number === undefined) return line;
      return covers(file) ? `${file}:${number}:${excerpt(text, Number(column) - 1, context.redact)}` : undefined;
    };
    const wanted = ['--crlf', `--regexp=${pattern}`];
    const namesOnly = ['--files-with-matches', '--binary', ...wanted];
    return search({ flags: [...FLAGS, ...wanted], namesOnly, place, limit: MOST_LINES, show, covers }, context, signal);
  },
});

/** A line, or the part of a long one around the byte at which its first match begins. */
function excerpt(line: string, at: number, redact: Redact): string {
  const bytes = Buffer.from(line);
  const from = Math.max(at - REDACTED_BYTES, 0);
  const text = redact(bytes.toString('utf8', from, at + REDACTED_BYTES).trimEnd());
  if (text.length <= LINE_LENGTH) return text;
  const start = Math.max(redact(bytes.toString('utf8', from, at)).length - BEFORE_MATCH, 0);
  const end = start + LINE_LENGTH;
  return `${start > 0 ? '[...]' : ''}${text.slice(start, end).toWellFormed()}${end < text.length ? '[...]' : ''}`;
}
