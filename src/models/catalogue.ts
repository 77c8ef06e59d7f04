// A server's list of models. Asking for it is also the health check: it costs nothing and needs the key.
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../core/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { diagnose, Fault, faultOf, isLoading } from './faults.ts';
import { send } from './http.ts';
import { listedWindow } from './window.ts';

const ANSWER_LIMIT_MS = 10_000;
const LOADING_LIMIT_MS = 10 * 60_000;
const LOADING_POLL_MS = 250;

export interface Listing {
  name: string;
  contextLimit?: number | undefined;
}

/** Where a server lists its models, and the fields that hold the list and a name. */
function listAt({ kind, variables }: Endpoint): [path: string, list: string, name: string] {
  if (kind.protocol === 'ollama') return ['/tags', 'models', 'name'];
  // Sockudo has no list, so this only shows that it is up.
  if (kind.protocol === 'sockudo') return [`/up/${encodeURIComponent(variables.SOCKUDO_APP_ID ?? '')}`, 'data', 'id'];
  return [kind.protocol === 'anthropic' ? '/models?limit=1000' : '/models', 'data', 'id'];
}

/** A server's models, or `undefined` where what it sends is no such list. Throws a `Fault`. */
export async function listModels(endpoint: Endpoint, limitMs = ANSWER_LIMIT_MS): Promise<Listing[] | undefined> {
  if (endpoint.kind.isUnlisted) return undefined;
  const [path, field, key] = listAt(endpoint);
  const signal = AbortSignal.timeout(limitMs);
  try {
    const { body } = await send(endpoint, path, { signal });
    const answer = (await json(body)) as Record<string, unknown> | null;
    // Together sends the list itself.
    const list = endpoint.kind.hosted && Array.isArray(answer) ? answer : answer?.[field];
    if (list === null) return [];
    if (!Array.isArray(list)) return undefined;
    return list
      .filter((model) => typeof model?.[key] === 'string')
      .map((model) => ({ name: model[key], contextLimit: listedWindow(model) }));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw signal.aborted ? new Fault(`no answer in ${limitMs / 1000} s`, { code: 'ETIMEDOUT' }) : faultOf(error);
  }
}

/** Like `listModels`, but waits for a server that is loading, and fails only where a chat would fail too. */
export async function modelsOnceReady(
  endpoint: Endpoint,
  note?: (text: string) => void,
): Promise<Listing[] | undefined> {
  for (let waited = 0; ; waited += LOADING_POLL_MS) {
    try {
      return await listModels(endpoint);
    } catch (error) {
      const fault = faultOf(error);
      if (!isLoading(fault)) {
        // A key that may chat need not be allowed to list, so a 403 proves nothing.
        if (fault.status && fault.status !== 401) return undefined;
        throw new UserError(diagnose(fault, endpoint).message);
      }
      if (waited >= LOADING_LIMIT_MS) throw new UserError(`${endpoint.url} is still loading its model. See its log.`);
      if (waited === 0) note?.(`Waiting for ${endpoint.url} to load its model.`);
      await sleep(LOADING_POLL_MS);
    }
  }
}

export function isListed(model: string, models: Listing[]): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/:latest$/, '');
  return models.some(({ name }) => plain(name) === plain(model));
}

export async function checkHealth(endpoint: Endpoint, model: string, note?: (text: string) => void): Promise<void> {
  const models = await modelsOnceReady(endpoint, note);
  await checkKey(endpoint);
  // Only Ollama's list is complete. Other servers take aliases, or any name at all.
  if (endpoint.kind.protocol !== 'ollama' || !models) return;
  if (isListed(model, models)) return;
  throw new UserError(
    `Ollama at ${endpoint.url} has no model "${model}". Run \`ollama pull ${model}\`, or pass another --model.`,
  );
}

async function checkKey(endpoint: Endpoint): Promise<void> {
  const { keyedPath } = endpoint.kind;
  if (!keyedPath) return;
  try {
    await json((await send(endpoint, keyedPath, { signal: AbortSignal.timeout(ANSWER_LIMIT_MS) })).body);
  } catch (error) {
    const fault = faultOf(error);
    if (fault.status === 401) throw new UserError(diagnose(fault, endpoint).message);
  }
}
