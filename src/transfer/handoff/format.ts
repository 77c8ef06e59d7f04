// The handoff file. Every later Belay opens format 1: see docs/handoff.md.
import * as z from 'zod';
import { listedVersion } from '../../agent/guidance/record.ts';
import { innerPath } from '../../agent/guidance/sources.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { journal, objectId, sha256 } from './journal.ts';

const FORMAT = 'belay-handoff';
const VERSION = 1;
export const MAX_TASKS = 30;
export const MAX_BYTES = 32 * 2 ** 20;

const task = z.object({
  entries: journal,
  /** The tip of its branch. */
  head: objectId,
  /** Its worktree, with what is not committed. */
  tree: objectId,
  /** The earlier states that its journal names. */
  trees: z.array(objectId),
  /** The blob of a git pack: all of those, less what the base commit has. */
  pack: sha256,
  /** Blobs, by their names in the report folder. */
  reports: z.record(z.string().regex(/^\w[\w.-]{0,99}$/), sha256),
  /** The commands that were set or approved as its checks. They are only shown. */
  checks: z.array(z.string()),
});

const version = listedVersion.extend({
  id: sha256,
  notes: z.string(),
  revision: objectId.optional(),
  /** `content` names a blob, since most versions share their files. */
  sources: z.array(z.object({ path: innerPath, content: sha256, digest: sha256 })),
});

const contents = z.object({
  created: z.iso.datetime(),
  project: z.string().max(255),
  memory: z.object({ current: sha256.optional(), versions: z.array(version) }),
  tasks: z.array(task).max(MAX_TASKS),
  /** In base64, by their hashes. */
  blobs: z.record(sha256, z.string()),
});

export type Handoff = z.output<typeof contents>;
export type CarriedTask = z.output<typeof task>;

export const refused = (why: string): UsageError =>
  new UsageError(`This handoff file cannot be imported: ${why}. Nothing was changed.`);

const byKey = ([a]: [string, unknown], [b]: [string, unknown]): number => (a < b ? -1 : 1);

/** Hashes JSON without regard to its layout or the order of its keys, which an editor may change. */
const digestOf = (value: object): string =>
  hashOf(
    JSON.stringify(value, (_key, field) =>
      field?.constructor === Object ? Object.fromEntries(Object.entries(field).sort(byKey)) : field,
    ),
  );

export function writeHandoff(handoff: Handoff): string {
  const text = `${JSON.stringify({ format: FORMAT, version: VERSION, digest: digestOf(handoff), ...handoff })}\n`;
  if (Buffer.byteLength(text) <= MAX_BYTES) return text;
  throw new UsageError('The handoff file would be larger than 32 MB. Export fewer tasks, or ignore generated files.');
}

export function readHandoff(bytes: Uint8Array): Handoff {
  if (bytes.length > MAX_BYTES) throw refused('it is larger than 32 MB');
  try {
    return parse(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)) ?? {});
  } catch (error) {
    throw error instanceof UsageError ? error : refused(`it is not whole JSON in UTF-8 (${messageOf(error)})`);
  }
}

function parse({ format, version, digest, ...rest }: Record<string, unknown>): Handoff {
  if (format !== FORMAT) throw refused(`its format is not "${FORMAT}"`);
  if (typeof version === 'number' && version > VERSION) throw refused('a newer Belay made it, so update Belay');
  if (version !== VERSION || digest !== digestOf(rest)) throw refused('it was damaged or edited after its export');
  const { data, error } = contents.safeParse(rest);
  if (data) return data;
  const [{ path, message }] = error.issues as [z.core.$ZodIssue];
  throw refused(`at ${path.join('.')}: ${message}`);
}

export function blobIn({ blobs }: Handoff, name: string): Buffer {
  const content = Buffer.from(blobs[name] ?? '', 'base64');
  if (hashOf(content) !== name) throw refused(`its part ${name.slice(0, 8)} is absent or damaged`);
  return content;
}

/** The strings of a JSON value that match, under any key or under the one that is given. */
export function stringsIn(value: unknown, pattern: z.ZodString, under?: string): string[] {
  const found = new Set<string>();
  JSON.stringify(value, (key, field) => {
    if (typeof field === 'string' && field.length <= 64 && (under ?? key) === key && pattern.safeParse(field).success)
      found.add(field);
    return field;
  });
  return [...found];
}
