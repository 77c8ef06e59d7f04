// Turns `/NAME ARGUMENTS` into the text of its command file.
import { type CommandFile, commandFileNamed } from '../../config/command-files.ts';
import { clip } from '../../core/clip.ts';
import { isDenied } from '../../tools/commands/denied.ts';
import { failureOf, runScript } from '../scripts.ts';
import type { MessageContext } from './context.ts';

const SECONDS = 120;

/** A shell line whose output takes its place: !`LINE`, or a fenced block that opens with ```!. */
const SHELL_LINE = /(?<![^\s("'])!`([^`\n]+)`|^```![ \t]*\n([\s\S]*?)\n```[ \t]*$/gm;
const SLOT = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d+)|([A-Za-z_]\w*))/g;

interface Expanded {
  text: string;
  /** The same without the output of shell lines, whose `@paths` are not the person's. */
  prose: string;
}

/** Gives nothing where there is no such command, since a message may begin with a path. */
export async function expand(chat: MessageContext, typed: string, key: string): Promise<Expanded | undefined> {
  const [, name = '', rest = ''] = /^\/(\S*)\s*(.*)$/s.exec(typed.trim()) ?? [];
  const command = commandFileNamed(await chat.commands(), name);
  if (!command) return undefined;
  const values = valuesFor(command, rest);

  // The body is cut up before anything is filled in, so that no argument or output can become a shell line.
  const pieces = command.body.split(SHELL_LINE);
  const expanded = { text: '', prose: '' };
  for (let at = 0; at < pieces.length; at += 3) {
    const prose = (pieces[at] ?? '').replace(SLOT, values.fill);
    const line = pieces[at + 1] ?? pieces[at + 2];
    expanded.prose += `${prose} `;
    expanded.text += prose + (line ? await outputOf(chat, { line, values, key: `${key}/${at}`, name }) : '');
  }
  // A file with only `$1` must not lose the rest of a sentence.
  if (values.words.every((word) => values.used.has(word)) || values.used.has(rest)) return expanded;
  return { text: `${expanded.text}\n\nARGUMENTS: ${rest}`, prose: `${expanded.prose}\n${rest}` };
}

interface Values {
  /** `$0` and on, and the named ones. */
  numbered: string[];
  named: Record<string, string>;
  /** Takes a match of `SLOT`. One with no argument stays as it is, since `$5` may be a price. */
  fill(slot: string, ...parts: (string | undefined)[]): string;
  words: string[];
  /** The arguments that `fill` has put in. */
  used: Set<string | undefined>;
}

function valuesFor({ body, argumentNames, name }: CommandFile, rest: string): Values {
  const words = [...rest.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)].map(([word, a, b]) => a ?? b ?? word);
  // Claude Code counts from $0 today. It counted from $1 before, as other agents and the shell do.
  const isFromZero = /(?<!\\)\$0(?![\d.,]\d|\d)/.test(body.replace(SHELL_LINE, ''));
  const numbered = isFromZero ? words : [name, ...words];
  const named = { ...Object.fromEntries(argumentNames.map((each, at) => [each, words[at] ?? ''])), ARGUMENTS: rest };

  function argumentFor([index, number, word]: (string | undefined)[]): string | undefined {
    if (index !== undefined) return words[Number(index)];
    if (number !== undefined) return isFromZero || Number(number) > 0 ? numbered[Number(number)] : undefined;
    return Object.entries(named).find(([each]) => each === word)?.[1];
  }
  const used = new Set<string | undefined>();
  return {
    numbered,
    named,
    words,
    used,
    fill(slot, backslash, ...parts) {
      const argument = argumentFor(parts);
      if (backslash) return parts[2] === undefined || argument !== undefined ? slot.slice(1) : slot;
      used.add(argument);
      return argument ?? slot;
    },
  };
}

interface ShellLine {
  line: string;
  values: Values;
  key: string;
  name: string;
}

/** It runs as the agent's own commands do, but unasked. The shell fills in the arguments itself, so they stay text. */
async function outputOf({ live, context }: MessageContext, { line, values, key, name }: ShellLine): Promise<string> {
  const { deniedCommands } = context.policy;
  if (deniedCommands.length > 0 && isDenied(line, deniedCommands))
    return `\`${line}\` (not run: it is a denied command)`;
  const indexed = values.words.map((word, at) => [`ARGUMENTS_${at}`, word]);
  const result = await runScript(live, context, {
    key,
    purpose: `/${name}`,
    line: line.replace(/\$ARGUMENTS\[(\d+)\]/g, '$${ARGUMENTS_$1}').replaceAll("'$ARGUMENTS'", '"$ARGUMENTS"'),
    words: values.numbered.length > 0 ? values.numbered : [''],
    cwd: context.root,
    env: { ...values.named, ...Object.fromEntries(indexed) },
    seconds: SECONDS,
  });
  const text = clip([result.output, result.errors].filter(Boolean).join('\n'), context.outputLimit / 2);
  return result.status === 0 ? text : [text, `(\`${line}\` ${failureOf(result)})`].filter(Boolean).join('\n');
}
