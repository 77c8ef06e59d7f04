// The hooks in Claude Code's settings.json.
import { isDeepStrictEqual } from 'node:util';
import { parseConfig } from '../../config/config.ts';
import { type HookSettings, hookSettings } from '../../config/extension-settings.ts';
import { fold, parseJsonc } from '../../config/jsonc.ts';
import { saveConfig } from '../../config/save-config.ts';
import { readText } from '../../config/text-file.ts';
import type { ProjectFile } from '../../config/trust.ts';
import { oneLine } from '../../core/clip.ts';
import { UsageError } from '../../core/errors.ts';
import { Fields, jsonFields } from './conversion.ts';
import { hasComments, type Merged } from './merge.ts';

type Event = keyof HookSettings;
type Group = NonNullable<HookSettings[Event]>[number];

/** Belay as that agent's stop hook. Here it would check each turn twice. */
const RUNS_BELAY = /(?<![\w.-])belay(-harness(@\S+)?|\.js)?["']?\s(.*\s)?(hook|verify)\b/;

/** Adds each hook that the config at `into` lacks. One that cannot be used costs only itself. */
export async function importHooks(into: string, theirs: ProjectFile, outcome: Merged): Promise<void> {
  const fields = jsonFields(theirs.text, theirs.path);
  const groups = new Fields(fields.take('hooks')).rest().flatMap(([name, list]) => groupsOf(name, list, outcome));
  const areOff = fields.take('disableAllHooks') === true;
  const others = fields.rest().map(([key]) => key);
  if (others.some((key) => key !== '$schema')) outcome.left.push(`${others.join(', ')}: only hooks are imported`);

  const text = readText(into) ?? '';
  const hooks = parseConfig(text, into).hooks ?? {};
  const objection =
    (areOff && 'disableAllHooks has turned it off') ||
    (hasComments(text, 'hooks') && 'your "hooks" has comments, so add it by hand');
  let isChanged = false;
  for (const [event, group] of groups) {
    const label = labelOf(event, group.hooks[0]?.command);
    // The user may have given it a timeout or a place of its own since.
    const isIt = ({ matcher, hooks: own }: Group): boolean =>
      own.some((hook) =>
        isDeepStrictEqual(
          [matcher || '', hook.command, hook.if],
          [group.matcher || '', group.hooks[0]?.command, group.hooks[0]?.if],
        ),
      );
    if (hooks[event]?.some(isIt)) outcome.present.push(label);
    else if (objection) outcome.left.push(`${label}: ${objection}`);
    else {
      hooks[event] = [...(hooks[event] ?? []), group];
      outcome.carried.push(label);
      isChanged = true;
    }
  }
  if (isChanged) await saveConfig(into, { hooks });
}

const labelOf = (event: string, command: unknown): string =>
  typeof command === 'string' ? `${event} hook \`${oneLine(command, 70)}\`` : `a ${event} hook`;

/** A group for each of an event's hooks that Belay can run. */
function groupsOf(name: string, list: unknown, { left }: Merged): [Event, Group][] {
  const event = hookSettings
    .unwrap()
    .keyof()
    .options.find((each) => fold(each) === fold(name));
  if (!event || !Array.isArray(list)) {
    left.push(`${name} hooks: ${event ? 'they are not a list' : 'Belay has no such event'}`);
    return [];
  }
  return list.flatMap((written) => {
    const group = new Fields(written);
    const matcher = group.take('matcher') || undefined;
    return [group.take('hooks')].flat().flatMap((hook): [Event, Group][] => {
      const fields = new Fields(hook);
      const usable = checked(event, { matcher, hooks: [hook] }, fields.take('type'));
      const command = fields.take('command');
      const objection =
        typeof usable === 'string' ? usable : RUNS_BELAY.test(String(command)) && 'it runs Belay itself';
      if (objection) left.push(`${labelOf(event, command)}: ${objection}`);
      return objection || typeof usable === 'string' ? [] : [[event, usable]];
    });
  });
}

/** The group as the config's schema spells it, or why that does not take it. */
function checked(event: Event, group: object, type: unknown): Group | string {
  if (typeof type === 'string' && fold(type) !== 'command') return `Belay has no hooks of the type ${type}`;
  try {
    return parseJsonc(JSON.stringify({ [event]: [group] }), '', hookSettings)[event]?.[0] as Group;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return error.message
      .split(/\n +/)
      .slice(1)
      .join('; ')
      .replace(/\w+\.0\.(hooks\.0(\.|: ))?/g, '');
  }
}
