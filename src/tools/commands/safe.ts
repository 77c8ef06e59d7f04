import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Redirect, SyntaxNode } from 'unbash';
import { privatePlaces, readable } from '../reach.ts';
import type { ToolContext } from '../tool.ts';
import { isOption, LAUNCHERS, type Rule, SAFE_PROGRAMS } from './programs.ts';
import { type Argument, argumentOf, nodesOf, prefixWords, wordsOf } from './syntax.ts';
import { isHarmless } from './variables.ts';

export interface Setting {
  cwd: string;
  /** Without a sandbox, a safe command must also read nothing outside the workspace. */
  confined: boolean;
  context: ToolContext;
}

/** Syntax that does nothing by itself. All else, such as a substitution or a loop, is unsafe. */
const INERT = new Set([
  ...['Script', 'AndOr', 'Pipeline', 'Negation', 'Subshell', 'BraceGroup', 'CompoundList', 'FileDescriptor'],
  ...['Word', 'Literal', 'SingleQuoted', 'DoubleQuoted', 'Glob', 'BraceExpansion', 'SimpleExpansion'],
]);

const TAKES_VARIABLES = /(^|\/)(g?make|just)$/;

/** Whether a shell line only reads: every command in it, with its arguments and redirections. */
export const isSafe = (line: string, setting: Setting): boolean =>
  nodesOf(line)?.every((node) => isSafeNode(node, setting)) ?? false;

function isSafeNode(node: SyntaxNode, setting: Setting): boolean {
  switch (node.type) {
    case 'Statement':
      return !node.background;
    case 'Redirect':
      return isSafeRedirect(node, setting);
    case 'Assignment':
      return isHarmless(node.text);
    case 'Command':
      return isSafeCommand(wordsOf(node), setting);
    default:
      return INERT.has(node.type);
  }
}

function isSafeRedirect({ operator, target }: Redirect, setting: Setting): boolean {
  const path = target && argumentOf(target);
  if (!path?.literal) return false;
  if (path.value === '/dev/null') return true;
  if (operator === '>&' || operator === '<&') return /^[012-]$/.test(path.value);
  // Bash turns /dev/tcp/... into a connection.
  return operator === '<' && !path.value.startsWith('/dev/') && (setting.confined || isInside(path.value, setting));
}

export function isSafeCommand(words: Argument[], setting: Setting): boolean {
  const found = ruleFor(words, setting.context.policy.safeCommands ?? []);
  if (!found) return false;
  const { rule, length } = found;
  const args = words.slice(length);
  const values = args.map(({ value }) => value);
  // Make and its like take variables after their own name too.
  if (
    TAKES_VARIABLES.test(words[0]?.value ?? '') &&
    args.some(({ value, literal }) => !literal || (/^\w+\s*[:+?!]*=/.test(value) && !isHarmless(value)))
  )
    return false;
  // A glob or a variable could turn into any option.
  if ((rule.unsafe || rule.only || !setting.confined) && !args.every(({ literal }) => literal)) return false;
  if (values.some((value) => isOption(value, rule.unsafe)) || rule.only?.test(values.join(' ')) === false) return false;
  return setting.confined || staysInside(words[0]?.value, values, rule, setting);
}

/** The built-in safe commands, without those that an entry of `safeCommands` such as `!cat` takes out. */
export const builtInRules = (configured: readonly string[]): [string, Rule][] =>
  [...SAFE_PROGRAMS].filter(([prefix]) => !configured.some((entry) => prefixWords(entry).join(' ') === `!${prefix}`));

/** The rule of the longest prefix. A configured prefix must say more than a built-in one to override it. */
function ruleFor(words: Argument[], configured: readonly string[]): { rule: Rule; length: number } | undefined {
  const added = configured
    .filter((prefix) => !LAUNCHERS.has(prefix.trim()) && !SAFE_PROGRAMS.has(prefix.trim().replace(/^!/, '')))
    .map((prefix) => [prefix, {}] as const);
  return [...builtInRules(configured), ...added]
    .map(([prefix, rule]) => ({ rule, prefix: prefixWords(prefix) }))
    .filter(({ prefix }) => prefix.every((word, index) => words[index]?.literal && words[index].value === word))
    .map(({ rule, prefix }) => ({ rule, length: prefix.length }))
    .sort((a, b) => b.length - a.length)[0];
}

function staysInside(program: string | undefined, args: string[], { roams }: Rule, setting: Setting): boolean {
  const { cwd, context } = setting;
  const { folders, home } = privatePlaces(context);
  if (folders.length > 0 || home) return false;
  // Anywhere else, git could find a repository above the workspace, or one that the model has laid out.
  if (program === 'git' && !(cwd === context.root && existsSync(join(cwd, '.git')))) return false;
  if (roams === 'always' || args.some((argument) => isOption(argument, roams))) return false;
  return args.flatMap(possiblePaths).every((path) => isInside(path, setting));
}

/** An argument itself, and whatever could be a value attached to an option in it. */
function possiblePaths(argument: string): string[] {
  const letters = /^-[a-z0-9]+/i.exec(argument)?.[0] ?? '';
  const attached = [...letters].map((_, index) => argument.slice(index + 1));
  return [argument, argument.slice(argument.indexOf('=') + 1), ...attached];
}

function isInside(path: string, { cwd, context }: Setting): boolean {
  // The kernel takes `..` after following links, which a path's text does not show.
  if (path.startsWith('~') || path.split('/').includes('..')) return false;
  try {
    readable(path.startsWith('/') ? path : join(cwd, path), context);
    return true;
  } catch {
    return false;
  }
}
