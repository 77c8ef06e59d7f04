// The one table of slash commands, which also makes /help and completion.
import type { CommandFile } from '../../../config/command-files.ts';
import { oneLine } from '../../../core/clip.ts';
import { UsageError } from '../../../core/errors.ts';
import { type Line, toned } from '../../../stdio/screen.ts';
import type { CommandReader, Controller } from '../controller.ts';
import { table } from '../lines.ts';
import { runOwnCommand } from '../own-command.ts';
import { CHATS } from './chats.ts';
import { type Command, split } from './command.ts';
import { CONTEXT } from './context.ts';
import { DIAGNOSIS } from './diagnosis.ts';
import { commandFiles, isCommandFile } from './files.ts';
import { MODEL } from './model.ts';
import { SETTINGS } from './settings.ts';
import { invokeSkill, SKILLS } from './skills.ts';
import { WORK } from './work.ts';

const KEYS = [
  ['Enter', 'send; while the agent works, steer its next step'],
  ['Ctrl+J, \\ Enter', 'a new line (also Shift+Enter or Alt+Enter)'],
  ['Esc, Ctrl+C', 'interrupt, keeping the conversation'],
  ['Tab', 'complete a command or a path'],
  ['@PATH', 'attach a file, or lines of it as @PATH:10-20'],
  ['!COMMAND', 'run it yourself, outside the sandbox'],
];

const GROUPS: Record<string, Command[]> = {
  Work: WORK,
  Chats: CHATS,
  'Mode and model': MODEL,
  Context: CONTEXT,
  Skills: SKILLS,
  Settings: SETTINGS,
  Other: [
    ...DIAGNOSIS,
    { usage: 'clear', summary: 'clear the screen; /new starts afresh', run: ({ chat }) => chat.transcript.clear() },
    {
      usage: 'help',
      summary: 'list the commands and keys',
      run: async (controller) => controller.say(help(await ownCommands(controller))),
    },
    {
      usage: 'exit',
      aliases: ['quit'],
      summary: 'leave; so does Ctrl+D',
      run: (controller) => void controller.emit('exit'),
    },
  ],
};

export const COMMANDS = Object.values(GROUPS).flat();

export const namesOf = ({ usage, aliases = [] }: Command): string[] => [split(usage)[0], ...aliases];

export const commandNamed = (name: string): Command | undefined =>
  COMMANDS.find((command) => namesOf(command).includes(name.toLowerCase()));

/** The user's and the project's command files. */
export const ownCommands = (controller: Controller): Promise<CommandFile[]> =>
  commandFiles(controller, (name) => commandNamed(name) !== undefined);

/** A message may well begin with a path, such as /etc/hosts. */
const isCommand = (line: string): boolean => /^\/[\w:-]+(\s|$)/.test(line);

export const commandIn: CommandReader = (line) => {
  if (line.startsWith('!')) return (controller) => runOwnCommand(controller, line.slice(1).trim());
  return isCommand(line) ? (controller) => runCommand(controller, line) : undefined;
};

async function runCommand(controller: Controller, line: string): Promise<void> {
  const [name, argument] = split(line.slice(1));
  const command = commandNamed(name);
  if (!command)
    return (await isCommandFile(controller, name))
      ? controller.chat.send(line)
      : invokeSkill(controller, name, argument);
  if (!argument && /^\S+ [A-Z]/.test(command.usage))
    throw new UsageError(`Type /${command.usage} to ${command.summary}.`);
  if (command.needsRest && controller.chat.driving) {
    throw new UsageError(`/${name} has to wait for the agent. Esc interrupts it.`);
  }
  await command.run(controller, argument);
}

function help(files: CommandFile[]): Line[] {
  const rowOf = ({ usage, aliases = [], summary }: Command): string[] => [
    [usage, ...aliases].map((name) => `/${name}`).join(', '),
    summary,
  ];
  const groups = [
    ...Object.entries(GROUPS).map(([name, commands]) => [name, commands.map(rowOf)] as const),
    ['Keys', KEYS] as const,
  ];
  const rows = table(
    groups.flatMap(([, each]) => each),
    '  ',
  );
  const own = files.map(({ name, argumentHint = '', description }) => [
    oneLine(`/${name} ${argumentHint}`, 40),
    oneLine(description, 100),
  ]);
  return [
    ...groups.flatMap(([name, { length }]) => [[toned('strong', name)], ...rows.splice(0, length)]),
    ...(own.length > 0 ? [[toned('strong', 'Command files')], ...table(own, '  ')] : []),
  ];
}
