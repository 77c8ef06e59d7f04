// Writing tens of thousands of files takes seconds, so a project keeps one spare checkout between trials. Before it
// serves again, all that commands added or touched is removed and put back, which leaves it as a fresh one would be.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../core/hash.ts';
import { lendGit } from '../git/disposable.ts';
import { checkOut, switchTo } from '../git/trees.ts';
import { besideOf } from './beside.ts';
import { copyInto } from './dependencies.ts';
import { withPlainFolder } from './plain-path.ts';
import { remove, type Site, withFolder } from './site.ts';
import type { Verifier } from './verifier.ts';

type Stamps = Map<string, string>;

/** A checkout as it was before any command ran in it. */
interface Inventory {
  /** Identifies the cache entries that were copied in. */
  entries: string;
  stamps: [path: string, stamp: string][];
  /** The paths that came from those entries, parents first. */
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
    await lendGit(verifier.trees, tree, site.folder, verifier.history);
    const result = await use(site);
    if (!inventory) return result;
    fs.writeFileSync(inventoryFile(site), JSON.stringify(inventory));
    fs.mkdirSync(dirname(spare), { recursive: true });
    await fs.promises.rename(root, spare).catch(() => {}); // Another process has left one, or the cache is on another disk.
    return result;
  });
}

/** Removes at once what commands left in the spare checkout, which would otherwise stay until its next use. */
export function tidySpare(verifier: Verifier): Promise<void> {
  const spare = spareOf(verifier);
  return withFolder(verifier, 'checkout', async (root) => {
    const site = { verifier, folder: join(root, 'tree') };
    try {
      fs.renameSync(spare, root);
      removeTouched(site.folder, readInventory(site));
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

/** An entry that was pruned and fetched again has the same name, and maybe other contents. */
const identityOf = (entries: readonly string[]): string =>
  entries.map((entry) => `${entry} ${fs.statSync(entry).ino} ${fs.statSync(entry).birthtimeMs}`).join();

/** Gives no inventory where dependencies have overwritten tracked files, which git would put back. */
async function create(site: Site, tree: string, entries: readonly string[]): Promise<Inventory | undefined> {
  await remove(site.folder);
  await checkOut(site.verifier.trees, tree, site.folder, indexFile(site));
  const tracked = stampsIn(site.folder);
  await copyInto(site, entries);
  const stamps = entries.length > 0 ? stampsIn(site.folder) : tracked;
  const installed = [...stamps.keys()].filter((path) => tracked.get(path) !== stamps.get(path));
  const overwrote = installed.some((path) => tracked.get(path)?.startsWith('folder') === false);
  return overwrote ? undefined : { entries: identityOf(entries), stamps: [...stamps], installed };
}

async function renew(site: Site, tree: string, entries: readonly string[]): Promise<Inventory> {
  const { folder, verifier } = site;
  const old = readInventory(site);
  fs.rmSync(inventoryFile(site));
  if (old.entries !== identityOf(entries)) throw new Error('The dependencies differ.');

  const stamps = removeTouched(folder, old);
  const lost = (path: string): boolean => !stamps.has(path);

  const installed = new Set(old.installed);
  const written = (await switchTo(verifier.trees, tree, folder, indexFile(site))).flatMap(withParents);
  if (written.some((path) => installed.has(path))) throw new Error('The tree reaches into its dependencies.');
  for (const path of old.installed.filter(lost)) reinstall(folder, path, entries);
  for (const path of new Set([...old.stamps.map(([path]) => path).filter(lost), ...written])) {
    const stats = fs.lstatSync(folder + path, { throwIfNoEntry: false });
    if (stats) stamps.set(path, stampOf(stats));
    else stamps.delete(path);
  }
  return { ...old, stamps: [...stamps] };
}

/** Gives the stamps of what is left. */
function removeTouched(folder: string, inventory: Inventory): Stamps {
  const pristine: Stamps = new Map(inventory.stamps);
  const stamps: Stamps = new Map();
  walk(folder, '', (path, stamp) => {
    if (stamp === pristine.get(path)) return stamps.set(path, stamp);
    return fs.rmSync(folder + path, { recursive: true });
  });
  return stamps;
}

/** `a/b` gives `/a` and `/a/b`. */
const withParents = (path: string): string[] =>
  path.split('/').map((_, depth, parts) => `/${parts.slice(0, depth + 1).join('/')}`);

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

/** No command can change a file and keep its change time. One in whole seconds is too coarse to tell, so never matches. */
function stampOf(stats: fs.Stats): string {
  if (stats.isDirectory()) return `folder ${stats.mode}`;
  return `${stats.ino} ${stats.ctimeMs % 1000 === 0 ? Math.random() : stats.ctimeMs}`;
}

function stampsIn(folder: string): Stamps {
  const stamps: Stamps = new Map();
  walk(folder, '', (path, stamp) => stamps.set(path, stamp));
  return stamps;
}

/** Visits a path and, unless `visit` gives nothing back, all below it. */
function walk(folder: string, path: string, visit: (path: string, stamp: string) => unknown): void {
  // A name that is not UTF-8 cannot be found again, and gets a stamp that makes the checkout past mending.
  const stats = fs.lstatSync(folder + path, { throwIfNoEntry: false });
  if (!visit(path, stats ? stampOf(stats) : String(Math.random())) || !stats?.isDirectory()) return;
  for (const name of fs.readdirSync(folder + path)) walk(folder, `${path}/${name}`, visit);
}
