// A project's memory. A version's name is its hash, so it never changes.
import { existsSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import type { Host } from '../../config/host.ts';
import { rewrite } from '../../config/save-config.ts';
import { memoryFile } from '../../config/state-folder.ts';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { guidanceOf, type ListedVersion, reviseGuidance } from './record.ts';
import { capture, MAX_SOURCES, source, tidyPaths } from './sources.ts';

const MAX_NOTE_BYTES = 32_000;
const SUMMARY_LENGTH = 80;

/** Stored format. */
export const memory = z.object({
  notes: z.string().max(MAX_NOTE_BYTES),
  sources: z.array(source).max(MAX_SOURCES),
  /** The commit that the sources were read from. */
  revision: z.string().optional(),
});

export type Memory = z.infer<typeof memory>;

/** Someone else has changed the memory since it was read. */
class MemoryConflict extends UsageError {}

export async function readMemory(host: Host, id: string | undefined): Promise<Memory> {
  if (id === undefined) return { notes: '', sources: [] };
  const content = existsSync(memoryFile(host, id)) ? readFileSync(memoryFile(host, id)) : await host.store.getBlob(id);
  if (!content) throw new UsageError(`Version ${id.slice(0, 8)} of the project's memory is not in this state folder.`);
  return JSON.parse(new TextDecoder().decode(content));
}

/** The bytes of a version, whose hash is its name. */
export const encodeMemory = (version: Memory): Buffer => Buffer.from(JSON.stringify(memory.parse(version)));

/** Stores a version of the memory, and gives its id. */
export async function keepVersion(host: Host, content: Buffer): Promise<string> {
  const id = hashOf(content);
  if (!existsSync(memoryFile(host, id))) await rewrite(memoryFile(host, id), undefined, () => content.toString());
  return id;
}

/** A run in a shared store may go on where this state folder is not, so the version that it pins goes with it. */
export async function shareVersion(host: Host, id: string | undefined): Promise<void> {
  if (id && host.store.sharing) await host.store.putBlob(encodeMemory(await readMemory(host, id)));
}

/** The version of this project that an id, or the start of one, names. */
export function findVersion(host: Host, folder: string, prefix: string): ListedVersion {
  const wanted = prefix.trim().toLowerCase();
  const [found, other] = guidanceOf(host, folder).versions.filter(({ id }) => id.startsWith(wanted));
  if (found && !other) return found;
  throw new UsageError(`"${prefix}" does not name one version of this project's memory. See \`belay memory history\`.`);
}

export interface MemoryEdit {
  /** The version that was current when the edit began. */
  seen: string | undefined;
  notes: string;
  paths: string[];
  /** Reads the files again, though none was added. */
  refresh?: boolean | undefined;
}

function tidyNotes(host: Host, typed: string): string {
  const notes = host.redact(typed).replace(/\r\n?/g, '\n').trim().toWellFormed();
  const size = Buffer.byteLength(notes);
  if (size > MAX_NOTE_BYTES) throw new UsageError(`The notes would be ${size} bytes, and memory holds 32,000 at most.`);
  return notes;
}

/** Makes a new version current, and gives its id. */
export async function saveMemory(
  host: Host,
  folder: string,
  edit: MemoryEdit,
  origin: ListedVersion['origin'] = 'editor',
): Promise<string> {
  const notes = tidyNotes(host, edit.notes);
  const before = await readMemory(host, edit.seen);
  const paths = tidyPaths(edit.paths);
  const kept = paths.flatMap((wanted) => before.sources.find(({ path }) => path === wanted) ?? []);
  const reads = paths.length > 0 && (edit.refresh || kept.length < paths.length);
  const files = reads ? await capture(folder, paths) : { sources: kept, revision: kept[0] && before.revision };
  const sources = files.sources.map((each) => ({ ...each, content: host.redact(each.content) }));

  const version = { notes, sources, revision: files.revision };
  const id = await keepVersion(host, encodeMemory(version));
  await makeCurrent(host, folder, edit.seen, {
    id,
    at: new Date().toISOString(),
    origin,
    summary: summaryOf(before, version),
  });
  return id;
}

/** Makes an earlier version current for future tasks. No version is removed from the history. */
export const restoreMemory = (host: Host, folder: string, seen: string | undefined, prefix: string): Promise<void> =>
  makeCurrent(host, folder, seen, findVersion(host, folder, prefix));

const makeCurrent = (host: Host, folder: string, seen: string | undefined, version: ListedVersion): Promise<void> =>
  reviseGuidance(host, folder, ({ memory, versions }) => {
    if (memory !== seen) throw new MemoryConflict('The memory was changed elsewhere meanwhile, so nothing was saved.');
    return { memory: version.id, versions: withVersions(versions, [version]) };
  });

export const withVersions = (known: ListedVersion[], more: ListedVersion[]): ListedVersion[] => [
  ...known,
  ...more.filter(({ id }) => !known.some((each) => each.id === id)),
];

/** Applies a change to whatever version is current, however many processes do so at once. */
export async function changeMemory(
  host: Host,
  folder: string,
  change: (now: { notes: string; paths: string[] }) => Partial<Omit<MemoryEdit, 'seen'>>,
  origin?: ListedVersion['origin'],
): Promise<string> {
  for (;;) {
    const seen = guidanceOf(host, folder).memory;
    const { notes, sources } = await readMemory(host, seen);
    const now = { notes, paths: sources.map(({ path }) => path) };
    try {
      return await saveMemory(host, folder, { seen, ...now, ...change(now) }, origin);
    } catch (error) {
      if (!(error instanceof MemoryConflict)) throw error;
    }
  }
}

/** A note that is there already is not added again, so this is safe to repeat. */
export function appendNote(
  host: Host,
  folder: string,
  note: string,
  origin?: ListedVersion['origin'],
): Promise<string> {
  return changeMemory(host, folder, ({ notes }) => ({ notes: withNote(notes, note) }), origin);
}

function withNote(notes: string, note: string): string {
  const paragraph = `\n\n${note.trim()}\n\n`;
  return `\n\n${notes}\n\n`.includes(paragraph) ? notes : notes + paragraph;
}

/** Adds a version to the history that is another one with a note more, and gives its id. The current one stays. */
export async function branchWithNote(
  host: Host,
  folder: string,
  from: string | undefined,
  note: string,
): Promise<string> {
  const before = await readMemory(host, from);
  const version = { ...before, notes: tidyNotes(host, withNote(before.notes, note)) };
  const id = await keepVersion(host, encodeMemory(version));
  const listed = { id, at: new Date().toISOString(), origin: 'chat', summary: summaryOf(before, version) } as const;
  await reviseGuidance(host, folder, ({ versions }) => ({ versions: withVersions(versions, [listed]) }));
  return id;
}

/** Describes an edit by the first line that it added, or else by the kind of change that it was. */
function summaryOf(before: Memory, after: Memory): string {
  const known = new Set(before.notes.split('\n'));
  const added = after.notes.split('\n').find((line) => line.trim() && !known.has(line));
  if (added) return added.trim().slice(0, SUMMARY_LENGTH).toWellFormed();
  if (!after.notes && after.sources.length === 0) return 'Cleared';
  return after.notes === before.notes ? 'Reference files changed' : 'Notes removed';
}
