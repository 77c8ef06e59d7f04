// Where things lie in the state folder. These names are stored format.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { hashOf } from '../core/hash.ts';
import { realPathOf } from '../sandbox/paths.ts';
import type { Host, Surroundings } from './host.ts';
import { standInsFolder } from './plain-folders.ts';
import { readText } from './text-file.ts';

/** The real path, since file tools and sandboxes judge by those. */
export const stateFolder = ({ places }: Surroundings): string => realpathSync(places.state);

export const runFolder = (host: Host, id: string): string => join(stateFolder(host), 'runs', id);

/** Names the stand-in that holds a run's workspace, where the run's own folder does not. */
export const standInFile = (host: Host, id: string): string => join(runFolder(host, id), 'stand-in');

export const standInOf = (host: Host, id: string): string | undefined => readText(standInFile(host, id)) || undefined;

/** The workspace itself, or a link to it. */
export const workspaceEntry = (host: Host, id: string): string => join(runFolder(host, id), 'workspace');

/** The real path of a run's workspace. */
export const workspaceFolder = (host: Host, id: string): string =>
  join(standInOf(host, id) ?? runFolder(host, id), 'workspace');

/** What a task has written down for people. */
export const reportsFolder = (host: Host, id: string): string => join(runFolder(host, id), 'reports');

/** From a checkout's real path, so that two of one name stay apart. */
export const projectId = (folder: string): string => hashOf(folder).slice(0, 16);

/** Holds a folder for each project, named by its id. */
export const projectsFolder = (host: Host): string => join(stateFolder(host), 'projects');

/** Relative to the state folder. A document outranks a blueprint as what a run has to show. */
export const artifactName = (id: string, extension: 'md' | 'json'): string => `artifacts/${id}.${extension}`;
export const artifactNames = (id: string): string[] => [artifactName(id, 'md'), artifactName(id, 'json')];

export const GUIDANCE = 'guidance.json';

/** A project's memory and assignments. */
export const guidanceFile = (host: Host, project: string): string =>
  join(projectsFolder(host), projectId(project), GUIDANCE);

/** One version of a project's memory, by its hash. */
export const memoryFile = (host: Host, id: string): string => join(stateFolder(host), 'memory', `${id}.json`);

/** Names the repository of agent definitions. */
export const agentsChoiceFile = (host: Host): string => join(stateFolder(host), 'agents.json');

/** One for each project, so that an agent that reads its objects sees no other project's. */
export const treesFolder = (host: Host, project: string): string =>
  join(projectsFolder(host), projectId(project), 'trees.git');

/** A chat's snapshots lie apart, where no task can read them: they hold the secret files that the user let it change. */
export const chatTreesFolder = (host: Host, project: string): string =>
  join(projectsFolder(host), projectId(project), 'chats.git');

/** Stands for a GitHub repository wherever a project is known by its folder. It need not exist. */
export const repositoryFolder = (host: Host, repository: string): string =>
  join(stateFolder(host), 'repositories', repository.toLowerCase());

/** Exists for a model that has needed code blocks in place of tools. */
export const codeBlocksFile = (host: Host, model: string): string =>
  join(stateFolder(host), 'code-blocks', hashOf(model).slice(0, 16));

export const cacheFolder = (host: Surroundings): string => join(stateFolder(host), 'cache');

/** In the cache, so that pruning clears up after a killed process. */
export const scratchFolder = (host: Surroundings): string => join(cacheFolder(host), 'scratch');

/** An agent CLI's private home. The name of a command in the config may hold any character. */
export const agentHome = (host: Surroundings, name: string): string =>
  join(stateFolder(host), 'agents', /^[\w-]+$/.test(name) ? name : hashOf(name).slice(0, 16));

/** The real paths of what no agent may see. */
export function privatePaths({ places }: Surroundings): string[] {
  // A config file that the user named may lie in any folder, so there only the files count.
  const config = places.configNamed ? [places.configFile, join(places.configFolder, '.env')] : [places.configFolder];
  return [places.state, standInsFolder(), ...config].map((path) => realPathOf(path));
}
