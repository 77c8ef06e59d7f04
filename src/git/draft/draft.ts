// A draft is a private git directory that stands in for the user's own during one command. It borrows their objects
// and starts with their refs and index. The user's directory stays read-only, and the host never starts git in a draft.
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { lines, usersGit } from '../git.ts';
import { hooksFolder } from '../obeyed.ts';
import type { Place } from '../place.ts';
import { configText, isOn, type Setting, settingOf } from '../settings.ts';
import { type Progress, plainFile, readProgress, writeProgress } from './progress.ts';

/** The settings that decide what a commit, a checkout or a merge gives. */
const NEEDED =
  /^(user\.(name|email)|init\.defaultbranch|commit\.cleanup|extensions\.objectformat|core\.(repositoryformatversion|autocrlf|eol|safecrlf|filemode|ignorecase|symlinks|precomposeunicode|sparsecheckout(cone)?|commentchar|whitespace|trustctime|checkstat)|remote\..*\.(url|fetch|promisor)|(author|committer|branch|checkout|diff|filter|merge|pull|rebase|stash|status)\..*)$/s;
const PERSONAL = /^(user\.|author\.|committer\.|init\.)/;

export interface Ref {
  id: string;
  /** Set for a ref that only names another. */
  isSymbolic: boolean;
  /** The checkout that is on this branch, if any. */
  checkout: string;
}

/** What a git directory holds, apart from its objects. Texts have one character for each byte. */
export interface RepositoryState {
  head: string;
  refs: Record<string, Ref>;
  /** The output of `git ls-files --stage -t -z`. */
  index: string;
  headLog: string;
  stashLog: string;
  progress: Progress;
}

/** The host's own record of a draft, which no command sees. */
export interface Draft {
  place: Place;
  gitDir: string;
  config: string;
  before: RepositoryState;
  /** The names of the user's filters, which the host must not run on an agent's files. */
  filters: string[];
  wantsSignature: boolean;
  /** From the top of the checkout: what git obeys there, and the secret files. */
  obeyed: string[];
  secret: string[];
}

export const textIn = (gitDir: string, name: string): string => plainFile(gitDir, name)?.toString('latin1') ?? '';

export async function stateOf({ root, gitDir, commonDir }: Place): Promise<RepositoryState> {
  const [refs, index] = await Promise.all([
    usersGit(['for-each-ref', '--format=%(objectname)%00%(refname)%00%(symref)%00%(worktreepath)'], root),
    usersGit(['ls-files', '--stage', '-t', '-z'], root),
  ]);
  const rows = lines(refs).map((row) => row.split('\0'));
  return {
    head: plainFile(gitDir, 'HEAD')?.toString().trim() ?? '',
    refs: Object.fromEntries(
      rows.map(([id, name, target, checkout]) => [name, { id, isSymbolic: !!target, checkout }]),
    ),
    index: index.toString('latin1'),
    headLog: textIn(gitDir, 'logs/HEAD'),
    stashLog: textIn(commonDir, 'logs/refs/stash'),
    progress: readProgress(gitDir),
  };
}

/** A draft copies git's files as they lie on disk, which it knows only for the usual way of storing refs. */
export const canBeDrafted = (settings: readonly Setting[]): boolean =>
  (settingOf(settings, 'extensions.refstorage') ?? 'files') === 'files';

/** Who the user is, for any repository that a command makes. */
export const personalConfig = (settings: readonly Setting[]): string =>
  configText(settings.filter(({ key }) => PERSONAL.test(key)));

/** The lines of an ignore file for exactly these paths. */
export const ignoreLines = (root: string, paths: readonly string[]): string =>
  paths
    .map(
      (path) =>
        `/${relative(root, path).replace(/[^\w./\u0080-\uffff-]/g, (sign) => (sign === '\n' ? '?' : `\\${sign}`))}\n`,
    )
    .join('');

interface Original {
  place: Place;
  /** Without credentials, since a command can read them. */
  settings: readonly Setting[];
  /** Absolute paths. */
  obeyed: readonly string[];
  secret: readonly string[];
}

export async function makeDraft(gitDir: string, { place, settings, ...paths }: Original): Promise<Draft> {
  const { root, commonDir } = place;
  const before = await stateOf(place);
  function write(name: string, text: string, encoding?: BufferEncoding): void {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), text, encoding);
  }
  function copy(from: string, name: string): void {
    // Git compares the index's time with those of the files in it.
    if (existsSync(join(from, name)))
      cpSync(join(from, name), join(gitDir, name), { preserveTimestamps: true, dereference: true });
  }

  const own = {
    'core.worktree': root,
    'core.hookspath': hooksFolder(place, settings),
    'gc.auto': '0',
    'maintenance.auto': 'false',
  };
  const config = configText([
    ...settings.filter(({ key }) => NEEDED.test(key)),
    ...Object.entries(own).map(([key, value]) => ({ key, value })),
  ]);
  mkdirSync(join(gitDir, 'refs'), { recursive: true });
  write('config', config);
  write('HEAD', `${before.head}\n`);
  write('objects/info/alternates', `${join(commonDir, 'objects')}\n`);
  write('logs/HEAD', before.headLog, 'latin1');
  if (before.stashLog) write('logs/refs/stash', before.stashLog, 'latin1');
  // Git would otherwise try to add the covers of the secret files.
  write('info/exclude', `${plainFile(commonDir, 'info/exclude') ?? ''}\n${ignoreLines(root, paths.secret)}`);
  const splitIndexes = readdirSync(place.gitDir).filter((name) => name.startsWith('sharedindex.'));
  for (const name of ['index', 'info/sparse-checkout', ...splitIndexes]) copy(place.gitDir, name);
  for (const name of ['shallow', 'info/attributes']) copy(commonDir, name);
  writeProgress(gitDir, {}, before.progress);

  const refs = Object.entries(before.refs);
  write('packed-refs', refs.map(([name, { id }]) => `${id} ${name}\n`).join(''));
  for (const [n, [name, { checkout }]] of refs.entries()) {
    if (!checkout || before.head === `ref: ${name}`) continue;
    // With these, git itself refuses to touch a branch that another worktree is on.
    write(`worktrees/${n}/HEAD`, `ref: ${name}\n`);
    write(`worktrees/${n}/gitdir`, `${checkout}/.git\n`);
    write(`worktrees/${n}/commondir`, '../..\n');
  }

  return {
    place,
    gitDir,
    config,
    before,
    filters: [...new Set(settings.flatMap(({ key }) => /^filter\.(.*)\.\w+$/s.exec(key)?.[1] ?? []))],
    wantsSignature: isOn(settingOf(settings, 'commit.gpgsign')),
    obeyed: paths.obeyed.map((path) => relative(root, path)),
    secret: paths.secret.map((path) => relative(root, path)),
  };
}
