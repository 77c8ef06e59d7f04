import { type Config, effectiveSettings } from '../../../config/config.ts';
import { saveConfig } from '../../../config/save-config.ts';
import type { Controller } from '../controller.ts';
import { shortPath } from '../lines.ts';
import { type Command, oneOf } from './command.ts';

interface Setting<Value> extends Omit<Command, 'run'> {
  /** Gets the empty text only for a switch. */
  parse(typed: string, now: Value): Value;
  get(controller: Controller): Value;
  set(controller: Controller, value: Value): Promise<void> | void;
}

export function shown(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (Array.isArray(value)) return value.join(', ') || 'none';
  return typeof value === 'object' ? JSON.stringify(value) : String(value ?? 'default');
}

/** A command that shows one setting, or changes it both in this chat and in the user's config. */
export function setting<Value>(key: keyof Config, { parse, get, set, ...command }: Setting<Value>): Command {
  return {
    ...command,
    async run(controller, typed) {
      const now = get(controller);
      if (!typed && typeof now !== 'boolean') return controller.say(`${key} is ${shown(now)}.`);
      const { places } = controller.host;
      const value = parse(typed, now);
      await saveConfig(places.configFile, { [key]: value });
      await set(controller, value);
      const { source } = effectiveSettings(places, controller.session.folder).find((each) => each.key === key) ?? {};
      const caveat = source === 'project' ? " In a new chat here, the project's config overrides it." : '';
      controller.say(`${key} is now ${shown(value)}, and saved in ${shortPath(places.configFile)}.${caveat}`);
    },
  };
}

/** For a setting that the bare command flips. */
export const SWITCH = {
  options: ['on', 'off'],
  parse: (typed: string, now: boolean): boolean => (typed ? oneOf(typed, ['on', 'off']) === 'on' : !now),
};
