// All that the user and the project add to a chat. The code for each kind is loaded only where there is any of it.
import type { CommandFile } from '../config/command-files.ts';
import type { Config } from '../config/config.ts';
import type { McpServerSettings } from '../config/extension-settings.ts';
import type { Surroundings } from '../config/host.ts';
import { isSecret } from '../config/instruction-sources.ts';
import { instructionText, openInstructions } from '../config/instructions.ts';
import { parseMcpServers, withVariables } from '../config/mcp-servers.ts';
import { untrustedScriptOf } from '../config/server-scripts.ts';
import type { Skill } from '../config/skills.ts';
import { isPrompt, projectFiles, type Supplied, usersFiles } from '../config/supplied.ts';
import { isTrusted, trust } from '../config/trust.ts';
import { orWarn, type Warn } from '../config/warning.ts';
import { once } from '../core/once.ts';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import type { Extensions } from '../tools/extensions.ts';
import { invokeSkill } from '../tools/invoke-skill.ts';
import type { Logins } from '../tools/mcp/logins.ts';
import type { McpHost, McpServers } from '../tools/mcp/servers.ts';
import type { OutsideTool } from '../tools/outside.ts';
import { webTools } from '../tools/web/web.ts';

/** What a project supplies and the user has not trusted yet, its config included. Ask before loading the config. */
export const awaitingTrust = ({ places }: Surroundings, folder: string): Supplied[] =>
  projectFiles(places, folder, () => {}).filter((file) => !isTrusted(places, file));

/** Trusts the content that the person was shown, even if the files have changed since. */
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
  const theirs = await withoutSecretFiles(trustedFiles(around, folder, warn), folder, config, warn);
  const files = [...usersFiles(around.places, env, warn), ...theirs];
  const filesOf = (kind: Supplied['kind']): Supplied[] => files.filter((file) => file.kind === kind);

  const { files: instructionFiles, above } = await openInstructions({ around, folder, config, warn });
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
    (name, settings) => wantsServer(name) && isServerTrusted(around, folder, [name, settings], warn),
  );
  const withOwn = (served: OutsideTool[] = []): OutsideTool[] => [
    ...own,
    ...served.filter(({ name }) => !own.some((each) => each.name === name)),
  ];
  const isApart = (path: string): boolean => !isWithin(folder, path) && !isWithin(path, folder);

  return {
    instructionFiles,
    instructions: (room) => instructionText(instructionFiles, room),
    instructionsAbove: above,
    commands: once(() => commandFilesIn(files, warn)),
    hooks: config.hooks ? (await import('../config/hooks.ts')).loadHooks(around.places, folder) : [],
    skills,
    mounts: skills.filter((skill) => isApart(skill.folder)).map((skill) => ({ path: skill.folder, writable: false })),
    tools: async () => withOwn(await mcp?.tools),
    everyTool: async () => withOwn(await mcp?.everyTool()),
    close: async () => mcp?.close(),
  };
}

/** A repository chooses what its links lead to, so none may bring a secret file into a prompt. */
async function withoutSecretFiles(files: Supplied[], folder: string, config: Config, warn: Warn): Promise<Supplied[]> {
  const kept: Supplied[] = [];
  for (const file of files) {
    const { path } = file;
    if (isPrompt(file) && (await isSecret(folder, [path, realPathOf(path)], config.secretFiles))) {
      warn(`Not reading ${path}: it is a secret file.`);
    } else kept.push(file);
  }
  return kept;
}

function trustedFiles({ places }: Surroundings, folder: string, warn: Warn): Supplied[] {
  // Loading the config has dealt with that file, and starting a server deals with its script.
  const files = projectFiles(places, folder, warn).filter(({ kind }) => kind !== 'config' && kind !== 'server script');
  const trusted = files.filter((file) => isTrusted(places, file));
  const kinds = new Set(
    files.filter((file) => !trusted.includes(file)).map((file) => (isPrompt(file) ? `${file.kind}s` : file.kind)),
  );
  if (kinds.size > 0) warn(`Ignoring this project's ${[...kinds].join(', ')} until you run \`belay trust\` in it.`);
  return trusted;
}

const skillsIn = async (files: Supplied[], warn: Warn): Promise<Skill[]> =>
  files.length === 0 ? [] : (await import('../config/skills.ts')).parseSkills(files, warn);

async function commandFilesIn(all: Supplied[], warn: Warn): Promise<CommandFile[]> {
  const files = all.filter((file) => file.kind === 'command');
  return files.length === 0 ? [] : (await import('../config/command-files.ts')).parseCommandFiles(files, warn);
}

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

function isServerTrusted(
  { places, env }: Surroundings,
  folder: string,
  [name, settings]: [string, McpServerSettings],
  warn: Warn,
): boolean {
  // An entry that cannot be filled in does not start either, and says why then.
  const script = orWarn(
    () => {},
    () => untrustedScriptOf(places, folder, withVariables(settings, env)),
  );
  const fix = `Look it over, and run \`belay trust\` in ${folder}.`;
  if (script)
    warn(`The MCP server ${name} did not start: ${script} has changed, and would run outside the sandbox. ${fix}`);
  return !script;
}

async function mcpServersIn(
  files: Supplied[],
  config: Config,
  host: McpHost,
  wants: (name: string, settings: McpServerSettings) => boolean,
): Promise<McpServers | undefined> {
  const all = settingsIn(files, config, host.warn);
  const wanted = Object.entries(all).filter(([name, settings]) => !settings.disabled && wants(name, settings));
  return wanted.length === 0 ? undefined : (await import('../tools/mcp/servers.ts')).startServers(wanted, host);
}
