// Finds the files that extend Belay. Reading them here, once, makes the text that is trusted the text that is used.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isWithin } from '../sandbox/paths.ts';
import { grantsIn, projectConfig } from './config.ts';
import { among, namesIn, nearestWith, upwardsFrom } from './folders.ts';
import { type Places, xdgFolder } from './places.ts';
import { serverScriptsIn } from './server-scripts.ts';
import { readText, readTextExactly } from './text-file.ts';
import type { ProjectFile } from './trust.ts';
import { orWarn, type Warn } from './warning.ts';

export interface SuppliedCommand extends ProjectFile {
  kind: 'command';
  /** Its path below its `commands` folder, as in `git:commit`. */
  name: string;
  whose: 'user' | 'project';
}

type Kind = 'config' | 'custom tools' | 'MCP servers' | 'server script' | 'skill';

export type Supplied = (ProjectFile & { kind: Kind }) | SuppliedCommand;

/** Whether a file is a prompt. Those are long, and run nothing outside the sandbox, so a person is shown only their names. */
export const isPrompt = ({ kind }: Supplied): boolean => kind === 'skill' || kind === 'command';

/** Whether a person is shown a file's text before they trust it. */
export const isShown = (file: Supplied): boolean => !isPrompt(file) && file.kind !== 'server script';

export const CUSTOM_TOOLS = 'custom_tools.json';

/** In a project and in the home. A later one wins. */
const SKILL_FOLDERS = ['.tinyharness/skills', '.claude/skills', '.agents/skills'];
const COMMAND_FOLDERS = ['.claude/commands', '.belay/commands'];
const DEEPEST_COMMAND = 4;

const usersSkillFolders = (places: Places, env: NodeJS.ProcessEnv): string[] => [
  ...SKILL_FOLDERS.map((name) => join(homedir(), name)),
  join(xdgFolder(env.XDG_CONFIG_HOME, '.config'), 'tinyharness/skills'),
  join(places.configFolder, 'skills'),
];

/** The user's own files, which need no trust. A later one wins. */
export function usersFiles(places: Places, env: NodeJS.ProcessEnv, warn: Warn): Supplied[] {
  const skills = usersSkillFolders(places, env).flatMap(skillFilesIn);
  const commands = [...COMMAND_FOLDERS.map((name) => join(homedir(), name)), join(places.configFolder, 'commands')];
  return [
    ...read('custom tools', [join(places.configFolder, CUSTOM_TOOLS)], warn),
    ...read('skill', skills, warn),
    ...commands.flatMap((each) => commandsIn(each, { whose: 'user', mayRead: () => true, warn })),
  ];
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
    ...serverScriptsIn(places, folder).map((script) => ({ kind: 'server script' as const, ...script })),
    ...projectPrompts(folder, warn),
  ];
}

/** From the root of the repository down to the folder. What the home holds is the user's own. */
function projectPrompts(folder: string, warn: Warn): Supplied[] {
  const root = nearestWith('.git', folder) ?? nearestWith('.belay', folder) ?? folder;
  const home = existsSync(homedir()) ? realpathSync(homedir()) : undefined;
  const levels = upwardsFrom(folder).filter((each) => isWithin(root, each) && each !== home);
  const folders = (names: string[]): string[] =>
    levels.toReversed().flatMap((each) => names.map((at) => join(each, at)));
  function mayRead(path: string): boolean {
    // An agent may read all of a skill's folder.
    const isInside = [path, dirname(path)].every((each) => isWithin(realpathSync(root), realpathSync(each)));
    if (!isInside) warn(`Not reading ${path}: it leads outside ${root}.`);
    return isInside;
  }
  function textOf(path: string): string | undefined {
    const target = realpathSync(path);
    return isWithin(realpathSync(root), target) ? readTextExactly(target) : undefined;
  }
  const skills = folders([...SKILL_FOLDERS, '.belay/skills']).flatMap(skillFilesIn);
  return [
    ...read('skill', skills.filter(mayRead), warn, textOf),
    ...folders(COMMAND_FOLDERS).flatMap((each) => commandsIn(each, { whose: 'project', mayRead, textOf, warn })),
  ];
}

interface Reading extends Pick<SuppliedCommand, 'whose'> {
  mayRead(path: string): boolean;
  textOf?: typeof readText;
  warn: Warn;
}

/** `above` has the names of the folders between this one and the `commands` folder. */
function commandsIn(folder: string, reading: Reading, above: string[] = []): SuppliedCommand[] {
  const { whose, mayRead, textOf = readText, warn } = reading;
  return namesIn(folder).flatMap((entry) => {
    const path = join(folder, entry);
    if (entry.startsWith('.') || entry === 'node_modules' || !existsSync(path)) return [];
    const parts = [...above, entry.replace(/\.md$/i, '').replace(/\s+/g, '-')];
    if (statSync(path).isDirectory()) {
      return parts.length < DEEPEST_COMMAND && mayRead(path) ? commandsIn(path, reading, parts) : [];
    }
    const text = /\.md$/i.test(entry) && mayRead(path) ? orWarn(warn, () => textOf(path)) : undefined;
    return text === undefined ? [] : [{ kind: 'command', path, text, name: parts.join(':'), whose } as const];
  });
}

const skillFilesIn = (folder: string): string[] =>
  namesIn(folder)
    .map((name) => join(folder, name))
    .map((skill) => join(skill, among(namesIn(skill), 'SKILL.md') ?? 'SKILL.md'))
    .filter((path) => existsSync(path));

const read = (kind: Kind, paths: string[], warn: Warn, textOf = readText): Supplied[] =>
  paths.flatMap((path) => {
    const text = orWarn(warn, () => textOf(path));
    return text === undefined ? [] : [{ kind, path, text }];
  });
