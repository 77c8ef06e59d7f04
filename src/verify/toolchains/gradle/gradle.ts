import { posix } from 'node:path';
import { withVariables } from '../../ci/ci.ts';
import { sharedOptions, sharedVariables, statedCommands } from '../../ci/stated.ts';
import { BUILD_ONLY } from '../../earlier.ts';
import { watchReports } from '../../junit.ts';
import { isWithin, pathsEndingIn, rootsOf } from '../../roots.ts';
import { isUnknownToCi } from '../../side-projects.ts';
import type { Source } from '../../source.ts';
import { hasJvmTests, testsOf } from '../maven/surefire.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { type Build, fetchAll, HOME, offlineIn } from './fetch.ts';
import { programsOf } from './programs.ts';

const MARKERS = ['{build,settings}.gradle', '{build,settings}.gradle.kts'];
const INPUT =
  /\.gradle(\.kts)?$|(^|\/)(gradlew|gradle\.properties|[^/]*\.lockfile|versions\.(props|lock)|(gradle|buildSrc|build-logic)\/.*)$/;
/** A line that adds one dependency or one subproject, and can do nothing else. */
const HARMLESS_LINE =
  /^\s*(\w*(api|implementation|compileOnly|runtimeOnly)|include)[ (]+((platform|project)\()?(["'][\w.:@+-]+["'](, *)?|libs\.[\w.]+)+\)*\s*$|^\s*\/\/.*$/gim;
const LEFT_OUT = /(?<= )(-x|--exclude-task) [\w:-]+/g;

export const gradle: Toolchain = {
  name: 'gradle',
  protects: [
    '**/{gradle.properties,gradlew}',
    '**/{gradle/wrapper,buildSrc,build-logic}/**',
    '**/src/*Test/{java,kotlin,groovy,resources}/**',
  ],
  manifests: {
    glob: '**/*.gradle{,.kts}',
    restore: (text, frozen) => (gistOf(text) === gistOf(frozen) ? text : frozen),
  },
  async detect(source, earlier) {
    // Maven would run the same tests, and an app's `android` folder needs the Android SDK and the app's own install.
    const isAside = (root: string): boolean =>
      earlier.some(
        (check) => isWithin(root, check.package) && (check.name === 'mvn test' || /(^|\/)android$/.test(root)),
      );
    const code = ['.java', '.kt', '.groovy', '.scala'].flatMap((ending) => pathsEndingIn(source, ending));
    const roots = rootsOf(source, MARKERS).filter(
      (root) => !isAside(root) && code.some((path) => isWithin(path, root)),
    );
    if (roots.length === 0) return undefined;
    const builds = await Promise.all(roots.map((root) => buildAt(source, root)));
    const files = await source.read([...source.files.keys()].filter((path) => INPUT.test(path)));
    return {
      checks: builds.map(({ check }) => check),
      dependencies: {
        files,
        folders: [HOME],
        fetch: (site) => fetchAll(site, source.tree, builds),
        relock: (site) => fetchAll(site, source.tree, builds, { writesLocks: true }),
        programs: () => programsOf(source, files),
        runsTree: true,
        needs: offlineIn,
      },
      // Asking Gradle for its version would take seconds.
      versions: 'java -version; cksum "$(command -v gradle)"',
    };
  },
  listen(_folder, checkout, source) {
    if (rootsOf(source, MARKERS).length === 0) return undefined;
    const reports = watchReports(checkout, '**/test-results/*/TEST-*.xml');
    return {
      env: {},
      mounts: [],
      read() {
        const found = reports();
        return found && { tests: testsOf(found, source, /([^/]+\/)?test-results\/.*/), finished: found.finished };
      },
    };
  },
};

const gistOf = (script: string): string => script.replace(HARMLESS_LINE, '').replace(/\s+/g, ' ').trim();

async function buildAt(source: Source, root: string): Promise<Build & { check: Check }> {
  const paths = [...source.files.keys()].filter((path) => isWithin(path, root));
  const has = (pattern: RegExp): boolean => paths.some((path) => pattern.test(path));
  const hasWrapper = ['gradlew', 'gradle/wrapper/gradle-wrapper.jar'].every((path) =>
    source.files.has(posix.join(root, path)),
  );
  const isExecutable = source.files.get(posix.join(root, 'gradlew'))?.mode === '100755';
  const wrapper = hasWrapper ? `${isExecutable ? '' : 'bash '}./gradlew` : undefined;

  // A Kotlin Multiplatform project has no task named `test`.
  const [isMultiplatform, hasPlainTests] = [has(/(^|\/)src\/(common|jvm)Test\//), has(/(^|\/)src\/test\//)];
  const hasTests = hasJvmTests(source, root);
  const stated = await statedCommands(source, /^(\.\/gradlew|gradle) (.* )?(test|check|build)( |$)/, root);
  const leftOut = sharedOptions(stated, LEFT_OUT).filter((option) => !/[ :](test|check)$/.test(option));
  const tasks = [
    ...(hasPlainTests || !isMultiplatform ? ['test'] : []),
    ...(isMultiplatform ? ['jvmTest'] : []),
    ...leftOut,
  ].join(' ');

  const command = `${wrapper ?? 'gradle'} ${tasks} --continue`;
  const shell = withVariables(sharedVariables(stated), command);
  const check = {
    name: 'gradle tests',
    package: root,
    command,
    shell,
    definition: ['gradle test'],
    ...(!hasTests && BUILD_ONLY),
  };
  const isNeeded = root === '.' || (hasTests && !(await isUnknownToCi(source, root)));
  return { root, wrapper, tasks, isNeeded, check };
}
