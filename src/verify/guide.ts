// What a project's README and its guide for contributors tell a person to do.
import { posix } from 'node:path';
import { type Source, textOf } from './source.ts';

const GUIDE = /^((\.github|docs?)\/)?(contributing|develop(ment|ing)|hacking)\.(md|rst)$|^readme\.(md|rst)$/i;
const COPY = /\bcp ([\w.-]*env[\w.-]*) (\.env[\w.]*\w|\.env)\b/g;

/** The text of a project's guides. */
export async function guideOf(source: Source, folder: string): Promise<string> {
  const start = folder === '.' ? '' : `${folder}/`;
  const paths = [...source.files.keys()].filter(
    (path) => path.startsWith(start) && GUIDE.test(path.slice(start.length)),
  );
  return [...(await source.read(paths)).values()].map(textOf).join('\n');
}

/** The words of the commands that copy an example of settings, such as `cp .env.example .env`, to a file that the tree lacks. */
export function settingsCopiedBy(guide: string, { files }: Source, folder: string): string[][] {
  const has = (name: string): boolean => files.has(posix.join(folder, name));
  const copies = [...guide.matchAll(COPY)].filter(([, from = '', to = '']) => has(from) && !has(to));
  return [...new Map(copies.map(([, from = '', to = '']) => [to, ['cp', from, to]])).values()];
}
