// Only running a Gradle build tells what it needs. So its fetch has the whole tree and the network, and no secrets.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../../config/text-file.ts';
import { SetupError, shell, timeoutOf, UNSET_PROXIES } from '../../site.ts';
import { withWholeTree } from '../../whole-tree.ts';
import type { FetchSite, Needs } from '../toolchain.ts';
import fetchScript from './fetch.gradle?raw';
import steps from './fetch.sh?raw';

/** GRADLE_USER_HOME, with the downloads and the settings that keep Gradle offline. */
export const HOME = '.belay-deps/gradle';

/** These outrank the project's own. A daemon or a cache could answer for code that is not the checkout's. */
const PROPERTIES = [
  'daemon',
  'caching',
  'configuration-cache',
  'unsafe.configuration-cache',
  'unsafe.isolated-projects',
  'configureondemand',
]
  .map((name) => `org.gradle.${name}=false\n`)
  .join('');
const CONNECTION_PROPERTY = /^systemProp\.https?\.(proxyHost|proxyPort|nonProxyHosts)\s*=.*$/gm;
const WRAPPER_FAILED = 'The wrapper could not download its version of Gradle, so the installed one stands in.';

export interface Build {
  root: string;
  /** The command for its wrapper, if it has one. */
  wrapper: string | undefined;
  tasks: string;
  /** Whether a failure to fetch for it keeps all checks from running. */
  isNeeded: boolean;
}

export const offlineIn = (folder: string): Needs => ({ env: { GRADLE_USER_HOME: join(folder, HOME) }, mounts: [] });

/** With `writesLocks`, Gradle updates the lock files, and they are copied into the site. */
export async function fetchAll(
  { verifier, folder, declared }: FetchSite,
  tree: string,
  builds: readonly Build[],
  { writesLocks = false } = {},
): Promise<void> {
  const home = join(folder, HOME);
  const { GRADLE_USER_HOME = join(verifier.env.HOME ?? '/', '.gradle') } = verifier.env;
  const proxy = readText(join(GRADLE_USER_HOME, 'gradle.properties'))?.match(CONNECTION_PROPERTY) ?? [];
  mkdirSync(join(home, 'init.d'), { recursive: true });
  writeFileSync(join(home, 'gradle.properties'), PROPERTIES + proxy.join('\n'));
  writeFileSync(join(home, 'fetch.gradle'), fetchScript);
  writeFileSync(
    join(home, 'init.d/offline.gradle'),
    "if (!System.getenv('BELAY_FETCH')) startParameter.offline = true\n",
  );

  await withWholeTree(verifier, declared ?? tree, async (site, git) => {
    for (const { root, wrapper = '', tasks, isNeeded } of builds) {
      // A compiler may run code that it finds among the dependencies.
      const compiling = declared ? '' : tasks;
      const env = {
        ...offlineIn(folder).env,
        BELAY_FETCH: 'true',
        WRAPPER: wrapper,
        TASKS: writesLocks ? '--write-locks' : compiling,
        LOCKS_TO: writesLocks ? join(folder, root) : '',
        WRAPPER_FAILED,
      };
      const mounts = [git, { path: folder, writable: true }];
      const { ok, exit, output } = await shell(site, `${UNSET_PROXIES}\n${steps}`, {
        cwd: root,
        env,
        mounts,
        network: 'unrestricted',
      });
      if (output.includes(WRAPPER_FAILED)) verifier.onProgress(WRAPPER_FAILED);
      if (ok || !isNeeded) continue;
      if (exit.kind === 'timed-out') {
        throw new SetupError(
          `Gradle's fetch took over ${timeoutOf(verifier)} s. Raise \`verify.timeout\` in the config.`,
        );
      }
      const fix =
        exit.code === 127
          ? 'Install Gradle and a JDK, and put them on PATH.'
          : 'Mend the build scripts, or fetch with `verify.install` in the config.';
      throw new SetupError(`Gradle could not fetch the dependencies:\n${output}\n${fix}`);
    }
  });
}
