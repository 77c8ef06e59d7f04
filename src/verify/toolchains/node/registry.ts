// A fetch holds the user's tokens, so it takes from the project only settings that can neither move them nor run code.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { readText } from '../../../config/text-file.ts';
import type { Needs } from '../toolchain.ts';

const LAYOUT = new Set(
  `legacypeerdeps strictpeerdependencies autoinstallpeers installstrategy nodelinker shamefullyhoist hoist hoistpattern
  publichoistpattern linkworkspacepackages preferworkspacepackages resolutionmode dedupepeerdependents packages catalog
  catalogs overrides patcheddependencies packageextensions peerdependencyrules onlybuiltdependencies allowbuilds
  neverbuiltdependencies ignoredbuiltdependencies minimumreleaseage minimumreleaseageexclude
  hoistworkspacepackages excludelinksfromlockfile ignoredoptionaldependencies`.split(/\s+/),
);
const REGISTRY = /^(@[\w.-]+:)?registry$/;
const USERS_SETTING =
  /^npm_config_(.*registry|.*proxy|ca|cafile|cert|key|strict[-_]ssl|fetch[-_].*|always[-_]auth|_auth.*|\/\/.*)$|^corepack_npm_/i;
/** A credential without a host in front goes to whichever registry is set. */
const UNBOUND_CREDENTIAL = /^\s*(npm_config_)?(_auth|_password)/im;

export const isLayoutSetting = (key: string): boolean => LAYOUT.has(key.toLowerCase().replace(/-|\[\]/g, ''));

const keyOf = (line: string): string => (line.split('=', 1)[0] as string).trim();

/** The harmless lines of a project's .npmrc. `${...}` would read the environment. */
export const harmlessNpmrc = (text: string): string =>
  text
    .split(/[\r\n]+/)
    .filter((line) => !line.includes('${') && (isLayoutSetting(keyOf(line)) || REGISTRY.test(keyOf(line))))
    .join('\n');

export const withoutRegistries = (npmrc: string): string =>
  npmrc
    .split('\n')
    .filter((line) => !REGISTRY.test(keyOf(line)))
    .join('\n');

/** The user's registry, proxy and certificate settings, with the variables and files that they name. */
export function usersSettings(
  host: NodeJS.ProcessEnv,
): Needs & { hasUnboundCredential: boolean; registry: string | undefined } {
  const file = host.npm_config_userconfig ?? host.NPM_CONFIG_USERCONFIG ?? join(host.HOME ?? '/', '.npmrc');
  const text = (file === '/dev/null' ? undefined : readText(file)) ?? '';
  const mentioned = [...text.matchAll(/\$\{(\w+)/g)].map(([, name]) => name);
  const names = Object.keys(host).filter((name) => USERS_SETTING.test(name) || mentioned.includes(name));
  const env = Object.fromEntries(names.map((name) => [name, host[name] ?? '']));

  const all = [text, ...Object.entries(env).map((entry) => entry.join('='))].join('\n');
  const certificates = [...all.matchAll(/(?:ca|cert|key)file\s*=\s*"?([^"\r\n]+)/gi)].map(([, path = '']) =>
    path.trim(),
  );
  const paths = [...(text ? [file] : []), ...certificates].filter((path) => isAbsolute(path) && existsSync(path));
  // Under a guard it is Belay's proxy that uses it, and that reads no .npmrc.
  const proxy = /^\s*https-proxy\s*=\s*"?(https?:[^"\s$]+)"?\s*$/m.exec(text)?.[1];
  return {
    env: {
      ...(proxy && !names.some((name) => /proxy/i.test(name)) && { npm_config_https_proxy: proxy }),
      ...env,
      ...(text && { npm_config_userconfig: file }),
    },
    mounts: paths.map((path) => ({ path, writable: false })),
    hasUnboundCredential: UNBOUND_CREDENTIAL.test(all),
    registry: [...all.matchAll(/^\s*(?:npm_config_)?registry\s*=\s*"?([^"\s]+)/gim)].at(-1)?.[1],
  };
}
