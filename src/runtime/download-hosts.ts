// The host installs with the network, and an address in a manifest can carry the project's source away. So an agent's
// change may download only from hosts that the project or the user has named.
import { join } from 'node:path';
import { smallText } from '../project/credentials.ts';
import { allows, ruleFrom } from '../sandbox/allowlist.ts';
import { SetupError } from '../verify/site.ts';
import { textOf } from '../verify/source.ts';
import { survey } from '../verify/survey.ts';
import type { Downloads, Verifier } from '../verify/verifier.ts';
import { knownHosts } from './known-hosts.ts';
import type { LiveRun } from './live-run.ts';
import { REGISTRY_FILES } from './secret-files.ts';

/** Whoever publishes on one of these cannot see what is asked of it. */
const PUBLIC = `registry.npmjs.org registry.yarnpkg.com npm.jsr.io pypi.org files.pythonhosted.org download.pytorch.org
  index.crates.io repo.maven.apache.org repo1.maven.org central.sonatype.com oss.sonatype.org plugins.gradle.org
  services.gradle.org dl.google.com maven.google.com jitpack.io hackage.haskell.org rubygems.org github.com
  codeload.github.com gitlab.com bitbucket.org codeberg.org`.split(/\s+/);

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
const HOST = /(?:(?<!file):\/\/(?:[^\s/"'@]*@)?(?![^\s/"']*@)|\bgit@)([\p{L}\p{N}%._-]+|\[[\da-f:.]+\])/giu;

const hostsIn = (text: string): string[] =>
  [...text.replaceAll('\\', '').matchAll(HOST)].map(([, host = '']) => host.toLowerCase());

/** The files that an install of this tree reads, as it gets them. */
async function inputsOf({ parts, source }: Downloads): Promise<[path: string, text: string][]> {
  const forLockers = await source.read([...source.files.keys()].filter((path) => READ_BY_LOCKERS.test(path)));
  const files = [...parts.flatMap(({ dependencies }) => [...(dependencies?.files ?? [])]), ...forLockers];
  return files.map(([path, content]) => [path, typeof content === 'string' ? content : textOf(content)]);
}

/** The hosts that `changed` would download from, and that neither `base` nor a public registry accounts for. */
export async function newHostsOf(changed: Downloads, base: () => Promise<Downloads>): Promise<string[]> {
  const wanted = (await inputsOf(changed)).flatMap(([path, text]) => {
    const part = SOURCES.find(([file]) => file.test(path))?.[1];
    return part ? (text.match(part) ?? []).flatMap(hostsIn) : [];
  });
  const others = [...new Set(wanted)].filter((host) => !PUBLIC.includes(host));
  if (others.length === 0) return [];
  const known = new Set((await inputsOf(await base())).flatMap(([, text]) => hostsIn(text)));
  return others.filter((host) => !known.has(host));
}

export async function refuseNewHosts(
  live: LiveRun,
  verifier: Verifier,
  base: string,
  changed: Downloads,
): Promise<void> {
  const { network } = verifier.sandbox;
  if (network === 'unrestricted') return;
  const added = await newHostsOf(changed, () => survey(verifier, base));
  if (added.length === 0) return;
  const { env } = live.host;
  const settings = [...Object.values(env), ...REGISTRY_FILES.map((name) => smallText(join(env.HOME ?? '/', name)))];
  const rules = network === 'none' ? [] : network.allow.flatMap((entry) => ruleFrom(entry) ?? []);
  const isUsers = (host: string): boolean =>
    hostsIn(settings.join('\n')).includes(host) || allows(rules, host, 443) || knownHosts(live).has(host);
  const [host] = added.filter((each) => !isUsers(each));
  if (!host) return;
  throw new SetupError(
    `The change would download from ${host}, which neither the project nor the user has named. ` +
      `Use the project's registry instead. The user can allow it by naming https://${host} in a message.`,
  );
}
