import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';

export interface Places {
  state: string;
  configFile: string;
  /** Holds the config file and its `.env`. */
  configFolder: string;
  /** Whether the user named the config file, which must then exist. */
  configNamed: boolean;
  /** A checkout of agent definitions, where a flag names one. */
  agentsRepo?: string | undefined;
  /** The project's folder where a flag names one, or else the folder that Belay was started in. */
  start?: string;
}

/** An XDG variable's folder, or its default under the home. The specification has relative paths ignored. */
export const xdgFolder = (value: string | undefined, fallback: string): string =>
  value && isAbsolute(value) ? value : join(homedir(), fallback);

export function findPlaces(
  flags: { stateDir?: string; config?: string; agentsRepo?: string; path?: string },
  env: NodeJS.ProcessEnv,
): Places {
  const xdg = (value: string | undefined, fallback: string): string => join(xdgFolder(value, fallback), 'belay');
  const configFile = resolve(flags.config ?? join(xdg(env.XDG_CONFIG_HOME, '.config'), 'config.json'));
  return {
    state: resolve(flags.stateDir || env.BELAY_STATE_DIR || xdg(env.XDG_STATE_HOME, '.local/state')),
    configFile,
    configFolder: dirname(configFile),
    configNamed: flags.config !== undefined,
    agentsRepo: flags.agentsRepo && resolve(flags.agentsRepo),
    start: resolve(flags.path ?? '.'),
  };
}
