// Writing tens of thousands of files takes seconds, so a project keeps one spare checkout between trials. Before it
// serves again, all that commands added or touched is removed and put back, which leaves it as a fresh one would be.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { allEnded } from '../core/all-ended.ts';
import { hashOf } from '../core/hash.ts';
import { lendGit } from '../git/disposable.ts';
import { changesBetween, checkOut, checkOutPaths, listTree, readIndex } from '../git/trees.ts';
import { besideOf } from './beside.ts';
import { copyInto } from './dependencies.ts';
import { withPlainFolder } from './plain-path.ts';
import { remove, type Site, withFolder } from './site.ts';
import { entriesOf, isFolder, parentOf, removeTouched, type Stamps, setMark, stamp } from './stamps.ts';
import type { Verifier } from './verifier.ts';

/** A checkout as it was before any command ran in it. */
interface Inventory {
  tree: string;
  /** Identifies the cache entries that were copied in. */
  entries: string;
  /** The mode of its top folder. */
  mode: number;
  stamps: Stamps;
  /** The outermost paths that came from those entries. */
  installed: string[];
}

/** Lends a private checkout of a tree, with a copy of these cached dependencies. */
export function withCheckout<T>(
  verifier: Verifier,
  tree: string,
  entries: readonly string[],
  use: (site: Site) => Promise<T>,
): Promise<T> {
  const spare = spareOf(verifier);
  return withPlainFolder(verifier, 'checkout', async (root) => {
    const site = { verifier, folder: join(root, 'tree') };
    // A rename takes the spare from all other processes. If there is none, or it is past mending, start afresh.
    const inventory = await fs.promises
      .rename(spare, root)
      .then(() => renew(site, tree, entries))
      .catch(() => create(site, tree, entries));
    const isMarkValid = setMark(markFile(site));
    await lendGit(verifier.trees, tree, site.folder, verifier.history, indexFile(site));
    try {
      return await use(site);
    } finally {
      // It is kept after an abort too, since to remove a large checkout can take longer than the checks do.
      if (inventory && isMarkValid()) {
        fs.writeFileSync(inventoryFile(site), JSON.stringify(inventory));
        fs.mkdirSync(dirname(spare), { recursive: true });
        await fs.promises.rename(root, spare).catch(() => {}); // Another process has left one, or the cache is on another disk.
      }
    }
  });
}

/** Removes at once what commands left in the spare checkout, which would otherwise stay until its next use. */
export function tidySpare(verifier: Verifier): Promise<void> {
  const spare = spareOf(verifier);
  return withFolder(verifier, 'checkout', async (root) => {
    const site = { verifier, folder: join(root, 'tree') };
    try {
      fs.renameSync(spare, root);
      await removeTouched(site.folder, readInventory(site).stamps, markFile(site));
      await remove(besideOf(site.folder));
      fs.renameSync(root, spare);
    } catch {
      // There is no spare, or it is past mending and goes with this folder.
    }
  });
}

const spareOf = ({ cache, trees }: Verifier): string => join(cache, 'checkouts', hashOf(trees.gitDir).slice(0, 16));
const readInventory = (site: Site): Inventory => JSON.parse(fs.readFileSync(inventoryFile(site), 'utf8'));
const inventoryFile = ({ folder }: Site): string => join(folder, '../inventory.json');
const indexFile = ({ folder }: Site): string => join(folder, '../index');
const markFile = ({ folder }: Site): string => join(folder, '../mark');

/** An entry that was pruned and fetched again has the same name, and maybe other contents. */
const identityOf = (entries: readonly string[]): string =>
  entries.map((entry) => `${entry} ${fs.statSync(entry).ino} ${fs.statSync(entry).birthtimeMs}`).join();

/** Gives no inventory where dependencies have overwritten tracked files, which git would put back. */
async function create(site: Site, tree: string, entries: readonly string[]): Promise<Inventory | undefined> {
  const { folder, verifier } = site;
  await remove(folder);
  await checkOut(verifier.trees, tree, folder);
  await readIndex(verifier.trees, tree, indexFile(site));
  const tracked = stampsOf(folder);
  await copyInto(site, entries);
  const stamps = entries.length > 0 ? stampsOf(folder) : tracked;
  if (!tracked || !stamps) return undefined;

  const installed: string[] = [];
  for (const parent of Object.keys(tracked).filter((path) => tracked[path] !== stamps[path])) {
    const before = entriesOf(tracked, parent);
    for (const [path, now] of entriesOf(stamps, parent)) {
      const old = before.get(path);
      if (!old) installed.push(path);
      else if (old !== now && !(isFolder(old) && isFolder(now))) return undefined;
    }
  }
  return { tree, entries: identityOf(entries), mode: fs.lstatSync(folder).mode, stamps, installed };
}

function stampsOf(folder: string): Stamps | undefined {
  try {
    return stamp(folder, {});
  } catch {
    return undefined; // A checkout that cannot be read in full serves only once.
  }
}

async function renew(site: Site, tree: string, entries: readonly string[]): Promise<Inventory> {
  const { folder, verifier } = site;
  const { trees } = verifier;
  const old = readInventory(site);
  const { stamps } = old;
  fs.rmSync(inventoryFile(site));
  if (old.entries !== identityOf(entries)) throw new Error('The dependencies differ.');
  if (old.mode !== fs.lstatSync(folder).mode) throw new Error('The mode of the folder differs.');

  const [{ lost, touched }, changes, files] = await allEnded([
    removeTouched(folder, stamps, markFile(site)),
    old.tree === tree ? [] : changesBetween(trees, old.tree, tree),
    listTree(trees, tree),
    readIndex(trees, tree, indexFile(site)),
  ]);

  const installed = new Set(old.installed);
  const isInstalled = (path: string): boolean => withParents(path).some((each) => installed.has(each));
  const changed = changes.map(({ path }) => `/${path}`);
  if (changed.some(isInstalled)) throw new Error('The tree reaches into its dependencies.');
  for (const { path, before } of changes) if (before) removeWithEmptyParents(folder, `/${path}`, stamps);
  const wanted = new Set([...changed, ...lost].map((path) => path.slice(1)).filter((path) => files.has(path)));
  await checkOutPaths(trees, [...wanted], folder, indexFile(site));
  for (const path of lost.filter(isInstalled)) reinstall(folder, path, entries);

  const stale = new Set(['', ...touched, ...changed.flatMap(withParents)]);
  for (const path of [...stale].filter((each) => stamps[each] !== undefined)) stamp(folder, stamps, path);
  return { ...old, tree };
}

/** Git keeps no empty folder. A folder that has stamps is as it was checked out, so no link leads a removal elsewhere. */
function removeWithEmptyParents(folder: string, path: string, stamps: Stamps): void {
  const parent = parentOf(path);
  if (stamps[parent] !== undefined) {
    fs.rmSync(folder + path, { recursive: true, force: true });
    delete stamps[path];
    if (fs.readdirSync(folder + parent).length > 0) return;
  }
  if (parent) removeWithEmptyParents(folder, parent, stamps);
}

/** `/a/b` gives `/a/b` and `/a`. */
const withParents = (path: string): string[] => (path ? [path, ...withParents(parentOf(path))] : []);

function reinstall(folder: string, path: string, entries: readonly string[]): void {
  const target = folder + path;
  if (fs.realpathSync(dirname(target)) !== dirname(target)) throw new Error('A link would lead the copy elsewhere.');
  const entry = entries.findLast((each) => fs.lstatSync(each + path, { throwIfNoEntry: false }));
  const source = `${entry}${path}`;
  const stats = fs.lstatSync(source);
  if (stats.isDirectory()) fs.mkdirSync(target, stats.mode);
  else if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), target);
  else fs.cpSync(source, target, { preserveTimestamps: true, errorOnExist: true, force: false });
}
