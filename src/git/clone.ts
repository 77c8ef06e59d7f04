// Clones of GitHub repositories, kept on the host. No agent can write one, and none stores a URL or a token.
import { Outage, UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { GitError, git, line } from './git.ts';
import { inTrees, type Trees } from './trees.ts';

const NAME = /^(\w[\w.-]*)\/((?!\.\.?$)[\w.-]+?)(?:\.git)?$/;
/** What git needs of the user's environment to reach a server. */
const CONNECTION =
  /^(HOME|SSH_AUTH_SOCK|GIT_SSH(_COMMAND)?|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)|(https?|all|no)_proxy)$/i;
/** A transfer that stands still for two minutes fails. */
const UNATTENDED = { GIT_TERMINAL_PROMPT: '0', GIT_HTTP_LOW_SPEED_LIMIT: '1', GIT_HTTP_LOW_SPEED_TIME: '120' };
/** Another process was moving the same ref. */
const CONTENDED = /lock ref|update (local )?ref|fetching ref|reference already exists/;
const UNAVAILABLE =
  /resolve (host|proxy)|(failed to|couldn't) connect|connection (refused|reset|timed out)|empty reply|too slow|early EOF|(error:|HTTP) (5\d\d|429)/i;
const ATTEMPTS = 5;

export interface Remote {
  /** `owner/name` */
  name: string;
  /** Holds no credential. */
  url: string;
  /** For a git command that talks to `url`. Any credential is in here. */
  env: NodeJS.ProcessEnv;
  /** The same credential, for a request of our own. */
  authorization?: string;
}

export interface Clone {
  trees: Trees;
  commit: string;
}

/** `owner/name`, from what a person typed. */
export function repositoryName(typed: string): string {
  const [, owner, project] = NAME.exec(typed.trim()) ?? [];
  if (!owner) throw new UsageError(`"${typed}" does not name a repository. Give OWNER/NAME.`);
  return `${owner}/${project}`;
}

export function remoteFor(repository: string, host: NodeJS.ProcessEnv): Remote {
  const name = repositoryName(repository);
  const server = (host.GITHUB_SERVER_URL?.trim() || 'https://github.com').replace(/\/+$/, '');
  const address = `${server}${server.endsWith(':') ? '' : '/'}${name}.git`;
  const connection = Object.entries(host).filter(([variable]) => CONNECTION.test(variable));
  const env = { ...Object.fromEntries(connection), ...UNATTENDED };
  if (!/^https?:/i.test(address) || !URL.canParse(address)) return { name, url: address, env };

  const url = new URL(address);
  const token = host.GITHUB_TOKEN?.trim() || host.GH_TOKEN?.trim();
  const written = url.username && decodeURIComponent(`${url.username}:${url.password}`);
  const login = token ? `x-access-token:${token}` : written;
  Object.assign(url, { username: '', password: '' });
  if (!login) return { name, url: url.href, env };
  const authorization = `Basic ${Buffer.from(login).toString('base64')}`;
  const header = {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `http.${url.origin}/.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: ${authorization}`,
  };
  return { name, url: url.href, env: { ...env, ...header }, authorization };
}

/** Brings a ref and the tags into the project's trees, which are its clone too. Only what is new is fetched. */
export async function fetchClone(remote: Remote, trees: Trees, ref = 'HEAD'): Promise<Clone> {
  const kept = `refs/fetched/${hashOf(ref).slice(0, 16)}`;
  const refs = [`+${ref}:${kept}`, '+refs/tags/*:refs/tags/*'];
  const fetch = ['fetch', '--quiet', '--prune', '--no-write-fetch-head', '--', remote.url, ...refs];
  await withRemote(remote, trees, fetch, 'Check the name and the branch. A private repository needs GITHUB_TOKEN.');
  return { trees, commit: line(await inTrees(trees, ['rev-parse', kept])) };
}

/** Fetches a commit by its id, unless it is here with all of its history. */
export async function ensureFetched(remote: Remote, trees: Trees, commit: string): Promise<void> {
  const check = ['rev-list', '--quiet', '--objects', commit, '--not', '--all'];
  await inTrees(trees, check).catch(() => fetchClone(remote, trees, commit));
}

/** Runs a git command that talks to the server. It fails with an `Outage`, or else with a `GitError` and this advice. */
export async function withRemote(remote: Remote, trees: Trees, args: string[], advice: string): Promise<void> {
  const at = { cwd: process.cwd(), env: { ...remote.env, GIT_DIR: trees.gitDir } };
  for (let attempt = 1; ; attempt++) {
    const error = await git(args, at).catch((failure: Error) => failure);
    if (!(error instanceof Error)) return;
    if (!(error instanceof GitError)) throw error;
    if (CONTENDED.test(error.message) && attempt < ATTEMPTS) continue;
    const cause = error.message.replace(`git ${args[0]} failed in ${at.cwd}: `, '');
    const message = `Cannot ${args[0]} ${remote.name} (${remote.url}):\n${cause}`;
    throw UNAVAILABLE.test(cause) ? new Outage(message) : new GitError(`${message}\n${advice}`);
  }
}
