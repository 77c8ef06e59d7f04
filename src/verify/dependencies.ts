import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../core/hash.ts';
import { objectsMount } from '../git/disposable.ts';
import { besideOf, copyBeside, liesBeside } from './beside.ts';
import { isCached } from './cache.ts';
import { baseWithManifests, refuseNewPrograms } from './guard.ts';
import { quote, SetupError, type Site, shell, withFolder } from './site.ts';
import { circumstances, hashOfDependencies, type Part, type Survey, survey } from './survey.ts';
import { lentVariables, stageFiles } from './toolchains/configured/lent.ts';
import type { Dependencies, Fetch, FetchSite, Needs } from './toolchains/toolchain.ts';
import type { Verifier } from './verifier.ts';

/** Gives a fresh checkout private, writable dependencies. Returns what commands there need besides the folder. */
export async function provision(verifier: Verifier, tree: string, folder: string): Promise<Needs> {
  const { parts, entries } = await fetchDependencies(verifier, await survey(verifier, tree));
  await copyInto({ verifier, folder }, entries);
  return installDependencies({ verifier, folder }, parts);
}

/** What `provision` returned for this folder. Nothing is run there. */
export async function provisioned(verifier: Verifier, tree: string, folder: string): Promise<Needs> {
  const parts = await downloaded(verifier, (await survey(verifier, tree)).parts);
  if (!existsSync(besideOf(folder))) await installBeside({ verifier, folder }, parts);
  return needsOf({ verifier, folder }, parts);
}

export const allOf = (needs: readonly Needs[]): Needs => ({
  env: Object.assign({}, ...needs.map(({ env }) => env)),
  mounts: needs.flatMap(({ mounts }) => mounts),
  bin: needs.flatMap(({ bin }) => bin || []).join(':'),
});

const needsOf = ({ verifier, folder }: Site, parts: readonly Part[]): Needs =>
  allOf([
    ...parts.flatMap(({ dependencies }) => (dependencies ? needsOfOne(dependencies, folder) : [])),
    { env: lentVariables(verifier), mounts: [] },
  ]);

function needsOfOne(dependencies: Dependencies, checkout: string): Needs[] {
  if (!liesBeside(dependencies)) return [dependencies.needs?.(checkout) ?? []].flat();
  const path = besideOf(checkout);
  return [dependencies.needs?.(path) ?? [], { env: {}, mounts: [{ path, writable: true }] }].flat();
}

async function installBeside(site: Site, parts: readonly Part[]): Promise<void> {
  const entries = await entriesOf(site.verifier, parts, liesBeside);
  if (entries.length > 0) await copyBeside(site, entries);
}

async function entriesOf(
  verifier: Verifier,
  parts: readonly Part[],
  isWanted: (dependencies: Dependencies) => boolean,
): Promise<string[]> {
  const entries: string[] = [];
  for (const part of parts) {
    if (part.dependencies && isWanted(part.dependencies))
      entries.push(await fetched(verifier, part, part.dependencies));
  }
  return entries;
}

/** A tree's parts, once their dependencies are in the cache, and the cache entries that a checkout needs a copy of. */
export async function fetchDependencies(
  verifier: Verifier,
  surveyed: Survey,
): Promise<{ parts: Part[]; entries: string[] }> {
  if (surveyed.problem) throw new SetupError(surveyed.problem);
  const parts = await downloaded(verifier, surveyed.parts);
  await entriesOf(verifier, parts, liesBeside);
  return { parts, entries: await entriesOf(verifier, parts, (dependencies) => !liesBeside(dependencies)) };
}

/** Copies the contents of these folders into a checkout. */
export async function copyInto(site: Site, entries: readonly string[]): Promise<void> {
  for (const entry of entries) {
    // In the sandbox, because a link in the checkout could lead the copy anywhere.
    const copy = await shell(site, `cp -RPp ${quote(entry)}/. .`, { mounts: [{ path: entry, writable: false }] });
    if (!copy.ok) throw new SetupError(`The dependencies could not be copied into place:\n${copy.output}`);
  }
}

/** Finishes a checkout that has its dependencies. */
export async function installDependencies(site: Site, parts: readonly Part[]): Promise<Needs> {
  const { verifier } = site;
  await installBeside(site, parts);
  const needs = needsOf(site, parts);
  const mounts = [objectsMount(verifier.trees), ...needs.mounts];
  if (verifier.settings.copy) {
    await withFolder(verifier, 'lent', async (staged) => {
      stageFiles(verifier, staged);
      await copyInto(site, [staged]);
    });
  }
  for (const script of parts.flatMap(({ prepare = [] }) => prepare)) {
    const { ok, output } = await shell(site, script.command, { cwd: script.package, env: needs.env, mounts });
    if (!ok) verifier.onProgress(`An install script failed, and the checks will show if that matters:\n${output}`);
  }
  for (const command of verifier.settings.setup ?? []) {
    const { ok, output } = await shell(site, command, { ...needs, mounts });
    const fix = 'It has no network; `verify.install` is for what must be downloaded.';
    if (!ok) throw new SetupError(`\`${command}\` in \`verify.setup\` failed:\n${output}\n${fix}`);
  }
  return needs;
}

/** These parts, with what is built from their downloads in place of those that stay in the cache. */
async function downloaded(verifier: Verifier, parts: readonly Part[]): Promise<Part[]> {
  const ready: Part[] = [];
  for (const part of parts) {
    const built = part.dependencies?.build?.(await fetched(verifier, part, part.dependencies));
    ready.push(built ? { ...part, dependencies: built } : part);
  }
  return ready;
}

/** With a verifier's scratch folder, it tells one run in one process from all others. */
const PROCESS = randomUUID();

/** The cache entry with these dependencies. It appears whole or not at all, and never changes. */
async function fetched(verifier: Verifier, part: Part, dependencies: Dependencies, name = 'fetch'): Promise<string> {
  const key = hashOf(`${hashOfDependencies(dependencies)}\n${await circumstances(verifier, [part])}`);
  const whole = join(verifier.cache, 'dependencies', `${part.name}-${key}`);
  // A download may fail by chance, so the next run tries it again.
  const incomplete = `${whole}-${hashOf(PROCESS + verifier.scratch).slice(0, 16)}`;
  const cached = [whole, incomplete].find(isCached);
  if (cached) return cached;
  let entry = whole;
  function onIncomplete(): void {
    entry = incomplete;
  }

  verifier.onProgress(`${dependencies.build ? 'Downloading' : 'Installing'} ${part.name} dependencies`);
  await withFolder(verifier, name, async (root) => {
    const [folder, draft] = [join(root, 'project'), join(root, 'entry')];
    mkdirSync(folder);
    for (const [path, content] of dependencies.files) writeFileSync(withParent(join(folder, path)), content);
    await fetchInto({ verifier, folder, onIncomplete }, part, dependencies.fetch);

    // Install scripts have run in the folder, so only the sandbox may follow its paths.
    mkdirSync(draft);
    const folders = dependencies.folders.map((path) => [quote(`./${path}`), quote(withParent(join(draft, path)))]);
    const moves = folders.map(([from, to]) => `[ ! -e ${from} ] || mv ${from} ${to}`);
    writeFileSync(join(root, 'move.sh'), moves.join('\n'));
    const moved = await shell({ verifier, folder: root }, 'sh -e ../move.sh', { cwd: 'project' });
    if (!moved.ok) throw new SetupError(`The dependencies could not be cached:\n${moved.output}`);
    try {
      renameSync(draft, withParent(entry));
    } catch (error) {
      if (!existsSync(entry)) throw error; // Otherwise another process got there first.
    }
  });
  return entry;
}

/** Runs a part's fetch, or its update of lock files. No other way leads to either, so an agent's tree is always guarded. */
export async function fetchInto(site: FetchSite, part: Part, fetch: Fetch): Promise<void> {
  const { verifier } = site;
  const guard = await verifier.vetDownloads?.({ source: part.source, parts: [part] });
  if (!guard) return fetch({ ...site, guard });
  const base = await survey(verifier, guard.baseTree);
  const original = await refuseNewPrograms(base, part);
  if (!part.dependencies?.runsTree) return fetch({ ...site, guard });
  try {
    if (original?.dependencies) {
      await copyInto(site, [await fetched(verifier, original, original.dependencies, 'fetch-base')]);
    }
  } catch (error) {
    if (!(error instanceof SetupError)) throw error; // Otherwise the change may be what mends the base's dependencies.
  }
  return fetch({ ...site, guard, declared: await baseWithManifests(verifier, base, part) });
}

function withParent(path: string): string {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}
