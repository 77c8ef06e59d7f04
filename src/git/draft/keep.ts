// Brings what a command did in a draft into the user's repository. The host reads the draft only as data, and takes
// from it only objects, branches, tags, stashes, the index and an unfinished operation. It writes each of them itself.
import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { git, items, lines, usersGit } from '../git.ts';
import type { Version } from '../obeyed.ts';
import { type Draft, type RepositoryState, stateOf, textIn } from './draft.ts';
import { receiveObjects } from './objects.ts';
import { harmlessProgress, plainFile, readProgress, writeProgress } from './progress.ts';
import { DraftRefused, vet } from './vet.ts';

/** Remote branches stay out, since a push with a lease relies on them, and so do replacements. */
const KEPT_REF = /^refs\/(stash$|(heads|tags|notes|bisect|rewritten)\/)/;
const REF_ROW = /^([0-9a-f]{40}|[0-9a-f]{64}) (refs\/[^\0- ]+)$/;
const HEAD = /^(ref: refs\/heads\/[^\0- ]+|[0-9a-f]{40}|[0-9a-f]{64})$/;
const INDEX_ROW = /^([A-Z]) ((100644|100755|120000|160000) ([0-9a-f]{40}|[0-9a-f]{64}) [0-3])\t(.+)$/s;
const LOG_ROW = /^[0-9a-f]{40,64} [0-9a-f]{40,64} [ -\xff]+ \d+ [+-]\d{4}(\t[ -\xff]*)?$/;
const LARGEST_LISTING = 2 ** 28;

/** The rows of an index by their path. A path with a conflict has several. */
type Index = Map<string, string[]>;

function indexIn(listing: string): Index {
  const index: Index = new Map();
  for (const row of listing.split('\0').filter(Boolean)) {
    const path = INDEX_ROW.exec(row)?.[5];
    if (!path) throw new DraftRefused('The index is damaged.');
    index.set(path, [...(index.get(path) ?? []), row]);
  }
  return index;
}

function versionOf(row: string): Version {
  const [, , , mode = '', id = '', path = ''] = INDEX_ROW.exec(row) ?? [];
  return { mode, id, path: Buffer.from(path, 'latin1').toString() };
}

function described({ gitDir }: Draft, name: string): Buffer {
  const content = plainFile(gitDir, `described/${name}`, LARGEST_LISTING);
  if (!content) throw new DraftRefused('The repository was left damaged.');
  return content;
}

/** The refs that the command has changed, each with its new id, or with none if it was deleted. */
function changedRefs(draft: Draft): Map<string, string | undefined> {
  const { refs } = draft.before;
  const after = new Map(
    lines(described(draft, 'refs'))
      .map((row) => REF_ROW.exec(row) ?? [])
      .map(([, id, name = '']) => [name, id]),
  );
  const names = [...new Set([...Object.keys(refs), ...after.keys()])];
  return new Map(names.filter((name) => refs[name]?.id !== after.get(name)).map((name) => [name, after.get(name)]));
}

const logRows = (text: string): string[] => text.split('\n').filter((row) => LOG_ROW.test(row));

/** Keeps a draft's changes, or throws. It is safe to repeat. Gives what the model should know of the outcome. */
export async function keepDraft(draft: Draft): Promise<string[]> {
  const { place, before, gitDir } = draft;
  const head = plainFile(gitDir, 'HEAD')?.toString().trim() ?? '';
  if (!HEAD.test(head)) throw new DraftRefused('HEAD must be a branch or a commit.');
  const allRefs = changedRefs(draft);
  const refs = new Map([...allRefs].filter(([name]) => KEPT_REF.test(name) && !before.refs[name]?.isSymbolic));
  const [oldIndex, index] = [indexIn(before.index), indexIn(described(draft, 'index').toString('latin1'))];
  const paths = [...new Set([...oldIndex.keys(), ...index.keys()])].filter(
    (path) => !isDeepStrictEqual(oldIndex.get(path), index.get(path)),
  );
  const { kept: progress, dropped } = harmlessProgress(before.progress, readProgress(gitDir));
  const stashLog = textIn(gitDir, 'logs/refs/stash');

  const staged = paths.flatMap((path) => index.get(path) ?? []).map(versionOf);
  const commits = await receiveObjects(draft, (committed) =>
    vet(draft, staged, committed, [...oldIndex.values()].flat().map(versionOf)),
  );

  const now = await stateOf(place);
  const nowIndex = indexIn(now.index);
  /** Whether the user has changed something meanwhile that the command has changed too. */
  const clashes = (was: unknown, is: unknown, wanted: unknown): boolean =>
    !isDeepStrictEqual(was, wanted) && !isDeepStrictEqual(is, was) && !isDeepStrictEqual(is, wanted);
  if (
    clashes(before.head, now.head, head) ||
    clashes(before.stashLog, now.stashLog, stashLog) ||
    clashes(before.progress, now.progress, progress) ||
    [...refs].some(([name, id]) => clashes(before.refs[name]?.id, now.refs[name]?.id, id)) ||
    paths.some((path) => clashes(oldIndex.get(path), nowIndex.get(path), index.get(path)))
  ) {
    throw new DraftRefused('The user changed the repository while the command ran.');
  }
  const taken = [...refs.keys()].find((name) => now.refs[name]?.checkout && now.head !== `ref: ${name}`);
  if (taken) throw new DraftRefused(`${taken} is checked out in ${now.refs[taken]?.checkout}.`);

  const draftLog = textIn(gitDir, 'logs/HEAD');
  const logged = draftLog.startsWith(before.headLog) ? logRows(draftLog.slice(before.headLog.length)) : [];
  const stage = (rows: Index): Promise<void> => writeIndex(draft, paths, rows);
  // The index comes first, since another git most often holds its lock.
  await stage(index);
  await writeRefs(draft, now, refs, head, logged.at(-1)?.split('\t')[1]).catch(async (error: unknown) => {
    await stage(nowIndex);
    throw error;
  });
  if (logged.length > 0 && now.headLog === before.headLog)
    writeLog(join(place.gitDir, 'logs/HEAD'), now.headLog, logged);
  if (stashLog !== before.stashLog && stashLog)
    writeLog(join(place.commonDir, 'logs/refs/stash'), '', logRows(stashLog));
  if (!isDeepStrictEqual(progress, before.progress)) writeProgress(place.gitDir, now.progress, progress);

  const lost = [
    ...(plainFile(gitDir, 'config')?.toString() === draft.config
      ? []
      : ["changes to git's settings, such as a remote or an upstream"]),
    ...[...allRefs.keys()].filter((name) => !KEPT_REF.test(name)),
    ...dropped,
  ];
  const deleted = [...refs].flatMap(([name, id]) =>
    !id && /^refs\/(heads|tags)\//.test(name) ? `${name} (it was ${before.refs[name]?.id.slice(0, 12)})` : [],
  );
  return [
    ...(lost.length > 0 ? [`Not kept, since only the user may make them: ${lost.slice(0, 5).join(', ')}`] : []),
    ...(deleted.length > 0 ? [`Deleted ${deleted.join(', ')}`] : []),
    ...(commits > 0 && draft.wantsSignature
      ? ["New commits are not signed, since the sandbox lacks the user's key"]
      : []),
  ];
}

async function writeRefs(
  { place, before }: Draft,
  now: RepositoryState,
  refs: Map<string, string | undefined>,
  head: string,
  reason = 'a command',
): Promise<void> {
  const run = (args: string[], input?: string): Promise<Buffer> =>
    usersGit(args, place.root, input, { GIT_ALLOW_PROTOCOL: '' });
  const update = ['update-ref', '--no-deref', '-m', `belay: ${Buffer.from(reason, 'latin1')}`];
  const changes = [...refs].filter(([name, id]) => now.refs[name]?.id !== id);
  const orders = changes.map(([name, id]) => {
    const old = now.refs[name]?.id;
    if (!id) return `delete ${name}\0${old}\0`;
    return old ? `update ${name}\0${id}\0${old}\0` : `create ${name}\0${id}\0`;
  });
  if (orders.length > 0) await run([...update, '--stdin', '-z'], orders.join(''));
  if (head === now.head || head === before.head) return;
  await run(head.startsWith('ref: ') ? ['symbolic-ref', 'HEAD', head.slice(5)] : [...update, 'HEAD', head]);
}

/** Git itself writes the entries, and leaves out any whose path leads out of the checkout or into a `.git`. */
async function writeIndex(draft: Draft, paths: readonly string[], index: Index): Promise<void> {
  if (paths.length === 0) return;
  const { root, gitDir, objectFormat } = draft.place;
  const off = draft.filters.flatMap((name) => [
    [`filter.${name}.clean`, ''],
    [`filter.${name}.process`, ''],
    [`filter.${name}.required`, 'false'],
  ]);
  const env = {
    ...{ GIT_DIR: gitDir, GIT_WORK_TREE: root, GIT_LITERAL_PATHSPECS: '1', GIT_ALLOW_PROTOCOL: '' },
    ...Object.fromEntries(
      off.flatMap(([key, value], n) => [
        [`GIT_CONFIG_KEY_${n}`, key],
        [`GIT_CONFIG_VALUE_${n}`, value],
      ]),
    ),
    GIT_CONFIG_COUNT: String(off.length),
  };
  async function run(args: string[], rows: readonly string[]): Promise<void> {
    if (rows.length > 0) await git(args, { cwd: root, env, input: Buffer.from(`${rows.join('\0')}\0`, 'latin1') });
  }
  const statsOf = (path: string) =>
    lstatSync(Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]), { throwIfNoEntry: false });

  const named = new Set(items(described(draft, 'intended'), 'latin1'));
  const intended = new Set(paths.filter((path) => named.has(path) && index.has(path) && statsOf(path)?.isFile()));
  const rows = paths.filter((path) => !intended.has(path)).flatMap((path) => index.get(path) ?? []);
  const removals = paths.map((path) => `0 ${'0'.repeat(objectFormat === 'sha1' ? 40 : 64)}\t${path}`);
  await run(['update-index', '-z', '--index-info'], [...removals, ...rows.map((row) => row.slice(2))]);
  await run(['add', '--intent-to-add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'], [...intended]);
  // A sparse checkout marks the files that it leaves out. On one that is there, the mark would hide its changes.
  const absent = paths.filter((path) => index.get(path)?.[0]?.startsWith('S') && !statsOf(path));
  await run(['update-index', '--skip-worktree', '-z', '--stdin'], absent);
  await git(['update-index', '-q', '--unmerged', '--ignore-submodules', '--ignore-missing', '--refresh'], {
    cwd: root,
    env,
  });
}

function writeLog(path: string, earlier: string, rows: readonly string[]): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, earlier + rows.map((row) => `${row}\n`).join(''), 'latin1');
}
