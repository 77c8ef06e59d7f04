import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readText } from '../../../config/text-file.ts';
import { messageOf } from '../../../core/errors.ts';
import type { Mount } from '../../../core/sandbox.ts';
import type { Route } from '../../online.ts';
import { SetupError } from '../../site.ts';
import { type Element, element, parseXml, printXml, select, textAt } from '../../xml.ts';
import { connectionBy, loginFor, passwordOf } from './login.ts';
import { openProxyRelay } from './proxy-relay.ts';
import { openRelay, type Relay } from './relay.ts';

const CONNECTION_OPTION =
  /^-D(javax\.net\.ssl\.|https?\.(proxy|nonProxy)|socksProxy|maven\.(wagon|resolver)\.|aether\.)/;
const OF_A_PROFILE = new Set(['id', 'activation', 'repositories', 'pluginRepositories']);

/** Stands in the settings for the port of Belay's proxy, which is known only once a command starts. */
export const PROXY_PORT = 'BELAY_PROXY_PORT';
const GUARDS_PROXY = element('proxy', [
  element('id', 'belay'),
  element('host', '127.0.0.1'),
  element('port', PROXY_PORT),
]);
/** Under a guard Maven reaches only Belay's proxy, which checks the servers' certificates in its place. */
const TRUSTS_PROXY = [
  ...['insecure', 'allowall'].map((name) => `-Dmaven.wagon.http.ssl.${name}=true`),
  ...['connector', 'transport'].map((name) => `-Daether.${name}.https.securityMode=insecure`),
];

export interface Settings {
  xml: string;
  /** For the JVM. */
  options: string[];
  mounts: Mount[];
  /** How Belay's proxy reaches the repositories, where Maven goes through it. */
  route: Route;
}

/**
 * Lends what a fetch needs of the user's settings.xml and MAVEN_OPTS: mirrors, proxies, repositories and certificates.
 * No password is among it. A repository or proxy that needs one is reached through a relay.
 */
export async function withUsersSettings<T>(
  host: NodeJS.ProcessEnv,
  use: (settings: Settings) => Promise<T>,
  { isGuarded = false } = {},
): Promise<T> {
  const folder = join(host.HOME ?? '/', '.m2');
  const settings = readSettings(join(folder, 'settings.xml'), host);
  const options = (host.MAVEN_OPTS ?? '').split(/\s+/).filter((option) => CONNECTION_OPTION.test(option));
  const servers = new Map(select(settings, 'servers', 'server').map((server) => [textAt(server, 'id'), server]));
  const [profiles, proxies] = [select(settings, 'profiles', 'profile'), select(settings, 'proxies', 'proxy')];
  const connection = connectionBy({ folder, proxies, options, env: host });
  const relays: Relay[] = [];
  const proxyRelays: Pick<Relay, 'close'>[] = [];

  /** A mirror or repository as Maven is to see it. */
  async function relayed(repository: Element): Promise<Element> {
    const address = textAt(repository, 'url');
    if (!/^https?:/i.test(address) || !URL.canParse(address)) return repository;
    const url = new URL(address);
    const headers = loginFor(url, servers.get(textAt(repository, 'id')), folder);
    if (Object.keys(headers).length === 0) return repository;
    const relay = await openRelay({ url: Object.assign(url, { username: '', password: '' }), headers, connection });
    relays.push(relay);
    return withText(repository, 'url', relay.url);
  }

  /** A proxy as Maven is to see it. */
  async function relayedProxy(proxy: Element): Promise<Element> {
    const direct = withText(proxy, 'nonProxyHosts', `127.0.0.1|${textAt(proxy, 'nonProxyHosts')}`);
    const [username, password] = [textAt(proxy, 'username'), passwordOf(proxy, folder)];
    if (!password) return direct;
    const address = { host: textAt(proxy, 'host'), port: Number(textAt(proxy, 'port') || 8080) };
    const { close, ...fields } = await openProxyRelay({ ...address, username, password });
    proxyRelays.push({ close });
    return Object.entries(fields).reduce((each, [name, value]) => withText(each, name, String(value)), direct);
  }

  async function harmless({ children }: Element): Promise<Element> {
    const parts = children.filter(({ name }) => OF_A_PROFILE.has(name));
    const lists = parts.map(async (part) =>
      /repositories$/i.test(part.name) ? element(part.name, await Promise.all(part.children.map(relayed))) : part,
    );
    return element('profile', await Promise.all(lists));
  }

  try {
    const mirrors = await Promise.all(select(settings, 'mirrors', 'mirror').map(relayed));
    const kept = await Promise.all(profiles.map(harmless));
    const repositories = kept.flatMap((profile) => [
      ...select(profile, 'repositories', 'repository'),
      ...select(profile, 'pluginRepositories', 'pluginRepository'),
    ]);
    // A POM may declare the same repository, and is then led to the relay too.
    const guarded = repositories.filter((each) => relays.some(({ url }) => url === textAt(each, 'url')));
    const usable = isGuarded ? [GUARDS_PROXY] : await Promise.all(proxies.map(relayedProxy));
    const xml = printXml(
      element('settings', [
        element('mirrors', [...mirrors, ...guarded.map(asMirror)]),
        element('profiles', kept),
        ...select(settings, 'activeProfiles'),
        element('proxies', usable),
      ]),
    );
    const origins = relays.map(({ url }) => new URL(url).origin);
    return await use({
      xml,
      options: isGuarded ? TRUSTS_PROXY : options,
      mounts: mountsFor([...mirrors, ...repositories], options),
      route: { origins, connection: async (url) => (origins.includes(url.origin) ? {} : connection(url)) },
    });
  } finally {
    for (const relay of [...relays, ...proxyRelays]) relay.close();
  }
}

/** The repositories that are folders, and the key stores. */
function mountsFor(repositories: readonly Element[], options: readonly string[]): Mount[] {
  const urls = repositories.map((each) => textAt(each, 'url'));
  const paths = [
    ...options.flatMap((option) => /Store=(.+)/.exec(option)?.[1] ?? []),
    ...urls.filter((url) => url.startsWith('file:///')).map((url) => fileURLToPath(url)),
  ];
  return paths.filter((path) => isAbsolute(path) && existsSync(path)).map((path) => ({ path, writable: false }));
}

/** Variables are filled in here, because a POM can read the environment of a fetch. */
function readSettings(path: string, host: NodeJS.ProcessEnv): Element {
  const filled = (each: Element): Element => ({
    ...each,
    children: each.children.map(filled),
    text: each.text.replace(/\$\{(?:env\.(\w+)|user\.home)\}/g, (whole, name = 'HOME') => host[name] ?? whole),
  });
  const text = readText(path) ?? '<settings/>';
  try {
    return filled(parseXml(text));
  } catch (error) {
    throw new SetupError(`${path} is not valid XML (${messageOf(error)}). Mend it, as Maven needs it too.`);
  }
}

const asMirror = (repository: Element): Element =>
  element('mirror', [
    element('id', randomUUID()),
    ...select(repository, 'url'),
    element('mirrorOf', textAt(repository, 'id')),
  ]);

const withText = ({ name, children }: Element, field: string, text: string): Element =>
  element(name, [...children.filter((child) => child.name !== field), element(field, text)]);
