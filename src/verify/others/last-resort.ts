// For a project in which no toolchain found tests: what its Makefile, its Justfile, its CI or Nix would run.
import { posix } from 'node:path';
import { asShell, ciCommands, withVariables } from '../ci/ci.ts';
import { BUILD_ONLY, hasCCode, withoutHelpers } from '../earlier.ts';
import { type Source, textOf } from '../source.ts';
import type { Check, Toolchain } from '../toolchain.ts';
import { MAKEFILES, rulesOf } from './makefile.ts';

const JUSTFILES = ['justfile', 'Justfile', '.justfile'];
const RECIPE = /^@?([\w-]+)(?: +(?:[*$]*\w+=|\*)[^:\n]*)? *:(?!=)/gm;
const TEST_TARGETS = ['test', 'tests', 'unittest', 'unit-test', 'check'];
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
  for (const find of [byMake, byJust, byCi, byMakeInTests, byBats, ...(earlier.length > 0 ? [] : [byNix])]) {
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

async function byMake(source: Source, folder = '.'): Promise<Check[]> {
  const [content] = (await source.read(MAKEFILES.map((name) => posix.join(folder, name)))).values();
  const rules = rulesOf(textOf(content));
  const defined = rules.flatMap(({ targets }) => targets);
  // Without -B, a file named as the target, or a program that was built earlier, would pass for up to date.
  return checksOf('make -B', defined, folder).map((each) => {
    const target = each.command.split(' ').at(-1) ?? '';
    const buildsFirst = rules.some(({ targets, prerequisites }) => targets.includes(target) && prerequisites);
    const needsBuild = !each.kind && !buildsFirst && defined.includes('all') && hasCCode(source);
    return needsBuild ? { ...each, command: `make -B all ${target}` } : each;
  });
}

async function byMakeInTests(source: Source): Promise<Check[]> {
  return [...(await byMake(source, 'test')), ...(await byMake(source, 'tests'))].filter(({ kind }) => !kind);
}

async function byJust(source: Source): Promise<Check[]> {
  const [content] = (await source.read(JUSTFILES)).values();
  const defined = [...textOf(content).matchAll(RECIPE)].map(([, name = '']) => name);
  return checksOf('just', defined);
}

/** The first command in CI that looks like a run of tests, after the builds with `make` that its job does first. */
async function byCi(source: Source): Promise<Check[]> {
  const isLiteral = ({ words }: { words: string[] }): boolean => !/[$*]/.test(words.join());
  const stated = (await ciCommands(source, TESTS_IN_CI)).find(
    (each) => isLiteral(each) && [...source.files.keys()].some((path) => posix.dirname(path) === each.folder),
  );
  if (!stated) return [];
  const builds = stated.before.filter(
    ({ words, folder }) => folder === stated.folder && /^(make( all| -j\d*)*|\.\/configure)$/.test(words.join(' ')),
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
