// What a chat's agent did to the user's folder: recording it, showing it, and taking it back.
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Host } from '../../config/host.ts';
import { looksSecret } from '../../config/secret-files.ts';
import { chatTreesFolder, treesFolder } from '../../config/state-folder.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { Entry, EntryOf } from '../../core/events.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { ignoredPaths } from '../../git/snapshot.ts';
import { diffOver, reversed } from '../../git/spans.ts';
import { openTrees, type Trees } from '../../git/trees.ts';
import { isWithin } from '../../sandbox/paths.ts';
import type { Track } from '../../tools/tool.ts';
import { snapshotUsersFolder } from '../../workspace/secret-files.ts';
import { type Ignored, sortIgnored } from '../undo/ignored-files.ts';
import { openTracker, WHOLE_FOLDER } from '../undo/tracker.ts';
import { ASSISTANT } from './assistant.ts';

/** A chat may be opened in any folder, and must not quietly copy one full of downloads. */
const MOST_GIGABYTES = 1;

const treesOf = async (host: Host, folder: string): Promise<Trees> =>
  openTrees(chatTreesFolder(host, folder), await openTrees(treesFolder(host, folder)));

export function tracker(live: LiveRun, folder: string, turn: string): Promise<Track> {
  const {
    host,
    run: { journal },
  } = live;
  const trees = (): Promise<Trees> => treesOf(host, folder);
  let hasFailed = false;

  const globs = live.settings.secretFiles ?? [];

  async function unlessFailed<Result>(look: () => Promise<Result>): Promise<Result | undefined> {
    if (hasFailed) return undefined;
    try {
      if (isWithin(folder, realpathSync(homedir()))) throw new UsageError('Belay does not snapshot your home folder.');
      return await look();
    } catch (error) {
      hasFailed = true;
      await journal.append({ type: 'notice', text: `These changes cannot be undone. ${messageOf(error)}` });
      return undefined;
    }
  }

  const snapshot = (also: string[]): Promise<string | undefined> =>
    unlessFailed(async () =>
      snapshotUsersFolder(host, await trees(), folder, { also, gigabytes: MOST_GIGABYTES, globs, isPrivate: true }),
    );
  const ignored = (): Promise<Ignored | undefined> =>
    unlessFailed(async () =>
      sortIgnored(folder, await ignoredPaths(await trees(), folder), await looksSecret(folder, globs)),
    );

  return openTracker({ journal, folder, trees, snapshot, ignored }, turn);
}

/** What has changed in the turns that still stand, as a diff for reading. */
export async function diffOf(host: Host, folder: string, entries: readonly Entry[]): Promise<string> {
  const { stretchesIn } = await import('../undo/authorship.ts');
  const stretches = stretchesIn(entries);
  if (stretches.length === 0) return '';
  const spans = stretches.map(({ from, to, path }) => ({ from, to, paths: path ? new Set([path]) : undefined }));
  return diffOver(await treesOf(host, folder), spans);
}

/** Where the agent's changes cannot be taken back. A turn of `belay ask` has a base for its receipt, and no other record. */
function unrecordedIn(entries: readonly Entry[]): string[] {
  const recorded = new Set(entries.flatMap((entry) => (entry.type === 'changing' ? entry.turn : [])));
  if (entries.some((entry) => entry.type === 'turn-base' && !recorded.has(entry.turn))) return [WHOLE_FOLDER];
  return [...new Set(entries.flatMap((entry) => (entry.type === 'unrecorded' ? entry.paths : [])))];
}

/** Takes back a turn and all after it, in the files and the conversation together, or else changes nothing. */
export async function rewind(live: LiveRun, folder: string, request: EntryOf<'rewind'>): Promise<void> {
  const { journal } = live.run;
  const { turn, keepFiles } = request;
  if (!journal.conversation(ASSISTANT).marks.some((mark) => mark.turn === turn)) return; // It was done before a crash.

  const [{ stretchesIn }, { applyKeeping, chooseSpans }] = await Promise.all([
    import('../undo/authorship.ts'),
    import('../undo/take-back.ts'),
  ]);
  const start = journal.all('prompted').find((entry) => entry.turn === turn)?.seq ?? 0;
  const stretches = keepFiles ? [] : stretchesIn(journal.entries).filter(({ end }) => end > start);
  const unrecorded = keepFiles ? [] : unrecordedIn(journal.entries.filter(({ seq }) => seq > start));
  const rewound = { type: 'rewound' as const, conversation: ASSISTANT, turn, unrecorded };
  if (stretches.length === 0) return void (await journal.append(rewound));

  const undoing = { live, folder, trees: await treesOf(live.host, folder), key: `rewind/${request.seq}` };
  const { conflicts, files, copies } = await applyKeeping(undoing, reversed(await chooseSpans(undoing, stretches)));
  if (conflicts.length === 0) return void (await journal.append({ ...rewound, files, copies }));
  const causes = conflicts.map(({ path, cause }) => `  ${path}: ${cause.replace('the patch', 'the undo')}`);
  const text = ['Nothing was taken back, as that would cost edits of yours:', ...causes].join('\n');
  await journal.append({ type: 'notice', text });
}
