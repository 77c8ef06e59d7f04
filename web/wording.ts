import type { Usage } from '../src/views/types.ts';

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** `request-changes` as `Request changes`. */
export const sentence = (name: string): string => name.replace(/[-_]/g, ' ').replace(/^./, (c) => c.toUpperCase());

export const folderName = (path: string): string => path.slice(path.lastIndexOf('/') + 1) || path;

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h ago`;
  const year = new Date(time).getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return new Date(time).toLocaleDateString('en', { year, month: 'short', day: 'numeric' });
}

export const wholeDate = (time: string): string =>
  new Date(time).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' });

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** Empty where none were counted. */
export const tokens = ({ inputTokens, outputTokens }: Usage): string =>
  inputTokens + outputTokens > 0 ? compact.format(inputTokens + outputTokens) : '';

/** Empty where it was free. */
export function cost(usage: Usage): string {
  if (usage.cost === undefined) return 'unknown';
  return usage.cost > 0 ? `$${usage.cost.toFixed(usage.cost < 1 ? 4 : 2)}` : '';
}

/** Pairs each item with its place, for a list that is never reordered and whose items have no name. */
export const numbered = <Item>(items: readonly Item[]): [number, Item][] => [...items.entries()];
