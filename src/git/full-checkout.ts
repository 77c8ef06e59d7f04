// A fetched commit as `git clone --recursive` would check it out: with the files of its submodules, and with LFS content.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { UsageError } from '../core/errors.ts';
import { type Remote, remoteFor, withRemote } from './clone.ts';
import { GitError, items, line } from './git.ts';
import { fetchContents, pointersIn } from './lfs.ts';
import { submodulesIn } from './revision.ts';
import { editTree, inTrees, listTree, type TreeFile, type Trees } from './trees.ts';

/** The host and the path of an address in any of git's forms, but not of a local one. */
const ADDRESS = /^(?:(?:https?|ssh|git):\/\/(?:[^@/]+@)?([\w.-]+)(?::\d+)?\/|(?:[^@/]+@)?([\w.-]+):(?!\/))(.+?)\/?$/i;

export interface Wanted {
  repository: string;
  commit: string;
  /** Globs of the submodules and LFS files to go without. */
  leaveOut: readonly string[];
  /** Where `commit` holds an agent's work: the last one that does not. Only its submodules may lie on other servers. */
  trusted?: string | undefined;
}

interface Submodule {
  path?: string;
  url?: string;
  update?: string;
}

/** Gives the tree. Checks without some of its files could pass for the wrong reason, so all must be fetched or left out. */
export async function fullCheckout(trees: Trees, env: NodeJS.ProcessEnv, wanted: Wanted): Promise<string> {
  const { repository, commit, trusted = commit } = wanted;
  const globs = wanted.leaveOut.map((glob) => glob.replace(/^\.?\/|\/$/g, ''));
  const isLeftOut = picomatch([...globs, ...globs.map((glob) => `${glob}/**`)], { dot: true });
  const home = remoteFor(repository, env);
  const edits = new Map<string, TreeFile | undefined>();

  async function take(remote: Remote, at: string, prefix: string): Promise<void> {
    const files = await listTree(trees, at);
    if (prefix) for (const [path, file] of files) edits.set(prefix + path, file);
    const pointers = (await pointersIn(trees, at)).filter(({ path }) => !isLeftOut(prefix + path));
    const ids = await fetchContents(remote, trees, pointers);
    for (const { path, oid } of pointers) {
      edits.set(prefix + path, { ...(files.get(path) as TreeFile), id: ids.get(oid) as string });
    }

    for (const path of submodulesIn(files)) {
      edits.set(prefix + path, undefined);
      const { url, update } = (await declaredIn(trees, at)).find((each) => each.path === path) ?? {};
      // A clone leaves these empty too.
      if (!url || update === 'none' || isLeftOut(prefix + path)) continue;
      const mayLeaveServer = prefix !== '' || (await declaredIn(trees, trusted)).some((each) => each.url === url);
      const source = remoteAt(url, remote, mayLeaveServer);
      if (!source) throw new GitError(`Belay does not fetch the submodule ${prefix}${path} from ${url}.`);
      const { id } = files.get(path) as TreeFile;
      await fetchCommit(source, trees, id, `It is the submodule ${prefix}${path}.`);
      await take(source, id, `${prefix}${path}/`);
    }
  }

  /** The token goes only to the repository's own server. Any other is reached over HTTPS. */
  function remoteAt(url: string, parent: Remote, mayLeaveServer: boolean): Remote | undefined {
    const isRelative = /^\.\.?\//.test(url);
    const { host, path } = isRelative
      ? { host: partsOf(parent.url).host, path: posix.join(parent.name, url).replace(/\/$/, '') }
      : partsOf(url);
    if (!path || path.startsWith('..')) return undefined;
    if (host === partsOf(home.url).host) return remoteFor(path, env);
    return mayLeaveServer ? { name: path, url: `https://${host}/${path}`, env: home.env } : undefined;
  }

  await take(home, commit, '').catch((error: unknown) => {
    if (!(error instanceof GitError || error instanceof UsageError)) throw error;
    const setting = `"repos": {"${home.name}": {"leaveOut": ["PATH"]}}`;
    throw new UsageError(`${error.message}\nIf the checks do not need it, put ${setting} in your config.`);
  });
  if (edits.size > 0) return editTree(trees, commit, edits);
  return line(await inTrees(trees, ['rev-parse', `${commit}^{tree}`]));
}

function partsOf(url: string): { host: string | undefined; path: string | undefined } {
  const [, inUrl, host = inUrl, path] = ADDRESS.exec(url) ?? [];
  return { host: host?.toLowerCase(), path };
}

/** What a commit's `.gitmodules` says. */
async function declaredIn(trees: Trees, commit: string): Promise<Submodule[]> {
  const file = (await listTree(trees, commit)).get('.gitmodules');
  const settings = file
    ? items(await inTrees(trees, ['config', '--no-includes', '-z', '--list', '--blob', file.id]))
    : [];
  const byName = new Map<string, Submodule>();
  for (const setting of settings) {
    const [, name, key = '', value] = /^submodule\.(.+)\.(path|url|update)\n(.*)$/.exec(setting) ?? [];
    if (name) byName.set(name, { ...byName.get(name), [key]: value });
  }
  return [...byName.values()];
}

async function fetchCommit(remote: Remote, trees: Trees, commit: string, advice: string): Promise<void> {
  const kept = `refs/submodules/${commit}`;
  if (line(await inTrees(trees, ['for-each-ref', kept]))) return;
  const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--', remote.url, `${commit}:${kept}`];
  await withRemote(remote, trees, fetch, advice);
}
