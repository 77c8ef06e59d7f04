// Which version of each file a model has seen, so that it never replaces an edit that it does not know of.
import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { hashOf } from '../core/hash.ts';
import type { Sighting } from '../core/tool-result.ts';
import { MIB } from './output.ts';
import { type Place, readable } from './reach.ts';
import type { Output, ToolContext } from './tool.ts';

/** A larger file is known by its size and time, which take no reading. */
const LARGEST_HASHED = 4 * MIB;
const MOST_WORDS = 500;
const LONGEST_TEXT = 200_000;

/** The version of the regular file at a path, if there is one. */
export function versionAt(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  return stats.size > LARGEST_HASHED ? `${stats.size}@${stats.mtimeMs}` : hashOf(readFileSync(path)).slice(0, 16);
}

/** Whether a file has changed since the model last saw it or, if it never has, while it was replying. */
export function hasChanged({ path, name }: Place, { versionsSeen, lastHeardAt }: ToolContext): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  const seen = versionsSeen?.(name) ?? [];
  if (seen.length > 0) return !seen.includes(versionAt(path) ?? '');
  return lastHeardAt !== undefined && Math.floor(stats.mtimeMs) > lastHeardAt();
}

/** That the model now knows a file as it is. `replaced` is the version that it has just changed. */
export function sighting({ path, name }: Place, replaced?: string): Sighting[] {
  const version = versionAt(path);
  return version ? [{ path: name, version, ...(replaced && { replaced }) }] : [];
}

/** The same for a file that the model has named or edited, without being shown it. */
export const unread = (place: Place, replaced?: string): Sighting[] =>
  sighting(place, replaced).map((each) => ({ ...each, isUnread: true }));

/** The pattern for all scripts takes a millisecond to compile, which a text in ASCII does without. */
const wordsIn = (text: string): string[] =>
  text.match(/[^\s!-~]/.test(text) ? /[\p{L}\p{N}_./+-]*[\p{L}\p{N}_]/gu : /[\w./+-]*\w/g) ?? [];

/** The files that a message or a command names. Either may be how the model comes to see them. */
function filesNamedIn(text: string, context: ToolContext, folder = '.'): Place[] {
  const words = new Set(wordsIn(text.slice(0, LONGEST_TEXT)));
  const likeliestFirst = [...words].sort((a, b) => Number(/[./]/.test(b)) - Number(/[./]/.test(a)));
  return likeliestFirst.slice(0, MOST_WORDS).flatMap((word) => {
    try {
      const path = word.startsWith('/') ? word : `${folder}/${word}`;
      if (!statSync(resolve(context.root, path), { throwIfNoEntry: false })?.isFile()) return [];
      const place = readable(path, context);
      accessSync(place.path, constants.R_OK);
      return [place];
    } catch {
      return []; // It is no path, or is out of reach.
    }
  });
}

const isNew = ({ name }: Place, { versionsSeen }: ToolContext): boolean => versionsSeen?.(name).length === 0;

/** Whether a text holds all of a file as it is now. */
function shows(text: string, { path }: Place): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  const content = stats?.isFile() && stats.size <= Buffer.byteLength(text) + 1 ? readFileSync(path, 'utf8').trim() : '';
  return content !== '' && text.includes(content);
}

/** What a message lets the model see. A file that it only names stays as stale as it was. */
export const sightingsIn = (text: string, context: ToolContext): Sighting[] =>
  filesNamedIn(text, context).flatMap((place) => {
    if (shows(text, place)) return sighting(place);
    return isNew(place, context) ? unread(place) : [];
  });

/**
 * Runs a command, and notes what it lets the model see. A file that changes meanwhile may have been edited by a person,
 * so it counts as seen only if the output shows it.
 */
export async function withSightings(
  { line, cwd }: { line: string; cwd: string },
  context: ToolContext,
  run: () => Promise<Output>,
): Promise<Output> {
  if (!context.versionsSeen) return run();
  const named = (): Place[] => filesNamedIn(line, context, cwd);
  const before = named()
    .filter((place) => isNew(place, context) && !hasChanged(place, context))
    .flatMap((place) => unread(place));
  const output = await run();
  const shown = named().filter((place) => shows(output.text, place));
  return { ...output, seen: [...before, ...shown.flatMap((place) => sighting(place))] };
}
