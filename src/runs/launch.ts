import { STAGES } from '../config/choices.ts';
import { type Config, loadConfig } from '../config/config.ts';
import type { Host } from '../config/host.ts';
import { UsageError } from '../core/errors.ts';
import type { Found } from '../core/find.ts';
import { folderOf } from '../core/status.ts';
import type { Sources } from '../execution/settings.ts';
import {
  distinctRoutes,
  newSettings,
  revisedSettings,
  type SettingFlags,
  type Settings,
  settingsIn,
} from '../execution/settings.ts';
import { isAgent } from '../models/backends.ts';
import type { Picker } from '../models/route.ts';
import { checkRoute } from '../models/routes.ts';
import { requireSandbox } from '../workspace/sandboxes.ts';
import { listProjects } from './projects.ts';

/** How the shell that begins a run was started. */
export interface Launch {
  /** The timeouts are in seconds. */
  flags: SettingFlags & {
    agentTimeout?: number | undefined;
    checkTimeout?: number | undefined;
    unsignedCommits?: boolean | undefined;
    /** Variables for the checks of the project in one folder. */
    devShell?: { folder: string; env: string[] } | undefined;
  };
  /** Told of whatever was chosen for the user. */
  note(text: string): void;
  /** Set where a person can be asked which backend to use. */
  pick?: Picker | undefined;
}

/** A person's pick. What it leaves open follows the launch flags, then the project's settings, then the config. */
export type ModelPick = { backend?: string | undefined; model?: string | undefined };

/** The settings of any new task. It has a workspace of its own, where nothing needs asking but a denied command. */
export async function newTaskSettings(
  host: Host,
  config: Config,
  { flags, ...launch }: Launch,
  choices: Pick<Sources, 'preferred' | 'picked' | 'usual'> = {},
): Promise<Settings> {
  const sources = { ...launch, ...choices, config, env: host.env };
  const settings = await newSettings(STAGES, { ...sources, flags: { ...flags, autoAccept: 'sandbox' } });
  for (const route of Object.values(settings.routes)) route.timeout = flags.agentTimeout ?? route.timeout;
  const verify = { ...settings.verify, timeout: flags.checkTimeout ?? settings.verify.timeout };
  return { ...settings, verify, unsignedCommits: flags.unsignedCommits };
}

/** The same in a checkout that may be a project of the web workspace, with a model that the person prefers for it. */
export async function taskSettings(
  host: Host,
  folder: string,
  launch: Launch,
  picked: ModelPick = {},
): Promise<Settings> {
  const { flags, note } = launch;
  const config = loadConfig(host.places, folder, note);
  const preferred = listProjects(host).find((project) => project.folder === folder)?.settings;
  const settings = await newTaskSettings(host, config, launch, { preferred, picked }).catch((error: unknown) => {
    if (!(error instanceof UsageError && preferred?.backend) || picked.backend || flags.backend) throw error;
    note(`The project's preferred backend cannot be used, so the config's is. ${error.message}`);
    return newTaskSettings(host, config, launch, { picked });
  });
  if (flags.devShell?.folder === folder) settings.verify.env = [...flags.devShell.env, ...(settings.verify.env ?? [])];
  return settings;
}

/** A run's own settings, changed where the flags say so. */
export function settingsFor(host: Host, { flags, note }: Launch, { entries, status }: Found): Promise<Settings> {
  // The config matters only to a flag that names one of its backends.
  const config = flags.model ? loadConfig(host.places, folderOf(status), note) : {};
  return revisedSettings(settingsIn(entries), { flags, config, env: host.env, note });
}

/** For work on a repository, in which the project that the user happens to stand in has no say. */
export const usersConfig = (host: Host, note: Launch['note']): Config => loadConfig(host.places, '/', note);

/** Throws a `UserError` with the fix if one of the backends cannot answer. */
export async function checkBackends(host: Host, settings: Settings, note?: Launch['note']): Promise<void> {
  const routes = distinctRoutes(settings);
  await Promise.all(routes.map((route) => checkRoute(route, host, note)));
  for (const route of routes.filter(isAgent)) {
    await (await import('../agent/agent-cli.ts')).tryOwnLogin(host, route, settings.sandbox);
  }
}

/** Throws a `UserError` with the fix if the sandbox does not work. */
export async function checkSandbox(host: Host, settings: Settings): Promise<void> {
  await (await requireSandbox(host, settings.sandbox)).close?.();
}
