// Command files: prompts that a person calls up as `/NAME ARGUMENTS`.
import { parseMarkdown } from './front-matter.ts';
import type { SuppliedCommand } from './supplied.ts';
import { orWarn, type Warn } from './warning.ts';

const LONGEST_DESCRIPTION = 200;

export interface CommandFile {
  /** Its path below its `commands` folder, as in `git:commit`. */
  name: string;
  whose: SuppliedCommand['whose'];
  description: string;
  argumentHint: string | undefined;
  /** The names that the body has for its arguments, in their order. */
  argumentNames: string[];
  body: string;
}

/** In the order of the files, so that a later one of the same name wins. */
export const parseCommandFiles = (files: readonly SuppliedCommand[], warn: Warn): CommandFile[] =>
  files.flatMap((file) => orWarn(warn, () => parseCommandFile(file)) ?? []);

function parseCommandFile({ path, text, name, whose }: SuppliedCommand): CommandFile {
  const { body, heading, field, line } = parseMarkdown(text, `the command ${path}`);
  const names = [field('arguments')].flat().filter((each) => typeof each === 'string');
  return {
    name,
    whose,
    description: (line('description') ?? heading).slice(0, LONGEST_DESCRIPTION),
    argumentHint: line('argument-hint'),
    argumentNames: names.flatMap((each) => each.match(/[a-z_]\w*/gi) ?? []),
    body,
  };
}

/** The command that `/typed` means: by its name, by that with `user:` or `project:` before it, or by its last part. */
export function commandFileNamed(commands: readonly CommandFile[], typed: string): CommandFile | undefined {
  const wanted = typed.toLowerCase();
  const spellings: ((command: CommandFile) => string | undefined)[] = [
    ({ name }) => name,
    ({ name, whose }) => `${whose}:${name}`,
    ({ name }) => name.split(':').at(-1),
  ];
  return spellings.flatMap((spell) => commands.findLast((each) => spell(each)?.toLowerCase() === wanted) ?? [])[0];
}

/** Each command once, sorted, under the name that calls it. One whose name is `taken` gets `user:` or `project:` before it. */
export function callable(commands: readonly CommandFile[], isTaken: (name: string) => boolean): CommandFile[] {
  const winners = commands.filter((command) => commandFileNamed(commands, command.name) === command);
  return winners
    .map((command) => (isTaken(command.name) ? { ...command, name: `${command.whose}:${command.name}` } : command))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
