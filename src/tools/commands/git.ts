// What a shell line does with git, as far as its words tell.
import { basename, resolve } from 'node:path';
import { isOption, SAFE_PROGRAMS } from './programs.ts';
import { type Argument, nodesOf, wordsOf } from './syntax.ts';

const TAKES_VALUE = /^(-C|-c|--git-dir|--work-tree|--namespace)$/;
const CHANGES_FILES = /^(am|bisect|checkout|cherry-pick|merge|rebase|reset|revert|stash|switch)$/;
/** Programs whose arguments are only text, even where they speak of git. */
const QUOTES = /^(echo|printf|grep|rg|cat|ls|find|which)$/;

export interface GitCall {
  /** The options before the subcommand, with their values. */
  options: string[];
  name: string;
  args: Argument[];
}

export interface GitUse {
  calls: GitCall[];
  /** Whether it only looks at repositories. */
  onlyReads: boolean;
  /** Whether it may check files out. */
  changesFiles: boolean;
  /** Whether it pushes by way of another program, as in `sh -c 'git push'`. */
  pushesIndirectly: boolean;
  /** Its own folder, and those that `cd` and `git -C` lead to. */
  folders: string[];
}

function callIn(words: Argument[]): GitCall {
  let at = 1;
  while (words[at]?.value.startsWith('-')) at += TAKES_VALUE.test(words[at]?.value ?? '') ? 2 : 1;
  return {
    options: words.slice(1, at).map(({ value }) => value),
    name: words[at]?.value ?? '',
    args: words.slice(at + 1),
  };
}

function reads({ name, args }: GitCall): boolean {
  const rule = SAFE_PROGRAMS.get(`git ${name}`);
  const values = args.map(({ value }) => value);
  return (
    rule !== undefined &&
    !values.some((value) => isOption(value, rule.unsafe)) &&
    rule.only?.test(values.join(' ')) !== false
  );
}

/** The folder that a call works in. */
export const folderOf = ({ options }: GitCall, cwd: string): string =>
  resolve(cwd, ...options.filter((_, at) => options[at - 1] === '-C'));

export function gitUseIn(line: string, cwd: string): GitUse {
  const nodes = nodesOf(line);
  const commands = (nodes ?? []).flatMap((node) => (node.type === 'Command' ? [wordsOf(node)] : []));
  const calls: GitCall[] = [];
  const indirect: string[] = nodes ? [] : [line];
  const folders = [cwd];
  let current = cwd;
  for (const words of commands) {
    const values = words.map(({ value }) => value);
    const program = basename(values[0] ?? '');
    if (program === 'git') calls.push(callIn(words));
    else if (program === 'cd' || program === 'pushd') current = resolve(current, values[1] ?? '.');
    else if (!QUOTES.test(program)) indirect.push(values.join(' '));
    folders.push(program === 'git' ? folderOf(callIn(words), current) : current);
  }
  const others = indirect.filter((text) => /(^|[\s/;&|('"])git\s/.test(text));
  return {
    calls,
    onlyReads: others.length === 0 && calls.every(reads),
    changesFiles: calls.some(({ name }) => CHANGES_FILES.test(name)),
    pushesIndirectly: others.some((text) => /\bgit(\s+-\S+(\s+[^-\s]\S*)?)*\s+push\b/.test(text)),
    folders: [...new Set(folders)],
  };
}

/** Whether a line is one command and nothing else, but for sending its errors to its output. */
export function isOneCommand(line: string): boolean {
  const nodes = nodesOf(line.replace(/\s2>&1\s*$/, '')) ?? [];
  const isPlain = /^(Script|Statement|Command|Word|Literal|SingleQuoted|DoubleQuoted)$/;
  return nodes.filter(({ type }) => type === 'Command').length === 1 && nodes.every(({ type }) => isPlain.test(type));
}
