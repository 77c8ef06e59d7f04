// The reference files of a project's memory.
import { isUtf8 } from 'node:buffer';
import { lstatSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod';
import { among } from '../../config/folders.ts';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { items, usersGit } from '../../git/git.ts';
import { commitOf } from '../../git/revision.ts';
import { parseBatch } from '../../git/trees.ts';

export const MAX_SOURCES = 24;
const MAX_BYTES = 1_000_000;
const MAX_TOTAL_BYTES = 3_000_000;

/** Relative, with forward slashes, and outside any `.git`. */
export const innerPath = z
  .string()
  .max(1000)
  .refine((path) => !/[\\\0]/.test(path) && path.split('/').every((part) => !/^(\.{0,2}|\.git)$/i.test(part)), {
    error: ({ input }) => `"${input}" is not a path inside the project`,
  });

export const source = z.object({
  path: innerPath,
  content: z.string().max(MAX_BYTES),
  /** Of the file as it was committed. `content` may have been redacted since. */
  digest: z.string(),
});

export type Source = z.infer<typeof source>;

export type Freshness = 'fresh' | 'changed' | 'missing';

/** Hashes a file without regard to its line ends, which a checkout may convert. */
const digestOf = (content: Buffer): string => hashOf(content.toString('latin1').replaceAll('\r\n', '\n'));

/** Normalises paths as people type them, and drops empty and repeated ones. */
export const tidyPaths = (paths: readonly string[]): string[] => [
  ...new Set(paths.flatMap((path) => (path.trim() ? posix.normalize(path.trim().replaceAll('\\', '/')) : []))),
];

/** Reads files from the committed HEAD of a checkout. */
export async function capture(folder: string, paths: string[]): Promise<{ revision: string; sources: Source[] }> {
  if (paths.length > MAX_SOURCES)
    throw new UsageError(`Memory holds ${MAX_SOURCES} files at most, not ${paths.length}.`);
  const revision = await commitOf(folder, 'HEAD');
  if (!revision) throw new UsageError(`${folder} has no commit to read reference files from.`);
  const committed = new Map<string, string[]>();
  for (const entry of items(await usersGit(['ls-tree', '-r', '-l', '-z', revision], folder))) {
    const tab = entry.indexOf('\t');
    committed.set(entry.slice(tab + 1), entry.slice(0, tab).split(/ +/));
  }
  const found = new Set(paths.map((path) => among([...committed.keys()], path) ?? path));
  const files = [...found].map((path) => {
    const [mode, , id = '', size] = committed.get(path) ?? [];
    if (!mode)
      throw new UsageError(`${path} is not a file in HEAD. Give its path from the project's top, and commit it.`);
    if (!mode.startsWith('100')) throw new UsageError(`${path} is a link or a submodule, not a regular file.`);
    if (Number(size) > MAX_BYTES) throw new UsageError(`${path} is larger than 1 MB.`);
    return { path, id, size: Number(size) };
  });
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_TOTAL_BYTES) {
    throw new UsageError('The reference files are larger than 3 MB together. Leave some out.');
  }
  const ids = files.map(({ id }) => id);
  const contents = parseBatch(await usersGit(['cat-file', '--batch'], folder, `${ids.join('\n')}\n`), ids);
  return { revision, sources: files.map(({ path, id }) => sourceOf(path, contents.get(id) as Buffer)) };
}

function sourceOf(path: string, bytes: Buffer): Source {
  if (bytes.includes(0) || !isUtf8(bytes)) throw new UsageError(`${path} is not text in UTF-8.`);
  return { path, content: new TextDecoder().decode(bytes), digest: digestOf(bytes) };
}

/** How a saved file compares with the one in a folder. */
export function freshness({ path, digest }: Source, root: string): Freshness {
  try {
    const stats = lstatSync(join(root, path));
    const isComparable = stats.isFile() && stats.size <= 2 * MAX_BYTES;
    return isComparable && digestOf(readFileSync(join(root, path))) === digest ? 'fresh' : 'changed';
  } catch {
    return 'missing';
  }
}
