// Tells the agent's changes to a folder from those that a person may have made at the same time.
import { relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Entry } from '../../core/events.ts';
import type { ToolCall } from '../../core/messages.ts';
import { argumentsOf } from '../../core/nesting.ts';
import type { Store } from '../../core/store.ts';
import type { Span } from '../../git/spans.ts';
import { type Change, changesBetween, type Trees } from '../../git/trees.ts';
import { pathsWrittenBy } from '../../tools/commands/written.ts';

/** A time in which the agent was at work, as the journal tells it. */
export interface Stretch extends Pick<Span, 'from' | 'to'> {
  /** Its places in the journal. */
  start: number;
  end: number;
  /** The one file that its call could change. */
  path?: string | undefined;
  /** Whether it went on after a kill, so that anything in it may be a person's. */
  late?: boolean | undefined;
  calls: ToolCall[];
  children: string[];
}

export type Authored = Span & { paths: ReadonlySet<string>; isCertain: boolean };

/** The stretches that changed something, oldest first, without those of turns that have been taken back. */
export function stretchesIn(entries: readonly Entry[]): Stretch[] {
  let stretches: Stretch[] = [];
  const calls = new Map<string, ToolCall>();
  const turns = new Map<string | undefined, number>();
  let work: Pick<Stretch, 'calls' | 'children'> = { calls: [], children: [] };
  // Until a run records its calls' changes, all that it has is the checkpoints between its turns.
  let [hasWorked, checkpoint] = [false, ''];
  let start: number | undefined;
  let current: ToolCall | undefined;

  for (const entry of entries) {
    const { seq } = entry;
    switch (entry.type) {
      case 'prompted':
        turns.set(entry.turn, seq);
        current = undefined;
        break;
      case 'rewound':
        stretches = stretches.filter((stretch) => stretch.end < (turns.get(entry.turn) ?? seq));
        break;
      case 'replied':
        for (const call of entry.message.calls) calls.set(call.id, call);
        break;
      case 'call-started':
        current = calls.get(entry.call);
        break;
      case 'call-finished':
        work.calls.push(calls.get(entry.call) as ToolCall);
        hasWorked ||= current !== undefined;
        work.children = [];
        current = undefined;
        break;
      case 'agent-stopped':
        hasWorked = true;
        break;
      case 'child-started':
        work.children.push(entry.child);
        break;
      case 'changing':
        start = seq;
        work.calls = [];
        break;
      case 'changed': {
        const { from, to, path, late } = entry;
        const own = { calls: current ? [current] : [...work.calls], children: [...work.children] };
        stretches.push({ start: start ?? seq, end: seq, from, to, path, late, ...own });
        break;
      }
      case 'checkpoint':
        if (start !== undefined) break;
        if (hasWorked && checkpoint)
          stretches.push({ start: seq, end: seq, from: checkpoint, to: entry.tree, ...work });
        work = { calls: [], children: [] };
        [hasWorked, checkpoint] = [false, entry.tree];
        break;
    }
  }
  return stretches.filter(({ from, to }) => from !== to);
}

/** The paths and patterns that a call names as what it writes, in Belay's words or an agent CLI's. */
function targetsOf(call: ToolCall): string[] {
  const { command, path, file_path } = argumentsOf(call);
  if (typeof command === 'string') return pathsWrittenBy(command);
  return /write|edit/i.test(call.name) ? [path, file_path].filter((each) => typeof each === 'string') : [];
}

function isNamedBy(targets: readonly string[], folder: string): (change: Change) => boolean {
  const names = targets.flatMap((target) => relative(folder, resolve(folder, target)) || []);
  const matches = picomatch(names, { dot: true });
  // A command that names a folder removes, moves or copies what is in it.
  const isInside = (path: string): boolean => names.some((name) => path.startsWith(`${name}/`));
  return ({ path, before, after }) => names.includes(path) || matches(path) || (!(before && after) && isInside(path));
}

async function callsOf(store: Store, { calls, children }: Stretch): Promise<ToolCall[]> {
  const entries = (await Promise.all(children.map((child) => store.read(child)))).flat();
  return [...calls, ...entries.flatMap((entry) => (entry.type === 'replied' ? entry.message.calls : []))];
}

/**
 * Splits each stretch into what its calls named, which is the agent's, and the rest, which anyone may have changed. What
 * changed beside the one file of a `write` or an `edit` is left out, as it cannot be the agent's.
 */
export async function attribute(
  { store, trees, folder }: { store: Store; trees: Trees; folder: string },
  stretches: readonly Stretch[],
): Promise<Authored[]> {
  const spans: Authored[] = [];
  for (const stretch of stretches) {
    const { from, to, path, late } = stretch;
    const changes = (await changesBetween(trees, from, to)).filter((change) => !path || change.path === path);
    const isNamed = path ? () => true : isNamedBy((await callsOf(store, stretch)).flatMap(targetsOf), folder);
    for (const isCertain of [true, false]) {
      const some = changes.filter((change) => (!late && isNamed(change)) === isCertain);
      if (some.length > 0) spans.push({ from, to, isCertain, paths: new Set(some.map((change) => change.path)) });
    }
  }
  return spans;
}
