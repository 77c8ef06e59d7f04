// The settings of Yarn 2 and later, which reads no .npmrc. As in registry.ts, a project's may not move tokens or run code.
import { join } from 'node:path';
import { readText } from '../../../config/text-file.ts';
import { messageOf } from '../../../core/errors.ts';
import { SetupError } from '../../site.ts';
import type { Needs } from '../toolchain.ts';

type Settings = Record<string, unknown>;

const LAYOUT = `packageExtensions compressionLevel checksumBehavior nmHoistingLimits nmSelfReferences catalog catalogs
  enableTransparentWorkspaces defaultProtocol approvedGitRepositories npmMinimalAgeGate npmPreapprovedPackages`.split(
  /\s+/,
);
const NETWORK = [
  'npmRegistryServer',
  'unsafeHttpWhitelist',
  'httpProxy',
  'httpsProxy',
  'httpsCaFilePath',
  'caFilePath',
];
const USERS_VARIABLE = /^YARN_(NPM_\w+|HTTPS?_\w+|UNSAFE_HTTP_WHITELIST|ENABLE_STRICT_SSL|CA_FILE_PATH)$/;
const CA_FILE = /ca_?file_?path$/i;
const CREDENTIAL = /npm_?auth|\/\/[^/\s]*@/i;

const pick = (settings: Settings, keys: readonly string[]): Settings =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => keys.includes(key)));

async function parseSettings(text: string, path: string): Promise<Settings> {
  const { parse } = await import('yaml');
  try {
    return Object(parse(text, { uniqueKeys: false }));
  } catch (error) {
    throw new SetupError(`${path} is not valid. Mend it:\n${messageOf(error)}`);
  }
}

/** The layout settings and the registries of a project's .yarnrc.yml, as JSON. `${...}` would read the environment. */
export async function harmlessYarnrc(text: string, path: string): Promise<string> {
  const settings = await parseSettings(text, path);
  const scopes = Object.entries(settings.npmScopes ?? {}).map(([scope, own]) => [
    scope,
    pick(Object(own), ['npmRegistryServer']),
  ]);
  const kept = {
    ...pick(settings, [...LAYOUT, 'npmRegistryServer', 'unsafeHttpWhitelist']),
    ...(scopes.length > 0 && { npmScopes: Object.fromEntries(scopes) }),
  };
  return JSON.stringify(
    Object.fromEntries(Object.entries(kept).filter((entry) => !JSON.stringify(entry).includes('${'))),
  );
}

/**
 * The .yarnrc.yml and the variables for a fetch: the project's harmless settings with the user's own. A credential that
 * names no host goes to whichever registry is set, so then the project sets none.
 */
export async function withUsersYarnrc(
  project: string,
  host: NodeJS.ProcessEnv,
  {
    mayAuthenticate,
    registry,
    isGuarded,
  }: { mayAuthenticate: boolean; registry: string | undefined; isGuarded: boolean },
): Promise<Needs & { yarnrc: string }> {
  const file = join(host.HOME ?? '/', '.yarnrc.yml');
  const keys = [
    ...NETWORK,
    'enableStrictSsl',
    'npmScopes',
    'npmRegistries',
    'npmAuthToken',
    'npmAuthIdent',
    'npmAlwaysAuth',
  ];
  const all = Object.entries(pick(await parseSettings(readText(file) ?? '', file), keys));
  const isAllowed = (entry: unknown[]): boolean => mayAuthenticate || !CREDENTIAL.test(JSON.stringify(entry));
  const user = Object.fromEntries(all.filter(isAllowed));
  const mentioned = [...JSON.stringify(user).matchAll(/\$\{(\w+)/g)].map(([, name]) => name);
  const variables = Object.entries(host).filter(([name]) => USERS_VARIABLE.test(name) || mentioned.includes(name));
  const env = Object.fromEntries(variables.filter(isAllowed).map(([name, value]) => [name, value ?? '']));

  const isUnbound = CREDENTIAL.test(JSON.stringify([{ ...user, npmRegistries: undefined }, Object.keys(env)]));
  const own: Settings = isUnbound ? pick(JSON.parse(project), LAYOUT) : JSON.parse(project);
  // A mirror that the user has set for npm serves Yarn too.
  const mirror =
    registry && !isUnbound && URL.canParse(registry) && isAllowed([registry]) ? new URL(registry) : undefined;
  const npmScopes = { ...Object(own.npmScopes), ...Object(user.npmScopes) };
  const fallback = mirror && {
    npmRegistryServer: mirror.href.replace(/\/$/, ''),
    unsafeHttpWhitelist: [mirror.hostname],
  };
  const certificates = [user.httpsCaFilePath, user.caFilePath, env.YARN_HTTPS_CA_FILE_PATH, env.YARN_CA_FILE_PATH];
  // Under a guard, Belay's proxy uses the user's proxy and certificates, and Yarn must trust Belay's.
  const proxy = user.httpsProxy ?? user.httpProxy;
  const kept = <Value>(settings: Record<string, Value>): Record<string, Value> =>
    Object.fromEntries(Object.entries(settings).filter(([key]) => !isGuarded || !CA_FILE.test(key)));
  return {
    yarnrc: JSON.stringify({ ...fallback, ...kept(user), ...own, npmScopes }),
    env: { ...(isGuarded && typeof proxy === 'string' && { YARN_HTTPS_PROXY: proxy }), ...kept(env) },
    mounts: certificates.flatMap((path) => (typeof path === 'string' ? { path, writable: false } : [])),
  };
}
