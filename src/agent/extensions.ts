// All that the user and the project add to a chat. The code for each kind is loaded only where there is any of it.
import { resolve } from 'node:path';
import type { Config } from '../config/config.ts';
import type { Surroundings } from '../config/host.ts';
import { findInstructions, type InstructionFile, instructionNames, instructionText } from '../config/instructions.ts';
import { parseMcpServers } from '../config/mcp-servers.ts';
import { secretAmong } from '../config/secret-files.ts';
import type { Skill } from '../config/skills.ts';
import { projectFiles, type Supplied, usersFiles } from '../config/supplied.ts';
import { isTrusted, trust } from '../config/trust.ts';
import { orWarn, type Warn } from '../config/warning.ts';
import type { Mount } from '../core/sandbox.ts';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { invokeSkill } from '../tools/invoke-skill.ts';
import type { Logins } from '../tools/mcp/logins.ts';
import type { McpHost, McpServers } from '../tools/mcp/servers.ts';
import type { OutsideTool } from '../tools/outside.ts';
import { webTools } from '../tools/web/web.ts';

export interface Extensions {
  instructionFiles: InstructionFile[];
  /** To follow a role's own instructions, in at most about `room` characters. Empty where there are none. */
  instructions(room?: number): string;
  /** `skillText` gives what the model is told when the user activates one. */
  skills: Skill[];
  /** To add to the workspace's mounts, so that commands can run the scripts of skills that lie outside it. */
  mounts: Mount[];
  /** For `ToolContext.tools`. Always the same; the first call may wait a moment for MCP servers. */
  tools(): Promise<OutsideTool[]>;
  /** The same, but each by itself however many there are, and however long their servers take. */
  everyTool(): Promise<OutsideTool[]>;
  /** Ends the MCP servers, which otherwise keep this process alive. */
  close(): Promise<void>;
}

/** What a project supplies and the user has not trusted yet, its config included. Ask before loading the config. */
export const awaitingTrust = ({ places }: Surroundings, folder: string): Supplied[] =>
  projectFiles(places, folder, () => {}).filter((file) => !isTrusted(places, file));

/** Trusts the files as they were shown, whatever they hold by now. */
export function grantTrust({ places }: Surroundings, files: readonly Supplied[]): void {
  for (const file of files) trust(places, file);
}

/** Leaves out, with a warning, whatever is broken or awaits trust. */
export async function openExtensions(
  around: Surroundings,
  folder: string,
  config: Config,
  tell: Warn,
  wantsServer: (name: string) => boolean = () => true,
): Promise<Extensions> {
  const { env, redact } = around;
  const warn: Warn = (text) => tell(redact(text));
  const files = [...usersFiles(around.places, env, warn), ...trustedFiles(around, folder, warn)];
  const filesOf = (kind: Supplied['kind']): Supplied[] => files.filter((file) => file.kind === kind);

  const instructionFiles = await instructionFilesIn(folder, config, env, warn);
  const skills = await skillsIn(filesOf('skill'), warn);
  const invocable = skills.filter((skill) => skill.modelInvocable);
  const own: OutsideTool[] = [
    ...Object.entries(webTools(config, env)).map(([name, tool]) => ({ name, tool, access: 'web' }) as const),
    ...(invocable.length > 0 ? [{ name: 'invoke_skill', tool: invokeSkill(invocable), access: 'read' } as const] : []),
    ...(await customToolsIn(filesOf('custom tools'), warn)),
  ];
  const mcp = await mcpServersIn(
    filesOf('MCP servers'),
    config,
    { folder, env, warn, logins: loginsOf(around) },
    wantsServer,
  );
  const withOwn = (served: OutsideTool[] = []): OutsideTool[] => [
    ...own,
    ...served.filter(({ name }) => !own.some((each) => each.name === name)),
  ];
  const isApart = (path: string): boolean => !isWithin(folder, path) && !isWithin(path, folder);

  return {
    instructionFiles,
    instructions: (room) => instructionText(instructionFiles, room),
    skills,
    mounts: skills.filter((skill) => isApart(skill.folder)).map((skill) => ({ path: skill.folder, writable: false })),
    tools: async () => withOwn(await mcp?.tools),
    everyTool: async () => withOwn(await mcp?.everyTool()),
    close: async () => mcp?.close(),
  };
}

/** A repository chooses these names, and any link among them, so none may bring a secret file into the prompt. */
async function instructionFilesIn(
  folder: string,
  config: Config,
  env: NodeJS.ProcessEnv,
  warn: Warn,
): Promise<InstructionFile[]> {
  const found = findInstructions(folder, instructionNames(config, env), warn);
  const pathsOf = ({ name }: InstructionFile): string[] => [resolve(folder, name), realPathOf(resolve(folder, name))];
  const secret = await secretAmong(folder, found.flatMap(pathsOf), config.secretFiles);
  return found.filter((file) => {
    const isSecret = pathsOf(file).some((path) => secret.includes(path));
    if (isSecret) warn(`Not reading ${file.name} as instructions: it is a secret file.`);
    return !isSecret;
  });
}

function trustedFiles({ places }: Surroundings, folder: string, warn: Warn): Supplied[] {
  // Loading the config has dealt with that file, and said so.
  const files = projectFiles(places, folder, warn).filter(({ kind }) => kind !== 'config');
  const trusted = files.filter((file) => isTrusted(places, file));
  const kinds = new Set(
    files.filter((file) => !trusted.includes(file)).map(({ kind }) => kind.replace('skill', 'skills')),
  );
  if (kinds.size > 0) warn(`Ignoring this project's ${[...kinds].join(', ')} until you run \`belay trust\` in it.`);
  return trusted;
}

const skillsIn = async (files: Supplied[], warn: Warn): Promise<Skill[]> =>
  files.length === 0 ? [] : (await import('../config/skills.ts')).parseSkills(files, warn);

const customToolsIn = async (files: Supplied[], warn: Warn): Promise<OutsideTool[]> =>
  files.length === 0 ? [] : (await import('../tools/custom/load.ts')).loadCustomTools(files, warn);

export const loginsOf = ({ places, concealValues }: Surroundings): Logins => ({ state: places.state, concealValues });

type ServerSettings = NonNullable<Config['mcpServers']>;

const settingsIn = (files: Supplied[], config: Config, warn: Warn): ServerSettings =>
  Object.assign({}, ...files.map((file) => orWarn(warn, () => parseMcpServers(file))), config.mcpServers);

/** The settings of the MCP servers that a chat in this folder would have. */
export function mcpServersFor(around: Surroundings, folder: string, config: Config, warn: Warn): ServerSettings {
  const files = trustedFiles(around, folder, warn).filter(({ kind }) => kind === 'MCP servers');
  return settingsIn(files, config, warn);
}

async function mcpServersIn(
  files: Supplied[],
  config: Config,
  host: McpHost,
  wants: (name: string) => boolean,
): Promise<McpServers | undefined> {
  const all = settingsIn(files, config, host.warn);
  const wanted = Object.entries(all).filter(([name, { disabled }]) => !disabled && wants(name));
  return wanted.length === 0 ? undefined : (await import('../tools/mcp/servers.ts')).startServers(wanted, host);
}
