// The commands that build and test a C or C++ project, as far as its build scripts tell.
import { posix } from 'node:path';
import { asShell } from '../../ci/ci.ts';
import { isWithin } from '../../roots.ts';

export interface Build {
  build: string[];
  /** Absent where the scripts declare no test. */
  test?: string[] | undefined;
  /** Runs the programs that are named as tests, where the scripts build some and declare no test. */
  programs?: string | undefined;
}

export interface BuildSystem {
  name: string;
  marker: string;
  /** The paths of its scripts. */
  scripts: RegExp;
  version: string;
  /** Paths are relative to the project's folder. */
  plan(project: { scripts: Map<string, string>; paths: string[]; buildFolder: string }): Build;
}

const JOBS = '-j"$(getconf _NPROCESSORS_ONLN)"';
const TESTS = '(unit_?)?test(s|ing)?';
const VERB = '(build|enable|with)_?';
const SPECIAL =
  'no_|disable|skip|without|install|use_|fuzz|(valgrind|memcheck|coverage|perf|slow|long|stress|network|cuda|gpu|integration)_';
const SWITCH = new RegExp(`^((\\w+_)?${VERB}|(?!${SPECIAL})[a-z\\d]+_)?${TESTS}$`, 'i');

/** Whether an option turns the ordinary tests on, unlike `FOO_BUILD_FUZZ_TESTS` or `ENABLE_SSL_TESTS`. */
function isTestOption(name: string, project = 'project'): boolean {
  const plain = name.replaceAll('-', '_').toLowerCase();
  return (
    SWITCH.test(plain) ||
    new RegExp(`^(${VERB})?${TESTS}$`).test(plain.replace(`${project.replaceAll('-', '_').toLowerCase()}_`, ''))
  );
}

const says = (scripts: Map<string, string>, pattern: RegExp): boolean =>
  [...scripts.values()].some((text) => pattern.test(text));

const VENDORED = /(^|\/)(vendor(ed)?|third[-_]?party|3rdparty|extern(al)?|deps|googletest[\w.-]*)\//i;

/** The options that turn the tests on. One need not be declared, where a condition asks for it. */
function testSwitches(scripts: Map<string, string>): string[] {
  const own = [...scripts].filter(([path]) => /^((tests?\/)?CMakeLists\.txt|cmake\/[^/]+)$/i.test(path));
  const project = /\bproject\s*\(\s*"?([\w-]+)/i.exec(scripts.get('CMakeLists.txt') ?? '')?.[1];
  const text = own
    .map(([, script]) => script)
    .join('\n')
    .replaceAll(/\$\{PROJECT_NAME\}/g, project ?? '');
  const named = text.matchAll(
    /option\s*\(\s*([\w-]+)|set\s*\(\s*(\w+)\s+\w+\s+CACHE\s+BOOL|\bif\s*\(\s*(\w*(?:build|enable|with)\w+)\s*\)/gi,
  );
  const names = new Set([...named].map((match) => match.slice(1).join('')));
  const switches = [...names].filter((name) => isTestOption(name, project));
  // Some projects keep their tests, and even the option for them, behind a mode for developers.
  const isBehindMode = !/add_subdirectory\s*\(\s*tests?\b|enable_testing|CTest/i.test(
    scripts.get('CMakeLists.txt') ?? '',
  );
  const modes = isBehindMode ? [...names].filter((name) => name.endsWith('_DEVELOPER_MODE')) : [];
  return [...switches, ...modes].map((name) => `-D${name}=ON`);
}

/** Whether tests are configured from their own folder, which then includes the library, instead of the reverse. */
function isProjectOfItsOwn(folder: string, scripts: Map<string, string>): boolean {
  const isAdded = (text: string): boolean =>
    [...text.matchAll(/add_subdirectory\s*\(([^)]*)/gi)].some(([, added = '']) =>
      added.includes(posix.basename(folder)),
    );
  const above = [...scripts].filter(([path]) => !isWithin(path, folder) && /^(CMakeLists|cmake\/|src\/)/i.test(path));
  const isProject = /\bproject\s*\(/i.test(scripts.get(`${folder}/CMakeLists.txt`) ?? '');
  return isProject && !above.some(([, text]) => isAdded(text));
}

/** Each runs in its own folder, where CMake puts its data. Finding none is a failure. */
function runTestPrograms(buildFolder: string): string {
  const find = `find ${buildFolder} -name CMakeFiles -prune -o -name _deps -prune -o -type f -perm -u+x -iname '*test*' ! -name '*.*' -print`;
  return `${find} | sort | { ran=; while read -r test; do ran=1; (cd "\${test%/*}" && "./\${test##*/}" </dev/null) || exit; done; [ -n "$ran" ]; }`;
}

export const cmake: BuildSystem = {
  name: 'cmake',
  marker: 'CMakeLists.txt',
  scripts: /(^|\/)CMakeLists\.txt$|\.cmake$/,
  version: 'cmake --version',
  plan({ scripts: all, buildFolder }) {
    const scripts = new Map([...all].filter(([path]) => !VENDORED.test(path)));
    const enabling = [...scripts].filter(([, text]) => /enable_testing\s*\(|include\s*\(\s*CTest\b/i.test(text));
    // CTest finds only the tests at and below the folder that enables them.
    const [outermost = '.'] = enabling
      .map(([path]) => (path.endsWith('.cmake') ? '.' : posix.dirname(path)))
      .sort((a, b) => a.length - b.length);
    const isApart = isProjectOfItsOwn(outermost, scripts);
    const configure = ['cmake', ...(isApart ? ['-S', outermost] : []), '-B', buildFolder, ...testSwitches(scripts)];
    const build = [asShell(configure), `cmake --build ${buildFolder} ${JOBS}`];
    if (enabling.length === 0 || !says(scripts, /add_?test\s*\(|_(discover|add)_tests\s*\(|AddCatchTests/i)) {
      const hasPrograms = says(scripts, /add_executable\s*\(\s*"?[^\s)]*(?<![a-z])(unit|run)?tests?(?![a-z])/i);
      return { build, programs: hasPrograms ? runTestPrograms(buildFolder) : undefined };
    }

    const excluded = [...scripts.values()]
      .join('\n')
      .match(/add_(executable|subdirectory)\s*\([^)]*EXCLUDE_FROM_ALL/gi);
    const unbuilt = excluded?.some(
      (command) => !/subdirectory.*(g(oogle)?test|catch|doctest|third|extern|vendor)/is.test(command),
    );
    const [, target, recipe = ''] =
      /add_custom_target\s*\(\s*((?:build|all|unit)?[-_]?tests|check)(?![\w-])([^)]*)/i.exec(
        [...scripts.values()].join('\n'),
      ) ?? [];
    const ctest = [
      `cd ${asShell([posix.join(buildFolder, isApart ? '.' : outermost)])}`,
      'ctest --output-on-failure --no-tests=error',
    ];
    if (!unbuilt || !target) return { build, test: ctest };
    // The target may run the tests too.
    return {
      build,
      test: [`cmake --build ${buildFolder} ${JOBS} --target ${target}`, ...(/ctest/i.test(recipe) ? [] : ctest)],
    };
  },
};

export const meson: BuildSystem = {
  name: 'meson',
  marker: 'meson.build',
  scripts: /(^|\/)meson\.build$|^meson(_options\.txt|\.options)$/,
  version: 'meson --version',
  plan({ scripts, buildFolder }) {
    const declared = scripts.get('meson.options') ?? scripts.get('meson_options.txt') ?? '';
    const switches = [...declared.matchAll(/option\s*\(\s*'([\w-]+)'[^)]*?type\s*:\s*'(boolean|feature)'/g)]
      .filter(([, name = '']) => isTestOption(name))
      .map(([, name, type]) => `-D${name}=${type === 'boolean' ? 'true' : 'enabled'}`);
    const build = [['meson', 'setup', buildFolder, ...switches].join(' '), `meson compile -C ${buildFolder}`];
    return {
      build,
      test: says(scripts, /^\s*test\s*\(/m) ? [`meson test -C ${buildFolder} --print-errorlogs`] : undefined,
    };
  },
};

export const autotools: BuildSystem = {
  name: 'autotools',
  marker: 'configure{,.ac}',
  scripts: /(^|\/)Makefile(\.am|\.in)?$/,
  version: 'make --version',
  plan({ scripts, paths }) {
    const own = ['autogen.sh', 'bootstrap', 'bootstrap.sh', 'buildconf'].find((name) => paths.includes(name));
    const generate = paths.includes('configure') ? [] : [own ? `./${own}` : 'autoreconf -fi'];
    const build = [...generate, './configure', `make ${JOBS}`];
    if (says(scripts, /^(TESTS\s*\+?=|check-local:)/m)) return { build, test: ['make check VERBOSE=1'] };
    const target = /^(test|check)\s*:/m.exec(scripts.get('Makefile.in') ?? scripts.get('Makefile') ?? '')?.[1];
    return { build, test: target ? [`make ${target}`] : undefined };
  },
};
