import { posix } from 'node:path';
import { type Source, textOf } from '../../source.ts';

const WORD = /"(?:[^"\\]|\\.)*"|`[^`]*`|\/\/.*|=>|[()]|(?:(?!\/\/|=>)[^\s()])+/g;

export interface Directive {
  verb: string;
  words: string[];
  /** Its line, from 0. */
  at: number;
}

/** The directives of a go.mod or go.work, with one for each line of a block. */
export function directivesOf(text: string): Directive[] {
  let block: string | undefined;
  return text.split('\n').flatMap((line, at) => {
    const raw = (line.match(WORD) ?? []).filter((word) => !word.startsWith('//'));
    const all = raw.map((word) => word.replace(/^["`]|["`]$/g, ''));
    if (raw.at(-1) === '(' || raw.at(-1) === ')') {
      block = raw.at(-1) === '(' ? all[0] : undefined;
      return [];
    }
    const [verb, ...words] = block ? [block, ...all] : all;
    return verb && words.length > 0 ? { verb, words, at } : [];
  });
}

export const subjectsOf = (text: string, wanted: string): string[] =>
  directivesOf(text).flatMap(({ verb, words }) => (verb === wanted ? words.slice(0, 1) : []));

/** The files of these names that Go would look at. */
export const filesNamed = ({ files }: Source, name: RegExp): string[] =>
  [...files.keys()].filter((path) => name.test(posix.basename(path)) && !/(^|\/)(vendor|testdata)\//.test(path));

/** The nearest folder at or above this one that holds a file of that name. */
export function enclosing(source: Source, folder: string, name: string): string | undefined {
  if (source.files.has(posix.join(folder, name))) return folder;
  return folder === '.' ? undefined : enclosing(source, posix.dirname(folder), name);
}

/** The folder of each module, by its import path. */
export async function moduleFolders(source: Source): Promise<Map<string, string>> {
  const manifests = [...(await source.read(filesNamed(source, /^go\.mod$/)))];
  // Of two modules with one path, the outer is the project's.
  const innermostFirst = manifests.sort(([a], [b]) => b.length - a.length);
  return new Map(
    innermostFirst.map(([path, content]) => [subjectsOf(textOf(content), 'module')[0] ?? '', posix.dirname(path)]),
  );
}

/**
 * A go.mod in which the modules that `frozen` already needed are replaced as they were there. A `replace` that comes
 * with a new dependency is part of adding it.
 */
export function restoreReplacements(text: string, frozen: string): string {
  const known = new Set([...subjectsOf(frozen, 'require'), ...subjectsOf(frozen, 'replace')]);
  const needed = new Set(subjectsOf(text, 'require'));
  const isKept = (name = ''): boolean => known.has(name) && needed.has(name);
  const [now = [], then = []] = [text, frozen].map((each) =>
    directivesOf(each).filter(({ verb, words }) => verb === 'replace' && isKept(words[0])),
  );
  const lineOf = ({ words }: Directive): string =>
    `replace ${words.map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(' ')}`;
  if (String(now.map(lineOf).sort()) === String(then.map(lineOf).sort())) return text;
  const rest = text.split('\n').filter((_, line) => !now.some(({ at }) => at === line));
  return `${[rest.join('\n').trimEnd(), ...then.map(lineOf)].join('\n')}\n`;
}
