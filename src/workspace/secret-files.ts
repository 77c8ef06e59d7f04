// Keeps the secret files of a user's folder from agents, checks and snapshots.
import { appendFileSync, existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { loadConfig } from '../config/config.ts';
import { credentialsIn, looksGenerated, smallText, withoutCredentials } from '../config/credentials.ts';
import { findSecretFiles, searchRootOf, suspects } from '../config/find-secret-files.ts';
import { keptIndex } from '../config/folder-index.ts';
import type { Host } from '../config/host.ts';
import { standInsFolder } from '../config/plain-folders.ts';
import { quarantinedIn, stampOf, statsOf } from '../config/quarantined.ts';
import {
  isGitConfig,
  looksSecret,
  untrackedAmong as notInGit,
  secretAmong,
  type Untracked,
  valuesIn,
} from '../config/secret-files.ts';
import {
  privatePaths,
  projectId,
  projectsFolder,
  scratchFolder,
  stateFolder,
  workspaceFolder,
} from '../config/state-folder.ts';
import type { VerifySettings } from '../config/verify-settings.ts';
import { orWarn } from '../config/warning.ts';
import { UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { once } from '../core/once.ts';
import type { Mount, Sandbox } from '../core/sandbox.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { snapshotFolder } from '../git/snapshot.ts';
import type { Trees } from '../git/trees.ts';
import { isWithin } from '../sandbox/paths.ts';
import type { SecretFiles } from '../tools/tool.ts';
import { allQuarantinedIn, listFor, quarantine, quarantineNote, waiveNames, waiveQuarantine } from './quarantine.ts';
import { followSaves, forgetSaves } from './saved-secrets.ts';
import { addSecretNames } from './worktree-secrets.ts';

/** Where package managers keep the user's passwords, from the home. An install may print them. */
export const REGISTRY_FILES = [
  ...['.npmrc', '.netrc', '.m2/settings.xml', '.cargo/credentials.toml', '.cargo/credentials'],
  ...['.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml', '.yarnrc', '.yarnrc.yml', '.cargo/config.toml'],
];

const globsOf = (host: Host, folder: string): string[] => loadConfig(host.places, folder, () => {}).secretFiles ?? [];

/** Git does not work without its config, so a command gets a copy of that without the credentials. */
function coverOf(host: Host, path: string): Mount {
  if (!isGitConfig(path)) return { path, writable: false, hidden: true };
  const text = withoutCredentials(smallText(path));
  const standIn = join(scratchFolder(host), `git-config-${hashOf(text).slice(0, 16)}`);
  if (!existsSync(standIn)) {
    mkdirSync(scratchFolder(host), { recursive: true });
    writeFileSync(`${standIn}.${process.pid}`, text);
    renameSync(`${standIn}.${process.pid}`, standIn);
  }
  return { path, writable: false, hidden: true, standIn };
}

/** For one turn of an agent. A task's private copy has none, since it was made without them and nobody else works there. */
export function secretFilesOf(
  live: LiveRun,
  { root: folder, untrackedAmong }: { root: string; untrackedAmong?: Untracked | undefined },
): SecretFiles | undefined {
  const { host } = live;
  const { secretFiles, verify } = live.settings;
  const isOurs = isWithin(stateFolder(host), folder) || folder === workspaceFolder(host, (live.parent ?? live).id);
  if (isOurs && !untrackedAmong) return undefined;
  /** What the agent has made itself holds no secret of the user's, for as long as nobody else changes it. */
  const made = new Map<string, { stamp: string; text: string }>();
  const isUsers = (path: string): boolean => made.get(path)?.stamp !== stampOf(path);
  const untracked = (paths: readonly string[]): Promise<string[]> => (untrackedAmong ?? notInGit)(folder, paths);
  const search = once(async () => {
    const [root, looks] = [searchRootOf(folder), await looksSecret(folder, secretFiles)];
    return { root, looks, index: keptIndex(JSON.stringify(['secret', root, secretFiles]), root, suspects(looks)) };
  });
  let lastFound: string[] | undefined;

  async function find(): Promise<string[]> {
    const { looks, index } = await search();
    lastFound = await findSecretFiles(folder, looks, untrackedAmong, index);
    return lastFound;
  }

  function announce(paths: readonly string[]): void {
    if (paths.length > 0) live.observer.onWarning(quarantineNote(host, paths, folder));
  }

  const exposed = join(projectsFolder(host), projectId(folder), 'exposed-files');
  if (existsSync(exposed)) host.concealValues([...new Set(smallText(exposed).split('\0'))].flatMap(valuesIn));

  async function list(): Promise<string[]> {
    const files = [...new Set([...(await find()).filter(isUsers), ...quarantinedIn(host, folder)])];
    host.concealValues(files.filter(isGitConfig).flatMap(valuesIn));
    return files;
  }

  return {
    list,
    isOwn: (path) => !isUsers(path),
    covers: (files) =>
      files.filter((path) => !verify.copy?.includes(relative(folder, path))).map((path) => coverOf(host, path)),
    async follow(onChange) {
      const { root, looks, index } = await search();
      const hidden = privatePaths(host).filter((path) => isWithin(root, path));
      return followSaves({ index, looks, hidden, untracked }, onChange);
    },
    async noteExposed(files, since, until) {
      // What another command has just put in quarantine is only a copy, and its other words are no secrets.
      const copies = quarantinedIn(host, folder);
      const secrets = files.filter((path) => !copies.includes(path));
      host.concealValues(secrets.flatMap(valuesIn));
      mkdirSync(dirname(exposed), { recursive: true });
      appendFileSync(exposed, secrets.map((path) => `${path}\0`).join(''));
      if (untrackedAmong) addSecretNames(host, (live.parent ?? live).id, secrets);
      const list = listFor(host, secrets.length > 0 ? secrets : files);
      const covered = (await find()).filter((path) => secrets.includes(path));
      const paths = await quarantine(host, list, { folder, secrets, since, until, covered, untracked });
      return { paths, announce: () => announce(paths), waive: () => waiveQuarantine(list) };
    },
    newNames() {
      const paths = quarantinedIn(host, folder, 'names');
      const note = paths.length > 0 ? quarantineNote(host, paths, folder) : '';
      return { paths, note, announce: () => announce(paths), waive: () => waiveNames(host, paths) };
    },
    textAsMade: (path) => made.get(path)?.text ?? '',
    adopt(path) {
      forgetSaves(path);
      if (statsOf(path)) made.set(path, { stamp: stampOf(path), text: smallText(path) });
    },
    async includes(path) {
      if (quarantinedIn(host, folder).some((each) => isWithin(each, path))) return true;
      // Only a search finds the targets of links, and one search in a turn is enough for that.
      const found = [
        ...(await secretAmong(folder, [path], secretFiles, untrackedAmong)),
        ...(lastFound ?? (await find())),
      ];
      return isUsers(path) && found.includes(path);
    },
  };
}

interface Checks {
  folder: string;
  sandbox: Sandbox;
  settings: VerifySettings;
  /** Whether the user works in the copy too, and may have put their secret files there. */
  isShared?: boolean;
  /** The config's `secretFiles`. Default: those of the config as it is now. */
  secretFiles?: readonly string[] | undefined;
}

/**
 * The sandbox for work in a copy of a folder. The folder itself may lie where commands can read it, so its secret files
 * are covered. Whatever secrets those commands are given all the same are redacted from now on.
 */
export async function withoutSecretFiles(
  host: Host,
  { folder, sandbox, settings, isShared, secretFiles = globsOf(host, folder) }: Checks,
): Promise<Sandbox> {
  const files = await findSecretFiles(folder, await looksSecret(folder, secretFiles));
  const lent = (settings.copy ?? []).map((name) => join(folder, name));
  const exposed = sandbox.confined && !isShared ? files.filter((path) => lent.includes(path)) : files;
  const others = [...lent, ...REGISTRY_FILES.map((name) => join(host.env.HOME ?? '/', name))];
  host.concealValues([
    ...exposed.flatMap(valuesIn),
    ...others.flatMap((path) => credentialsIn(smallText(path))),
    ...(settings.env ?? []).map((name) => host.env[name] ?? '').filter(isGeneratedKey),
  ]);
  const covered = [...files, ...quarantinedIn(host, folder)];
  if (covered.length === 0) return sandbox;
  const covers = covered.map((path): Mount => ({ path, writable: false, hidden: true }));
  return { ...sandbox, exec: (command) => sandbox.exec({ ...command, mounts: [...command.mounts, ...covers] }) };
}

const isGeneratedKey = (value: string): boolean => looksGenerated(value) && !value.startsWith('/');

type Scope = NonNullable<Parameters<typeof snapshotFolder>[3]> & {
  /** Default: those of the config as it is now. */
  globs?: readonly string[] | undefined;
  /** Told of the secret files that git would have added. */
  onLeftOut?(names: string[]): void;
  /** Set for a snapshot that no model or check gets to see, which may hold files that are in quarantine. */
  isPrivate?: boolean;
};

/** The user's folder as it is now, without its secret files or Belay's state. */
export async function snapshotUsersFolder(
  host: Host,
  trees: Trees,
  folder: string,
  scope: Scope = {},
): Promise<string> {
  // A chat's agent may have left the config half edited, and its changes must be recorded all the same.
  const config =
    orWarn(
      () => {},
      () => loadConfig(host.places, folder, () => {}),
    ) ?? {};
  const { globs = config.secretFiles, onLeftOut, isPrivate, ...rest } = scope;
  async function secretNames(names: readonly string[]): Promise<string[]> {
    const paths = names.map((name) => `${folder}/${name}`);
    return (await secretAmong(folder, paths, globs)).map((path) => relative(folder, path));
  }
  const lent = await secretNames(config.verify?.copy ?? []);
  const doubtful = isPrivate ? [] : allQuarantinedIn(host, folder);
  async function secretsAmong(names: string[]): Promise<string[]> {
    const found = await secretNames(names);
    // Without them, the snapshot would be of a project that the user does not have.
    const needed = doubtful.filter((path) => names.some((name) => isWithin(path, `${folder}/${name}`)));
    if (needed.length > 0) throw new UsageError(quarantineNote(host, needed, folder));
    const missed = found.filter((name) => !lent.includes(name));
    if (missed.length > 0) onLeftOut?.(missed);
    return found;
  }
  return snapshotFolder(trees, folder, [stateFolder(host), standInsFolder()], { ...rest, lent, secretsAmong });
}

/** What a person is told of files that a snapshot has left out. */
export const leftOutNote = (names: readonly string[]): string =>
  `Left out as secret: ${names.slice(0, 5).join(', ')}${names.length > 5 ? ' and more' : ''}. ` +
  'If the checks need such a file, add it to git or list it in `verify.copy`.';
