import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { chatSettings } from './chat-settings.ts';
import { AUTO_ACCEPT_LEVELS } from './choices.ts';
import { deliverySettings } from './delivery-settings.ts';
import { extensionSettings } from './extension-settings.ts';
import { nearestWith } from './folders.ts';
import { parseJsonc } from './jsonc.ts';
import { modelSettings } from './model-settings.ts';
import type { Places } from './places.ts';
import { sandboxSettings } from './sandbox-settings.ts';
import { readText } from './text-file.ts';
import { isTrusted } from './trust.ts';
import { harmlessPart } from './untrusted.ts';
import { verifySettings } from './verify-settings.ts';
import type { Warn } from './warning.ts';

/** This schema and its parts are lazy, since building them would be a good part of each start. */
export const configSchema = z.lazy(() => {
  const prefixes = z.array(z.string().trim().min(1)).optional();
  return z.strictObject({
    $schema: z.string().optional(),
    ...modelSettings.unwrap().shape,
    ...sandboxSettings.unwrap().shape,
    ...chatSettings.unwrap().shape,
    exposeCredentials: z.array(z.string().trim().min(1)).optional(),
    maxRounds: z.int().positive().optional(),
    attempts: z.int().positive().optional(),
    maxSubagents: z.int().min(0).max(16).optional(),
    autoAccept: z.enum(AUTO_ACCEPT_LEVELS).optional(),
    safeCommands: prefixes,
    deniedCommands: prefixes,
    secretFiles: z
      .array(
        z
          .string()
          .trim()
          .regex(/[^!./]/, 'Give a glob, such as *.sqlite, or !.env.test to lift one'),
      )
      .optional(),
    verify: verifySettings.optional(),
    ...extensionSettings.unwrap().shape,
    ...deliverySettings.unwrap().shape,
  });
});

export type Config = z.infer<typeof configSchema>;

export const PROJECT_CONFIG = '.belay/config.json';

export interface ConfigFile {
  path: string;
  text: string;
  config: Config;
}

export const parseConfig = (text: string, path: string): Config => parseJsonc(text, path, configSchema);

function readConfig(path: string): ConfigFile | undefined {
  const text = readText(path);
  return text === undefined ? undefined : { path, text, config: parseConfig(text, path) };
}

/** The nearest `.belay/config.json`, in a folder or above it. */
export function projectConfig(folder: string): ConfigFile | undefined {
  const root = nearestWith(PROJECT_CONFIG, folder);
  return root === undefined ? undefined : readConfig(join(root, PROJECT_CONFIG));
}

/** The keys of a project's config that count only once it is trusted. */
export function grantsIn({ config }: ConfigFile): string[] {
  const harmless: Config = harmlessPart(config);
  return (Object.keys(config) as (keyof Config)[]).filter((key) => !isDeepStrictEqual(config[key], harmless[key]));
}

/** A project's config that is not the one in its folder, such as a base branch's. */
export interface GivenConfig {
  file: ConfigFile | undefined;
  /** Set where the user vouches for it without `belay trust`. */
  isTrusted?: boolean | undefined;
}

/** The user's config, and the project's as far as that is trusted. */
export function layers(
  places: Places,
  folder: string,
  warn: Warn,
  given?: GivenConfig,
): { user: Config; project?: Config } {
  const file = readConfig(places.configFile);
  if (!file && places.configNamed) throw new UsageError(`There is no config file ${places.configFile}.`);
  const user = file?.config ?? {};
  const project = given ? given.file : projectConfig(folder);
  if (!project || project.path === file?.path) return { user };

  const grants = grantsIn(project);
  if (grants.length > 0) {
    if (given?.isTrusted || isTrusted(places, project)) return { user, project: project.config };
    warn(`Ignoring ${grants.join(', ')} in ${project.path} until you trust it: run \`belay trust\` in that project.`);
  }
  return { user, project: harmlessPart(project.config, user) };
}

/** For the settings in which no project has a say. */
export const usersConfig = (places: Places): Config => readConfig(places.configFile)?.config ?? {};

/** The user's config, overlaid with the project's as far as that is trusted. */
export function loadConfig(places: Places, folder: string, warn: Warn, given?: GivenConfig): Config {
  const { user, project } = layers(places, folder, warn, given);
  return project ? overlay(user, project) : user;
}

export interface EffectiveSetting {
  key: string;
  /** `undefined` where neither file sets it. */
  value: unknown;
  /** The last layer with a say in it. Lists and maps also hold the user's entries. */
  source: 'default' | 'user' | 'project';
}

/** Every setting as it holds in a folder. */
export function effectiveSettings(places: Places, folder: string): EffectiveSetting[] {
  const { user, project = {} } = layers(places, folder, () => {});
  const config = overlay(user, project);
  const keys = configSchema
    .unwrap()
    .keyof()
    .options.filter((key) => key !== '$schema');
  return keys.map((key) => {
    const value = config[key];
    if (value === undefined || !(key in project || key in user)) return { key, value: undefined, source: 'default' };
    return { key, value, source: key in project ? 'project' : 'user' };
  });
}

const joined = (first?: string[], second?: string[]): string[] | undefined =>
  first && second ? [...first, ...second] : (first ?? second);

function overlay(user: Config, project: Config): Config {
  // An address or a key belongs to one backend, and must not follow the project to another.
  const movesBackend = project.backend !== undefined && project.backend !== user.backend;
  return {
    ...user,
    ...(movesBackend && { url: undefined, model: undefined }),
    ...((movesBackend || project.url !== undefined) && { apiKeyEnv: undefined }),
    ...project,
    backends: { ...user.backends, ...project.backends },
    router: { ...user.router, ...project.router },
    verify: { ...user.verify, ...project.verify },
    web: { ...user.web, ...project.web, allowedHosts: joined(user.web?.allowedHosts, project.web?.allowedHosts) },
    mcpServers: { ...user.mcpServers, ...project.mcpServers },
    hooks: project.hooks ?? user.hooks,
    secretFiles: joined(user.secretFiles, project.secretFiles),
    extraInstructionFiles: joined(user.extraInstructionFiles, project.extraInstructionFiles),
    safeCommands: [...(user.safeCommands ?? []), ...(project.safeCommands ?? [])],
    deniedCommands: [...(user.deniedCommands ?? []), ...(project.deniedCommands ?? [])],
  };
}
