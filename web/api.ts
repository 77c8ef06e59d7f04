// The typed client, and the two ways in which a component uses it.
import { type ClientResponse, hc } from 'hono/client';
import { useState } from 'react';
import useSWR, { mutate, type SWRResponse } from 'swr';
import type { Api } from '../src/shells/server/api.ts';

/** An address holds a code for the token, or the token itself if a program read it. Neither stays in the address bar. */
async function takeToken(): Promise<string> {
  const url = new URL(location.href);
  const [given, code] = [url.searchParams.get('token'), url.searchParams.get('code')];
  for (const name of ['token', 'code']) url.searchParams.delete(name);
  history.replaceState(null, '', url);
  const fresh = given || (code && (await redeem(code)));
  if (fresh) localStorage.setItem('token', fresh);
  return localStorage.getItem('token') ?? '';
}

/** Gives nothing for a code that is used up, as an app on a home screen has at every start after its first. */
const redeem = (code: string): Promise<string | undefined> =>
  fetch(`/entry/token?${new URLSearchParams({ code })}`, { method: 'POST' })
    .then(async (response) => ((await response.json()) as { token?: string }).token)
    .catch(() => undefined);

export const authorization = `Bearer ${await takeToken()}`;

export const api = hc<Api>('/api', { headers: { authorization } });

export class ApiError extends Error {
  /** Absent where the server did not answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

type Pending<Data> = Promise<ClientResponse<Data, number, 'json'>>;

/** The response to a call of `api`, or an `ApiError` with the server's words. */
export async function accepted<Answer extends Pick<Response, 'ok' | 'status' | 'statusText' | 'json'>>(
  pending: Promise<Answer>,
): Promise<Answer> {
  const response = await pending.catch(() => {
    throw new ApiError('Belay is not answering. Start `belay web` again; nothing is lost.');
  });
  if (response.ok) return response;
  const { error }: { error?: string } = await response.json().catch(() => ({}));
  throw new ApiError(error ?? response.statusText, response.status);
}

/** The same for a call that gives JSON. */
export const resultOf = async <Data>(pending: Pending<Data>): Promise<Data> =>
  (await accepted(pending)).json().catch(() => ({})) as Promise<Data>;

const POLL_MS = 2000;

interface QueryOptions {
  poll?: boolean;
  /** Shows the last key's data until the new key's has come. */
  keep?: boolean;
  /** It is slow to get, so it is read again only by its own `mutate`. */
  once?: boolean;
}

/** Reads from the server, once for all who use the same key. A `null` key reads nothing. */
export function useQuery<Data>(
  key: readonly unknown[] | null,
  read: () => Pending<Data>,
  { poll = false, keep = false, once = false }: QueryOptions = {},
): SWRResponse<Data, ApiError> {
  return useSWR<Data, ApiError>(key && { key, once }, () => resultOf(read()), {
    refreshInterval: poll ? POLL_MS : 0,
    dedupingInterval: 300,
    keepPreviousData: keep,
    revalidateIfStale: !once,
    revalidateOnFocus: !once,
    onErrorRetry: (error, _key, _config, retry) => void (error.status ?? setTimeout(retry, POLL_MS)),
  });
}

export interface Action {
  /** Keeps a failure in `error`, and has every query read again. */
  run(work: () => Promise<unknown>): Promise<void>;
  busy: boolean;
  error: Error | undefined;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false, error: undefined });
  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true, error: undefined });
    try {
      await work();
      setState({ busy: false, error: undefined });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
    void mutate((query) => !(query as QueryOptions).once);
  }
  return { ...state, run };
}
