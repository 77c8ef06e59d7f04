import type { CommandSettings } from '../config/model-settings.ts';
import { UsageError } from '../core/errors.ts';
import type { BackendKind, Env } from './backend-kind.ts';
import { backendNamed, isAtVendor } from './backends.ts';
import { apiRoot, missingUrl, usualUrls } from './urls.ts';

/** Where a key comes from. Its value is never stored. */
export type KeySource = { from: 'flag' } | { from: 'variable'; name: string } | { from: 'command' } | { from: 'none' };

/** A place that serves models. */
export interface Server {
  backend: string;
  /** Absent for the scripted backend, and for an agent CLI at its own provider. */
  url?: string | undefined;
  /** For an agent CLI that the config describes. `backend` is then its name there. */
  command?: CommandSettings | undefined;
  /** Default: none. */
  key?: KeySource | undefined;
  /** The seconds of silence after which a request fails. Default: the backend's. */
  timeout?: number | undefined;
}

export interface Credentials {
  env: Env;
  /** The value of `--api-key`. */
  apiKey?: string | undefined;
}

/** A server with its key looked up: all that a request needs. */
export interface Endpoint {
  kind: BackendKind;
  url: string;
  root: string;
  /** The values of what its kind `needs`. */
  variables: Env;
  headers: Readonly<Record<string, string>>;
  key?: { value: string; source: string } | undefined;
  timeout: number;
}

/** A model that is silent for so long has stalled. A local one may only be slow, so it gets longer. */
const TIMEOUT_S = 600;
const LOCAL_TIMEOUT_S = 3600;

export function endpointOf(server: Server, credentials: Credentials): Endpoint {
  const kind = backendNamed(server.backend);
  const { url } = server;
  if (!url) throw missingUrl(kind);
  const key = lookUpKey(server, credentials);
  const variables = Object.fromEntries((kind.needs ?? []).map((name) => [name, credentials.env[name]?.trim()]));
  const missing = kind.needs?.find((name) => !variables[name]);
  if (missing) throw new UsageError(`The ${kind.name} backend needs ${missing}. Set it, or run \`belay setup\`.`);
  return {
    kind,
    url,
    variables,
    root: apiRoot(url, kind),
    headers: headersFor(kind, key),
    key,
    timeout: server.timeout ?? kind.timeout ?? (kind.start ? LOCAL_TIMEOUT_S : TIMEOUT_S),
  };
}

/** The backend's own key variable, but only for a URL that the vendor or the user has tied to it. */
export function usualKey(kind: BackendKind, url: string | undefined, env: Env): KeySource {
  const name = kind.keyVariables.find((variable) => env[variable]?.trim());
  const isHere = (other: string): boolean => apiRoot(other, kind) === apiRoot(url ?? other, kind);
  // Sockudo's secret only signs, and so goes nowhere.
  const mayGo =
    !url ||
    kind.protocol === 'sockudo' ||
    (kind.urlFrom ? isAtVendor(kind, url) : kind.urls.some(isHere)) ||
    usualUrls(kind, env).some(isHere);
  if (mayGo && name) return { from: 'variable', name };
  return { from: mayGo && kind.keyCommand ? 'command' : 'none' };
}

export function lookUpKey({ key, backend, url = backend }: Server, { env, apiKey }: Credentials): Endpoint['key'] {
  if (!key || key.from === 'none' || key.from === 'command') return undefined;
  const source = key.from === 'flag' ? '--api-key' : key.name;
  const value = (key.from === 'flag' ? apiKey : env[key.name])?.trim();
  if (!value || value === '-') {
    throw new UsageError(
      key.from === 'flag'
        ? `The key for ${url} came from --api-key, and keys are never stored. Pass --api-key again.`
        : `The key for ${url} comes from ${source}, which is not set. Set it, or pass --api-key.`,
    );
  }
  if (/[^ -~]/.test(value)) {
    throw new UsageError(`The key in ${source} has a line break or a non-ASCII character. Copy it again.`);
  }
  return { value, source };
}

export function headersFor({ name, protocol, keyCommand }: BackendKind, key: Endpoint['key']): Record<string, string> {
  if (protocol === 'sockudo') return {};
  const bearer = key && { authorization: `Bearer ${key.value}` };
  if (name === 'azure' && key && !key.source.endsWith('_TOKEN')) return { 'api-key': key.value };
  if (protocol !== 'anthropic' || keyCommand) return { ...bearer };
  const version = { 'anthropic-version': '2023-06-01' };
  if (key?.value.startsWith('sk-ant-oat')) return { ...version, ...bearer, 'anthropic-beta': 'oauth-2025-04-20' };
  if (!key || key.source.endsWith('AUTH_TOKEN')) return { ...version, ...bearer };
  return { ...version, 'x-api-key': key.value };
}
