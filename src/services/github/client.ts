import { Octokit } from '@octokit/core';
import { type PaginateInterface, paginateRest } from '@octokit/plugin-paginate-rest';
import { Outage, UsageError, UserError } from '../../core/errors.ts';
import { outgoingJson } from '../../core/outgoing.ts';
import { apiUrl, type Credentials, findToken } from './token.ts';

const REQUEST_LIMIT_MS = 60_000;
/** What GitHub asks for where a rate limit names no time. */
const LEAST_WAIT_MS = 60_000;
/** More than this between GitHub's clock and ours is no delay on the way. */
const SKEW_MS = 5000;

/** Its requests fail with a `GitHubError` or an `Outage`, and are never repeated behind the caller's back. */
export type GitHub = Octokit & { paginate: PaginateInterface };

/** GitHub refused a request, and would again. */
export class GitHubError extends UserError {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

interface Options {
  signal?: AbortSignal | undefined;
  /** For reading what is public: no token is needed, though one is used if there is one. */
  anonymous?: boolean;
}

export async function openGitHub(host: Credentials, { signal, anonymous }: Options = {}): Promise<GitHub> {
  const auth = await findToken(host);
  if (!auth && !anonymous) throw new UsageError('There is no GitHub token. Set GITHUB_TOKEN, or run `gh auth login`.');
  const baseUrl = apiUrl(host.env);
  const github = new (Octokit.plugin(paginateRest))({ auth, baseUrl, userAgent: 'belay' });
  /** `end` is by a clock that nobody can set. */
  let limited: { outage: Outage; end: number } | undefined;

  github.hook.wrap('request', async (request, options) => {
    if (limited && performance.now() < limited.end) throw limited.outage;
    signal?.throwIfAborted();
    // Not AbortSignal.any, which on Node 20 leaves a little behind on a daemon's signal for every request.
    const ending = new AbortController();
    const end = (): void => ending.abort(new Error('no answer in time'));
    const timer = setTimeout(end, REQUEST_LIMIT_MS);
    signal?.addEventListener('abort', end);
    options.request = { ...options.request, signal: ending.signal, fetch: filtered };
    try {
      return await request(options);
    } catch (error) {
      signal?.throwIfAborted();
      const { method, url } = github.request.endpoint.parse(options);
      const explained = explain(error as Failure, `${method} ${url.split('?')[0]}`);
      if (explained instanceof Outage)
        limited = { outage: explained, end: performance.now() + explained.until - Date.now() };
      throw explained;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
    }
  });
  return github;
}

/** Whatever is posted, be it a comment, a pull request or a review, goes without the secrets that are known. */
const filtered: typeof fetch = (url, init) =>
  fetch(
    url,
    typeof init?.body === 'string' && init.body ? { ...init, body: outgoingJson(JSON.parse(init.body)) } : init,
  );

/** `owner/name` as the parameters of a route. */
export function ownerAndRepo(repository: string): { owner: string; repo: string } {
  const [owner = '', repo = ''] = repository.split('/');
  return { owner, repo };
}

/** For a `catch`: a refusal with one of these statuses gives `undefined`. */
export const unless =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof GitHubError && statuses.includes(error.status))) throw error;
  };

/** As Octokit throws it. A failure of the network has the status 500. */
interface Failure extends Error {
  status?: number;
  response?: { headers: Record<string, string | undefined> };
}

const ADVICE: Record<number, string> = {
  401: ' Check GITHUB_TOKEN.',
  403: " Check the token's rights.",
  404: ' Check the name, and that the token may see it.',
};

function explain({ status = 500, message, response }: Failure, request: string): UserError {
  const said = message
    .replace(/ - https?:\S+$/, '')
    .replace(/\s+/g, ' ')
    .slice(0, 300);
  const until = status === 403 || status === 429 ? endOfLimit(status, message, response?.headers) : undefined;
  if (until) return new Outage(`GitHub limits our requests until ${new Date(until).toISOString()}.`, until);
  if (status >= 500) return new Outage(`GitHub is unavailable (${request}: ${said}).`);
  return new GitHubError(`GitHub refused ${request} (${status}: ${said}).${ADVICE[status] ?? ''}`, status);
}

function endOfLimit(
  status: number,
  message: string,
  headers: Record<string, string | undefined> = {},
): number | undefined {
  const [after, reset] = [Number(headers['retry-after']), Number(headers['x-ratelimit-reset'])];
  if (after >= 0) return Date.now() + after * 1000;
  const skew = Date.now() - Date.parse(headers.date ?? '');
  if (headers['x-ratelimit-remaining'] === '0' && reset > 0)
    return reset * 1000 + (Math.abs(skew) > SKEW_MS ? skew : 0);
  return status === 429 || /rate limit/i.test(message) ? Date.now() + LEAST_WAIT_MS : undefined;
}
