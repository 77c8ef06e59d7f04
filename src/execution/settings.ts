import type { Mode, RequiredProof } from '../config/choices.ts';
import type { Config } from '../config/config.ts';
import type { Stage } from '../config/model-settings.ts';
import { type Confinement, confinementFrom } from '../config/sandbox-settings.ts';
import { DEFAULT_MAX_ROUNDS } from '../config/untrusted.ts';
import type { VerifySettings } from '../config/verify-settings.ts';
import type { Limits } from '../core/backend.ts';
import type { Entry } from '../core/events.ts';
import { withUsualSplit } from '../models/choices.ts';
import type { Picker, Route } from '../models/route.ts';
import { chooseRoute, layerChoices, type ModelFlags } from '../models/routes.ts';
import type { SandboxName } from '../sandbox/open.ts';
import type { Verdict } from '../verify/receipt.ts';

type AutoAccept = NonNullable<Config['autoAccept']>;

/** How a run works. Fixed in its journal at the start, so that a later change of config does not alter it. */
export interface Settings {
  /** By stage; a chat has the one stage `chat`. */
  routes: Partial<Record<Stage | 'chat', Route>>;
  limits: Limits;
  sandbox: Confinement;
  policy: { autoAccept: AutoAccept; safeCommands: string[]; deniedCommands: string[]; allowedTools?: string[] };
  verify: VerifySettings;
  /** Globs that add to the usual secret files, or lift them. */
  secretFiles?: string[] | undefined;
  /** Verdicts that a task delivers without asking. */
  accept?: Verdict[] | undefined;
  /** The most fresh attempts at a task, where the user chose a number. */
  attempts?: number | undefined;
  /** Whether a model is asked for the config that would make the checks run, where they do not. */
  proposeChecks?: boolean | undefined;
  /** Set to commit without a signature, whatever the user's git config says. */
  unsignedCommits?: boolean | undefined;
  /** Absent unless a person has kept the run open as a chat. */
  chat?: ChatSettings | undefined;
}

/** All that decides a chat's instructions and tools. Only a change here has them worked out again. */
export interface ChatSettings {
  mode: Mode;
  autoCompact: boolean;
  /** Files whose content is part of the instructions, relative to the folder. */
  pins: string[];
  skills: string[];
  /** Goes up to have the same files read again. */
  revision: number;
}

export interface SettingFlags extends ModelFlags {
  maxRounds?: number | undefined;
  maxTokens?: number | undefined;
  maxCost?: number | undefined;
  sandbox?: SandboxName | undefined;
  autoAccept?: AutoAccept | undefined;
  verify?: string[] | undefined;
  require?: RequiredProof | undefined;
  /** Only `false` is a choice. It is `true` wherever `--no-proof` could have been given. */
  proof?: boolean | undefined;
  /** The same for `--no-verify`. */
  verifyTurns?: boolean | undefined;
  accept?: Verdict[] | undefined;
  attempts?: number | undefined;
  proposeChecks?: boolean | undefined;
}

export interface Sources {
  flags: SettingFlags;
  config: Config;
  env: NodeJS.ProcessEnv;
  /** Told of whatever was chosen for the user. */
  note(text: string): void;
  /** Where a person can be asked. */
  pick?: Picker | undefined;
  /** A choice of model that the flags outrank, and one that outranks them. */
  preferred?: ModelFlags | undefined;
  picked?: ModelFlags | undefined;
  /** The route of the stages that the router does not name, where that is settled already. */
  usual?: Route | undefined;
}

const DEFAULT_MAX_SUBAGENTS = 4;

export async function newSettings(stages: readonly (Stage | 'chat')[], given: Sources): Promise<Settings> {
  const { preferred, flags, picked } = given;
  const choice = (preferred ?? picked) && layerChoices([preferred, flags, picked], given.config, given.env);
  const sources = { ...given, flags: { ...flags, ...choice } };
  const config = withUsualSplit(sources, stages);
  const routes: Settings['routes'] = {};
  let { usual } = sources; // Chosen once, since that may mean asking servers.
  for (const stage of stages) {
    const isRouted = stage !== 'chat' && config.router?.[stage] !== undefined;
    if (!isRouted) usual ??= await chooseRoute(sources);
    routes[stage] = isRouted ? await chooseRoute({ ...sources, config, stage }) : usual;
  }
  return { ...settingsWithoutModel(sources.flags, config), routes };
}

/** All that a run needs which only checks another agent's work. */
export function settingsWithoutModel(flags: SettingFlags, config: Config): Settings {
  const { autoAccept = 'safe', safeCommands = [], deniedCommands = [] } = config;
  return withFlags(flags, {
    routes: {},
    limits: {
      maxRounds: config.maxRounds ?? DEFAULT_MAX_ROUNDS,
      maxSubagents: config.maxSubagents ?? DEFAULT_MAX_SUBAGENTS,
    },
    sandbox: confinementFrom(config),
    policy: { autoAccept, safeCommands, deniedCommands },
    verify: config.verify ?? {},
    secretFiles: config.secretFiles,
    attempts: config.attempts,
  });
}

/** A run's own settings, changed only where flags say so. */
export async function revisedSettings(settings: Settings, sources: Sources): Promise<Settings> {
  const routes: Settings['routes'] = {};
  for (const [stage, previous] of Object.entries(settings.routes) as [Stage | 'chat', Route][]) {
    routes[stage] = await chooseRoute({ ...sources, previous, stage: stage === 'chat' ? undefined : stage });
  }
  return withFlags(sources.flags, { ...settings, routes });
}

function withFlags(flags: SettingFlags, { limits, sandbox, policy, verify, ...others }: Settings): Settings {
  return {
    ...others,
    limits: {
      ...limits,
      maxRounds: flags.maxRounds ?? limits.maxRounds,
      maxTokens: flags.maxTokens ?? limits.maxTokens,
      maxCost: flags.maxCost ?? limits.maxCost,
    },
    sandbox: { ...sandbox, name: flags.sandbox ?? sandbox.name },
    policy: { ...policy, autoAccept: flags.autoAccept ?? policy.autoAccept },
    verify: verifyWithFlags(flags, verify),
    accept: flags.accept ?? others.accept,
    attempts: flags.attempts ?? others.attempts,
    proposeChecks: flags.proposeChecks ?? others.proposeChecks,
  };
}

export const verifyWithFlags = (flags: SettingFlags, verify: VerifySettings = {}): VerifySettings => ({
  ...verify,
  commands: flags.verify ?? verify.commands,
  require: flags.require ?? verify.require,
  proof: flags.proof === false ? false : verify.proof,
  turns: flags.verifyTurns === false ? false : verify.turns,
});

/** The settings that hold at the end of a journal. */
export const settingsIn = (entries: readonly Entry[]): Settings =>
  entries.findLast((entry) => entry.type === 'created' || entry.type === 'configured')?.settings as Settings;

/** Each route once, however many stages share it. */
export const distinctRoutes = ({ routes }: Settings): Route[] => [
  ...new Map(Object.values(routes).map((route) => [JSON.stringify(route), route])).values(),
];
