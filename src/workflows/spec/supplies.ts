// What Belay, the user and the project have for a spec to refer to.
import { mcpServersFor, openExtensions } from '../../agent/extensions.ts';
import type { Config } from '../../config/config.ts';
import type { Surroundings } from '../../config/host.ts';
import type { Skill } from '../../config/skills.ts';
import { enabled, type Spec, type SpecSkill } from '../../config/spec.ts';
import type { Warn } from '../../config/warning.ts';
import type { Mount } from '../../core/sandbox.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import type { OutsideTool } from '../../tools/outside.ts';
import { builtIn } from '../../tools/toolbox.ts';
import { declarationOf, GROUP_NAMES, isOfServer, type ToolsOnOffer } from './declared.ts';
import { OWN_TOOL_NAMES, ownTools } from './own-tools.ts';

export interface Supplies {
  /** Those that the spec enables. */
  tools: OutsideTool[];
  /** Undefined where it is not installed. */
  skill(declared: SpecSkill): Skill | undefined;
  mounts: Mount[];
  close(): Promise<void>;
}

const BUILT_IN = {
  ls: 'read',
  read: 'read',
  grep: 'read',
  glob: 'read',
  write: 'change',
  edit: 'change',
  run: 'change',
} as const;

/** The config with the spec's network policy. A spec names no hosts, so an allowlist is the user's own. */
export function underPolicy({ runtime }: Spec, config: Config): Config {
  const { network } = runtime.sandbox;
  const isEmpty = network === 'allowlist' && !config.allowedHosts?.length;
  return { ...config, network: isEmpty ? 'none' : network };
}

interface Site {
  around: Surroundings;
  folder: string;
  config: Config;
  warn: Warn;
  live(): LiveRun;
}

/** Starts no MCP server, so it is quick enough for an editor that checks as one types. */
export async function toolsOnOffer(around: Surroundings, folder: string, config: Config): Promise<ToolsOnOffer> {
  const quiet = (): void => {};
  const extensions = await openExtensions(around, folder, config, quiet, () => false);
  const custom = (await extensions.everyTool()).filter(({ kind }) => kind === 'custom').map(({ name }) => name);
  const servers = Object.entries(mcpServersFor(around, folder, config, quiet)).filter(([, { disabled }]) => !disabled);
  const ours = [...GROUP_NAMES, ...Object.keys(BUILT_IN), ...OWN_TOOL_NAMES, 'web.fetch', 'web.search'];
  return { names: [...ours, ...custom], servers: servers.map(([name]) => name) };
}

/** Starts only the MCP servers that the spec has a tool of. */
export async function openSupplies(spec: Spec, { around, folder, config, warn, live }: Site): Promise<Supplies> {
  const isWanted = (server: string): boolean => enabled(spec.tools).some((tool) => isOfServer(tool, server));
  const extensions = await openExtensions(around, folder, underPolicy(spec, config), warn, isWanted);
  const tools = [
    ...Object.entries(BUILT_IN).map(([name, access]) => ({ name, access, tool: builtIn(name) })),
    ...(await extensions.everyTool()).filter(({ name }) => name !== 'invoke_skill'),
    ...ownTools(spec, live),
  ];
  const installed = (name: string): Skill | undefined =>
    extensions.skills.find((each) => each.name.toLowerCase() === name.toLowerCase());
  const folders = enabled(spec.skills).map(({ name, source }) => source !== 'inline' && installed(name)?.folder);

  return {
    // The user's own tool takes the place of ours, such as a tests.run that knows their project better.
    tools: tools.filter(
      ({ name }, at) => declarationOf(spec, name) && tools.findIndex((each) => each.name === name) === at,
    ),
    skill: ({ name }) => installed(name),
    mounts: extensions.mounts.filter(({ path }) => folders.includes(path)),
    close: extensions.close,
  };
}
