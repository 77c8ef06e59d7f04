// Where instruction files are read from. They need no trust, so no link or import may fetch a private file into a prompt.
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { cachedByFolder } from './folder-cache.ts';
import { among } from './folders.ts';
import { looksSecret, secretAmong } from './secret-files.ts';
import { readTextExactly } from './text-file.ts';

/** All paths are absolute. */
export interface InstructionSource {
  /** Those of these files that exist, in whatever letter case, as they are spelled there. */
  find(paths: readonly string[]): string[];
  /** The text of a file that was found, and the path that it leads to. Throws `UsageError` if it is out of bounds. */
  read(path: string): Promise<{ target: string; text: string } | undefined>;
}

export interface Bounds {
  /** The folder that the agent works in. */
  folder: string;
  /** The folder that no file may lead out of. */
  top: string;
  isMarkdownOnly: boolean;
  /** The real paths below `top` that are private all the same. */
  hidden: readonly string[];
  secretFiles: readonly string[] | undefined;
}

export const isMarkdown = (path: string): boolean => /\.(md|mdc|markdown)$/i.test(path);

/** The names in a folder, grouped by their lower case. */
const spellingsIn = cachedByFolder((folder) => {
  const spellings = new Map<string, string[]>();
  for (const name of readdirSync(folder)) {
    const lower = name.toLowerCase();
    spellings.set(lower, [...(spellings.get(lower) ?? []), name]);
  }
  return spellings;
});

export function filesOnDisk(bounds: Bounds): InstructionSource {
  return {
    find(paths) {
      const listings = new Map([...new Set(paths.map(dirname))].map((folder) => [folder, spellingsIn(folder)]));
      const spelled = paths.map((path) => {
        const [folder, name] = [dirname(path), basename(path)];
        return join(folder, among(listings.get(folder)?.get(name.toLowerCase()) ?? [], name) ?? name);
      });
      return spelled.filter(isFile);
    },
    async read(path) {
      const target = realpathSync(path);
      const objection = await objectionTo(path, target, bounds);
      if (objection) throw new UsageError(`Not reading ${path} as instructions: ${objection}.`);
      return { target, text: readTextExactly(target) ?? '' };
    },
  };
}

function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false; // It is a loop of links, or lies below a file.
  }
}

async function objectionTo(path: string, target: string, bounds: Bounds): Promise<string | undefined> {
  const { folder, top, isMarkdownOnly, hidden, secretFiles } = bounds;
  if (!isWithin(realPathOf(top), target)) return `it leads outside ${top}`;
  if (isMarkdownOnly && !isMarkdown(target)) return 'outside a project, only Markdown is read';
  const home = realPathOf(homedir());
  const isDotfile = !isMarkdownOnly && isWithin(top, home) && target.startsWith(`${home}/.`);
  const isHidden = hidden.some((each) => each !== top && isWithin(top, each) && isWithin(each, target));
  if (isDotfile || isHidden || /(^|\/)\.git\//i.test(relative(top, target))) return 'it is private';
  return (await isSecret(folder, [path, target], secretFiles)) ? 'it is a secret file' : undefined;
}

/** Whether a file is secret by its name or by that of its target, which come in that order. */
export async function isSecret(
  folder: string,
  [path, target]: [string, string],
  globs: readonly string[] | undefined,
): Promise<boolean> {
  if ((await secretAmong(folder, [path, target], globs)).length > 0) return true;
  if (isMarkdown(target)) return false;
  // Only a search finds a file that is secret because a link named `.env` leads to it.
  const { findSecretFiles } = await import('./find-secret-files.ts');
  return (await findSecretFiles(folder, await looksSecret(folder, globs))).includes(target);
}
