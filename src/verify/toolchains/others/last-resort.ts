// For a project in which no toolchain found tests: what its Makefile, its Justfile, its CI or Nix would run.
import { posix } from 'node:path';
import { asShell, ciCommands, withVariables } from '../../ci/ci.ts';
import { BUILD_ONLY, hasCCode, withoutHelpers } from '../../earlier.ts';
import { isWithin } from '../../roots.ts';
import { type Source, textOf } from '../../source.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { MAKEFILES, type Rule, rulesOf } from './makefile.ts';

const JUSTFILES = ['justfile', 'Justfile', '.justfile'];
const RECIPE = /^@?([\w-]+)(?: +(?:[*$]*\w+=|\*)[^:\n]*)? *:(?!=)/gm;
const TEST_TARGETS = ['test', 'tests', 'unittest', 'unit-test', 'check', 'run-tests', 'run_tests', 'runtests'];
const TEST_PROGRAM = /^([\w/-]+[-_/])?(unit)?tests?([-_]?(runner|suite|main|all))?(\.out)?$/;
const TEST_SCRIPT =
  /^((scripts?|bin)\/)?(run[-_]?)?tests?\.sh$|^scripts?\/test$|^tests?\/(run([-_]?tests?)?|test)(\.sh)?$/;
const BUILDS_IN_CI = /^(make( all| -j\d*)*|\.\/configure|(cc|gcc|g\+\+|c\+\+|clang|clang\+\+) [^$*]*)$/;
const TESTS_IN_CI = /^(make (.* )?(test|check)[\w-]*( |$)|(bats|prove|shellspec)( |$)|((ba)?sh |\.\/)\S*test)/;
const NIX = { 'flake.nix': 'nix flake check', 'default.nix': 'nix-build --no-out-link' };

export const lastResort: Toolchain = {
  name: 'last-resort',
  protects: ['**/*.mk', '**/*.just'],
  async detect(source, earlier) {
    const checks = await lastResortChecks(source, earlier);
    if (checks.length === 0 && earlier.length === 0) checks.push(...(await buildByMake(source)));
    const program = checks[0]?.command.split(' ')[0];
    if (!program) return undefined;
    return { checks, versions: /^(make|just|nix|bats)/.test(program) ? `${program} --version` : '' };
  },
};

export async function lastResortChecks(source: Source, earlier: readonly Check[]): Promise<Check[]> {
  if (withoutHelpers(source, earlier).some(({ kind }) => !kind)) return [];
  for (const find of [
    byMake,
    byJust,
    byCi,
    byMakeInTests,
    byBats,
    byScript,
    byTestProgram,
    ...(earlier.length > 0 ? [] : [byNix]),
  ]) {
    const checks = (await find(source)).filter(({ kind }) => !kind || earlier.length === 0);
    if (checks.length > 0) return checks;
  }
  return [];
}

const check = (command: string, folder = '.'): Check => ({
  name: command,
  package: folder,
  command,
  definition: [command],
});

/** Beside a target for tests, `check` is as often a linter as another name for it. */
function checksOf(runner: string, defined: readonly string[], folder = '.'): Check[] {
  const tests = TEST_TARGETS.find((target) => defined.includes(target));
  const linters = ['lint', 'check'].filter((target) => defined.includes(target) && target !== tests);
  return [
    ...linters.map((target): Check => ({ ...check(`${runner} ${target}`, folder), kind: 'lint', guessed: true })),
    ...(tests ? [check(`${runner} ${tests}`, folder)] : []),
  ];
}

async function rulesIn(source: Source, folder: string): Promise<Rule[]> {
  const [content] = (await source.read(MAKEFILES.map((name) => posix.join(folder, name)))).values();
  return rulesOf(textOf(content));
}

/**
 * Without -B, a file named as the target, or a program that was built earlier, would pass for up to date. With it, a
 * rule that only supplies a missing folder or source would run though the tree has that, so those are marked as old.
 */
function makeIn({ files }: Source, folder: string, rules: readonly Rule[]): string {
  const phony = rules.flatMap(({ targets, prerequisites }) =>
    targets[0] === '.PHONY' ? prerequisites.split(/\s+/) : [],
  );
  const paths = [...files.keys()];
  const isSupplied = (target: string, { recipe }: Rule): boolean =>
    /\b(mkdir|curl|wget|git)\b/.test(recipe) &&
    ![...phony, ...TEST_TARGETS, 'all', 'lint'].includes(target) &&
    paths.some((path) => isWithin(path, posix.join(folder, target, '.')));
  const old = rules.flatMap((rule) =>
    rule.prerequisites ? [] : rule.targets.filter((each) => isSupplied(each, rule)),
  );
  return asShell(['make', '-B', ...old.flatMap((target) => ['-o', target])]);
}

/** Whether a target is a program that its rules link, by a recipe or by make's own rule, and do not run. */
function isProgram(target: string, rules: readonly Rule[]): boolean {
  const own = rules.filter(({ targets }) => targets.includes(target));
  const recipe = own.map((rule) => rule.recipe.replace(/^\t@?echo .*/gm, '')).join('\n');
  if (!recipe.trim())
    return own.some(({ prerequisites }) =>
      prerequisites.split(/\s+/).some((each) => posix.parse(each).name === target && /\.(o|c|cc|cpp)$/.test(each)),
    );
  const output = /(?:^|\s)-o\s*(\S+)/.exec(recipe)?.[1];
  return (output === '$@' || output === target) && !/(^\t[@-]*|&& *|; *|valgrind.* )(\$\S+ )?(\.\/|\$@)/m.test(recipe);
}

async function byMake(source: Source, folder = '.'): Promise<Check[]> {
  const rules = await rulesIn(source, folder);
  const defined = rules.flatMap(({ targets }) => targets);
  const make = makeIn(source, folder, rules);
  return checksOf('make -B', defined, folder).map((each) => {
    const target = each.command.split(' ').at(-1) ?? '';
    const isC = !each.kind && hasCCode(source);
    const buildsFirst = rules.some(({ targets, prerequisites }) => targets.includes(target) && prerequisites);
    const targets = isC && !buildsFirst && defined.includes('all') ? `all ${target}` : target;
    return { ...each, command: `${make} ${targets}${isC && isProgram(target, rules) ? ` && ./${target}` : ''}` };
  });
}

/** A small C project often only builds its test program, and leaves it to the reader to run that. */
async function byTestProgram(source: Source): Promise<Check[]> {
  const rules = hasCCode(source) ? await rulesIn(source, '.') : [];
  const program = rules
    .flatMap(({ targets }) => targets)
    .find((each) => TEST_PROGRAM.test(each) && isProgram(each, rules));
  if (!program) return [];
  return [
    { ...check('make -B test'), command: `${makeIn(source, '.', rules)} ${program} && ./${program}`, guessed: true },
  ];
}

async function byScript(source: Source): Promise<Check[]> {
  const [path, file] = [...source.files].find(([each]) => TEST_SCRIPT.test(each)) ?? [];
  if (!path) return [];
  const run = file?.mode === '100755' ? `./${path}` : `bash ${path}`;
  const needsBuild = (await buildByMake(source)).length > 0;
  return [{ ...check(run), command: needsBuild ? `make -B && ${run}` : run, guessed: true }];
}

async function byMakeInTests(source: Source): Promise<Check[]> {
  return [...(await byMake(source, 'test')), ...(await byMake(source, 'tests'))].filter(({ kind }) => !kind);
}

async function byJust(source: Source): Promise<Check[]> {
  const [content] = (await source.read(JUSTFILES)).values();
  const defined = [...textOf(content).matchAll(RECIPE)].map(([, name = '']) => name);
  return checksOf('just', defined);
}

/** The first command in CI that looks like a run of tests, after the builds that its job does first. */
async function byCi(source: Source): Promise<Check[]> {
  const isLiteral = ({ words }: { words: string[] }): boolean => !/[$*]/.test(words.join());
  const stated = (await ciCommands(source, TESTS_IN_CI)).find(
    (each) => isLiteral(each) && [...source.files.keys()].some((path) => posix.dirname(path) === each.folder),
  );
  if (!stated) return [];
  const builds = stated.before.filter(
    ({ words, folder }) => folder === stated.folder && BUILDS_IN_CI.test(words.join(' ')),
  );
  const command = [...builds, stated].map(({ words }) => asShell(words)).join(' && ');
  return [
    { ...check(command, stated.folder), name: 'tests in CI', shell: withVariables(stated.env, command), guessed: true },
  ];
}

async function byBats({ files }: Source): Promise<Check[]> {
  const folder = [...files.keys()].map((path) => /^(tests?)\/[^/]+\.bats$/.exec(path)?.[1]).find(Boolean);
  return folder ? [{ ...check(`bats ${folder}`), guessed: true }] : [];
}

async function buildByMake(source: Source): Promise<Check[]> {
  const isBuilt = hasCCode(source) && MAKEFILES.some((name) => source.files.has(name));
  return isBuilt ? [{ ...check('make -B'), name: 'make -B test', ...BUILD_ONLY }] : [];
}

const byNix = async ({ files }: Source): Promise<Check[]> =>
  Object.entries(NIX)
    .flatMap(([marker, command]) => (files.has(marker) ? check(command) : []))
    .slice(0, 1);
