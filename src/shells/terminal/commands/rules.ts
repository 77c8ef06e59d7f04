import { type CommandList, saveCommands } from '../../../config/save-config.ts';
import { UsageError } from '../../../core/errors.ts';
import { withRules } from '../../../runs/chats.ts';
import { type Line, toned } from '../../../stdio/screen.ts';
import { LAUNCHERS, SAFE_PROGRAMS } from '../../../tools/commands/programs.ts';
import { builtInRules } from '../../../tools/commands/safe.ts';
import type { Controller } from '../controller.ts';
import { shortPath } from '../lines.ts';
import { type Command, oneOf, split } from './command.ts';
import { shown } from './setting.ts';

const ACTIONS = {
  add: ['safeCommands', 'add'],
  rm: ['safeCommands', 'remove'],
  deny: ['deniedCommands', 'add'],
  undeny: ['deniedCommands', 'remove'],
  reset: ['safeCommands', 'empty'],
  resetdeny: ['deniedCommands', 'empty'],
} as const satisfies Record<string, [CommandList, string]>;

const WORDS = ['list', ...(Object.keys(ACTIONS) as (keyof typeof ACTIONS)[])] as const;

export const RULES: Command = {
  usage: 'command [ACTION]',
  summary: 'list, add, rm, deny, undeny, reset, resetdeny',
  options: WORDS,
  async run(controller, argument) {
    const [typed, rest] = split(argument);
    const word = oneOf(typed || 'list', WORDS);
    if (word === 'list') return controller.say(ruleLines(controller));

    const [key, action] = ACTIONS[word];
    const prefix = rest.replace(/^(["'`])(.*)\1$/, '$2').replace(/\s+/g, ' ');
    if (!prefix && action !== 'empty')
      throw new UsageError(`Give the start of a command, as in /command ${word} npm test.`);
    if (word === 'add' && LAUNCHERS.has(prefix))
      throw new UsageError(`${prefix} can start any program. Give more of the command.`);

    const { host, session } = controller;
    await saveCommands(host.places.configFile, key, (list) => {
      if (key === 'safeCommands' && SAFE_PROGRAMS.has(prefix)) {
        const others = list.filter((each) => each !== prefix && each !== `!${prefix}`);
        if (action !== 'empty') return action === 'add' ? others : [...others, `!${prefix}`];
      }
      if (action === 'remove' && !list.includes(prefix)) {
        throw new UsageError(
          `Your config's ${key} does not list "${prefix}". A project's rules are in its .belay/config.json.`,
        );
      }
      return { add: [...list, prefix], remove: list.filter((each) => each !== prefix), empty: [] }[action];
    });
    await session.configure(withRules(session.settings, controller.config()));
    controller.say(ruleLines(controller).slice(SAFE_PROGRAMS.has(prefix) ? 0 : 1));
  },
};

export function ruleLines({ session, host }: Controller): Line[] {
  const { safeCommands, deniedCommands } = session.settings.policy;
  return [
    [toned('strong', 'Safe, built in: '), shown(builtInRules(safeCommands).map(([prefix]) => prefix))],
    [toned('strong', 'Always allowed: '), shown([...new Set(safeCommands)].filter((entry) => !entry.startsWith('!')))],
    [toned('strong', 'Always asked:   '), shown([...new Set(deniedCommands)])],
    [toned('faint', `Yours are in ${shortPath(host.places.configFile)}.`)],
  ];
}
