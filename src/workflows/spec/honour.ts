// Whether this machine can do what a spec says.
import type { Config } from '../../config/config.ts';
import type { Host } from '../../config/host.ts';
import { type Confinement, confinementFrom } from '../../config/sandbox-settings.ts';
import { enabled, type Spec } from '../../config/spec.ts';
import type { Warn } from '../../config/warning.ts';
import { messageOf, UsageError, UserError } from '../../core/errors.ts';
import { ENGINES, findEngine } from '../../sandbox/container/engine.ts';
import type { SandboxName } from '../../sandbox/open.ts';
import { requireSandbox } from '../../workspace/sandboxes.ts';
import { covers, declarationOf } from './declared.ts';
import { openSupplies, type Supplies, underPolicy } from './supplies.ts';

export interface Setting {
  around: Host;
  folder: string;
  config: Config;
  /** Chosen by flag, in place of the spec's. */
  sandbox?: SandboxName | undefined;
  /** False for the runbook, which follows no skill, runs no command and reaches no network. */
  usesModel: boolean;
  note: Warn;
}

const WEB = {
  web_search: 'Set web.searxngUrl in the config, or OLLAMA_API_KEY',
  web_fetch: 'Turn web.fetch on in the config',
};
const STRICTNESS = ['unrestricted', 'allowlist', 'none'];

/** Refuses, by name and all at once, whatever the spec asks for and would not get. */
export async function requireHonoured(spec: Spec, setting: Setting): Promise<void> {
  const live = (): never => {
    throw new Error('No tool is called while a spec is checked.');
  };
  const supplies = await openSupplies(spec, { ...setting, warn: setting.note, live });
  await supplies.close();
  const forModel = [
    ...lacks(spec, supplies),
    ...networkFaults(spec, setting),
    ...(await sandboxFaults(spec, setting, supplies)),
  ];
  const faults = [
    ...toolFaults(spec, supplies),
    ...runtimeFaults(spec, setting),
    ...(setting.usesModel ? forModel : []),
  ];
  if (faults.length > 0) refuse(spec, faults);
  for (const fault of forModel) setting.note(`A model could not run this spec here. ${fault}`);
}

/** The same for tools and skills alone, which may have gone since the run began. */
export function requireSupplied(spec: Spec, supplies: Supplies, usesModel: boolean): void {
  const faults = [...toolFaults(spec, supplies), ...(usesModel ? lacks(spec, supplies) : [])];
  if (faults.length > 0) refuse(spec, faults);
}

export function refuse({ name }: Spec, faults: readonly string[]): never {
  throw new UsageError([`Belay cannot honour the spec "${name}":`, ...faults.map((each) => `  ${each}`)].join('\n'));
}

function toolFaults(spec: Spec, { tools }: Supplies): string[] {
  const names = [...tools.map(({ name }) => name), ...Object.keys(WEB)];
  const unknown = enabled(spec.tools).filter((tool) => !names.some((name) => covers(tool, name)));
  // An MCP server need not say that a tool only reads. Such a call asks all the same, unless the config lets it through.
  const understated = tools
    .filter(({ access, kind }) => access === 'change' && kind !== 'mcp')
    .flatMap(({ name }) => declarationOf(spec, name) ?? [])
    .filter(({ risk }) => risk === 'read');
  return [
    ...unknown.map(({ name }) => `tools: nothing provides ${name}. Add it as a custom or MCP tool, or disable it.`),
    ...new Set(understated.map(({ name }) => `tools: ${name} can change things, so its risk cannot be "read".`)),
  ];
}

/** What Belay can use, and the user has not set up. */
function lacks(spec: Spec, supplies: Supplies): string[] {
  const web = Object.entries(WEB).flatMap(([name, fix]) => {
    const declared = declarationOf(spec, name);
    const isMissing = declared && !supplies.tools.some((each) => covers(declared, each.name));
    return isMissing ? [`tools: ${declared.name} is not set up. ${fix}.`] : [];
  });
  const skills = enabled(spec.skills)
    .filter((skill) => skill.source !== 'inline' && !supplies.skill(skill))
    .map(({ name, source }) => {
      const where = source === 'git' ? "the project's .agents/skills, and run `belay trust`" : '~/.agents/skills';
      return `skills: ${name} is not installed. Put its folder in ${where}.`;
    });
  return [...web, ...skills];
}

function runtimeFaults({ runtime: { sandbox, storage } }: Spec, { around }: Setting): string[] {
  const isPostgres = around.store.sharing !== undefined;
  const faults = [
    sandbox.provider === 'daytona' && 'runtime.sandbox.provider: Belay has no daytona sandbox. Use local or container.',
    storage === 'postgres' && !isPostgres && 'runtime.storage: postgres needs BELAY_DATABASE_URL.',
    storage === 'sqlite' && isPostgres && 'runtime.storage: it is sqlite, but BELAY_DATABASE_URL selects PostgreSQL.',
  ];
  return faults.filter((fault) => fault !== false);
}

function networkFaults(spec: Spec, { config }: Setting): string[] {
  const { network } = spec.runtime.sandbox;
  const users = config.network ?? (config.allowedHosts?.length ? 'allowlist' : 'unrestricted');
  if (STRICTNESS.indexOf(network) < STRICTNESS.indexOf(users)) {
    return [`runtime.sandbox.network: "${network}" is wider than the "${users}" of your config.`];
  }
  const web = network === 'none' ? Object.keys(WEB).flatMap((name) => declarationOf(spec, name) ?? []) : [];
  return web.map(({ name }) => `runtime.sandbox.network: it is "none", but ${name} is enabled.`);
}

async function sandboxFaults(spec: Spec, setting: Setting, { tools }: Supplies): Promise<string[]> {
  const runsCommands = tools.some(({ name, kind }) => kind === 'custom' || name === 'run' || name === 'tests_run');
  if (!runsCommands || !setting.usesModel) return [];
  try {
    await (await requireSandbox(setting.around, confinementOf(spec, setting))).close?.();
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [`runtime.sandbox: ${messageOf(error)}`];
  }
}

/** `local` is the sandbox that the user has configured. `container` is too, if that is one. */
export function confinementOf(spec: Spec, { around, config, sandbox }: Setting): Confinement {
  const engine =
    ENGINES.find((name) => name === config.sandbox) ?? ENGINES.find((name) => findEngine(name, around.env)) ?? 'docker';
  const asked = spec.runtime.sandbox.provider === 'container' ? engine : undefined;
  return confinementFrom(underPolicy(spec, config), sandbox ?? asked);
}
