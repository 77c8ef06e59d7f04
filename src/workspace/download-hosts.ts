// The host installs with the network, and an address in a manifest can carry the project's source away. So an agent's
// change may download only from hosts that the project or the user has named, and its code is guarded.
import { lookup } from 'node:dns/promises';
import { join } from 'node:path';
import { loadConfig } from '../config/config.ts';
import { smallText } from '../config/credentials.ts';
import { once } from '../core/once.ts';
import { knownHosts } from '../execution/known-hosts.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { allows, ruleFrom } from '../sandbox/allowlist.ts';
import type { Guard } from '../verify/guard.ts';
import { PUBLIC_HOSTS } from '../verify/registries.ts';
import { SetupError } from '../verify/site.ts';
import { textOf } from '../verify/source.ts';
import { survey } from '../verify/survey.ts';
import { usersIndexes } from '../verify/toolchains/python/indexes.ts';
import type { Downloads, Verifier } from '../verify/verifier.ts';
import { REGISTRY_FILES } from './secret-files.ts';

/** By a file's name, the parts of it that say where to download from. A home page or a licence's address does not. */
const SOURCES: [file: RegExp, part: RegExp][] = [
  [/(package-lock|npm-shrinkwrap)\.json$/, /"(resolved|version)"\s*:\s*".*?"/g],
  [/(yarn\.lock|pnpm-lock\.yaml)$/, /^ *"?(resolved|resolution)\b.*/gm],
  [/composer\.(json|lock)$/, /"(dist|source)"\s*:\s*\{[^}]*|"repositories"\s*:\s*\[[^\]]*/g],
  [/(Gemfile|gems\.rb)$/, /\b(source|git)\b.*/g],
  [/(\.toml|Pipfile)$/, /\b(url|git|index|registry|find-links)["']?\s*=\s*(\[[^\]]*|.*)|@\s*\S+/g],
  [/pom\.xml$/, /(?<!<distributionManagement>\s*)<(repository|pluginRepository)>.*?<\/\1>/gs],
  [/\.gradle(\.kts)?$/, /\b(maven|ivy)\s*[{(][^}]*|\bapply\b.*/g],
  [/wrapper\.properties$/, /Url\s*=.*/g],
  [
    /(package\.json|\.npmrc|\.yarnrc\.yml|pnpm-workspace\.yaml|\.lock|\.txt|cabal\.project[.\w]*)$/,
    /^(?!\s*(#|--\s|"(homepage|url|bugs|funding)")).+/gm,
  ],
];
/** A Python lock file is updated from these, whole. */
const READ_BY_LOCKERS = /(^|\/)(pyproject\.toml|uv\.toml|Pipfile)$/;
const HOST = /(?:(?<!file):\/\/(?:[^\s/"'@]*@)?(?![^\s/"']*@)|\bgit@)([\p{L}\p{N}%._-]+|\[[\da-f:.]+\])(:\d+)?/giu;
const REGISTRY_VARIABLE = /index|registry|mirror|^GOPROXY$/i;

interface Address {
  host: string;
  /** With its colon, or empty. */
  port: string;
}

const addressesIn = (text: string): Address[] =>
  [...text.replaceAll('\\', '').matchAll(HOST)].map(([, host = '', port = '']) => ({ host: host.toLowerCase(), port }));

const hostsIn = (text: string): string[] => addressesIn(text).map(({ host }) => host);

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

/** The hosts that `changed` would download from, and that neither `base` nor a public registry accounts for. */
export async function newHostsOf(changed: Downloads, base: () => Promise<Downloads>): Promise<string[]> {
  const others = [...new Set(hostsIn(await sourcesOf(changed)))].filter((host) => !PUBLIC_HOSTS.includes(host));
  if (others.length === 0) return [];
  const known = new Set((await inputsOf(await base())).flatMap(([, text]) => hostsIn(text)));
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
  const registryFiles = REGISTRY_FILES.map((name) => smallText(join(env.HOME ?? '/', name)));
  const rules = allowed.flatMap((entry) => ruleFrom(entry) ?? []);
  const isUsers = (host: string): boolean =>
    hostsIn([...Object.values(env), ...registryFiles].join('\n')).includes(host) ||
    allows(rules, host, 443) ||
    (live !== undefined && knownHosts(live).has(host));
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

  async function hosts(): Promise<string[]> {
    const python = Object.values(usersIndexes(env).withoutCredentials.env);
    const variables = Object.entries(env).flatMap(([name, value]) => (REGISTRY_VARIABLE.test(name) ? [value] : []));
    const install = [verifier.settings.install?.command, ...(verifier.settings.env ?? [])];
    const users = [...registryFiles, ...python, ...variables, ...install, await sourcesOf(await base())];
    // A public git host also takes uploads, so the agent cannot choose one for code to reach.
    const added = addressesIn(await sourcesOf(changed)).filter(({ host }) => !PUBLIC_HOSTS.includes(host));
    const named = new Map([...addressesIn(users.join('\n')), ...added].map((each) => [each.host + each.port, each]));
    return [...allowed, ...(await Promise.all([...named.values()].map(entriesFor))).flat()];
  }
  return { base, hosts };
}

/** A mirror often has a private address, which an allowlist must list beside its name. */
async function entriesFor({ host, port }: Address): Promise<string[]> {
  const found = await lookup(host, { all: true }).catch(() => []);
  const addresses = found.map(({ address, family }) => (family === 6 ? `[${address}]` : address));
  return [host, ...addresses].map((each) => each + port);
}
