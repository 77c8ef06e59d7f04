import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Command } from '../core/sandbox.ts';
import { TOOLCHAIN_VARIABLES } from './toolchains.ts';

/** Variables that name a file or folder of certificates. */
export const CERTIFICATES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
];

const PLACES = ['HOME', 'TMPDIR', ...TOOLCHAIN_VARIABLES];
const KEPT = ['USER', 'LOGNAME', 'LANG', 'LANGUAGE', 'TZ', ...CERTIFICATES];
const LOCALE = /^LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)$/;
const PROXY = /^(https?|all|no)_proxy$/i;

/** Nobody is there to page through output or type a password. */
const UNATTENDED = { TERM: 'dumb', PAGER: 'cat', GIT_PAGER: 'cat', GIT_EDITOR: 'true', GIT_TERMINAL_PROMPT: '0' };

/** The host's PATH without entries that depend on the folder, and with the running Node as a last resort. */
export function searchPath(host: NodeJS.ProcessEnv): string[] {
  const entries = (host.PATH ?? '/usr/local/bin:/usr/bin:/bin').split(':').filter(isAbsolute);
  return [...new Set([...entries, dirname(process.execPath)])];
}

/** Where a program is installed, if it is. */
export const locate = (program: string, host: NodeJS.ProcessEnv): string | undefined =>
  (host.PATH ?? '/usr/bin')
    .split(':')
    .map((entry) => join(entry, program))
    .find((path) => isAbsolute(path) && existsSync(path));

const picked = (host: NodeJS.ProcessEnv, passes: (name: string) => boolean): Record<string, string> =>
  Object.fromEntries(Object.keys(host).flatMap((name) => (passes(name) && host[name] ? [[name, host[name]]] : [])));

/** What a command gets of the host's environment in any sandbox. A proxy's URL may hold a password, so it needs the network. */
export function preferences(host: NodeJS.ProcessEnv, network: Command['network']): Record<string, string> {
  const passes = (name: string): boolean =>
    KEPT.includes(name) || LOCALE.test(name) || (network === 'unrestricted' && PROXY.test(name));
  return { ...picked(host, passes), ...UNATTENDED };
}

/** The environment of a command that runs the host's own programs. */
export const scrubbed = (host: NodeJS.ProcessEnv, network: Command['network']): Record<string, string> => ({
  ...picked(host, (name) => PLACES.includes(name)),
  ...preferences(host, network),
  PATH: searchPath(host).join(':'),
  // mise refuses a project's settings at any path where the user has not trusted them, as a fresh checkout is.
  MISE_TRUSTED_CONFIG_PATHS: '/',
});
