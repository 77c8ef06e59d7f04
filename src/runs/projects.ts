// The checkouts that a person has added to the web workspace.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { typedPath } from '../config/folders.ts';
import type { Host } from '../config/host.ts';
import { readJsonc } from '../config/jsonc.ts';
import { saveConfig } from '../config/save-config.ts';
import { projectId, projectsFolder, stateFolder } from '../config/state-folder.ts';
import { UsageError } from '../core/errors.ts';
import { listRuns } from '../core/find.ts';
import { line, usersGit } from '../git/git.ts';
import { checkoutRoot } from '../git/revision.ts';

const name = z.string().trim().min(1).max(200);

/** What a person prefers for one project. It outranks the config. */
export const projectSettings = z.object({ backend: name.optional(), model: name.optional() });
export type ProjectSettings = z.infer<typeof projectSettings>;

const stored = z.object({
  folder: z.string(),
  hidden: z.boolean().default(false),
  settings: projectSettings.default({}),
});

export interface ListedProject {
  id: string;
  name: string;
  folder: string;
  settings: ProjectSettings;
  /** The checkout has been moved or deleted since. */
  missing: boolean;
}

const fileOf = (host: Host, id: string): string => join(projectsFolder(host), id, 'project.json');

export function listProjects(host: Host): ListedProject[] {
  const ids = existsSync(projectsFolder(host)) ? readdirSync(projectsFolder(host)) : [];
  return ids
    .filter((id) => existsSync(fileOf(host, id)))
    .flatMap((id) => {
      const { folder, hidden, settings } = readJsonc(fileOf(host, id), stored);
      return hidden ? [] : { id, name: basename(folder), folder, settings, missing: !existsSync(join(folder, '.git')) };
    })
    .sort((a, b) => a.name.localeCompare(b.name) || a.folder.localeCompare(b.folder));
}

export function findProject(host: Host, id: string): ListedProject {
  const project = listProjects(host).find((each) => each.id === id);
  if (!project) throw new UsageError(`There is no project ${id} here. Add its checkout under Projects.`);
  return project;
}

/** The top of the checkout that a typed path lies in, if that can be a project. */
export async function checkoutAt(host: Host, path: string): Promise<string> {
  const given = typedPath(path);
  if (!path.trim() || !statSync(given, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`"${path}" is not a folder. Give the path of a git checkout on this computer.`);
  }
  const root = await checkoutRoot(given);
  if (!root) throw new UsageError(`${given} is not a git checkout. Run \`git init\` there and commit, or clone one.`);
  const [folder, state] = [realpathSync(root), stateFolder(host)];
  if (`${state}/`.startsWith(`${folder}/`) || folder.startsWith(`${state}/`)) {
    throw new UsageError(`${folder} and the state folder ${state} overlap. Choose another project or --state-dir.`);
  }
  return folder;
}

/** Adds the checkout that a path lies in. One that was removed comes back with all that it had. */
export async function addProject(host: Host, path: string): Promise<ListedProject> {
  const folder = await checkoutAt(host, path);
  await saveConfig(fileOf(host, projectId(folder)), { folder, hidden: undefined });
  return findProject(host, projectId(folder));
}

/** Hides a project from the list. Its tasks, worktrees and settings stay. */
export async function removeProject(host: Host, id: string): Promise<void> {
  const { folder } = findProject(host, id);
  const busy = (await listRuns(host.store, { folder, mayGoOn: true })).find(({ owner }) => owner);
  if (busy) throw new UsageError(`"${busy.title}" is still running in this project. Stop it first.`);
  await saveConfig(fileOf(host, id), { hidden: true });
}

export async function saveProjectSettings(host: Host, id: string, settings: ProjectSettings): Promise<ListedProject> {
  await saveConfig(fileOf(host, findProject(host, id).id), { settings: projectSettings.parse(settings) });
  return findProject(host, id);
}

/** Branches and tags to offer as a base, the latest first. */
export async function basesIn(folder: string): Promise<string[]> {
  const list = ['for-each-ref', '--sort=-creatordate', '--count=500', '--format=%(refname:short)'];
  const names = line(await usersGit([...list, 'refs/heads', 'refs/remotes', 'refs/tags'], folder));
  return ['HEAD', ...names.split('\n').filter(Boolean)];
}
