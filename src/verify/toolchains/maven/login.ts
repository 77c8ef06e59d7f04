// How Maven itself would log in to a repository and connect to it, for the relay that does so in its place.
import { execFile } from 'node:child_process';
import { createDecipheriv, createHash } from 'node:crypto';
import type { RequestOptions } from 'node:https';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { promisify } from 'node:util';
import { readText } from '../../../config/text-file.ts';
import { SetupError } from '../../site.ts';
import { type Element, parseXml, select, textAt } from '../../xml.ts';

/** A password that `mvn --encrypt-password` has made. Text around the braces is a comment. */
const ENCRYPTED = /(?<!\\)\{([\w+/=]{40,})\}/;
/** The fixed key with which Maven encrypts the master password. */
const MASTER_KEY = 'settings.security';

/** Eight bytes of salt, the length of some filler, the AES text, and the filler. */
function decrypted(password: string, key: () => string): string {
  const [, encoded] = ENCRYPTED.exec(password) ?? [];
  if (!encoded) return password;
  const bytes = Buffer.from(encoded, 'base64');
  const digest = createHash('sha256').update(key()).update(bytes.subarray(0, 8)).digest();
  const cipher = createDecipheriv('aes-128-cbc', digest.subarray(0, 16), digest.subarray(16));
  return Buffer.concat([cipher.update(bytes.subarray(9, bytes.length - (bytes[8] ?? 0))), cipher.final()]).toString();
}

function masterPassword(file: string): string {
  const security = parseXml(readText(file) ?? '');
  const relocation = textAt(security, 'relocation');
  return relocation ? masterPassword(relocation) : decrypted(textAt(security, 'master'), () => MASTER_KEY);
}

/** The password of a server or proxy in the settings of this `.m2` folder. */
export function passwordOf(entry: Element, folder: string): string {
  const file = join(folder, 'settings-security.xml');
  try {
    return decrypted(textAt(entry, 'password'), () => masterPassword(file));
  } catch {
    throw new SetupError(
      `The password of "${textAt(entry, 'id')}" cannot be decrypted with the master password in ${file}.`,
    );
  }
}

/** The headers that log in to a repository. There are none for one that is open to all. */
export function loginFor(url: URL, server: Element | undefined, folder: string): Record<string, string> {
  const inUrl = url.username && decodeURIComponent(`${url.username}:${url.password}`);
  const password = server && passwordOf(server, folder);
  const login = password ? `${textAt(server, 'username')}:${password}` : inUrl;
  const own = server ? select(server, 'configuration', 'httpHeaders', 'property') : [];
  return {
    ...(login && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
    ...Object.fromEntries(own.map((header) => [textAt(header, 'name'), textAt(header, 'value')])),
  };
}

export interface Network {
  /** The user's `.m2` folder. */
  folder: string;
  proxies: Element[];
  /** Those of MAVEN_OPTS. */
  options: string[];
  env: NodeJS.ProcessEnv;
}

const optionIn = (options: readonly string[], name: string): string | undefined =>
  options.findLast((option) => option.startsWith(`-D${name}=`))?.slice(`-D${name}=`.length);

/** Maven's form: names with `*`, between bars. */
const isAmong = (hosts: string, { hostname }: URL): boolean =>
  hosts.split(/[|,]/).some((each) =>
    new RegExp(
      `^${each
        .trim()
        .replace(/[^\w*-]/g, '\\$&')
        .replaceAll('*', '.*')}$`,
      'i',
    ).test(hostname),
  );

function proxyFor(url: URL, { folder, proxies, options }: Network): URL | undefined {
  const proxy = proxies.find(
    (each) => textAt(each, 'active') !== 'false' && !isAmong(textAt(each, 'nonProxyHosts'), url),
  );
  if (proxy) {
    const address = new URL(`http://${textAt(proxy, 'host')}:${textAt(proxy, 'port') || 8080}`);
    const [username, password] = [textAt(proxy, 'username'), passwordOf(proxy, folder)].map(encodeURIComponent);
    return Object.assign(address, { username, password });
  }
  const scheme = url.protocol.slice(0, -1);
  const host = optionIn(options, `${scheme}.proxyHost`);
  if (!host || isAmong(optionIn(options, 'http.nonProxyHosts') ?? 'localhost|127.*', url)) return undefined;
  return new URL(`http://${host}:${optionIn(options, `${scheme}.proxyPort`) ?? 80}`);
}

/** Node's own, and those of the JVM's trust store, which is where a company's are usually put. */
async function certificates({ options, env }: Network): Promise<string[]> {
  const store = optionIn(options, 'javax.net.ssl.trustStore');
  const keytool = env.JAVA_HOME ? join(env.JAVA_HOME, 'bin/keytool') : 'keytool';
  const args = ['-list', '-rfc', ...(store ? ['-keystore', store] : ['-cacerts']), '-storepass:env', 'STORE'];
  const STORE = optionIn(options, 'javax.net.ssl.trustStorePassword') ?? 'changeit';
  const listing = await promisify(execFile)(keytool, args, {
    env: { PATH: env.PATH, STORE },
    maxBuffer: 2 ** 24,
  }).catch(() => undefined);
  const pem = `${listing?.stdout}\n${env.NODE_EXTRA_CA_CERTS && readText(env.NODE_EXTRA_CA_CERTS)}`;
  return [...rootCertificates, ...(pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [])];
}

export function connectionBy(network: Network): (url: URL) => Promise<RequestOptions> {
  let trusted: Promise<string[]> | undefined;
  return async (url) => {
    const proxy = proxyFor(url, network);
    if (url.protocol === 'https:') trusted ??= certificates(network);
    return {
      ca: await trusted,
      agent: proxy && new (await import('https-proxy-agent')).HttpsProxyAgent(proxy),
    };
  };
}
