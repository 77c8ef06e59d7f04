import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import { ToolError } from '../core/errors.ts';
import { readExactly } from '../sandbox/exact.ts';
import { refuseAbridgement } from './abridgement.ts';
import { findDrifted, nearestText, reindented } from './drift.ts';
import { hasNumbers, withoutNumbers } from './line-numbers.ts';
import { findSpans, MOST_SPANS, type Span } from './match.ts';
import { MIB } from './output.ts';
import { type Place, sizeOfFile, writable } from './reach.ts';
import { discardDraft, save } from './save.ts';
import { hasChanged, unread, versionAt } from './seen.ts';
import { tool } from './tool.ts';

const LARGEST_FILE = 64 * MIB;
/** Matching line by line takes some thirty times a file's size in memory. */
const LARGEST_FOR_LOOSE_MATCH = 4 * MIB;
const LINES_NAMED = 5;

const parameters = z.object({
  path: z.string(),
  old_str: z.string().min(1, 'is empty; use write to create a file'),
  new_str: z.string(),
  replace_all: z.boolean().optional(),
});
type Edit = z.output<typeof parameters>;

export const edit = tool({
  description: 'Replace exact text in a file. old_str must occur once, unless replace_all.',
  parameters,
  file: 'changes',
  effect(args, context) {
    const place = writable(args.path, context);
    // Nobody is asked to approve an edit that would fail.
    const located = locate(place, args);
    refuseAbridgement(args.new_str, () => args.old_str, 'Give new_str in full, or choose a smaller old_str.');
    const title = `Edit ${place.name}${args.replace_all ? ' (every occurrence)' : ''}`;
    return {
      kind: 'change',
      title,
      detail: `${place.name}\n${marked('-', args.old_str)}\n${marked('+', args.new_str)}`,
      after: () => replaced(located, args).bytes.toString(),
    };
  },
  execute(args, context) {
    const place = writable(args.path, context);
    const { bytes, where } = replaced(locate(place, args), args);
    const [wasKnown, before] = [!hasChanged(place, context), versionAt(place.path)];
    save(place.path, bytes);
    // The rest of a file that someone else has changed is still news to the model.
    return { text: `Edited ${place.name} ${where}.`, seen: wasKnown ? unread(place, before) : [] };
  },
  tidy: ({ path }, context) => discardDraft(writable(path, context).path),
});

const marked = (sign: string, text: string): string => sign + text.replaceAll('\n', `\n${sign}`);

/** One character for each byte, so that a file in any encoding comes back as it was. */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

interface Located {
  text: string;
  spans: Span[];
  replacement: string;
  /** Whether the match is one but for whitespace. */
  drifted: boolean;
}

function locate(place: Place, { old_str, new_str, replace_all }: Edit): Located {
  const { path, name } = place;
  if (old_str === new_str) throw new ToolError('old_str and new_str are the same, so nothing would change.');
  if (sizeOfFile(place) > LARGEST_FILE) throw new ToolError(`${name} is over ${LARGEST_FILE / MIB} MiB. Use run.`);
  const bytes = readExactly(path);
  if (!isUtf8(bytes) && /\P{ASCII}/u.test(old_str + new_str)) {
    throw new ToolError(`${name} is not UTF-8, so old_str and new_str must be plain ASCII. Choose a smaller span.`);
  }
  const text = bytes.toString('latin1');
  const [wanted, replacement] = [asBytes(old_str), asBytes(new_str)];
  const exact = findSpans(text, wanted);
  if (exact.length > MOST_SPANS) {
    throw new ToolError(
      `old_str occurs over ${MOST_SPANS} times in ${name}. Include more of the text around it, or use run.`,
    );
  }
  if (exact.length === 0 && hasNumbers(old_str)) {
    const plain = { old_str: withoutNumbers(old_str), new_str: withoutNumbers(new_str) };
    if (plain.old_str.trim()) return locate(place, { path, replace_all, ...plain });
  }
  const drifted = exact.length === 0;
  if (drifted && text.length > LARGEST_FOR_LOOSE_MATCH) {
    throw new ToolError(`old_str was not found in ${name}. Find the text with grep, and copy it exactly.`);
  }
  const spans = drifted ? findDrifted(text, wanted) : exact;
  const [first] = spans;
  if (!first) throw new ToolError(`old_str was not found in ${name}. ${hint(text, wanted)}`);
  if (spans.length > 1 && (drifted || !replace_all)) {
    const advice = drifted
      ? 'Copy it exactly, with more of the text around it.'
      : 'Include more of the text around it, or set replace_all.';
    const how = drifted ? ', with other whitespace' : '';
    throw new ToolError(
      `old_str occurs ${spans.length} times in ${name} (lines ${linesOf(text, spans)})${how}. ${advice}`,
    );
  }
  if (!drifted) return { text, spans, replacement, drifted };
  const fitted = reindented(replacement, wanted, text.slice(first.start, first.end));
  if (fitted !== undefined) return { text, spans, replacement: fitted, drifted };
  throw new ToolError(`old_str is indented differently in ${name}. ${hint(text, wanted)}`);
}

function replaced({ text, spans, replacement, drifted }: Located, { old_str }: Edit): { bytes: Buffer; where: string } {
  const isVerbatim = (old_str.includes('\r') && !drifted) || !replacement.includes('\n');
  const pieces: string[] = [];
  let done = 0;
  for (const span of spans) {
    if (span.start < done) continue;
    pieces.push(text.slice(done, span.start) + (isVerbatim ? replacement : withEndingsOf(text, span, replacement)));
    done = span.end;
  }
  const where = pieces.length > 1 ? `in ${pieces.length} places` : `at line ${linesOf(text, spans.slice(0, 1))}`;
  return {
    bytes: Buffer.from(pieces.join('') + text.slice(done), 'latin1'),
    where: drifted ? `${where}, where the whitespace differed` : where,
  };
}

function hint(text: string, wanted: string): string {
  const near = nearestText(text, wanted);
  if (!near) return 'Read the file, and copy the text exactly.';
  const shown = Buffer.from(text.slice(near.start, near.end), 'latin1').toString();
  return `The nearest text is at line ${linesOf(text, [near])}. Copy it exactly:\n${shown}`;
}

function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < position; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

function linesOf(text: string, spans: Span[]): string {
  const lines = spans.slice(0, LINES_NAMED).map(({ start }) => lineAt(text, start));
  return [...new Set(lines), ...(spans.length > LINES_NAMED ? ['...'] : [])].join(', ');
}

/** The replacement with the span's own line endings, line for line. Further lines end as their neighbour does. */
function withEndingsOf(text: string, { start, end }: Span, replacement: string): string {
  const matched = text.slice(start, end);
  const endings = matched.match(/\r?\n/g) ?? [];
  const [before, after] = [matched.split(/\r?\n/), replacement.split(/\r?\n/)];
  let sameAtEnd = 0;
  while (sameAtEnd < before.length && before.at(-1 - sameAtEnd) === after.at(-1 - sameAtEnd)) sameAtEnd++;

  const next = text.indexOf('\n', start);
  const usual = text[(next >= 0 ? next : text.lastIndexOf('\n')) - 1] === '\r' ? '\r\n' : '\n';
  const endingOf = (line: number): string =>
    endings[line < after.length - sameAtEnd ? line : line + before.length - after.length] ?? usual;
  return after.map((line, index) => (index < after.length - 1 ? line + endingOf(index) : line)).join('');
}
