// The YAML at the top of a Markdown file, as people write it.
import { parseDocument } from 'yaml';
import { UsageError } from '../core/errors.ts';
import { fold } from './jsonc.ts';

const LONGEST_FRONT_MATTER = 64 * 1024;

export interface Document {
  body: string;
  /** A field as YAML gives it, by its key in any letter case. */
  field(key: string): unknown;
  /** A field as one line of text. */
  line(key: string): string | undefined;
  /** The body's first line, without the marks of a heading. */
  heading: string;
}

/** `subject` names the file in an error, as in "the skill PATH". */
export function parseMarkdown(text: string, subject: string): Document {
  const skip: Skip = (cause) => new UsageError(`Skipping ${subject}: ${cause}.`);
  if (!text.trim()) throw skip('it is empty');
  const { front, body } = split(text.replace(/\r\n?/g, '\n').trim(), skip);
  const fields = new Map(Object.entries(parseFront(front, skip)).map(([key, value]) => [fold(key), value]));
  return {
    body,
    field: (key) => fields.get(fold(key)),
    line(key) {
      const value = fields.get(fold(key));
      // YAML takes a hint such as `[file]` for a list.
      const written = Array.isArray(value) ? `[${value.join(', ')}]` : value;
      return typeof written === 'string' ? written.replace(/\s+/g, ' ').trim() || undefined : undefined;
    },
    heading: body.split('\n', 1)[0]?.replace(/^#+\s*/, '') ?? '',
  };
}

type Skip = (cause: string) => UsageError;

function split(text: string, skip: Skip): { front: string; body: string } {
  const lines = text.split('\n');
  const isFence = (line: string | undefined): boolean => line?.trimEnd() === '---';
  if (!isFence(lines[0])) return { front: '', body: text };
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  if (end < 0) throw skip('its front matter has no closing "---" line');
  return {
    front: lines.slice(1, end).join('\n'),
    body: lines
      .slice(end + 1)
      .join('\n')
      .trim(),
  };
}

function parseFront(front: string, skip: Skip): object {
  if (front.length > LONGEST_FRONT_MATTER) throw skip('its front matter is larger than 64 KiB');
  // Other clients cut each line at its first colon, so many a file has a value that YAML refuses unquoted.
  const quoted = front.replace(
    /^([\w-]+):[ \t]+([^\s"'|>].*)$/gm,
    (_, key, value) => `${key}: ${JSON.stringify(value)}`,
  );
  const documents = [front, quoted].map((each) => parseDocument(each, { schema: 'failsafe', logLevel: 'silent' }));
  const document = documents.find(({ errors }) => errors.length === 0);
  const fault = documents[0]?.errors[0]?.message.split(' at line', 1)[0];
  if (!document) throw skip(`its front matter is not valid YAML (${fault})`);
  try {
    return Object(document.toJS());
  } catch {
    throw skip('its front matter has an alias that cannot be resolved');
  }
}
