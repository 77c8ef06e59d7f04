// A tool call as Claude Code's hooks know it, so that their scripts and matchers work unchanged.
import { relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Hook } from '../../config/hooks.ts';
import { nodesOf, wordsOf } from '../../tools/commands/syntax.ts';

type Fields = Record<string, unknown>;

const THEIR_TOOLS: Record<string, string> = {
  run: 'Bash',
  read: 'Read',
  write: 'Write',
  edit: 'Edit',
  glob: 'Glob',
  grep: 'Grep',
  ls: 'LS',
  web_fetch: 'WebFetch',
  web_search: 'WebSearch',
  delegate: 'Task',
  question: 'AskUserQuestion',
  invoke_skill: 'Skill',
};

const THEIR_PARAMETERS: Record<string, Record<string, string>> = {
  run: { background: 'run_in_background' },
  read: { path: 'file_path' },
  write: { path: 'file_path' },
  edit: { path: 'file_path', old_str: 'old_string', new_str: 'new_string' },
  grep: { include: 'glob' },
  invoke_skill: { skill_name: 'skill' },
};

export interface HookedCall {
  /** Belay's own name for the tool, which a matcher may use too. */
  ours: string;
  tool_name: string;
  tool_input: Fields;
}

const renamed = (fields: Fields, names: Record<string, string>): Fields =>
  Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [Object.hasOwn(names, key) ? names[key] : key, value]),
  );

export function hookedCall(name: string, args: Fields, root: string): HookedCall {
  if (!Object.hasOwn(THEIR_TOOLS, name)) {
    return { ours: name, tool_name: name.includes('__') ? `mcp__${name}` : name, tool_input: args };
  }
  const { path, timeout } = args;
  const converted = {
    ...args,
    ...(typeof path === 'string' && name !== 'invoke_skill' && { path: resolve(root, path) }),
    ...(typeof timeout === 'number' && { timeout: timeout * 1000 }),
  };
  return {
    ours: name,
    tool_name: THEIR_TOOLS[name] ?? name,
    tool_input: renamed(converted, THEIR_PARAMETERS[name] ?? {}),
  };
}

/** The arguments that a hook's `updatedInput` stands for. */
export function argumentsFrom({ ours }: HookedCall, input: Fields): Fields {
  const names = Object.entries(THEIR_PARAMETERS[ours] ?? {}).map(([own, theirs]) => [theirs, own]);
  const { timeout } = input;
  const inSeconds = ours === 'run' && typeof timeout === 'number' && { timeout: timeout / 1000 };
  return { ...renamed(input, Object.fromEntries(names)), ...inSeconds };
}

/** A matcher is a list of names, such as `Edit|Write`, or else a regular expression. */
export function matches({ matcher }: Hook, names: readonly string[]): boolean {
  if (!matcher?.trim() || matcher === '*') return true;
  if (/[^\w\s|,-]/.test(matcher)) return names.some((name) => new RegExp(matcher).test(name));
  const listed = matcher.toLowerCase().split(/[\s|,]+/);
  return names.some((name) => listed.includes(name.toLowerCase()));
}

/** Whether a call fits a hook's `if`, such as `Bash(git push *)` or `Edit(*.ts)`. What cannot be told counts as fitting. */
export function fits({ if: rule }: Hook, { tool_name, tool_input }: HookedCall, root: string): boolean {
  const [, tool, pattern] = /^([\w-]+)(?:\((.*)\))?$/s.exec(rule ?? '') ?? [];
  if (!tool) return true;
  if (tool !== tool_name && !(tool === 'Edit' && tool_name === 'Write')) return false;
  const { command, file_path } = tool_input;
  if (pattern && typeof file_path === 'string') {
    const glob = pattern.replace(/^\.?\//, '');
    return picomatch.isMatch(relative(root, file_path), [glob, `**/${glob}`], { dot: true });
  }
  if (!pattern || typeof command !== 'string') return true;
  const escaped = pattern.replace(/[^\w\s:*]/g, '\\$&');
  const wanted = new RegExp(`^${escaped.replace(/[ :]\*$/, '( *)?').replaceAll('*', '.*')}$`, 's');
  const lines = nodesOf(command)?.flatMap((node) => (node.type === 'Command' ? [wordsOf(node)] : []));
  return lines?.some((words) => wanted.test(words.map(({ value }) => value).join(' '))) ?? true;
}
