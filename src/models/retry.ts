import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderError } from '../core/errors.ts';
import type { Attempt } from './adapter.ts';
import type { Endpoint } from './endpoint.ts';
import { diagnose, type Fault, faultOf, isLoading, kindOf } from './faults.ts';
import type { Route } from './route.ts';

const RETRIES = 4;
const LOADING_POLL_MS = 500;
/** Doubles each time, so the usual four waits come to 7.5 s at most. */
const FIRST_WAIT_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
/** A server that asks for more than this gets a paused run instead of a silent one. */
const LONGEST_WAIT_MS = 120_000;

/** The one retry policy, for every protocol. Waiting for a model to load uses up no retries. */
export const retrying =
  (attempt: Attempt, endpoint: Endpoint, { model, retries: allowed = RETRIES }: Route): Attempt =>
  async (request) => {
    const { signal } = request;
    let hasWaited = false;
    for (let retries = 0; ; ) {
      try {
        signal.throwIfAborted();
        return await attempt(request);
      } catch (error) {
        signal.throwIfAborted();
        const fault = faultOf(error);
        if (isLoading(fault)) {
          if (!hasWaited) await request.onNotice(`Waiting for ${endpoint.url} to load its model.`);
          hasWaited = true;
          await sleep(LOADING_POLL_MS, undefined, { signal });
          continue;
        }
        const { cause, message, transient } = diagnose(fault, endpoint, model);
        if (!transient) throw new ProviderError(message, kindOf(fault));
        const wait = Math.max(
          askedWait(fault) ?? Math.min(FIRST_WAIT_MS * 2 ** retries, LONGEST_BACKOFF_MS) * (1 - Math.random() / 4),
          0,
        );
        if (wait > LONGEST_WAIT_MS)
          throw new ProviderError(`${cause}. It asks to wait ${inWords(wait)}. Try again then.`);
        if (retries === allowed)
          throw new ProviderError(allowed > 1 ? `After ${allowed} retries, ${message}` : message);
        await request.onNotice(`${cause}. Retry ${++retries} of ${allowed} in ${inWords(wait)}.`);
        await sleep(wait, undefined, { signal });
      }
    }
  };

/** In milliseconds. Retry-After holds either seconds or a date, which is by the server's own clock. */
function askedWait({ headers, delay }: Fault): number | undefined {
  const after = headers['retry-after'] || undefined;
  const readings = [
    Number(headers['retry-after-ms'] || undefined),
    Number(after) * 1000,
    Date.parse(after ?? '') - (Date.parse(headers.date ?? '') || Date.now()),
    Number(delay) * 1000,
  ];
  return readings.find(Number.isFinite);
}

const inWords = (ms: number): string =>
  ms > 180_000 ? `${Math.ceil(ms / 60_000)} min` : `${+(ms / 1000).toFixed(1)} s`;
