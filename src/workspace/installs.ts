// What is installed in a task's workspace. It follows the manifests as the agent changes them.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clip } from '../core/clip.ts';
import { GitError } from '../git/git.ts';
import type { Installed } from '../tools/tool.ts';
import { fetchDependencies, provision, provisioned } from '../verify/dependencies.ts';
import { quote, SetupError, shell } from '../verify/site.ts';
import { hashOfDependencies, type Survey, survey } from '../verify/survey.ts';
import type { Verifier } from '../verify/verifier.ts';

const MOST_NAMED_FILES = 5;
const MOST_CHARACTERS = 4000;

/** Names the tree whose dependencies the workspace has. An empty one stands for the base. */
const doneFile = (runFolder: string): string => join(runFolder, 'provisioned');
const begunFile = (runFolder: string): string => join(runFolder, 'provisioning');

export const hasInstall = (runFolder: string): boolean => existsSync(doneFile(runFolder));

/** An install that was cut short may have left anything in the workspace. */
export const wasInterrupted = (runFolder: string): boolean => existsSync(begunFile(runFolder));

export function forgetInstall(runFolder: string): void {
  for (const marker of [begunFile(runFolder), doneFile(runFolder)]) rmSync(marker, { force: true });
}

export interface Target {
  verifier: Verifier;
  /** The workspace. */
  folder: string;
  runFolder: string;
  base: string;
  /** The tree of the workspace as it is now. */
  snapshot(): Promise<string>;
}

/** Installs a tree's dependencies, in place of these folders. */
export async function install(target: Target, tree: string, outdated: readonly string[] = []): Promise<void> {
  const { verifier, folder, runFolder } = target;
  writeFileSync(begunFile(runFolder), tree);
  rmSync(doneFile(runFolder), { force: true });
  if (outdated.length > 0) {
    // In the sandbox, because a link in the workspace could lead anywhere.
    await shell(target, `rm -rf -- ${outdated.map(quote).join(' ')}`);
  }
  await provision(verifier, tree, folder);
  renameSync(begunFile(runFolder), doneFile(runFolder));
}

/** All of a tree that decides what an install does. */
const recipeOf = ({ parts, problem }: Survey): string =>
  JSON.stringify([
    problem,
    parts.map(({ dependencies, prepare }) => [dependencies && hashOfDependencies(dependencies), prepare]),
  ]);

/** Where dependencies lie in a workspace, apart from folders that also hold files of the project. */
function foldersOf({ parts, source }: Survey): string[] {
  const paths = [...source.files.keys()];
  const folders = parts.flatMap(({ dependencies }) => dependencies?.folders ?? []);
  return folders.filter((folder) => !paths.some((path) => path === folder || path.startsWith(`${folder}/`)));
}

export interface Installs {
  /** What commands need for the dependencies that are installed at the start. */
  needs: Installed['needs'];
  /** Updates the lock files and installs again, if the manifests have changed. A failure is for the model to mend. */
  update(): Promise<Installed>;
}

/** Follows a workspace that has had its first install. One call may be under way at a time. */
export async function followManifests(target: Target): Promise<Installs> {
  const { verifier, folder, runFolder } = target;
  const base = await survey(verifier, target.base);
  const installedTree = readFileSync(doneFile(runFolder), 'utf8') || target.base;
  let installed = installedTree === target.base ? base : await survey(verifier, installedTree);
  let needs = await provisioned(verifier, installedTree, folder);
  /** The workspace when it was last looked at, and when its manifests last made sense. */
  let [seen, locked] = [installed, installed];
  let failure: string | undefined;

  async function catchUp(tree: string): Promise<string[]> {
    const before = seen;
    seen = await survey(verifier, tree);
    if (seen.problem) throw new SetupError(seen.problem);
    await verifier.vetDownloads?.(seen);
    const { relock } = await import('../verify/relock/relock.ts');
    const { updated, problems } = await relock(target, { base, before: locked, now: seen });
    if (updated.length > 0) seen = await survey(verifier, await target.snapshot());
    locked = seen;
    const news = [...(updated.length > 0 ? [`The host updated ${listOf(updated)}.`] : []), ...problems];
    // What has failed is not tried again until the manifests change.
    if (failure && recipeOf(seen) === recipeOf(before)) return news;
    failure = undefined;
    if (recipeOf(seen) === recipeOf(installed)) return news;

    // First into the cache, so that a failure leaves the workspace with what it had.
    await fetchDependencies(verifier, seen);
    await install(target, seen.source.tree, foldersOf(installed));
    installed = seen;
    needs = await provisioned(verifier, seen.source.tree, folder);
    return ['The host installed the changed dependencies.', ...news];
  }

  async function update(): Promise<Installed> {
    // A command in the background may be removing files as git reads them. The next call will see the outcome.
    const tree = await target
      .snapshot()
      .catch((error: unknown) => (error instanceof GitError ? seen.source.tree : Promise.reject(error)));
    let news: string[] = [];
    try {
      if (tree !== seen.source.tree) news = await catchUp(tree);
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      failure = error.message;
    }
    if (failure) news.push(`The host could not install the changed dependencies. ${failure}`);
    return { needs, news: clip(news.join('\n'), MOST_CHARACTERS) };
  }
  return { needs, update };
}

function listOf(paths: readonly string[]): string {
  const more = paths.length - MOST_NAMED_FILES;
  return paths.slice(0, MOST_NAMED_FILES).join(', ') + (more > 0 ? ` and ${more} more files` : '');
}
