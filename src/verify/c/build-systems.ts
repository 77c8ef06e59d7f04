// The commands that build and test a C or C++ project, as far as its build scripts tell.
import { posix } from 'node:path';
import { asShell } from '../ci/ci.ts';

export interface Build {
  build: string[];
  /** Absent where the scripts declare no test. */
  test?: string[] | undefined;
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
const SWITCH = new RegExp(`^((\\w+_)?${VERB}|(?!no_|disable|skip|without|install|use_|fuzz)[a-z\\d]+_)?${TESTS}$`, 'i');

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

export const cmake: BuildSystem = {
  name: 'cmake',
  marker: 'CMakeLists.txt',
  scripts: /(^|\/)CMakeLists\.txt$|\.cmake$/,
  version: 'cmake --version',
  plan({ scripts, buildFolder }) {
    const own = [...scripts].filter(([path]) => /^(CMakeLists\.txt|cmake\/[^/]+)$/i.test(path)).map(([, text]) => text);
    const options = [...own.join('\n').matchAll(/(?:option\s*\(\s*(\w+)|set\s*\(\s*(\w+)\s+\w+\s+CACHE\s+BOOL)/gi)];
    const project = /\bproject\s*\(\s*"?([\w-]+)/i.exec(scripts.get('CMakeLists.txt') ?? '')?.[1];
    const switches = new Set(
      options.map(([, option, cached]) => option ?? cached ?? '').filter((name) => isTestOption(name, project)),
    );
    const build = [
      ['cmake', '-B', buildFolder, ...[...switches].map((name) => `-D${name}=ON`)].join(' '),
      `cmake --build ${buildFolder} ${JOBS}`,
    ];
    const enabling = [...scripts].filter(([, text]) => /enable_testing\s*\(|include\s*\(\s*CTest\b/i.test(text));
    if (enabling.length === 0 || !says(scripts, /add_test\s*\(|_(discover|add)_tests\s*\(/i)) return { build };

    // CTest finds only the tests at and below the folder that enables them.
    const [outermost = '.'] = enabling
      .map(([path]) => (path.endsWith('.cmake') ? '.' : posix.dirname(path)))
      .sort((a, b) => a.length - b.length);
    const unbuilt = says(scripts, /add_(executable|subdirectory)\s*\([^)]*EXCLUDE_FROM_ALL/i);
    const target = /add_custom_target\s*\(\s*((?:build[-_]?)?tests|check)\b/i.exec(
      [...scripts.values()].join('\n'),
    )?.[1];
    const ctest = [`cd ${asShell([posix.join(buildFolder, outermost)])}`, 'ctest --output-on-failure --no-tests=error'];
    if (!unbuilt || !target) return { build, test: ctest };
    // A target named `check` runs the tests too.
    return {
      build,
      test: [`cmake --build ${buildFolder} ${JOBS} --target ${target}`, ...(target === 'check' ? [] : ctest)],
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
