// What an agent's settings files say of Belay's hooks.
import * as z from 'zod';
import { hashOf } from '../../core/hash.ts';
import { parseJsonc } from '../jsonc.ts';
import { readText } from '../text-file.ts';
import { orWarn } from '../warning.ts';
import type { Agent, Moment } from './agents.ts';

export interface InstalledHook {
  moment: Moment;
  command: string;
  /** The words of the command that start Belay. */
  program: string;
  seconds: number;
}

const OWN_COMMAND = /^((?:.*[\s/])?belay(?:\.js)?['"]?) hook (?:start|stop|reload) (?:claude|codex|cursor|gemini)\b/;
/** In an agent's `env`, these decide whether a hook starts and which state it finds. */
const DECIDING_VARIABLE = /^(PATH|HOME|NODE_OPTIONS|(BELAY|XDG)_\w+|\w*HOOK\w*)$/;

export const isOwnCommand = (command: unknown): command is string =>
  typeof command === 'string' && OWN_COMMAND.test(command);

type Fields = Record<string, unknown>;

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value ? (value as Fields) : {});
const itemsOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsOf) : []);

export const parseSettings = (text: string, path: string): Fields => parseJsonc(text, path, z.looseObject({}));

export const readSettings = (path: string): Fields => parseSettings(readText(path) ?? '', path);

/** An event's list holds hooks, or else groups of them. */
const ownEntries = ({ hooks }: Fields, event: string): Fields[] =>
  itemsOf(fieldsOf(hooks)[event])
    .flatMap((item) => (item.hooks ? itemsOf(item.hooks) : [item]))
    .filter(({ command }) => isOwnCommand(command));

export const hooksIn = (agent: Agent, settings: Fields): InstalledHook[] =>
  Object.entries(agent.events).flatMap(([moment, event]) =>
    ownEntries(settings, event).map(({ command, timeout }) => ({
      moment: moment as Moment,
      command: String(command),
      program: OWN_COMMAND.exec(String(command))?.[1] ?? '',
      seconds: typeof timeout === 'number' ? (timeout * agent.timeoutUnit) / 1000 : agent.usualTimeout,
    })),
  );

/** Belay's hooks in a file. An agent takes none from a file that it cannot read. */
export const hooksAt = (agent: Agent, path: string): InstalledHook[] =>
  hooksIn(agent, orWarn(ignore, () => readSettings(path)) ?? {});

/** The setting that keeps the agent from running Belay's hooks, if there is one. */
export function switchedOffBy(settings: Fields): string | undefined {
  const { enabled, disabled } = fieldsOf(settings.hooksConfig);
  if (settings.disableAllHooks === true) return 'disableAllHooks';
  if (enabled === false) return 'hooksConfig.enabled';
  return Array.isArray(disabled) && disabled.some(isOwnCommand) ? 'hooksConfig.disabled' : undefined;
}

/** A hash of all in a settings file that bears on Belay's hooks. Agents write other things there all the time. */
export function hookFingerprint(agent: Agent, path: string): string {
  const settings = orWarn(ignore, () => readSettings(path));
  if (!settings) return 'unreadable';
  const entries = Object.values(agent.events).map((event) => ownEntries(settings, event));
  const variables = Object.entries(fieldsOf(settings.env)).filter(([name]) => DECIDING_VARIABLE.test(name));
  return hashOf(JSON.stringify([entries, switchedOffBy(settings), variables]));
}

export const configFingerprint = (path: string): string => hashOf(orWarn(ignore, () => readText(path) ?? '') ?? '\0');

const ignore = (): void => {};
