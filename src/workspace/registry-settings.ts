import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { credentialsIn, smallText } from '../config/credentials.ts';
import type { Host } from '../config/host.ts';
import { scratchFolder } from '../config/state-folder.ts';
import { hashOf } from '../core/hash.ts';
import type { Mount } from '../core/sandbox.ts';
import { REGISTRY_FILES } from './secret-files.ts';

/** The variables that say where packages come from. */
const ADDRESS =
  /^(npm_config_(.*registry|.*proxy|strict.ssl)|yarn_npm_registry_server|(pip|uv)_(extra_)?index_url|uv_(default_)?index|pip_trusted_host)$/i;
const NPM_ADDRESS = /^\s*((@[\w.-]+:)?registry|(https-|no)?proxy|strict-ssl)\s*=/;

const hasNoLogin = (text: string): boolean => credentialsIn(text).length === 0;

/** The user's choice of registries, without their logins, since an install in a chat runs its packages' code. */
export function registrySettings(host: Host): { env: Record<string, string>; mounts: Mount[] } {
  const home = host.env.HOME ?? '/';
  const variables = Object.entries(host.env).filter(([name, value = '']) => ADDRESS.test(name) && hasNoLogin(value));
  const files = REGISTRY_FILES.map((name) => join(home, name)).filter(
    (path) => /pip|uv/.test(path.slice(home.length)) && smallText(path) && hasNoLogin(smallText(path)),
  );

  const users = smallText(host.env.npm_config_userconfig ?? host.env.NPM_CONFIG_USERCONFIG ?? join(home, '.npmrc'));
  const text = users
    .split(/\r?\n/)
    .filter((line) => NPM_ADDRESS.test(line) && hasNoLogin(line))
    .join('\n');
  const npmrc = join(scratchFolder(host), `npmrc-${hashOf(text).slice(0, 16)}`);
  mkdirSync(scratchFolder(host), { recursive: true });
  writeFileSync(`${npmrc}.${process.pid}`, text);
  renameSync(`${npmrc}.${process.pid}`, npmrc);
  return {
    // Husky would fail the install, since it cannot set its hooks up in the sandbox.
    env: { ...Object.fromEntries(variables), npm_config_userconfig: npmrc, HUSKY: '0' },
    mounts: [...files, npmrc].map((path) => ({ path, writable: false })),
  };
}
