import { randomUUID } from 'node:crypto';
import {
  appendFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { bytesOfNames, GitError, git, items, line } from './git.ts';
import { isObjectId, remembered } from './remembered.ts';

/** The host's own git directory for one project. It holds every tree that a journal names, and no agent can write it. */
export interface Trees {
  readonly gitDir: string;
}

export interface TreeFile {
  /** `100644`, `100755`, or `120000` for a symbolic link. */
  mode: string;
  id: string;
}

/** One path that differs between two trees. A rename is two of these. */
export interface Change {
  path: string;
  before?: TreeFile | undefined;
  after?: TreeFile | undefined;
}

export const SYMLINK = '120000';

/** Outranks any `.gitattributes`, so that a tree holds a folder's exact bytes. */
export const EXACT_BYTES = '* -text -filter -ident -working-tree-encoding !diff\n';

const SETTINGS = `[core]
fsync = loose-object
fsyncMethod = batch
[gc]
auto = 0
`;

/** A new directory can also read the objects of a `lender`, which reads none of its own. */
export async function openTrees(gitDir: string, lender?: Trees): Promise<Trees> {
  if (existsSync(gitDir)) return { gitDir };
  mkdirSync(dirname(gitDir), { recursive: true });
  const draft = mkdtempSync(`${gitDir}.draft-`);
  try {
    await git(['init', '--quiet', '--bare', '--template='], { cwd: draft });
    mkdirSync(join(draft, 'info'));
    writeFileSync(join(draft, 'info', 'attributes'), EXACT_BYTES);
    appendFileSync(join(draft, 'config'), SETTINGS);
    if (lender) {
      const borrowed = relative(join(gitDir, 'objects'), join(lender.gitDir, 'objects'));
      writeFileSync(join(draft, 'objects', 'info', 'alternates'), `${borrowed}\n`);
    }
    renameSync(draft, gitDir);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(gitDir)) throw error; // Otherwise another process got there first.
  }
  return { gitDir };
}

interface TreesOptions {
  index?: string;
  workTree?: string;
  /** Another folder for the objects. */
  objects?: string;
  input?: string | Uint8Array;
}

export function inTrees({ gitDir }: Trees, args: readonly string[], options: TreesOptions = {}): Promise<Buffer> {
  const { index, workTree, objects, input } = options;
  const env = { GIT_DIR: gitDir, GIT_INDEX_FILE: index, GIT_WORK_TREE: workTree, GIT_OBJECT_DIRECTORY: objects };
  return git(args, { cwd: workTree ?? gitDir, env, input });
}

/**
 * Lends a private index, so that no lock is shared or outlives a crash. With `kept`, the index starts as that file and
 * replaces it afterwards, which spares hashing files that have not changed.
 */
export async function withIndex<T>(trees: Trees, use: (index: string) => Promise<T>, kept?: string): Promise<T> {
  const index = join(trees.gitDir, `index-${randomUUID()}`);
  try {
    // A link and not a copy: git judges by the index's own time which entries may be stale.
    if (kept && existsSync(kept)) linkSync(kept, index);
    const result = await use(index);
    if (kept && existsSync(index)) renameSync(index, kept);
    return result;
  } finally {
    rmSync(index, { force: true });
  }
}

const listings = remembered<ReadonlyMap<string, TreeFile>>(4);
const comparisons = remembered<Buffer>(8);
const smallFiles = remembered<Buffer>(200);
const SMALL_BYTES = 64 * 1024;
const MANY_FILES = 1000;

/** Every file of a tree, by path. */
export async function listTree(trees: Trees, tree: string): Promise<ReadonlyMap<string, TreeFile>> {
  const files = listings.get(trees, tree) ?? (await readListing(trees, tree));
  if (isObjectId(tree)) listings.set(trees, tree, files);
  return files;
}

/** The trees of one project differ in few files, so a large one is quickest made from the last one's listing. */
async function readListing(trees: Trees, tree: string): Promise<Map<string, TreeFile>> {
  const [lastTree, lastFiles] = listings.last(trees) ?? ['', new Map<string, TreeFile>()];
  if (lastFiles.size < MANY_FILES) return parseListing(await inTrees(trees, ['ls-tree', '-r', '-z', tree]));

  const changes = await changesBetween(trees, lastTree, tree);
  // Both lists are in the order of their paths, and so is the result.
  const added = changes.filter(({ before }) => !before).reverse();
  const files = new Map<string, TreeFile>();
  function addUpTo(path?: string): void {
    for (let next = added.at(-1); next && (path === undefined || next.path < path); next = added.at(-1)) {
      files.set(next.path, added.pop()?.after as TreeFile);
    }
  }
  lastFiles.forEach((file, path) => {
    addUpTo(path);
    files.set(path, file);
  });
  addUpTo();
  for (const { path, after } of changes) {
    if (after) files.set(path, after);
    else files.delete(path);
  }
  return files;
}

/** What `ls-tree -z` printed. */
export function parseListing(output: Buffer): Map<string, TreeFile> {
  const files = new Map<string, TreeFile>();
  for (const entry of items(output)) {
    const tab = entry.indexOf('\t');
    files.set(entry.slice(tab + 1), { mode: entry.slice(0, 6), id: entry.slice(entry.indexOf(' ', 7) + 1, tab) });
  }
  return files;
}

export async function changesBetween(trees: Trees, from: string, to: string): Promise<Change[]> {
  const pair = `${from} ${to}`;
  const output =
    comparisons.get(trees, pair) ?? (await inTrees(trees, ['diff-tree', '-r', '-z', '--no-renames', from, to]));
  if (isObjectId(from) && isObjectId(to)) comparisons.set(trees, pair, output);
  const fields = items(output);
  const file = (mode = '', id = ''): TreeFile | undefined => (mode === '000000' ? undefined : { mode, id });
  const changes: Change[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [summary, path] = fields.slice(at, at + 2) as [string, string];
    const [modeBefore, modeAfter, idBefore, idAfter] = summary.slice(1).split(' ');
    changes.push({ path, before: file(modeBefore, idBefore), after: file(modeAfter, idAfter) });
  }
  return changes;
}

/** The contents of files, by id, from one git process. */
export async function readFiles(trees: Trees, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const known = new Map(ids.map((id) => [id, smallFiles.get(trees, id)]));
  const unknown = [...known.keys()].filter((id) => !known.get(id));
  if (unknown.length > 0) {
    const output = await inTrees(trees, ['cat-file', '--batch'], { input: `${unknown.join('\n')}\n` });
    for (const [id, content] of parseBatch(output, unknown)) {
      known.set(id, content);
      // Each content is a view of the whole output, and would keep all of it in memory.
      if (output.length <= SMALL_BYTES && isObjectId(id)) smallFiles.set(trees, id, content);
    }
  }
  return known as Map<string, Buffer>;
}

/** What `cat-file --batch` printed for these ids. */
export function parseBatch(output: Buffer, ids: readonly string[]): Map<string, Buffer> {
  const contents = new Map<string, Buffer>();
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start).split(' ')[2]);
    if (Number.isNaN(size)) throw new GitError(`git has lost the object ${id}.`);
    contents.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return contents;
}

/** Stores the contents of files, and gives their ids. */
export async function storeFiles(trees: Trees, contents: readonly Uint8Array[]): Promise<string[]> {
  const commands = contents.flatMap((content) => [
    Buffer.from(`blob\nmark :1\ndata ${content.length}\n`),
    content,
    Buffer.from('\nget-mark :1\n'),
  ]);
  return line(await inTrees(trees, ['fast-import', '--quiet'], { input: Buffer.concat(commands) })).split('\n');
}

export const storeFile = async (trees: Trees, content: string | Uint8Array): Promise<string> =>
  (await storeFiles(trees, [Buffer.from(content)]))[0] as string;

/** A tree like `tree`, with these paths replaced, or removed where they map to `undefined`. */
export function editTree(
  trees: Trees,
  tree: string,
  edits: ReadonlyMap<string, TreeFile | undefined>,
): Promise<string> {
  const removed: TreeFile = { mode: '0', id: '0'.repeat(tree.length) };
  const input = bytesOfNames([...edits].map(([path, { mode, id } = removed]) => `${mode} ${id}\t${path}\0`).join(''));
  return withIndex(trees, async (index) => {
    await readIndex(trees, tree, index);
    await inTrees(trees, ['update-index', '-z', '--index-info'], { index, input });
    return line(await inTrees(trees, ['write-tree'], { index }));
  });
}

/** Writes a tree's files into a new folder. `keptIndex` is for later snapshots of it. */
export async function checkOut(trees: Trees, tree: string, folder: string, keptIndex?: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  if (keptIndex) rmSync(keptIndex, { force: true });
  const write = (index: string): Promise<Buffer> =>
    inTrees(trees, ['read-tree', '--reset', '-u', tree], { index, workTree: folder });
  await withIndex(trees, write, keptIndex);
}

/** Writes an index file that lists a tree. */
export const readIndex = (trees: Trees, tree: string, index: string): Promise<Buffer> =>
  inTrees(trees, ['read-tree', tree], { index });

/** Writes some of the files that an index lists into a folder. */
export async function checkOutPaths(
  trees: Trees,
  paths: readonly string[],
  folder: string,
  index: string,
): Promise<void> {
  if (paths.length === 0) return;
  const input = bytesOfNames(paths.map((path) => `${path}\0`).join(''));
  await inTrees(trees, ['checkout-index', '--force', '-z', '--stdin'], { index, workTree: folder, input });
}
