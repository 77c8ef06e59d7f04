// Completion scripts, made from the program's own commands and flags.
import type { Command, Option } from 'commander';
import { UsageError } from '../core/errors.ts';
import { EXIT } from '../stdio/exit.ts';
import { stdout } from '../stdio/screen.ts';

const flagsOf = ({ options, parent }: Command): Option[] => [...options, ...(parent ? flagsOf(parent) : [])];

/** What may follow a command: its subcommands, and the flags of it and of them. */
const wordsAfter = (command: Command): string[] => [
  ...new Set([
    ...command.commands.map((each) => each.name()),
    ...[command, ...command.commands].flatMap(flagsOf).flatMap(({ long }) => long ?? []),
  ]),
];

function choicesIn(belay: Command): [flag: string, choices: string[]][] {
  const flags = belay.commands.flatMap((command) => [command, ...command.commands]).flatMap(flagsOf);
  return [...new Map(flags.flatMap(({ long, argChoices }) => (long && argChoices ? [[long, argChoices]] : [])))];
}

function bash(belay: Command): string {
  const arm = (pattern: string, words: string[]): string => `    ${pattern}) words='${words.join(' ')}' ;;`;
  return [
    '_belay() {',
    '  local words',
    `  case "$COMP_CWORD \${COMP_WORDS[1]} \${COMP_WORDS[COMP_CWORD-1]}" in`,
    ...choicesIn(belay).map(([flag, choices]) => arm(`*' ${flag}'`, choices)),
    arm("'1 '[!-]* | '1  '*", [...belay.commands.map((command) => command.name())]),
    ...belay.commands.map((command) => arm(`*' ${command.name()} '*`, wordsAfter(command))),
    arm('*', belay.commands.filter((command) => command.name() === 'chat').flatMap(wordsAfter)),
    '  esac',
    `  COMPREPLY=($(compgen -W "$words" -- "\${COMP_WORDS[COMP_CWORD]}"))`,
    '}',
    'complete -o default -F _belay belay',
  ].join('\n');
}

function fish(belay: Command): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const flag = ({ long = '', required, argChoices, description }: Option): string => {
    const value = argChoices ? ` -xa ${quoted(argChoices.join(' '))}` : required ? ' -r' : '';
    return `-l ${long.slice(2)}${value} -d ${quoted(description)}`;
  };
  const rules = (command: Command, where: string): string[] => [
    `-n ${where} -fa ${command.name()} -d ${quoted(command.description())}`,
    ...flagsOf(command).map((option) => `-n '__fish_seen_subcommand_from ${command.name()}' ${flag(option)}`),
    ...command.commands.flatMap((part) => rules(part, `'__fish_seen_subcommand_from ${command.name()}'`)),
  ];
  const all = belay.commands.flatMap((command) => rules(command, '__fish_use_subcommand'));
  return all.map((rule) => `complete -c belay ${rule}`).join('\n');
}

const SCRIPTS: Record<string, (belay: Command) => string> = {
  bash,
  zsh: (belay) => `autoload -U +X bashcompinit && bashcompinit\n${bash(belay)}`,
  fish,
};

export async function completion(belay: Command, shell: string): Promise<number> {
  const [, script] = Object.entries(SCRIPTS).find(([name]) => name === shell.toLowerCase()) ?? [];
  if (!script) throw new UsageError(`There is no completion for "${shell}". Choose bash, zsh or fish.`);
  stdout.print(script(belay));
  return EXIT.done;
}
