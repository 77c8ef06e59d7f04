// C and C++, with CMake, Meson or Autotools. A project that offers several is checked with the first that has tests.
import { posix } from 'node:path';
import { ciCommands } from '../../ci/ci.ts';
import { BUILD_ONLY, C_FILE, isTested, withoutHelpers } from '../../earlier.ts';
import { isWithin, rootsOf } from '../../roots.ts';
import { type Source, textOf } from '../../source.ts';
import { lastResortChecks } from '../others/last-resort.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { autotools, type Build, type BuildSystem, cmake, meson } from './build-systems.ts';
import { restoreCmakeLists } from './cmake-lists.ts';
import { fetchedContent, useFetchedContent } from './fetch-content.ts';
import { listen } from './report.ts';

const SYSTEMS = [cmake, meson, autotools];

interface Project extends Build {
  system: BuildSystem;
  folder: string;
  /** From `folder`. */
  buildFolder: string;
  /** The text of its build scripts, by their paths from `folder`. */
  scripts: Map<string, string>;
}

export const c: Toolchain = {
  name: 'c',
  protects: ['**/{*.cmake,CMakePresets.json,CMakeCache.txt,meson_options.txt,meson.options,configure.ac}'],
  manifests: {
    glob: '**/{CMakeLists.txt,meson.build,Makefile.am}',
    restore: (text, frozen, _, path) =>
      path.endsWith('.txt') ? restoreCmakeLists(text, frozen) : restoreExceptSources(text, frozen),
  },
  async detect(source, earlier) {
    const projects = await projectsOf(source, earlier);
    if (projects.length === 0) return undefined;
    const withCmake = projects.filter(({ system }) => system === cmake);
    return {
      checks: projects.map(checkOf),
      dependencies: fetchedContent(withCmake.flatMap(({ scripts }) => [...scripts.values()])),
      prepare: projects.flatMap(({ system, folder, buildFolder }) => {
        // So that what an agent builds is no part of its change. Meson does this itself.
        const ignore = `mkdir -p ${buildFolder} && echo '*' >${buildFolder}/.gitignore`;
        return system === cmake ? { package: folder, command: `${ignore} && ${useFetchedContent(buildFolder)}` } : [];
      }),
      versions: ['cc --version', ...new Set(projects.map(({ system }) => system.version))].join('\n'),
    };
  },
  listen,
};

async function projectsOf(source: Source, earlier: readonly Check[]): Promise<Project[]> {
  const found: Project[] = [];
  const ofTheRoot = withoutHelpers(source, earlier);
  for (const system of SYSTEMS) {
    for (const folder of rootsOf(source, [system.marker])) {
      if (!isTested(folder, folder === '.' ? ofTheRoot : earlier)) found.push(await projectAt(source, system, folder));
    }
  }
  if (found.length === 0) return [];
  // A Makefile or CI may know of tests where the build system has none, or where CI does not use that system.
  const hasOtherTests = (await lastResortChecks(source, earlier)).some(({ kind }) => !kind);
  const prefersMake = hasOtherTests && (await testsOnlyWithMake(source));
  // A folder with build scripts and no code, such as `build/meson`, is only another way to build the root.
  const isSecondWay = ({ folder }: Project): boolean =>
    hasOtherTests &&
    folder !== '.' &&
    ![...source.files.keys()].some((path) => isWithin(path, folder) && C_FILE.test(path));
  const tested = prefersMake ? [] : found.filter((project) => project.test && !isSecondWay(project));
  const usable = tested.length > 0 || hasOtherTests || earlier.length > 0 ? tested : found;
  const isCovered = (project: Project, at: number): boolean =>
    usable.some(({ folder }, other) => isWithin(project.folder, folder) && (folder !== project.folder || other < at));
  return usable.filter((project, at) => !isCovered(project, at));
}

async function testsOnlyWithMake(source: Source): Promise<boolean> {
  const uses = async (pattern: RegExp): Promise<boolean> => (await ciCommands(source, pattern)).length > 0;
  const hasMakefile = source.files.has('Makefile');
  return hasMakefile && (await uses(/^make .*\b(test|check)/)) && !(await uses(/^(cmake|ctest|meson|\.\/configure)/));
}

async function projectAt(source: Source, system: BuildSystem, folder: string): Promise<Project> {
  const paths = [...source.files.keys()]
    .filter((path) => isWithin(path, folder))
    .map((path) => posix.relative(folder, path));
  const contents = await source.read(
    paths.filter((path) => system.scripts.test(path)).map((path) => posix.join(folder, path)),
  );
  const scripts = new Map(
    [...contents].map(([path, content]) => [posix.relative(folder, path), textOf(content).replace(/^\s*#.*/gm, '')]),
  );
  const buildFolder = paths.some((path) => /^build(\/|$)/i.test(path)) ? 'belay-build' : 'build';
  return { system, folder, buildFolder, scripts, ...system.plan({ scripts, paths, buildFolder }) };
}

function checkOf({ system, folder, build, test, programs }: Project): Check {
  const command = [...build, ...(test ?? [])].join(' && ');
  const check = { name: `${system.name} tests`, package: folder, command, definition: [system.name], guessed: true };
  if (programs) return { ...check, command: `${command} && ${programs}` };
  return test ? check : { ...check, ...BUILD_ONLY };
}

/** A build script is a program, so it is restored whole unless only the source files that it names changed. */
function restoreExceptSources(text: string, frozen: string): string {
  const gistOf = (script: string): string =>
    script
      .replace(/'?[\w./-]+\.(c|cc|cpp|cxx|h|hpp)\b'?,?/g, (name) => (/test/i.test(name) ? name : ''))
      .replace(/[\s\\,]+/g, ' ');
  return gistOf(text) === gistOf(frozen) ? text : frozen;
}
