// `dependency:go-offline` runs none of a project's plugins, and so misses what they ask for as they run. Surefire's
// needs follow from what was fetched. Those of others show when the build is rehearsed without the network.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellOnline } from '../../online.ts';
import { type Ending, quote, SetupError, type Site, shell, timeoutOf, UNSET_PROXIES } from '../../site.ts';
import { withWholeTree } from '../../whole-tree.ts';
import { type Element, element, printXml } from '../../xml.ts';
import type { FetchSite, Needs } from '../toolchain.ts';
import { distributionArtifact, unpackDistribution } from './distribution.ts';
import { PROXY_PORT, type Settings, withUsersSettings } from './settings.ts';

/** Maven's home folder beside a checkout, with the local repository and the settings that keep it offline. */
export const HOME = '.belay-deps/maven';
const REPOSITORY = `${HOME}/.m2/repository`;
const BIN = `${HOME}/distribution/bin`;
const PLUGIN = 'org.apache.maven.plugins:maven-dependency-plugin:3.9.0';
const FOR_PUBLISHING = 'maven-site-plugin,maven-release-plugin,maven-deploy-plugin,maven-gpg-plugin';
const PROVIDERS = ['junit3', 'junit4', 'junit47', 'junit-platform', 'testng'];
/**
 * It goes as far as it can, since the fetch also serves later trees that do compile. Surefire asks for some things
 * only as it starts the tests, so their JVM does start, and is made to end at once.
 */
const REHEARSAL = 'mvn -B --fail-never -Dmaven.compiler.failOnError=false -DargLine=-version -Dsurefire.timeout=1';
const MAX_REHEARSALS = 10;
const MISSING = /(?:the artifact|The POM for) ((?:\w[\w.+-]*:){3,4}\w[\w.+-]*) (?:has not been downloaded|is missing)/g;

/** Maven uses a file only with the repository that it came from, unless nothing says which that was. */
const FORGET_ORIGINS = `find . \\( -name _remote.repositories -o -name '*.lastUpdated' -o -name '*.sha1' \\) -delete &&
find . -name 'maven-metadata-*.xml' ! -name '*-local.xml' -execdir mv {} maven-metadata-local.xml ';'`;

export interface Project {
  root: string;
  /** How far its check builds it. */
  phase: string;
  /** Whether a failure to fetch for it keeps all checks from running. */
  isNeeded: boolean;
}

/** What makes `mvn` use the dependencies in `folder`, whoever starts it. */
export function offlineIn(folder: string): Needs {
  const home = `-Duser.home=${join(folder, HOME)}`;
  // The mvn script splits MAVEN_OPTS at spaces. The other variable takes quotes, but every JVM announces it.
  return {
    env: /\s/.test(home) ? { JAVA_TOOL_OPTIONS: `"${home}"` } : { MAVEN_OPTS: home },
    mounts: [],
    bin: join(folder, BIN),
  };
}

export const fetchAll = (
  site: FetchSite,
  tree: string,
  projects: readonly Project[],
  version?: string,
): Promise<void> =>
  withUsersSettings(site.verifier.env, (settings) => fetchWith(settings, site, tree, projects, version), {
    isGuarded: !!site.guard,
  });

async function fetchWith(
  settings: Settings,
  site: FetchSite,
  tree: string,
  projects: readonly Project[],
  version: string | undefined,
): Promise<void> {
  mkdirSync(join(site.folder, REPOSITORY), { recursive: true });
  writeFileSync(join(site.folder, HOME, '.m2/settings.xml'), '<settings><offline>true</offline></settings>');

  if (version) await fetchDistribution(site, settings, version);

  // This also fails for what no test needs, such as a plugin from a repository that is gone. The rehearsal decides.
  let failure: string | undefined;
  for (const { root, isNeeded } of projects) {
    const goal = `--fail-at-end ${PLUGIN}:go-offline -DexcludeArtifactIds=${FOR_PUBLISHING}`;
    const { ok, exit, output } = await online(site, settings, root, goal);
    if (ok || !isNeeded) continue;
    if (exit.kind === 'exited' && exit.code === 127) {
      throw new SetupError('This project builds with Maven. Install it, and put mvn on PATH.');
    }
    failure = output;
  }

  const asked = new Set<string>();
  let missing: string[] = [];
  for (let round = 0; round < MAX_REHEARSALS; round++) {
    const wanted = [...missing, ...forSurefire(join(site.folder, REPOSITORY))].filter((each) => !asked.has(each));
    if (round > 0 && wanted.length === 0) break;
    for (const artifact of wanted) asked.add(artifact);
    await resolve(site, settings, wanted, `.belay-deps/wanted-${round}`);
    missing = await rehearse(site, tree, projects);
  }
  if (failure !== undefined && missing.length > 0) {
    const fix = 'Mend pom.xml, or the mirrors and repositories in ~/.m2/settings.xml.';
    throw new SetupError(`Maven could not fetch the dependencies:\n${failure}\n${fix}`);
  }
}

async function fetchDistribution(site: FetchSite, settings: Settings, version: string): Promise<void> {
  await resolve(site, settings, [distributionArtifact(version)], '.belay-deps/wanted-maven');
  const { ok } = await shell(site, unpackDistribution(version), { cwd: HOME, network: 'unrestricted' });
  if (!ok) site.verifier.onProgress(`Maven ${version} could not be fetched, so the installed one stands in.`);
}

async function online(
  site: FetchSite,
  { xml, options, mounts, route }: Settings,
  cwd: string,
  goal: string,
): Promise<Ending> {
  const repository = quote(join(site.folder, REPOSITORY));
  const script = `settings=$(mktemp); trap 'rm -f "$settings"' EXIT
    printf %s "$SETTINGS" | sed "s/${PROXY_PORT}/\${https_proxy##*[!0-9]}/" >"$settings"; unset SETTINGS
    ${UNSET_PROXIES}
    mvn -B -q -s "$settings" -Dmaven.repo.local=${repository} ${goal}
    status=$?; cd ${repository} && ${FORGET_ORIGINS} && exit $status`;
  const env = { SETTINGS: xml, MAVEN_OPTS: ['-XX:TieredStopAtLevel=1', ...options].join(' ') };
  const ending = await shellOnline(site, script, { cwd, env, mounts, bin: join(site.folder, BIN) }, route);
  if (ending.exit.kind === 'timed-out') {
    throw new SetupError(
      `Maven's fetch took over ${timeoutOf(site.verifier)} s. Raise \`verify.timeout\` in the config.`,
    );
  }
  return ending;
}

/** Surefire picks a provider, and a launcher and engines to match the project's JUnit, only when it finds tests. */
function forSurefire(repository: string): string[] {
  function versionsOf(artifact: string): string[] {
    const folder = join(repository, artifact.replace(/[.:]/g, '/'));
    const hasJar = (version: string): boolean =>
      existsSync(join(folder, version, `${artifact.split(':')[1]}-${version}.jar`));
    return existsSync(folder) ? readdirSync(folder).filter(hasJar) : [];
  }
  const alongside = (present: string, wanted: string[]): string[] =>
    versionsOf(present).flatMap((version) => wanted.map((artifact) => `${artifact}:jar:${version}`));
  const providers = PROVIDERS.map((name) => `org.apache.maven.surefire:surefire-${name}`);
  return [
    ...alongside('org.apache.maven.surefire:maven-surefire-common', providers),
    ...alongside('org.junit.platform:junit-platform-commons', ['org.junit.platform:junit-platform-launcher']),
    ...alongside('org.junit.jupiter:junit-jupiter-api', [
      'org.junit.jupiter:junit-jupiter-engine',
      'org.junit.vintage:junit-vintage-engine',
    ]),
  ];
}

/** Fetches each `group:artifact:type[:classifier]:version` that exists, in a module of its own so that none displaces another. */
async function resolve(site: FetchSite, settings: Settings, artifacts: readonly string[], cwd: string): Promise<void> {
  const fields = (values: Record<string, string | undefined>): Element[] =>
    Object.entries(values).flatMap(([name, value]) => (value ? element(name, value) : []));
  function writePom(name: string, content: Element): void {
    const identity = { modelVersion: '4.0.0', groupId: 'belay', artifactId: name, version: '1', packaging: 'pom' };
    writeFileSync(join(site.folder, cwd, `${name}.xml`), printXml(element('project', [...fields(identity), content])));
  }

  mkdirSync(join(site.folder, cwd));
  for (const [at, artifact] of artifacts.entries()) {
    const [groupId, artifactId, type, ...rest] = artifact.split(':');
    const dependency = fields({ groupId, artifactId, type, version: rest.pop(), classifier: rest.pop() });
    writePom(`wanted-${at}`, element('dependencies', [element('dependency', dependency)]));
  }
  const modules = artifacts.map((_, at) => element('module', `wanted-${at}.xml`));
  writePom('pom', element('modules', modules));
  await online(site, settings, cwd, `--fail-never ${PLUGIN}:resolve`);
}

/** The artifacts that a build lacks. It runs the project's code, so it has no network and cannot write to the fetch. */
function rehearse({ verifier, folder: fetch }: Site, tree: string, projects: readonly Project[]): Promise<string[]> {
  return withWholeTree(verifier, tree, async (site, git) => {
    const missing = new Set<string>();
    let line = '';
    const onText = (text: string): void => {
      const recent = line + text;
      for (const [, artifact = ''] of recent.matchAll(MISSING)) missing.add(artifact);
      line = recent.slice(-1000);
    };
    const options = { ...offlineIn(fetch), mounts: [git, { path: join(fetch, HOME), writable: false }], onText };
    for (const { root, phase } of projects) await shell(site, `${REHEARSAL} ${phase}`, { ...options, cwd: root });
    return [...missing];
  });
}
