// Git takes orders from more than its own directory: a config can name hooks, programs and further settings that lie
// among the project's files. An agent must be able to change none of those.
import { existsSync, lstatSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { isWithin, realPathOf } from '../sandbox/paths.ts';
import { items, line, usersGit } from './git.ts';
import type { Place } from './place.ts';
import { SUBMODULE } from './revision.ts';
import { pathIn, type Setting, settingOf } from './settings.ts';

const INCLUDE = /^include(if\..*)?\.path$/s;
const REMOTE = /^remote\..*\.(push)?url$/s;
/** The settings whose values are commands. */
const COMMAND =
  /^(alias|pager)\.|\.(fsmonitor|\w*command|\w*cmd|askpass|\w*editor|pager|helper|program|driver|textconv|external|clean|smudge|process|difffilter|receivepack|uploadpack)$/s;
/** These say where submodules and large files are fetched from and pushed to. */
export const ADDRESS_FILES = ['.gitmodules', '.lfsconfig'];

export const hooksFolder = ({ root, commonDir }: Place, settings: readonly Setting[]): string =>
  pathIn(root, settingOf(settings, 'core.hookspath') ?? join(commonDir, 'hooks'));

/** The folder that a remote's address names, if it is one on this machine. */
export function localRemote(root: string, url: string): string | undefined {
  const path = url.replace(/^file:\/\//, '');
  return /^[^/]*:/.test(path) ? undefined : pathIn(root, path);
}

/** The files and folders that the user's git obeys in a checkout. Some may not exist yet. */
export function obeyedPaths(place: Place, settings: readonly Setting[]): string[] {
  const { root, gitDir, commonDir } = place;
  const hooks = hooksFolder(place, settings);
  const hookNames = statOf(hooks)?.isDirectory() ? readdirSync(hooks) : [];
  // Git puts a dozen samples in every repository, and runs none of them.
  const hookFiles = hookNames.filter((name) => !name.endsWith('.sample')).map((name) => join(hooks, name));
  const named = settings.flatMap(({ key, value, file }): string[] => {
    if (INCLUDE.test(key)) return [pathIn(dirname(file), value)];
    if (REMOTE.test(key)) return [localRemote(root, value) ?? []].flat();
    const words = COMMAND.test(key) ? value.split(/[\s"'!;&|=()]+/).filter(Boolean) : [];
    return words.map((word) => pathIn(root, word)).filter((path) => statOf(path)?.isFile());
  });
  const paths = [
    ...[join(root, '.git'), gitDir, commonDir, ...ADDRESS_FILES.map((name) => join(root, name))],
    // Husky's hooks only pass the call on to the scripts in the folder above them.
    ...[hooks, ...(basename(hooks) === '_' ? [dirname(hooks)] : [])],
    ...hookFiles.filter((path) => statOf(path)?.isFile()),
    ...[...settings.map(({ file }) => file), ...named],
  ];
  const withTargets = [...new Set(paths)].flatMap((path) => (existsSync(path) ? [path, realPathOf(path)] : path));
  return [...new Set(withTargets)].filter((path) => !isWithin(path, root));
}

/**
 * Only what exists can be mounted read-only. So the hooks' folder and each included config are made, empty, where the
 * settings name one inside `folder` that is missing.
 */
export function makeMissing(place: Place, settings: readonly Setting[], folder: string): void {
  const hooks = hooksFolder(place, settings);
  const included = settings
    .filter(({ key }) => INCLUDE.test(key))
    .map(({ value, file }) => pathIn(dirname(file), value));
  for (const named of [hooks, ...included].filter((path) => !existsSync(path))) {
    try {
      const path = realPathOf(named);
      if (!isWithin(folder, path) || isWithin(place.commonDir, path)) continue;
      mkdirSync(named === hooks ? path : dirname(path), { recursive: true });
      if (named !== hooks) writeFileSync(path, '', { flag: 'wx' });
    } catch {
      // Something else is in its way. Should that change, the path is set aside after the command.
    }
  }
}

function statOf(path: string): ReturnType<typeof statSync> {
  return existsSync(path) ? statSync(path) : undefined;
}

/** The folders of a checkout that its index lists as submodules. Git enters them whenever it looks for changes. */
export const submoduleFolders = async (root: string): Promise<string[]> =>
  items(await usersGit(['ls-files', '--stage', '-z'], root))
    .filter((entry) => entry.startsWith(SUBMODULE))
    .map((entry) => join(root, entry.slice(entry.indexOf('\t') + 1)));

export interface Version {
  mode: string;
  id: string;
  path: string;
}

/** The files that raw diffs with `-z` add or change. */
export function versionsIn(diffs: Buffer): Version[] {
  const fields = items(diffs);
  return fields.flatMap((field, at) => {
    const [, mode = '', , id = ''] = field.trim().split(' ');
    return at % 2 === 0 && !/^0+$/.test(mode) ? { mode, id, path: fields[at + 1] ?? '' } : [];
  });
}

/** The options that make a command print every change of every commit, whatever the settings say. */
export const EVERY_CHANGE =
  '--raw -r -z --root --diff-merges=separate --no-renames --no-abbrev --ignore-submodules=none'.split(' ');

/** Every version that a repository's branches and tags have ever had of these paths. */
export const pastVersions = async (root: string, paths: readonly string[]): Promise<Version[]> =>
  versionsIn(
    await usersGit(
      [
        'log',
        '--all',
        '--full-history',
        '--format=',
        '--no-show-signature',
        '--no-follow',
        ...EVERY_CHANGE,
        '--',
        ...paths,
      ],
      root,
      undefined,
      { GIT_LITERAL_PATHSPECS: '1' },
    ),
  );

/** The id that a file has as it is, without any filter. */
export const idOfFile = async (root: string, path: string): Promise<string> =>
  line(await usersGit(['hash-object', '--no-filters', '--', path], root));

/** Whether a file of addresses is a version from the history, as it is after a switch of branch. */
export async function isFromHistory(root: string, path: string): Promise<boolean> {
  const name = relative(root, path);
  if (!ADDRESS_FILES.includes(name) || !lstatSync(path).isFile()) return false;
  const id = await idOfFile(root, path);
  return (await pastVersions(root, [name])).some((version) => version.id === id);
}
