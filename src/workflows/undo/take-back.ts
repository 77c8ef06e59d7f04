// Takes an agent's changes out of a folder. What a person may have made goes only if they say so, and is kept as a copy.
import { existsSync, fchmodSync } from 'node:fs';
import { join } from 'node:path';
import { runFolder } from '../../config/state-folder.ts';
import { UsageError } from '../../core/errors.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { applySpans, type Conflict, type Edit, planSpans } from '../../git/apply.ts';
import { type File, put, statIn } from '../../git/files.ts';
import { diffOver, reversed, type Span } from '../../git/spans.ts';
import type { Trees } from '../../git/trees.ts';
import { openExactly, withOpen } from '../../sandbox/exact.ts';
import { save } from '../../tools/save.ts';
import { type Authored, attribute, type Stretch } from './authorship.ts';

const MOST_PATHS_NAMED = 20;

/** Where changes are taken back. `key` is the same whenever the workflow comes to this place. */
export interface Undoing {
  live: LiveRun;
  trees: Trees;
  folder: string;
  key: string;
}

const pathsOf = (spans: readonly Authored[]): string[] => [...new Set(spans.flatMap(({ paths }) => [...paths]))];

const narrowed = (span: Authored, keeps: (path: string) => boolean): Authored => ({
  ...span,
  paths: new Set([...span.paths].filter(keeps)),
});

function listed(paths: readonly string[]): string {
  const more = paths.length - MOST_PATHS_NAMED;
  return paths.slice(0, MOST_PATHS_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

async function agrees({ live, key }: Undoing, title: string, detail: string, diff?: string): Promise<boolean> {
  const question = { kind: 'take-back', title, detail, diff, choices: ['approve', 'deny'] };
  return (await live.run.gate(question, { key })).choice === 'approve';
}

/** The agent's own changes, and those of unknown authors that the person gives up. `refused` are given up already. */
export async function chooseSpans(
  undoing: Undoing,
  stretches: readonly Stretch[],
  refused: readonly string[] = [],
): Promise<Authored[]> {
  const { live, trees, folder } = undoing;
  const spans = await attribute({ store: live.host.store, trees, folder }, stretches);
  const isRefused = (path: string): boolean => refused.includes(path);
  const unsure = spans.flatMap((span) => (span.isCertain ? [] : narrowed(span, (path) => !isRefused(path))));
  if (pathsOf(unsure).length === 0) return spans;
  const title = 'These changes may be yours. Take them back too';
  const detail = `${listed(pathsOf(unsure))} changed while the agent was at work, and Belay cannot tell by whom.`;
  if (await agrees(undoing, title, detail, await diffOver(trees, unsure))) return spans;
  return spans.map((span) => (span.isCertain ? span : narrowed(span, isRefused)));
}

/** Makes these changes, all or none, and first keeps a copy of each file that they replace. */
export async function applyKeeping(
  { live, trees, folder }: Undoing,
  spans: readonly Span[],
): Promise<{ conflicts: Conflict[]; files: string[]; copies: string | undefined }> {
  let [files, copies]: [string[], string?] = [[]];
  const conflicts = await applySpans(trees, spans, folder, {
    async onReady(edits) {
      files = edits.map(({ path }) => path);
      copies = await keepCopies(live, edits);
    },
    place: putBack,
  });
  return { conflicts, files, copies };
}

/** The agent's change reached every hard link of a file, so taking it back must too. */
function putBack(folder: string, path: string, file: File | undefined, writer: string): void {
  const stats = statIn(folder, path);
  if (file && !file.link && stats?.isFile() && stats.nlink > 1) {
    save(join(folder, path), file.content);
    withOpen(openExactly(join(folder, path)), (descriptor) => fchmodSync(descriptor, file.permissions));
  } else put(folder, path, file, writer);
}

async function keepCopies({ host, id, run }: LiveRun, edits: readonly Edit[]): Promise<string | undefined> {
  const replaced = edits.filter(({ now }) => now);
  if (replaced.length === 0) return undefined;
  const numbered = (number: number): string => join(runFolder(host, id), 'taken-back', String(number));
  let number = 1;
  while (existsSync(numbered(number))) number++;
  for (const { path, now } of replaced) put(numbered(number), path, now, id);
  await run.journal.append({
    type: 'notice',
    text: `Copies of the files that are taken back are in ${numbered(number)}`,
  });
  return numbered(number);
}

/**
 * Takes back all that it can. Where the person has since edited the same lines, they choose whether the file stays as it
 * is. `snapshot` gives the folder's tree.
 */
export async function takeBack(
  undoing: Undoing,
  spans: readonly Authored[],
  snapshot: () => Promise<string>,
): Promise<void> {
  const { trees, folder } = undoing;
  const now = await snapshot();
  const { conflicts } = await planSpans(trees, reversed(spans), folder);
  const shared = conflicts.map(({ path }) => path);
  const others = spans.map((span) => narrowed(span, (path) => !shared.includes(path)));
  const restorations = shared.flatMap((path) => {
    const first = spans.find(({ paths }) => paths.has(path));
    return first ? { from: now, to: first.from, paths: new Set([path]) } : [];
  });
  const title = 'You have edited what the agent changed. Take your edits back too';
  const detail = `Otherwise ${listed(shared)} will stay as it is now, with the agent's change.`;
  const isAll =
    shared.length > 0 && (await agrees(undoing, title, detail, await diffOver(trees, reversed(restorations))));
  const [conflict] = (await applyKeeping(undoing, [...reversed(others), ...(isAll ? restorations : [])])).conflicts;
  if (conflict)
    throw new UsageError(`Nothing was taken back. ${conflict.path}: ${conflict.cause}. Resume to try again.`);
}
