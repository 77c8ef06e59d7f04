import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Source } from './source.ts';

/** A project inside one of these is material for the real one. Hidden folders count too. */
const ASIDE =
  /(^|\/)(\.[^/]+|_*(test|fixture|example|sample|demo|template|doc|benchmark)s?_*|test[-_]?(data|fixtures)|bench(es)?|vendor(ed)?|third[-_]?party|3rdparty|extern(al)?|deps|node_modules|site-packages|src\/(main|it))\//i;

/** Whether `path` is `folder` or lies under it. The root is `.`. */
export const isWithin = (path: string, folder: string): boolean =>
  folder === '.' || path === folder || path.startsWith(`${folder}/`);

const indexes = new WeakMap<Source['files'], Map<number, string[]>>();

/** Stands for the last two characters of a text. */
const endingOf = (text: string): number =>
  text.charCodeAt(text.length - 2) * 0x10000 + text.charCodeAt(text.length - 1);

/** The paths with this ending, of two characters or more. Each toolchain looks for several, so they come from an index. */
export function pathsEndingIn({ files }: Pick<Source, 'files'>, ending: string): string[] {
  let index = indexes.get(files);
  if (!index) {
    index = new Map();
    for (const path of files.keys()) {
      const others = index.get(endingOf(path));
      if (others) others.push(path);
      else index.set(endingOf(path), [path]);
    }
    indexes.set(files, index);
  }
  return index.get(endingOf(ending))?.filter((path) => path.endsWith(ending)) ?? [];
}

/** The paths whose file names match a glob. */
function pathsNamed(source: Pick<Source, 'files'>, glob: string): string[] {
  const [, common = '', choices = ''] = /([\w.]*)(?:\{([\w.,]*)\})?$/.exec(glob) ?? [];
  const endings = choices.split(',').map((choice) => common + choice);
  const paths = endings.every((ending) => ending.length > 1)
    ? endings.flatMap((ending) => pathsEndingIn(source, ending))
    : [...source.files.keys()];
  const pattern = paths.length > 0 && picomatch.makeRe(glob);
  return pattern ? paths.filter((path) => pattern.test(path.slice(path.lastIndexOf('/') + 1))) : [];
}

/** The folders that hold a marker, outside fixtures, examples, docs and vendored code. Parents come first. Markers are globs of file names. */
export function foldersWith(source: Pick<Source, 'files'>, markers: readonly string[]): string[] {
  const marked = markers.flatMap((marker) => pathsNamed(source, marker));
  return [...new Set(marked.filter((path) => !ASIDE.test(path)).map(posix.dirname))].sort(byPath);
}

const byPath = (a: string, b: string): number => (a === '.' || (b !== '.' && a < b) ? -1 : 1);

/** The outermost of those folders. */
export function rootsOf(source: Pick<Source, 'files'>, markers: readonly string[]): string[] {
  const folders = new Set(foldersWith(source, markers));
  const isNested = (folder: string): boolean =>
    folder !== '.' && (folders.has(posix.dirname(folder)) || isNested(posix.dirname(folder)));
  return [...folders].filter((folder) => !isNested(folder));
}
