import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { items, line } from './git.ts';
import { checkoutRoot } from './revision.ts';
import { inTrees, type Trees } from './trees.ts';

const DIFF = ['diff-tree', '-r', '--find-renames', '--no-ext-diff', '--no-textconv'];

/** A patch that `git apply` takes, with binary files, modes and renames. */
export const patchBetween = (trees: Trees, from: string, to: string): Promise<Buffer> =>
  inTrees(trees, [...DIFF, '--patch', '--binary', from, to]);

/** The same for the trees of a folder. `git apply` reads paths from the top of the checkout, wherever it is run. */
export async function patchFor(folder: string, trees: Trees, from: string, to: string): Promise<Buffer> {
  const root = existsSync(folder) ? await checkoutRoot(folder) : undefined;
  const parents = relative(root ?? folder, folder)
    .split('/')
    .filter(Boolean)
    .reverse();
  async function fromTheTop(tree: string): Promise<string> {
    let top = tree;
    for (const name of parents)
      top = line(await inTrees(trees, ['mktree', '-z'], { input: `040000 tree ${top}\t${name}\0` }));
    return top;
  }
  return patchBetween(trees, await fromTheTop(from), await fromTheTop(to));
}

/** A diff for reading, in which binary files are only named. */
export async function diffBetween(trees: Trees, from: string, to: string): Promise<string> {
  return (await inTrees(trees, [...DIFF, '--patch', from, to])).toString();
}

export interface FileStat {
  path: string;
  renamedFrom?: string;
  /** Both are absent for a binary file. */
  added?: number;
  removed?: number;
}

export async function diffstat(trees: Trees, from: string, to: string): Promise<FileStat[]> {
  const fields = items(await inTrees(trees, [...DIFF, '--numstat', '-z', from, to])).values();
  const next = (): string => fields.next().value ?? '';
  const stats: FileStat[] = [];
  for (const field of fields) {
    const [added, removed, ...name] = field.split('\t');
    const path = name.join('\t');
    // A rename has no name here; the next two fields are its old and new one.
    const names = path ? { path } : { renamedFrom: next(), path: next() };
    stats.push(added === '-' ? names : { ...names, added: Number(added), removed: Number(removed) });
  }
  return stats;
}
