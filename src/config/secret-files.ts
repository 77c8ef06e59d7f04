// Secret files are those that git does not track, and that look like a `.env`, a private key or a credentials file.
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { GitError, items, usersGit } from '../git/git.ts';
import { credentialsIn, looksGenerated, smallText } from './credentials.ts';
import { nearestWith } from './folders.ts';
import { statsOf } from './quarantined.ts';

/** Matches a file's name, or a dot folder's name with that of a file in it. It must be quick, since every path is tried. */
function anyOf(...patterns: RegExp[]): (path: string) => boolean {
  const pattern = new RegExp(`(?:${patterns.map(({ source }) => source).join('|')})$`, 'iy');
  function matchesFrom(path: string, start: number): boolean {
    pattern.lastIndex = start;
    return pattern.test(path);
  }
  return (path) => {
    const last = path.lastIndexOf('/');
    const folder = path.lastIndexOf('/', last - 1) + 1;
    return matchesFrom(path, last + 1) || (path[folder] === '.' && matchesFrom(path, folder));
  };
}

const hasSecretName = anyOf(
  /\.env([._~-][^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars|local\.settings\.json/,
  /id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?|[^/]+\.(key|p8|p12|pfx|ppk|jks|keystore)|\.ssh\/[^/]+/,
  /[._]netrc|\.git-credentials|\.pgpass|\.pypirc|\.htpasswd|\.vault-token|kubeconfig|\.kube\/config|\.docker\/config\.json/,
  /\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt|properties))?|[^/]+\.secrets?|\.secrets\/[^/]+/,
  /(service[_-]?account|client_secret)[^/]*\.json|[^/]+\.tfvars(\.json)?|[^/]+\.tfstate(\.backup)?/,
);
/** These are as often harmless, so what they hold decides. */
const hasDoubtfulName = anyOf(/[^/]+\.pem|\.npmrc|\.yarnrc(\.yml)?|pip\.conf|auth\.toml/);
const GIT_CONFIG = /(^|\/)\.git\/((modules|worktrees)\/.+\/)?config(\.worktree)?$/i;
const HARMLESS = /(^|[._-])(example|sample|template|tmpl|dist|defaults?|schema)([._-]|$)|\.(pub|d\.ts)$/i;

const EMPTY_BLOB = /^(e69de29bb2d1d643|473a0f4c3be8a936)/;

export const isGitConfig = (path: string): boolean => GIT_CONFIG.test(path);

/** Whether a file can become secret without a change of name. */
export const isJudgedByContent = (path: string): boolean => hasDoubtfulName(path) || isGitConfig(path);

/** The values in a secret file that are plainly secret. A port or a host name in a `.env` is not. */
export function valuesIn(path: string): string[] {
  const text = smallText(path);
  const generated = isGitConfig(path) ? [] : (text.match(/[\w+-]{20,}/g) ?? []).filter(looksGenerated);
  return [...credentialsIn(text), ...generated];
}

/** Whether a file, by its absolute path, would be secret if git did not track it. */
export type Looks = (path: string) => boolean;

/** `globs` is the config's `secretFiles`, in which the last one that matches decides. */
export async function looksSecret(folder: string, globs: readonly string[] = []): Promise<Looks> {
  const picomatch = globs.length > 0 ? (await import('picomatch')).default : undefined;
  const top = nearestWith('.git', folder) ?? folder;
  const rules = globs.map((glob) => {
    const pattern = glob.replace(/^!?(\.?\/)?|\/$/g, '');
    const matches = picomatch?.([`**/${pattern}`, `**/${pattern}/**`], { dot: true, nocase: true });
    return { isSecret: !glob.startsWith('!'), matches };
  });
  return (path) => {
    const rule = rules.findLast(({ matches }) => matches?.(relative(top, path)));
    if (rule) return rule.isSecret;
    if (hasSecretName(path)) return !HARMLESS.test(basename(path));
    return isJudgedByContent(path) && credentialsIn(smallText(path)).length > 0;
  };
}

export type Untracked = typeof untrackedAmong;

/** Those of these absolute paths, in or around a folder, that git does not track. */
export async function untrackedAmong(folder: string, paths: readonly string[]): Promise<string[]> {
  const own = nearestWith('.git', folder);
  const repositories = new Map<string, string[]>();
  for (const path of paths) {
    const root = nearestWith('.git', dirname(path));
    if (root) repositories.set(root, [...(repositories.get(root) ?? []), path]);
  }
  const tracked = new Set<string>();
  for (const [root, inside] of repositories) {
    for (const [path, id] of await indexed(root, inside)) {
      // An agent can add the empty cover of a hidden file to an index, and can make a repository of its own in a
      // subfolder. There, only an entry with the file's true content counts.
      if (root === own ? !EMPTY_BLOB.test(id) || !smallText(path) : hasId(path, id)) tracked.add(path);
    }
  }
  return paths.filter((path) => !tracked.has(path));
}

/** Each repository's last answer, since the same files are asked about before and after every command. */
const lastIndexed = new Map<string, { question: string; entries: [string, string][] }>();

/** The paths that a repository's index has, each with the id of its content. */
async function indexed(root: string, paths: readonly string[]): Promise<[string, string][]> {
  const index = statsOf(join(root, '.git/index'));
  const question = JSON.stringify([index?.ino, index?.ctimeMs, index?.size, paths]);
  const last = lastIndexed.get(root);
  if (index && last?.question === question) return last.entries;
  const entries = await readIndex(root, paths);
  lastIndexed.set(root, { question, entries });
  return entries;
}

async function readIndex(root: string, paths: readonly string[]): Promise<[string, string][]> {
  const names = paths.length > 200 ? [] : paths.map((path) => `:(literal)${relative(root, path)}`);
  const listing = await usersGit(['ls-files', '--stage', '-z', '--', ...names], root).catch((error: unknown) =>
    error instanceof GitError ? Buffer.alloc(0) : Promise.reject(error),
  );
  const wanted = new Set(paths);
  return items(listing)
    .map((entry): [string, string] => [join(root, entry.slice(entry.indexOf('\t') + 1)), entry.split(' ')[1] ?? ''])
    .filter(([path]) => wanted.has(path));
}

function hasId(path: string, id: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return true;
  const content = readFileSync(path);
  const hash = createHash(id.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${content.length}\0`).update(content).digest('hex') === id;
}

/** Those of these absolute paths that are secret files. */
export const secretAmong = async (
  folder: string,
  paths: readonly string[],
  globs: readonly string[] | undefined,
  untracked: Untracked = untrackedAmong,
): Promise<string[]> => untracked(folder, paths.filter(await looksSecret(folder, globs)));
