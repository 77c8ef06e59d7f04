// Wires an agent CLI into a run: its sandbox, its home, and what it may do.
import { mkdirSync } from 'node:fs';
import { usersConfig } from '../config/config.ts';
import { among } from '../config/folders.ts';
import type { Surroundings } from '../config/host.ts';
import { type Confinement, confinementFrom } from '../config/sandbox-settings.ts';
import { agentHome, scratchFolder, treesFolder, workspaceFolder } from '../config/state-folder.ts';
import type { Backend, Turn } from '../core/backend.ts';
import { ProviderError, UsageError } from '../core/errors.ts';
import type { Sandbox } from '../core/sandbox.ts';
import type { LiveRun } from '../execution/live-run.ts';
import type { Settings } from '../execution/settings.ts';
import { openTrees } from '../git/trees.ts';
import {
  type Agent,
  borrowedLogin,
  cliOf,
  keptLogin,
  loginTokens,
  openAgent,
  type Site,
} from '../models/agents/agent.ts';
import { agentBackend } from '../models/agents/backend.ts';
import type { Access } from '../models/agents/cli.ts';
import { isAgent } from '../models/backends.ts';
import type { Route } from '../models/route.ts';
import type { SandboxName } from '../sandbox/open.ts';
import { requireSandbox } from '../workspace/sandboxes.ts';
import { secretFilesOf, snapshotUsersFolder } from '../workspace/secret-files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { watchSecretFiles } from './cli-secrets.ts';

/** Consent is read from the config as it is now, so that a paused run can be given it, and it can be taken back. */
function siteOf(around: Surroundings, route: Route): Omit<Site, 'sandbox'> {
  const { env, apiKey, places } = around;
  const mayExpose =
    !cliOf(route).api && among(usersConfig(places).exposeCredentials ?? [], route.backend) !== undefined;
  return { env, apiKey, mayExpose, home: agentHome(around, route.backend), scratch: scratchFolder(around) };
}

const agentOn = (around: Surroundings, route: Route, sandbox: Sandbox): Agent =>
  openAgent(route, { ...siteOf(around, route), sandbox });

/** A credential that cannot be relayed enters a project's sandbox only with the user's consent. */
function requireConsent({ places }: Surroundings, agent: Agent): void {
  const { cli, key, route, sandbox, mayExpose } = agent;
  if (cli.api || mayExpose || !sandbox.confined || !(key || keptLogin(agent))) return;
  throw new UsageError(
    `${route.backend} was not started. Belay cannot hide ${key ? `the key from ${key.source}` : 'its login'} from the ` +
      "commands that it runs, such as the project's tests. " +
      `To accept that, put "exposeCredentials": ${JSON.stringify([route.backend])} in ${places.configFile}.`,
  );
}

/** Calls `use` with an agent CLI that belongs to no run, in the sandbox that a run would have. */
export async function withAgent<Result>(
  around: Surroundings,
  route: Route,
  chosen: { config: Parameters<typeof confinementFrom>[0]; sandbox: SandboxName | undefined },
  use: (agent: Agent) => Promise<Result>,
): Promise<Result> {
  mkdirSync(around.places.state, { recursive: true, mode: 0o700 });
  const sandbox = await requireSandbox(around, confinementFrom(chosen.config, chosen.sandbox));
  try {
    return await use(agentOn(around, route, sandbox));
  } finally {
    await sandbox.close?.();
  }
}

/** Tries the user's own login with the CLI's login check and the smallest real turn, where a route would borrow it. */
export async function tryOwnLogin(
  around: Surroundings,
  route: Route,
  { name, image, limits }: Confinement,
): Promise<void> {
  if (!borrowedLogin(route, siteOf(around, route))) return;
  const { tryTurn } = await import('../models/agents/inquiries.ts');
  await withAgent(around, route, { config: { image, limits }, sandbox: name }, tryTurn);
}

export const cliBackend =
  (live: LiveRun, route: Route, workspace: Workspace): Backend =>
  async (turn) => {
    const { host, settings } = live;
    const sandbox = await workspace.sandbox();
    if (!sandbox.confined && settings.sandbox.name !== 'none') {
      throw new UsageError(
        `${route.backend} cannot ask before it runs a command, so it needs a sandbox. ` +
          'See `belay doctor`, or resume with --sandbox none.',
      );
    }
    const agent = agentOn(host, route, sandbox);
    requireConsent(host, agent);
    const access = await accessFor(agent, settings, turn);
    const { root, env } = workspace;
    const secretFiles = secretFilesOf(live, workspace);
    const watch = secretFiles && (() => watchSecretFiles(live, secretFiles, { root, agent, access }));
    const mounts = workspace.mounts.map((mount) => ({ ...mount, writable: mount.writable && access !== 'read' }));
    // A task checks its own workspace, and in a sandbox a change to the user's folder can only be the user's.
    const isExposed = access === 'read' && !sandbox.confined && root !== workspaceFolder(host, live.id);
    const check = isExposed ? await unchanged(live, root, route) : undefined;
    return agentBackend({ agent, access, place: { root, mounts, env }, redact: host.redact, watch, check })(turn);
  };

/** An agent CLI cannot stop for an approval, so it may do only what its role's tools could do without one. */
async function accessFor({ cli, route }: Agent, { policy }: Settings, { run, toolbox }: Turn): Promise<Access> {
  const has = (tool: string): boolean => toolbox.specs.some(({ name }) => name === tool);
  const tell = async (text: string): Promise<void> => {
    const isNew = !run.journal.all('notice').some((notice) => notice.text === text);
    if (isNew) await run.journal.append({ type: 'notice', text });
  };
  if (!has('write')) return 'read';
  if (policy.autoAccept === 'sandbox' && has('run')) {
    if (policy.deniedCommands.length > 0) await tell(`deniedCommands does not hold for what ${route.backend} runs.`);
    return 'full';
  }
  const mayEdit = cli.editsWithoutCommands && ['all', 'sandbox'].includes(policy.autoAccept);
  await tell(
    `${route.backend} cannot ask first, so it may only read${mayEdit ? ' and edit' : ''}. ` +
      'With --auto-accept sandbox it may change files and run commands.',
  );
  return mayEdit ? 'edit' : 'read';
}

async function unchanged({ host }: LiveRun, folder: string, { backend }: Route): Promise<() => Promise<void>> {
  const trees = await openTrees(treesFolder(host, folder));
  const snapshot = (): Promise<string> => snapshotUsersFolder(host, trees, folder);
  const before = await snapshot();
  return async () => {
    if ((await snapshot()) === before) return;
    throw new ProviderError(
      `Files in ${folder} changed while ${backend} was only to read. Look them over, then resume.`,
    );
  };
}

/** The credentials of every CLI that a run has been routed to. */
export function agentSecrets({ host, run, settings }: LiveRun): string[] {
  const earlier = [...run.journal.all('created'), ...run.journal.all('configured')].map((entry) => entry.settings);
  return credentialsOf(host, [...earlier, settings] as Settings[]);
}

export function credentialsOf(host: Surroundings, settings: readonly Settings[]): string[] {
  const routes = settings.flatMap((each) => Object.values(each.routes));
  return routes.filter(isAgent).flatMap((route) => {
    const { key } = route;
    const value = key?.from === 'variable' ? host.env[key.name] : key?.from === 'flag' && host.apiKey;
    const site = siteOf(host, route);
    return [value || '', ...loginTokens(cliOf(route), site.home, borrowedLogin(route, site))];
  });
}
