import { STAGES } from '../config/choices.ts';
import { type Config, loadConfig } from '../config/config.ts';
import type { Host } from '../config/host.ts';
import { UsageError } from '../core/errors.ts';
import { distinctRoutes, newSettings, type SettingFlags, type Settings } from '../execution/settings.ts';
import { spelledOut } from '../models/choices.ts';
import { checkRoute, type ModelFlags } from '../models/routes.ts';
import { listProjects } from './projects.ts';

/** How the shell that serves tasks was started. */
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
}

/** A person's pick. What it leaves open follows the launch flags, then the project's settings, then the config. */
export type ModelPick = { backend?: string | undefined; model?: string | undefined };

/** The settings for a named task in a checkout. */
export async function taskSettings(
  host: Host,
  folder: string,
  launch: Launch,
  pick: ModelPick = {},
): Promise<Settings> {
  const { flags, note } = launch;
  const config = loadConfig(host.places, folder, note);
  // A task has a worktree of its own, where nothing needs asking but a denied command.
  const settingsWith = (preferred: ModelPick): Promise<Settings> => {
    const chosen = over(over(preferred, flags, config, host), pick, config, host);
    return newSettings(STAGES, { flags: { ...flags, ...chosen, autoAccept: 'sandbox' }, config, env: host.env, note });
  };
  const preferred = listProjects(host).find((project) => project.folder === folder)?.settings ?? {};
  const settings = await settingsWith(preferred).catch((error: unknown) => {
    if (!(error instanceof UsageError && preferred.backend) || pick.backend || flags.backend) throw error;
    note(`The project's preferred backend cannot be used, so the config's is. ${error.message}`);
    return settingsWith({});
  });

  for (const route of Object.values(settings.routes)) route.timeout = flags.agentTimeout ?? route.timeout;
  const verify = { ...settings.verify, timeout: flags.checkTimeout ?? settings.verify.timeout };
  if (flags.devShell?.folder === folder) verify.env = [...flags.devShell.env, ...(verify.env ?? [])];
  return { ...settings, verify, unsignedCommits: flags.unsignedCommits };
}

/** A model, an address or a key belongs to one backend, and must not follow a pick to another. */
function over(under: ModelFlags, { apiKey, ...layer }: ModelFlags, config: Config, { env }: Host): ModelFlags {
  const {
    url,
    model,
    backend = url && 'openai-compat',
  } = spelledOut(layer, config, env, under.backend ? under : config);
  if ((backend && backend !== under.backend) || url) return { backend, model, url, apiKey };
  return { ...under, model: model ?? under.model, apiKey: apiKey ?? under.apiKey };
}

/** Throws a `UserError` with the fix if one of the backends cannot answer. */
export async function checkBackends(host: Host, settings: Settings): Promise<void> {
  await Promise.all(distinctRoutes(settings).map((route) => checkRoute(route, host)));
}
