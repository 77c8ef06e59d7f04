// Runs the commands that download dependencies. An agent's manifests may hold the project's source, and may choose code
// that runs during the download, so a command for an agent's tree has no network but a proxy that only downloads.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { createSecureContext, rootCertificates } from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import { smallText } from '../config/credentials.ts';
import { hostOf, LOOPBACK, ruleFrom } from '../sandbox/allowlist.ts';
import { CERTIFICATES } from '../sandbox/environment.ts';
import type { DownloadRules } from './download-proxy.ts';
import { type Ending, type ShellOptions, shell } from './site.ts';
import type { FetchSite } from './toolchains/toolchain.ts';

const PROXY_SETTING = /^(npm_config_(https?[-_]|no)?proxy|(https?|all|no|pip|cargo_http|yarn_https?)_proxy)$/i;
const PROXY_VARIABLES = `http_proxy https_proxy HTTP_PROXY HTTPS_PROXY npm_config_proxy npm_config_https_proxy
  YARN_HTTP_PROXY YARN_HTTPS_PROXY CARGO_HTTP_PROXY`.split(/\s+/);
const CERTIFICATE_VARIABLES =
  `SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
  npm_config_cafile CARGO_HTTP_CAINFO COMPOSER_CAFILE CMAKE_TLS_CAINFO`.split(/\s+/);
const SYSTEM_CERTIFICATES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

const ADVICE =
  'After a change to a manifest, an install can only download, and only from known hosts. The user can name another host ' +
  'in a message, list it in `allowedHosts`, or lift this rule by setting `verify.trustInstalls` to true in the config.';

/** For a tool whose settings Belay turns into something other than variables and files. */
export interface Route extends Partial<Pick<DownloadRules, 'connection'>> {
  /** Origins that the tool may reach besides the known hosts. */
  origins?: readonly string[];
}

/** Like `shell`, with the network. Under a guard, the proxy's address is in `$https_proxy`. */
export async function shellOnline(
  site: FetchSite,
  script: string,
  options: ShellOptions = {},
  route: Route = {},
): Promise<Ending> {
  const { guard, verifier } = site;
  if (!guard) return shell(site, script, { ...options, network: 'unrestricted' });
  const { network } = verifier.sandbox;
  const [hosts, trusted] = [await guard.hosts(), usersCertificates(verifier.env, options)];
  const proxy = await (await import('./download-proxy.ts')).openDownloadProxy({
    isKnown: (url) => hosts.hasAddress(url) || (route.origins ?? []).includes(url.origin),
    open: typeof network === 'object' ? network.allow.flatMap((entry) => ruleFrom(entry) ?? []) : [],
    connection: route.connection ?? connectionBy(trusted, options),
  });
  const folder = mkdtempSync(join(site.folder, '.certificates-'));
  try {
    const bundle = join(folder, 'trusted.pem');
    writeFileSync(bundle, [proxy.certificate, ...trusted].join('\n'));
    const env = Object.fromEntries([
      ...Object.entries(options.env ?? {}).filter(([name]) => !PROXY_SETTING.test(name)),
      ...PROXY_VARIABLES.map((name) => [name, `http://127.0.0.1:${proxy.port}`]),
      // An empty value would leave the one in a settings file in force.
      ...['no_proxy', 'NO_PROXY', 'npm_config_noproxy'].map((name) => [name, 'none.invalid']),
      ...CERTIFICATE_VARIABLES.map((name) => [name, bundle]),
    ]);
    const ending = await shell(site, script, { ...options, env, ports: [{ port: proxy.port }] });
    const problems = [...proxy.problems].slice(0, 5);
    return ending.ok ? ending : { ...ending, output: [ending.output, ...problems, ADVICE].join('\n') };
  } finally {
    proxy.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What the command would have trusted by itself. A toolchain mounts the certificate files that its settings name. */
function usersCertificates(host: NodeJS.ProcessEnv, { mounts = [] }: ShellOptions): string[] {
  const named = [...CERTIFICATES, 'GIT_SSL_CAINFO'].flatMap((name) => host[name] ?? []);
  const files = new Set([...SYSTEM_CERTIFICATES, ...named, ...mounts.map(({ path }) => path)]);
  // An .npmrc may hold a certificate on one line.
  const found = [...files].flatMap((path) => smallText(path).replaceAll('\\n', '\n').match(CERTIFICATE) ?? []);
  return [...new Set([...found, ...rootCertificates])];
}

/** By way of the proxy in the user's environment, or else the one in the tool's own settings. */
function connectionBy(ca: string[], { env = {} }: ShellOptions): DownloadRules['connection'] {
  const own = Object.entries(env).find(([name]) => PROXY_SETTING.test(name) && !/^(https?|all)_|no_?proxy/i.test(name));
  const secureContext = createSecureContext({ ca });
  const direct = new Agent({ keepAlive: true, timeout: 5000, secureContext });
  return async (url) => {
    const proxy = getProxyForUrl(url) || (LOOPBACK.includes(hostOf(url)) ? '' : own?.[1]);
    if (!proxy) return url.protocol === 'https:' ? { agent: direct } : {};
    const { HttpsProxyAgent } = await import('https-proxy-agent');
    return { secureContext, agent: new HttpsProxyAgent(proxy.includes('://') ? proxy : `http://${proxy}`, { ca }) };
  };
}
