// The host installs with the network, and an address in a manifest can carry the project's source away. So an agent's
// change may download only from hosts that the project or the user has named, and its code is guarded.
import { join } from 'node:path';
import { unescape as unescapePath } from 'node:querystring';
import picomatch from 'picomatch';
import { loadConfig } from '../config/config.ts';
import { smallText } from '../config/credentials.ts';
import { once } from '../core/once.ts';
import { knownHosts } from '../execution/known-hosts.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { allows, hostOf, ruleFrom } from '../sandbox/allowlist.ts';
import { GO_HOSTS, PUBLIC_HOSTS, STORAGE_HOSTS } from '../verify/registries.ts';
import { SetupError } from '../verify/site.ts';
import { textOf } from '../verify/source.ts';
import { survey } from '../verify/survey.ts';
import { usersSettings as goSettings } from '../verify/toolchains/go/download.ts';
import { usersIndexes } from '../verify/toolchains/python/indexes.ts';
import type { Downloads, Guard, KnownHosts, Verifier } from '../verify/verifier.ts';
import { REGISTRY_FILES } from './secret-files.ts';

/** By a file's name, the parts of it that say where to download from. A home page or a licence's address does not. */
const SOURCES: [file: RegExp, part: RegExp][] = [
  [/(package-lock|npm-shrinkwrap)\.json$/, /"(resolved|version)"\s*:\s*".*?"/g],
  [/(yarn\.lock|pnpm-lock\.yaml)$/, /^ *"?(resolved|resolution)\b.*/gm],
  [/composer\.(json|lock)$/, /"(dist|source)"\s*:\s*\{[^}]*|"repositories"\s*:\s*(\[[^\]]*|\{(?:[^{}]|\{[^{}]*\})*)/g],
  [/(Gemfile|gems\.rb)$/, /\b(source|git)\b.*/g],
  [/(\.toml|Pipfile)$/, /\b(url|git|index|registry|find-links)["']?\s*=\s*(\[[^\]]*|.*)|@\s*\S+/g],
  [/pom\.xml$/, /(?<!<distributionManagement>\s*)<(repository|pluginRepository|properties)>.*?<\/\1>/gs],
  [/\.gradle(\.kts)?$/, /\b(maven|ivy)\s*[{(][^}]*|\bapply\b.*/g],
  [/CMakeLists\.txt$/, /FetchContent_Declare.*/g],
  [/wrapper\.properties$/, /Url\s*=.*/g],
  [
    /(package\.json|\.npmrc|\.yarnrc\.yml|pnpm-workspace\.yaml|\.lock|\.txt|cabal\.project[.\w]*)$/,
    /^(?!\s*(#|--\s|"(homepage|url|bugs|funding)")).+/gm,
  ],
];
/** A Python lock file is updated from these, whole. */
const READ_BY_LOCKERS = /(^|\/)(pyproject\.toml|uv\.toml|Pipfile)$/;
const HOST = /(?:(?<!file):\/\/(?:[^\s/"'@]*@)?(?![^\s/"']*@)|\bgit@)([\p{L}\p{N}%._-]+|\[[\da-f:.]+\])(:\d+)?/giu;
const REGISTRY_VARIABLE = /index|registr(y|ies)|mirror/i;
const GO_MANIFEST = /(^|\/)go\.(mod|sum|work)$/;
/** How a module is asked of a Go proxy or checksum database. */
const GO_REQUEST = /\/lookup\/(.+@.+)|(.+)\/@(?:v\/|latest$)/;

/** Each as `host` or `host:port`. */
const addressesIn = (text: string): string[] =>
  [...text.replaceAll('\\', '').matchAll(HOST)].map(([, host = '', port = '']) => host.toLowerCase() + port);

const hostsIn = (text: string): string[] => addressesIn(text).map((address) => address.replace(/:\d+$/, ''));

/** The files that an install of this tree reads, as it gets them. */
async function inputsOf({ parts, source }: Downloads): Promise<[path: string, text: string][]> {
  const forLockers = await source.read([...source.files.keys()].filter((path) => READ_BY_LOCKERS.test(path)));
  const files = [...parts.flatMap(({ dependencies }) => [...(dependencies?.files ?? [])]), ...forLockers];
  return files.map(([path, content]) => [path, typeof content === 'string' ? content : textOf(content)]);
}

/** The parts of a tree's manifests that say where to download from. */
async function sourcesOf(downloads: Downloads): Promise<string> {
  const parts = (await inputsOf(downloads)).flatMap(([path, text]) => {
    const part = SOURCES.find(([file]) => file.test(path))?.[1];
    return (part && text.match(part)) ?? [];
  });
  return parts.join('\n');
}

const isPublic = (host: string): boolean => PUBLIC_HOSTS.includes(host) || STORAGE_HOSTS.includes(host);

/** The hosts that `changed` would download from, and that neither `base` nor a public registry accounts for. */
export async function newHostsOf(changed: Downloads, base: () => Promise<Downloads>): Promise<string[]> {
  const others = [...new Set(hostsIn(await sourcesOf(changed)))].filter((host) => !isPublic(host));
  if (others.length === 0) return [];
  const known = new Set(hostsIn(await sourcesOf(await base())));
  return others.filter((host) => !known.has(host));
}

/** A verifier's `vetDownloads`, for a change to `baseTree` by a run's agent, or else by someone who has no run. */
export async function vetDownloads(
  author: LiveRun | Pick<LiveRun, 'host'>,
  verifier: Verifier,
  baseTree: string,
  changed: Downloads,
): Promise<Guard | undefined> {
  const { network } = verifier.sandbox;
  // The agent's own commands then reach any host.
  if (network === 'unrestricted' || changed.source.tree === baseTree) return undefined;
  const { env, places } = author.host;
  // Only in a run that has a model of its own can the user say anything.
  const live = 'run' in author && Object.keys(author.settings.routes).length > 0 ? author : undefined;
  const base = once(() => survey(verifier, baseTree));
  const allowed = network === 'none' ? [] : network.allow;
  const users = registriesOf(env, verifier);
  const rules = allowed.flatMap((entry) => ruleFrom(entry) ?? []);
  const isInMessage = (host: string): boolean => live !== undefined && knownHosts(live).has(host);
  const isNamed = (host: string): boolean => allows(rules, host, 443) || isInMessage(host);
  const isUsers = (host: string): boolean => hostsIn(users).includes(host) || isNamed(host);
  const host = (await newHostsOf(changed, base)).find((each) => !isUsers(each));
  if (host) {
    const how = live ? `naming https://${host} in a message` : 'listing it in `allowedHosts` in the config';
    throw new SetupError(
      `The change would download from ${host}, which neither the project nor the user has named. ` +
        `Use the project's registry instead. The user can allow it by ${how}.`,
    );
  }
  // As the config is now, so that the user can allow a refused install and resume the run.
  const { verify } = live ? loadConfig(places, verifier.folder, () => {}) : {};
  if (verifier.settings.trustInstalls || verify?.trustInstalls) return undefined;

  async function hosts(): Promise<KnownHosts> {
    const original = await base();
    const named = addressesIn(`${users}\n${await sourcesOf(original)}`).flatMap((entry) => ruleFrom(entry) ?? []);
    const modules = await moduleHostsOf(original, env);
    function hasModule(path: string): boolean {
      const [host = ''] = path.split('/');
      // Go looks up no path whose first part has no dot. A backslash could spell one.
      return !/[.\\]/.test(host) || modules(host) || isNamed(host);
    }
    function hasAddress(url: URL): boolean {
      const [host, port] = [hostOf(url), Number(url.port || (url.protocol === 'https:' ? 443 : 80))];
      const isKnown = (isPublic(host) && !url.port) || allows(named, host, port) || isInMessage(host);
      const [, looked, asked] = GO_REQUEST.exec(unescapePath(url.pathname)) ?? [];
      return isKnown && hasModule((looked ?? asked)?.split('/').find((part) => part.includes('.')) ?? '');
    }
    return { hasAddress, hasModule };
  }
  return { baseTree, hosts: once(hosts) };
}

/** The text of the user's own settings that say where to download from. */
function registriesOf(env: NodeJS.ProcessEnv, { settings }: Verifier): string {
  const files = [
    ...REGISTRY_FILES.map((name) => join(env.HOME ?? '/', name)),
    env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG,
    env.CARGO_HOME && join(env.CARGO_HOME, 'config.toml'),
    usersIndexes(env).withCredentials.env.UV_CONFIG_FILE,
  ];
  // An .npmrc may take its registry from any variable.
  const texts = files.map((path) =>
    smallText(path ?? '').replace(/\$\{(?:env\.)?(\w+)\}/g, (_, name) => env[name] ?? ''),
  );
  const tools = Object.entries({ ...usersIndexes(env).withoutCredentials.env, ...goSettings(env).env });
  const variables = [
    ...Object.entries(env).filter(([name]) => REGISTRY_VARIABLE.test(name)),
    ...tools.filter(([name]) => !/_proxy$/i.test(name)),
  ];
  return [...texts, ...variables.map(([, value]) => value), settings.install?.command, ...(settings.env ?? [])].join(
    '\n',
  );
}

/** Whether a host has well-known Go modules, or the base's, or the user's private ones. */
async function moduleHostsOf({ source }: Downloads, env: NodeJS.ProcessEnv): Promise<(host: string) => boolean> {
  const manifests = await source.read([...source.files.keys()].filter((path) => GO_MANIFEST.test(path)));
  const words = [...manifests.values()].flatMap((content) =>
    textOf(content)
      .replace(/\/\/.*/g, '')
      .split(/[\s"`]+/),
  );
  const known = new Set([...GO_HOSTS, ...words.map((word) => word.split('/')[0])]);
  const { GOPRIVATE = '', GONOPROXY = '' } = goSettings(env).env;
  const globs = `${GOPRIVATE},${GONOPROXY}`.split(',').flatMap((glob) => glob.trim().split('/')[0] || []);
  // `GOPRIVATE=*` turns the proxy off, and names no host.
  const isPrivate = picomatch(globs.filter((glob) => glob.includes('.')));
  return (host) => known.has(host) || isPrivate(host);
}
