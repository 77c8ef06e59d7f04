// The user's settings for pip and uv. Their credentials go only to an install that runs no package's code.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { readText } from '../../../config/text-file.ts';
import type { Needs } from '../toolchain.ts';
import { parseIni } from './manifests.ts';

const PIP_KEYS =
  'index_url extra_index_url find_links no_index trusted_host cert client_cert proxy timeout default_timeout retries';
const UV_SETTING =
  /^UV_((DEFAULT_|EXTRA_)?INDEX(_\w+)?|FIND_LINKS|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|HTTP_TIMEOUT|HTTP_RETRIES)$/;
const NAMES_PATH = /^(PIP_(CLIENT_)?CERT|(PIP|UV)_FIND_LINKS|UV_CONFIG_FILE|NETRC)$/;
const SECRET = /^(NETRC|UV_CONFIG_FILE|PIP_CLIENT_CERT|UV_INDEX_\w+_(USERNAME|PASSWORD))$/;
const PROXY = /^(https?|all)_proxy$/i;

export interface Indexes {
  /** uv does not read pip's settings, so it is not used where only those name an index. */
  suitsUv: boolean;
  withCredentials: Needs;
  withoutCredentials: Needs;
}

export function usersIndexes(host: NodeJS.ProcessEnv): Indexes {
  const home = host.HOME ?? '/';
  const config = host.XDG_CONFIG_HOME ?? join(home, '.config');
  const folders = ['/etc', join(home, '.pip'), join(home, 'Library/Application Support/pip'), join(config, 'pip')];
  const files = [...folders.map((folder) => join(folder, 'pip.conf')), host.PIP_CONFIG_FILE ?? ''];
  const read = host.PIP_CONFIG_FILE === '/dev/null' ? [] : files.map((file) => parseIni(readText(file) ?? ''));
  const pip: Record<string, string[]> = Object.assign({}, ...read.flatMap((ini) => [ini.global, ini.install]));
  const present = (path: string): string | undefined => (existsSync(path) ? path : undefined);

  const settings = [
    ...PIP_KEYS.split(' ').map((key) => [
      `PIP_${key.toUpperCase()}`,
      host[`PIP_${key.toUpperCase()}`] ?? pip[key]?.join(' '),
    ]),
    ...Object.entries(host).filter(([name]) => UV_SETTING.test(name) || PROXY.test(name)),
    ['UV_CONFIG_FILE', present(host.UV_CONFIG_FILE ?? join(config, 'uv/uv.toml'))],
    ['NETRC', present(host.NETRC ?? join(home, '.netrc'))],
  ].filter((entry): entry is [string, string] => Boolean(entry[1]));
  const isSet = (pattern: RegExp): boolean => settings.some(([name]) => pattern.test(name));
  const open = settings.filter(([name]) => !SECRET.test(name));
  return {
    suitsUv: isSet(/^UV_.*(INDEX|LINKS|FILE)/) || !isSet(/^PIP_.*(INDEX|LINKS|CERT|PROXY)/),
    withCredentials: needsOf(settings),
    withoutCredentials: needsOf(open.map(([name, value]) => [name, value.replace(/(\/\/|^)[^/\s]*@/g, '$1')])),
  };
}

function needsOf(settings: readonly [string, string][]): Needs {
  const paths = settings.flatMap(([name, value]) =>
    NAMES_PATH.test(name) || value.startsWith('file:') ? [value, ...value.split(/[\s,]+/)] : [],
  );
  const local = paths
    .map((path) => path.replace(/^file:\/\//, ''))
    .filter((path) => isAbsolute(path) && existsSync(path));
  return {
    env: { ...Object.fromEntries(settings), PIP_CONFIG_FILE: '/dev/null' },
    mounts: [...new Set(local)].map((path) => ({ path, writable: false })),
  };
}
