import { posix } from 'node:path';
import { withVariables } from '../../ci/ci.ts';
import { sharedOptions, sharedVariables, statedCommands } from '../../ci/stated.ts';
import { BUILD_ONLY } from '../../earlier.ts';
import { isWithin, rootsOf } from '../../roots.ts';
import { isUnknownToCi } from '../../side-projects.ts';
import { type Source, textOf } from '../../source.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { wrapperVersion } from './distribution.ts';
import { fetchAll, HOME, offlineIn, type Project } from './fetch.ts';
import { restorePom } from './pom.ts';
import { programsOf } from './programs.ts';
import { hasJvmTests, listen } from './surefire.ts';

const POM = /(^|\/)(pom[^/]*|[^/]*pom)\.xml$/;
/** All of a maven.config that POMs need in order to be read. */
const VERSION_OPTION = /-D(revision|sha1|changelist)=[\w.+-]*/g;
const RUNS_TESTS =
  /^(mvn|\.\/mvnw)(?!.* -D(skipTests|maven\.test\.skip)(=true)?( |$)) (.* )?(test|package|verify|install)( |$)/;
/** Modules that others can use only once they are packaged. */
const NEEDS_PACKAGING =
  /<packaging>maven-plugin<|<goal>((unpack|copy)(-dependencies)?|add-module-info|attach-artifact)<|<shadedPattern>|<type>(war|zip)</;
/** The plugins that a project always skips may need a key, a server or another system. */
const SKIPPED = /(?<= )-D(?![\w.-]*(test|surefire|main|resources))[\w.-]*skip[\w.-]*(=true)?(?= |$)/gi;

export const maven: Toolchain = {
  name: 'maven',
  protects: [
    '**/{.mvn/**,mvnw}',
    '**/{checkstyle,pmd,spotbugs,findbugs,testng}*.xml',
    '**/{checkstyle,pmd,spotbugs}/*.xml',
    '**/junit-platform.properties',
    '**/META-INF/services/org.{junit,testng}.*',
    // Maven would take these for its own work, and not compile their source.
    '**/target/{classes,test-classes,maven-status}/**',
  ],
  manifests: { glob: '**/pom.xml', restore: restorePom },
  async detect(source) {
    const paths = [...source.files.keys()];
    const roots = rootsOf(source, ['pom.xml']);
    if (roots.length === 0) return undefined;

    const poms = await source.read(paths.filter((path) => POM.test(path)));
    const projects = await Promise.all(roots.map((root) => projectAt(source, root, poms)));
    const version = await wrapperVersion(source, roots);
    const wrapper: [string, string][] = version ? [['.belay-deps/maven-version', version]] : [];
    return {
      checks: projects.map(({ check }) => check),
      dependencies: {
        files: new Map<string, string | Uint8Array>([...poms, ...wrapper, ...(await versionOptions(source, roots))]),
        folders: [HOME],
        fetch: (site) => fetchAll(site, source.tree, projects, version),
        programs: () => programsOf(poms),
        needs: offlineIn,
      },
      versions: 'mvn -B --version',
    };
  },
  listen,
};

async function projectAt(source: Source, root: string, poms: Map<string, Buffer>): Promise<Project & { check: Check }> {
  const hasTests = hasJvmTests(source, root);
  const hasModules = textOf(poms.get(posix.join(root, 'pom.xml'))).includes('<modules>');
  const stated = await statedCommands(source, RUNS_TESTS, root);
  const isPackaged =
    hasModules &&
    !stated.some(
      ({ words }) => words.includes('test') && !words.some((word) => /^(-pl|--projects|-f|--file)(=|$)/.test(word)),
    ) &&
    [...poms].some(([path, pom]) => isWithin(path, root) && NEEDS_PACKAGING.test(textOf(pom)));
  const phase = [isPackaged ? 'package -Dmaven.javadoc.skip' : 'test', ...sharedOptions(stated, SKIPPED)].join(' ');
  // Otherwise a failure that the base has too would keep the modules after it from being tested at all.
  const command = `mvn -B ${phase}${hasModules ? ' -Dmaven.test.failure.ignore' : ''}`;
  const shell = withVariables(sharedVariables(stated), command);
  const check = { name: 'mvn test', package: root, command, shell, definition: ['mvn test'] };
  const isNeeded = root === '.' || (hasTests && !(await isUnknownToCi(source, root)));
  return { root, phase, isNeeded, check: hasTests ? check : { ...check, ...BUILD_ONLY } };
}

async function versionOptions(source: Source, roots: readonly string[]): Promise<[string, string][]> {
  const configs = await source.read(roots.map((root) => posix.join(root, '.mvn/maven.config')));
  return [...configs].flatMap(([path, content]) => {
    const options = textOf(content).match(VERSION_OPTION);
    return options ? [[path, options.join('\n')]] : [];
  });
}
