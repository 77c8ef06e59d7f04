// Finds the files that extend Belay. Reading them here, once, makes the text that is trusted the text that is used.
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isWithin } from '../sandbox/paths.ts';
import { grantsIn, projectConfig } from './config.ts';
import { among, namesIn, nearestWith, upwardsFrom } from './folders.ts';
import { type Places, xdgFolder } from './places.ts';
import { readText } from './text-file.ts';
import type { ProjectFile } from './trust.ts';
import { orWarn, type Warn } from './warning.ts';

export interface Supplied extends ProjectFile {
  kind: 'config' | 'custom tools' | 'MCP servers' | 'skill';
}

export const CUSTOM_TOOLS = 'custom_tools.json';

/** In a project and in the home. A later one wins. */
const SKILL_FOLDERS = ['.tinyharness/skills', '.claude/skills', '.agents/skills'];

const usersSkillFolders = (places: Places, env: NodeJS.ProcessEnv): string[] => [
  ...SKILL_FOLDERS.map((name) => join(homedir(), name)),
  join(xdgFolder(env.XDG_CONFIG_HOME, '.config'), 'tinyharness/skills'),
  join(places.configFolder, 'skills'),
];

/** The user's own files, which need no trust. A later one wins. */
export function usersFiles(places: Places, env: NodeJS.ProcessEnv, warn: Warn): Supplied[] {
  const skills = usersSkillFolders(places, env).flatMap(skillFilesIn);
  return [...read('custom tools', [join(places.configFolder, CUSTOM_TOOLS)], warn), ...read('skill', skills, warn)];
}

/** All that a project supplies and that counts only once it is trusted. A later one wins. */
export function projectFiles(places: Places, folder: string, warn: Warn): Supplied[] {
  const config = projectConfig(folder);
  const grants = config && config.path !== places.configFile && grantsIn(config).length > 0;
  const nearest = (name: string): string[] => {
    const root = nearestWith(name, folder);
    return root === undefined ? [] : [join(root, name)];
  };
  return [
    ...(grants ? [{ kind: 'config', path: config.path, text: config.text } as const] : []),
    ...read('custom tools', nearest(`.belay/${CUSTOM_TOOLS}`), warn),
    ...read('MCP servers', nearest('.mcp.json'), warn),
    ...read('skill', projectSkillFiles(folder, warn), warn),
  ];
}

/** From the root of the repository down to the folder. What the home holds is the user's own. */
function projectSkillFiles(folder: string, warn: Warn): string[] {
  const root = nearestWith('.git', folder) ?? nearestWith('.belay', folder) ?? folder;
  const home = existsSync(homedir()) ? realpathSync(homedir()) : undefined;
  const levels = upwardsFrom(folder).filter((each) => isWithin(root, each) && each !== home);
  const folders = levels.reverse().flatMap((each) => [...SKILL_FOLDERS, '.belay/skills'].map((at) => join(each, at)));
  return folders.flatMap(skillFilesIn).filter((path) => {
    // An agent may read all of a skill's folder.
    const isInside = [path, dirname(path)].every((each) => isWithin(realpathSync(root), realpathSync(each)));
    if (!isInside) warn(`Not reading ${path}: it leads outside ${root}.`);
    return isInside;
  });
}

const skillFilesIn = (folder: string): string[] =>
  namesIn(folder)
    .map((name) => join(folder, name))
    .map((skill) => join(skill, among(namesIn(skill), 'SKILL.md') ?? 'SKILL.md'))
    .filter((path) => existsSync(path));

const read = (kind: Supplied['kind'], paths: string[], warn: Warn): Supplied[] =>
  paths.flatMap((path) => {
    const text = orWarn(warn, () => readText(path));
    return text === undefined ? [] : [{ kind, path, text }];
  });
