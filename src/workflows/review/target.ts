// Pins what a person means by a branch or a pull request. Their checkout gains objects, and nothing else.
import { UsageError } from '../../core/errors.ts';
import { type Remote, remoteFor } from '../../git/clone.ts';
import { GitError, line, usersGit } from '../../git/git.ts';
import { commitOf, mergeBaseOf, pinBase } from '../../git/revision.ts';
import { openGitHub, ownerAndRepo } from '../../services/github/client.ts';
import type { Credentials } from '../../services/github/token.ts';
import type { Target } from './input.ts';
import { changedFiles } from './patches.ts';

const PULL_PATH = /^\/([^/]+\/[^/]+)\/pull\/(\d+)(?:[/.]|$)/i;
const DEFAULT_BRANCHES = ['origin/HEAD', 'origin/main', 'origin/master', 'main', 'master'];
const QUIETLY = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-maintenance'];

/** Also refuses a change that is empty or too large. */
export async function pinTarget(host: Credentials, folder: string, given: string, against?: string): Promise<Target> {
  const address = given.trim().replace(/^(?=(www\.)?github\.com\/)/i, 'https://');
  const isUrl = /^https?:\/\//i.test(address);
  const target = await (isUrl ? pinPull(host, folder, address, against) : pinRevision(folder, address, against));
  await changedFiles({ folder, ...target });
  return target;
}

async function pinRevision(folder: string, ref: string, against?: string): Promise<Target> {
  const base = await pinBase(folder, ref);
  return { base, against: await forkPoint(folder, base, against || (await usualBase(folder, base))) };
}

/** The default branch, or the commit's own parent where that branch has it already. */
async function usualBase(folder: string, head: Target['base']): Promise<string> {
  for (const branch of DEFAULT_BRANCHES) {
    const tip = await commitOf(folder, branch);
    if (!tip) continue;
    if ((await mergeBaseOf(folder, tip, head.commit)) !== head.commit) return branch;
    if (await commitOf(folder, `${head.commit}~1`)) return `${head.ref}~1`;
  }
  throw new UsageError(`Nothing says what to compare ${head.ref} with. Name a base: a branch, tag or commit.`);
}

async function forkPoint(folder: string, head: Target['base'], ref: string): Promise<Target['against']> {
  const commit = await mergeBaseOf(folder, (await pinBase(folder, ref)).commit, head.commit);
  if (commit) return { ref, commit };
  throw new UsageError(
    `${head.ref} and ${ref} share no history here. A shallow clone needs \`git fetch --unshallow\`.`,
  );
}

async function pinPull(host: Credentials, folder: string, address: string, against?: string): Promise<Target> {
  const url = URL.parse(address);
  const [, name, digits] = PULL_PATH.exec(url?.pathname ?? '') ?? [];
  if (!url || !name) throw new UsageError(`${address} is not a pull request's URL, which ends in /OWNER/NAME/pull/N.`);
  await requireRemote(folder, url, remoteFor(name, host.env));

  const number = Number(digits);
  const github = await openGitHub(host, { anonymous: true });
  const route = { ...ownerAndRepo(name), pull_number: number };
  const { data } = await github.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', route);
  // Only now has the environment any token that `gh` gave.
  const remote = remoteFor(name, host.env);
  await fetchCommits(folder, remote, [data.head.sha, data.base.sha]);

  const base = { ref: data.head.ref, commit: data.head.sha };
  const { commit } = await forkPoint(folder, base, data.base.sha);
  const about = { url: `${url.origin}/${name}/pull/${number}`, title: data.title, body: data.body ?? '' };
  return {
    base,
    against: against ? await forkPoint(folder, base, against) : { ref: data.base.ref, commit },
    pull: { repository: remote.name, number, ...about, mergeBase: commit },
  };
}

/** `host/owner/name`, however git's several kinds of address spell it. */
const placeOf = (address: string): string =>
  address
    .toLowerCase()
    .replace(/^[a-z+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?|^(?:[^/]*@)?([^/:]+):\/?/, (_, a, b) => a ?? `${b}/`)
    .replace(/^(www|ssh)\.|(\.git)?\/*$/g, '');

async function requireRemote(folder: string, url: URL, remote: Remote): Promise<void> {
  const [wanted, served] = [placeOf(`${url.origin}/${remote.name}`), placeOf(remote.url)];
  // A server that is a folder has no name to compare with.
  if (wanted !== served && !served.startsWith('/')) {
    throw new UsageError(
      `${url.host} is not the GitHub that Belay talks to. Set GITHUB_SERVER_URL and GITHUB_API_URL, ` +
        'or fetch the branch and review it by its name.',
    );
  }
  const [settings, rewritten] = await Promise.all([
    usersGit(['config', '--list'], folder).then(line),
    usersGit(['remote', '--verbose'], folder).then(line),
  ]);
  const addresses = [...settings.matchAll(/^remote\..*?\.url=(.*)/gm), ...rewritten.matchAll(/\t(.*) \(fetch\)/g)];
  if (addresses.some(([, address = '']) => [wanted, served].includes(placeOf(address)))) return;
  throw new UsageError(
    `${remote.name} is not a remote of ${folder}. Add it with \`git remote add\`, or use its clone.`,
  );
}

/** By id and into no ref, so that no branch moves and a later push changes nothing. */
async function fetchCommits(folder: string, { name, url, env }: Remote, commits: string[]): Promise<void> {
  await usersGit(['fetch', ...QUIETLY, '--', url, ...commits], folder, undefined, env).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new UsageError(
      `Cannot fetch the pull request from ${name}. A private one needs GITHUB_TOKEN.\n${error.message}`,
    );
  });
}
