import { UsageError } from '../core/errors.ts';
import type { BackendKind, Env } from './backend-kind.ts';

/**
 * A server's URL from the ways that people write one: `host`, `host:port`, `:port`, `0.0.0.0`, or in full.
 * Errors do not repeat the text, which may hold a secret.
 */
export function cleanUrl(text: string, kind: BackendKind, source = 'The model URL'): string {
  const typed = text.trim().replace(/^(["'])(.*)\1$/, '$2');
  const hasScheme = typed.includes('://');
  const full = hasScheme ? typed : `http://${typed.replace(/^::1?$/, '[$&]').replace(/^:/, '127.0.0.1:')}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError(`${source} is not an http(s) URL. Write it like http://127.0.0.1:8080.`);
  }
  // Azure's portal gives URLs with a version, which its v1 API does without.
  if (kind.name === 'azure') url.searchParams.delete('api-version');
  if (url.username || url.password || url.search) {
    throw new UsageError(
      `${source} has a user name, password or query, which would be stored with the run. ` +
        'Remove it, and give the key with --api-key or "apiKeyEnv".',
    );
  }
  if (!hasScheme && kind.port && !/:\d+(\/|$)/.test(full)) url.port = String(kind.port);
  // These are addresses to listen on, as OLLAMA_HOST often is.
  if (url.hostname === '0.0.0.0') url.hostname = '127.0.0.1';
  if (url.hostname === '[::]') url.hostname = '[::1]';
  return url.origin + url.pathname.replace(/\/+$/, '');
}

/** Where a backend is looked for: at its variable if that is set, else at its defaults. */
export function usualUrls(kind: BackendKind, env: Env): readonly string[] {
  const value = kind.urlVariable && env[kind.urlVariable]?.trim();
  if (value) return [cleanUrl(value, kind, kind.urlVariable)];
  const built = kind.urlFrom?.build(env);
  return built ? [built] : kind.urls;
}

export const missingUrl = ({ name, urlFrom, urlVariable }: BackendKind): UsageError =>
  new UsageError(`The ${name} backend needs a URL. Pass --url, or set ${urlFrom?.variables ?? urlVariable}.`);

/** What the protocol's paths are added to. `/v1` is optional, and a whole chat URL is taken at its word. */
export function apiRoot(url: string, { name, protocol }: BackendKind): string {
  const { origin, pathname } = new URL(url);
  const path = pathname.replace(/\/$/, '');
  if (protocol === 'sockudo') return origin + path;
  if (protocol === 'ollama') return `${origin}${path.replace(/\/(v1|api|api\/chat)$/, '')}/api`;
  if (name === 'azure') return `${origin}${path.replace(/\/(openai(\/.*)?|v1)$/, '')}/openai/v1`;
  const root = path.replace(/\/(chat\/completions|messages|responses)$/, '');
  const versioned = protocol === 'anthropic' ? /\/v1(\/projects\/.+)?$/ : /\/v\d+[a-z\d]*(\/|$)/;
  return origin + (root !== path || versioned.test(path) ? root : `${path}/v1`);
}

export const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
