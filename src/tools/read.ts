import { closeSync, readSync } from 'node:fs';
import * as z from 'zod';
import { ToolError } from '../core/errors.ts';
import { openExactly, readExactly } from '../sandbox/exact.ts';
import { attach, mediaTypeOf } from './images.ts';
import { numbered, sizeOfNumber } from './line-numbers.ts';
import { KEPT_BYTES, MIB } from './output.ts';
import { readable, sizeOfFile } from './reach.ts';
import { sighting } from './seen.ts';
import { type Output, type ToolContext, tool } from './tool.ts';

const NEWLINE = 10;
const NOTE_BYTES = 100;
const FURTHEST_OFFSET = 1024 * MIB;
const BLOB_LINE_LENGTH = 2000;

/** Bytes that are fetched piece by piece, so that their size does not matter. */
interface Source {
  size: number;
  slice(start: number, length: number): Buffer;
}

/** What is shown of a source, and the bytes that it stands for. */
interface Page {
  output: Output;
  start: number;
  end: number;
}

export const read = tool({
  description: 'Read an image, or a file as numbered lines from offset (1-based).',
  parameters: z.object({ path: z.string(), offset: z.int().min(0).optional(), limit: z.int().min(1).optional() }),
  file: 'reads',
  async execute({ path, offset, limit = Number.POSITIVE_INFINITY }, context) {
    const [first, room] = [offset || 1, context.outputLimit - NOTE_BYTES];
    if (path.startsWith('blob:')) return page(await blobSource(path, room, context), first, limit, room).output;

    const place = readable(path, context);
    const size = sizeOfFile(place);
    const file = openExactly(place.path);
    const slice = (start: number, length: number): Buffer => {
      const buffer = Buffer.allocUnsafe(Math.min(length, size - start));
      return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, start));
    };
    try {
      const head = slice(0, 8192);
      if (mediaTypeOf(head))
        return {
          text: `${place.name} is attached.`,
          attachments: [await attach(place.path, context.blobs, readExactly)],
        };
      if (head.includes(0)) throw new ToolError(`${place.name} is binary or UTF-16 (${size} bytes).`);
      // Before the page is read, so that an edit in between counts as unseen.
      const seen = sighting(place);
      const { output, start, end } = page({ size, slice }, first, limit, room);
      const part = end - start < size ? { part: { start, end, size } } : {};
      return { ...withNumbers(output, first, context), seen: seen.map((each) => ({ ...each, ...part })) };
    } finally {
      closeSync(file);
    }
  },
});

/** Numbers would hide a secret of several lines from redaction, so that comes first. If it joins lines, there are none. */
function withNumbers(output: Output, first: number, { redact }: ToolContext): Output {
  const text = redact(output.text);
  const isInStep = text !== '' && text.split('\n').length === output.text.split('\n').length;
  return isInStep ? { ...output, text: numbered(text, first) } : output;
}

/** A saved output, with long lines folded so that every part of it is on some page. */
async function blobSource(path: string, room: number, { blobs }: ToolContext): Promise<Source> {
  const hash = /^blob:([0-9a-f]{64})$/.exec(path)?.[1];
  const blob = hash && (await blobs.getBlob(hash));
  if (!blob) throw new ToolError(`There is no ${path}. Copy the whole name from the result that gave it.`);
  const width = Math.max(1, Math.min(BLOB_LINE_LENGTH, Math.floor(room / 4) - 1));
  const pieces = new RegExp(`[^\\n]{1,${width}}\\n?`, 'gu');
  const text = new TextDecoder().decode(blob);
  const bytes = Buffer.from(text.replace(pieces, (piece) => (piece.endsWith('\n') ? piece : `${piece}\n`)));
  return { size: bytes.length, slice: (start, length) => bytes.subarray(start, start + length) };
}

/** Whole lines only, so that no secret is cut before it is redacted. */
function page(source: Source, first: number, limit: number, room: number): Page {
  if (source.size === 0) return { output: { text: '', note: 'Empty file.' }, start: 0, end: 0 };
  const start = startOfLine(source, first);
  const window = source.slice(start, room);
  const isLast = start + window.length === source.size;
  let [end, lines, numbers] = [0, 0, 0];
  for (; lines < limit && end < window.length; lines++) {
    const next = window.indexOf(NEWLINE, end) + 1;
    numbers += sizeOfNumber(first + lines);
    if ((next === 0 && !isLast) || (next || window.length) + numbers > room) break;
    end = next || window.length;
  }
  if (lines === 0) return longLine(source, start, first);
  const note = onward(source.size - start - end, first, first + lines);
  return { output: { text: window.toString('utf8', 0, end), note }, start, end: start + end };
}

/** A line that overfills a page by itself is left to the wrapper to cut. */
function longLine(source: Source, start: number, line: number): Page {
  const bytes = source.slice(start, KEPT_BYTES - MIB);
  const length = bytes.indexOf(NEWLINE) + 1;
  const rest = source.size - start - (length || bytes.length);
  const output = {
    text: bytes.toString('utf8', 0, length || bytes.length),
    overflow: length === 0 && rest > 0 ? { dropped: rest, tail: '' } : undefined,
    note: onward(rest, line, line + 1),
  };
  return { output, start, end: source.size - rest };
}

const onward = (rest: number, first: number, next: number): string | undefined =>
  rest > 0 ? `Lines ${first}-${next - 1}; ${rest} more bytes. Go on with offset ${next}.` : undefined;

function startOfLine(source: Source, wanted: number): number {
  if (wanted === 1) return 0;
  let line = 1;
  for (let start = 0; start < source.size; start += MIB) {
    if (start >= FURTHEST_OFFSET) throw new ToolError(`Line ${wanted} is not in the first GiB. Use grep or run.`);
    const chunk = source.slice(start, MIB);
    for (let at = chunk.indexOf(NEWLINE) + 1; at > 0 && start + at < source.size; at = chunk.indexOf(NEWLINE, at) + 1) {
      if (++line === wanted) return start + at;
    }
  }
  throw new ToolError(`offset ${wanted} is past the end. The last line is ${line}.`);
}
