// What `grep` and `glob` share. Neither says "No matches." while something that it passed over may match.
import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isGitConfig } from '../config/secret-files.ts';
import { ToolError } from '../core/errors.ts';
import { type Found, type Pass, ripgrep } from './ripgrep.ts';
import { inWords } from './secret-files.ts';
import type { Output, ToolContext } from './tool.ts';
import { entriesBelow } from './walk.ts';

const MOST_IGNORED = 20;
const SECOND_PASS_MS = 10_000;

export interface Search extends Pick<Pass, 'flags' | 'place' | 'limit' | 'show'> {
  /** The flags that have ripgrep print only the name of each file that matches. */
  namesOnly: string[];
  /** Whether the search is about a file, by its name. */
  covers(name: string): boolean;
}

export interface Searched extends Output {
  /** How many results the text holds. */
  count: number;
}

/** Searches all but the secret files. It names those whether they match or not, since a match would tell of their content. */
export async function search(query: Search, context: ToolContext, signal: AbortSignal): Promise<Searched> {
  const { root } = context;
  const { place, covers, limit } = query;
  const without = ((await context.secretFiles?.list()) ?? []).filter((path) => path.startsWith(`${place.path}/`));
  const pass = { ...query, without, flags: [...query.flags, '--sort=path'] };
  const { results, shortfall } = await ripgrep(pass, context, signal);
  const failed = shortfall === 'interrupted' || shortfall === 'timed-out';
  const secret = without.filter((path) => !isGitConfig(path) && covers(relative(root, path)));
  const isEmpty = results.length === 0 && !failed;
  const notes = [
    shortfall && inSentence(shortfall, limit),
    secret.length > 0 && `Left out as secret: ${inWords(secret, root)}.`,
    ...(isEmpty ? [await ignoredMatches(pass, context, signal), ...unvisited(query, context)] : []),
  ];
  const note = [...new Set(notes)].filter(Boolean).join(' ') || undefined;
  if (!isEmpty) return { text: results.join('\n'), note, failed, count: results.length };
  return { text: note ? 'No matches in the files that were searched.' : 'No matches.', note, count: 0 };
}

function inSentence(shortfall: NonNullable<Found['shortfall']>, limit: number): string {
  switch (shortfall) {
    case 'limit':
      return `Only the first ${limit} are shown. Narrow the search.`;
    case 'interrupted':
      return 'The search was interrupted.';
    case 'timed-out':
      return 'The search timed out. Narrow it.';
    case 'unreadable':
      return 'Some files could not be read.';
  }
}

/** Names the files that match, and that the first pass skipped as ignored or binary. */
async function ignoredMatches(first: Search & Pass, context: ToolContext, signal: AbortSignal): Promise<string> {
  const flags = [...first.namesOnly, '--no-ignore'];
  const show = (name: string): string | undefined => (first.covers(name) ? name : undefined);
  const second = { ...first, flags, show, limit: MOST_IGNORED, timeoutMs: SECOND_PASS_MS };
  const { results, shortfall } = await ripgrep(second, context, signal);
  if (results.length > 0) {
    const isWhole = shortfall === undefined || shortfall === 'unreadable';
    return `These ignored or binary files match: ${results.sort().join(', ')}${isWhole ? '' : ' and more'}.`;
  }
  if (shortfall === 'unreadable') return inSentence(shortfall, MOST_IGNORED);
  return shortfall ? 'There was no time to search all ignored files.' : '';
}

/** Names the links and the closed folders, which ripgrep does not enter. */
function unvisited({ place, covers }: Search, context: ToolContext): string[] {
  const { root } = context;
  const entries = entriesBelow(place, context);
  const links = entries.filter(({ kind, name }) => kind === 'link' && (covers(name) || isFolder(join(root, name))));
  const closed = entries.filter(({ kind }) => kind === 'closed');
  const named = (some: typeof entries): string =>
    inWords(
      some.map(({ name }) => join(root, name)),
      root,
    );
  return [
    ...(links.length > 0 ? [`Links were not followed: ${named(links)}.`] : []),
    ...(closed.length > 0 ? [`Closed to you: ${named(closed)}.`] : []),
  ];
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false; // It is a link that leads nowhere.
  }
}

/** A test of paths against a glob. Ripgrep's own `--glob` would bring ignored files back. */
export async function globTest(glob: string, root: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const pattern = glob.startsWith(`${root}/`) ? glob.slice(root.length + 1) : glob;
  if (/^(\/|\.\.\/)/.test(pattern)) throw new ToolError(`${glob} leads outside the workspace. Use a relative glob.`);
  // Web frameworks name folders `[lang]`, `(shop)` and `{-$id}`, so these signs may each be meant as they stand.
  const literal = [/(?<!\\)[()]/g, /(?<!\\)[()[\]]/g, /(?<!\\)[()[\]{}]/g].map((signs) =>
    pattern.replace(signs, '\\$&'),
  );
  // With a leading `!`, any one reading that fails to match would let a path through.
  const readings = pattern.startsWith('!') ? [pattern] : [...new Set([pattern, ...literal])];
  return picomatch(readings, { dot: true, basename: !pattern.includes('/') });
}
