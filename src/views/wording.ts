import { type ToolCall, totalTokens, type Usage } from '../core/messages.ts';
import { argumentsOf } from '../core/nesting.ts';

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function duration(elapsedMs: number): string {
  const ms = Math.max(elapsedMs, 0); // The clock may have been set back.
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return seconds < 172_800
    ? `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`
    : `${Math.floor(seconds / 86_400)}d`;
}

export const thousands = (count: number): string => (count < 1000 ? String(count) : `${(count / 1000).toFixed(1)}k`);

export const dollars = (cost: number): string => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

/** Empty where no tokens were used, or the server counts none. */
export function spending(usage: Usage): string {
  const { inputTokens, cachedTokens, cost } = usage;
  const total = totalTokens(usage);
  if (total === 0) return '';
  const tokens = total < 1000 ? counted(total, 'token') : `${thousands(total)} tokens`;
  const cached = cachedTokens > 0 ? ` (${Math.round((100 * cachedTokens) / inputTokens)}% of input cached)` : '';
  const money = cost === undefined ? ', cost unknown' : cost > 0 ? `, ${dollars(cost)}` : '';
  return tokens + cached + money;
}

/** A word as a shell needs it typed. */
export const quoted = (word: string): string =>
  /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** What a call is about, such as its path. */
export function subjectOf(call: ToolCall): string {
  const {
    command,
    pattern,
    path,
    file_path: file,
    url,
    query,
    skill_name: skill,
    mode,
    name,
    tasks,
  } = argumentsOf(call);
  if (Array.isArray(tasks)) return tasks.map((task, at) => `(${at + 1}) ${task}`).join(' ');
  return [command, pattern, path, file, url, query, skill, mode, name].find((each) => typeof each === 'string') ?? '';
}
