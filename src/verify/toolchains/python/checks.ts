// Which folders are Python projects, and what checks each has.
import { posix } from 'node:path';
import { asShell, withVariables } from '../../ci/ci.ts';
import { foldersWith, isWithin, rootsOf } from '../../roots.ts';
import { quote } from '../../site.ts';
import { type Source, textOf } from '../../source.ts';
import type { Check } from '../toolchain.ts';
import type { Wants } from './environment.ts';
import { at, readText, readToml } from './manifests.ts';
import type { Project } from './project.ts';
import type { Recipe } from './recipes/recipe.ts';
import { gather, membersOf, nameOf } from './requirements.ts';
import { djangoRunner, type Runner, statedRunner } from './runner.ts';

const MARKERS = ['pyproject.toml', 'setup.{py,cfg}', 'Pipfile', '*requirements*.txt', 'manage.py', '{pytest,tox}.ini'];
const OTHER_MANIFESTS = [
  'package.json',
  'go.mod',
  'Cargo.toml',
  'pom.xml',
  'build.gradle',
  'build.gradle.kts',
  'Gemfile',
  'composer.json',
  'CMakeLists.txt',
  'meson.build',
  'configure.ac',
];
const TEST_FILE = /(^|\/)(test\w*|[^/]*_tests?)\.py$/;
const USUAL_TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const NOT_OURS = /(^|\/)(\.[^/]+|fixtures|testdata|examples?|docs?|vendor|third_party|node_modules|site-packages)\//;
/** With no settings, pytest would collect what lies in these too. */
const ASIDE = ['example', 'examples', 'doc', 'docs', 'benchmarks', 'vendor', 'third_party'];
const HOLDS_TESTS = /^[ \t]*(async[ \t]+)?def[ \t]+test/m;
/** Test files read in order to tell whether a folder has tests at all. */
const SAMPLE = 50;

/**
 * As `python -m pytest`, except that no file of the project can stand in for pytest or what it imports. Code that reads
 * `sys.argv` finds what a plain `pytest` leaves there, and none of Belay's options.
 */
const PYTEST = `python -c 'import os, sys; sys.path[:1] = []; import pytest; sys.path.insert(0, os.getcwd()); args = sys.argv[1:]; sys.argv[:] = [sys.prefix + "/bin/pytest"]; sys.exit(pytest.main(args))'`;
/** ruff passes over what .gitignore names, so tracked files that it names are given outright. */
const RUFF = `{ printf '.\\0'; git ls-files -zci --exclude-standard '*.py' 2>/dev/null; } | xargs -0 ruff check --no-fix --no-cache --force-exclude --`;

/** Cases that are made from a set then come in one order, so that `case0` is the same test in each run. */
const SAME_ORDER = { PYTHONHASHSEED: '1' };
/** The plugins that pytest's settings call for. */
const PLUGINS = {
  'pytest-cov': /--cov\b/,
  'pytest-xdist': /[\s"]-n[\s"]*(auto|logical|\d)|--numprocesses/,
  'pytest-asyncio': /asyncio[-_]mode/,
  'pytest-django': /DJANGO_SETTINGS_MODULE|--ds\b/,
  'pytest-timeout': /--timeout|^timeout\s*=|"timeout":/m,
};
/** Steps of a recipe that make files for the tests, and need no network. */
const SET_UP = /^(python3? )?(\.\/)?manage\.py (collectstatic|compilemessages)\b|^cp \S*(\.env|settings)\S* \S+$/;

export interface Checks {
  checks: Check[];
  wants: Wants;
}

export const isMixed = ({ files }: Source): boolean => OTHER_MANIFESTS.some((name) => files.has(name));

export async function projectFolders(source: Source): Promise<string[]> {
  const roots = rootsOf(source, MARKERS).map((folder) => folder.replace(/(^|\/)requirements$/, '') || '.');
  // Files of tests with no manifest are a project, unless they are scripts in a project of another language.
  if (roots.length === 0) return !isMixed(source) && (await testFilesIn(source, '.')).length > 0 ? ['.'] : [];
  if (roots[0] !== '.') return [...new Set(roots)];

  // A root that only holds settings for the projects under it is not one itself.
  const inner = { files: new Map([...source.files].filter(([path]) => path.includes('/'))) };
  const others = rootsOf(inner, ['pyproject.toml', 'setup.py']);
  if (others.length === 0 || foldersWith(source, MARKERS.slice(1)).includes('.')) return ['.'];
  const pyproject = await readToml(source, 'pyproject.toml');
  const isProject = pyproject.project || ['poetry', 'uv', 'pytest'].some((tool) => at(pyproject, 'tool', tool));
  return isProject || (await testFilesIn(source, '.', others)).length > 0 ? ['.'] : others;
}

async function testFilesIn(source: Source, folder: string, except: readonly string[] = []): Promise<string[]> {
  const named = [...source.files.keys()].filter(
    (path) =>
      TEST_FILE.test(path) &&
      isWithin(path, folder) &&
      !NOT_OURS.test(path) &&
      !except.some((other) => isWithin(path, other)),
  );
  const unusual = named.filter((path) => !USUAL_TEST_FILE.test(path));
  const contents = await source.read([...named.slice(0, SAMPLE), ...unusual]);
  return [...contents].flatMap(([path, content]) => (HOLDS_TESTS.test(textOf(content)) ? path : []));
}

/** The text of all that may configure pytest in a folder. Empty if nothing does. */
async function pytestSettings(source: Source, { folder, pyproject }: Project): Promise<string> {
  const text = (name: string): Promise<string> => readText(source, posix.join(folder, name));
  const own = ['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml'].filter((name) =>
    source.files.has(posix.join(folder, name)),
  );
  const shared = await Promise.all(['tox.ini', 'setup.cfg'].map(text));
  return [
    ...own,
    ...(await Promise.all(own.map(text))),
    ...shared.filter((ini) => /^\[(tool:)?pytest\]/m.test(ini)),
    JSON.stringify(at(pyproject, 'tool', 'pytest')) ?? '',
  ].join('');
}

function checkIn(folder: string, root: string, name: string, command: string, script = command): Check {
  const venv = `"$PWD"/${quote(posix.relative(`/${folder}`, posix.join('/', root, '.venv')))}`;
  return {
    name,
    package: folder,
    command: folder === '.' ? command : `cd ${folder} && ${command}`,
    shell: `export VIRTUAL_ENV=${venv}; PATH=$VIRTUAL_ENV/bin:$PATH; ${script}`,
    definition: [command],
  };
}

interface Tests {
  check: Check;
  tools: string[];
}

async function testsOf(
  source: Source,
  project: Project,
  root: string,
  recipes: Recipe[],
  except: readonly string[],
): Promise<Tests | undefined> {
  const { folder } = project;
  const [files, settings] = [await testFilesIn(source, folder, except), await pytestSettings(source, project)];
  const has = (name: string): boolean => {
    const path = posix.join(folder, name, '.');
    return source.files.has(path) || [...source.files.keys()].some((file) => isWithin(file, path));
  };
  const stated = statedRunner(recipes, has);
  const hasTests = files.length > 0 || /doctest|python_files/.test(settings) || stated?.args.some(has);
  if (!hasTests) return undefined;

  const env = Object.assign({}, ...recipes.map((recipe) => recipe.env).reverse());
  const { wanted } = await gather(
    source,
    project,
    recipes.flatMap(({ needs }) => needs),
  );
  const isConfigured = /DJANGO_SETTINGS_MODULE|--ds\b/.test(
    `${settings} ${stated?.args} ${stated ? Object.keys(env) : ''}`,
  );
  const prefersPytest = Boolean(settings || stated) || [...wanted].some((line) => nameOf(line) === 'pytest-django');
  const django =
    stated && stated.kind !== 'pytest'
      ? undefined
      : await djangoRunner(source, folder, files, { prefersPytest, isConfigured });
  const runner: Runner = { kind: 'pytest', args: [], ...django, ...stated };

  const module = { pytest: '-m pytest ', unittest: '-m unittest ', django: '-m django ', script: '' }[runner.kind];
  const cd = runner.cwd && runner.cwd !== '.' ? `cd ${asShell([runner.cwd])} && ` : '';
  const command = `${cd}python ${module}${asShell(runner.args)}`.trim();
  const ignored = [
    ...except.map((other) => posix.relative(`/${folder}`, `/${other}`)),
    ...(settings || stated ? [] : ASIDE.filter(has)),
  ];
  const options = [
    '--maxfail=0 --continue-on-collection-errors --tb=short -q',
    ...ignored.map((other) => quote(`--ignore=${other}`)),
    // unittest finds tests.py and testfoo.py too.
    ...(settings || files.every((path) => USUAL_TEST_FILE.test(path))
      ? []
      : ["-o 'python_files=test*.py *_test.py *_tests.py'"]),
  ];
  const run = runner.kind === 'pytest' ? `${PYTEST} ${options.join(' ')} ${asShell(runner.args)}` : command;
  const setUp = recipes
    .flatMap(({ commands }) => commands.filter((words) => SET_UP.test(asShell(words))))
    .map((words) => `${words[0] === 'cp' ? `[ -e ${asShell(words.slice(-1))} ] || ` : ''}${asShell(words)} </dev/null`);
  const script = withVariables({ ...SAME_ORDER, ...runner.env, ...env }, [...new Set(setUp), run].join('\n'));
  const check = checkIn(folder, root, 'tests', command, script);
  const plugins = Object.entries(PLUGINS).flatMap(([name, sign]) =>
    sign.test(`${settings} ${runner.args}`) ? name : [],
  );
  return {
    check: { ...check, definition: [command, ...(runner.definition ? [runner.definition] : [])] },
    tools: [...(runner.tools ?? []), ...(runner.kind === 'django' ? ['django'] : []), ...plugins],
  };
}

/** ruff's rules change from release to release, so the one that pre-commit pins is taken. */
async function ruffRelease(source: Source): Promise<string> {
  const hooks = await readText(source, '.pre-commit-config.yaml');
  const version = /\/ruff-pre-commit\b.*\s+(?:#.*\s+)*rev:.*?\bv?(\d+\.\d+\.\d+)/.exec(hooks)?.[1];
  return version ? `ruff==${version}` : 'ruff';
}

export async function checksOf(source: Source, root: Project): Promise<Checks> {
  // Members of a workspace are tested one by one, unless its root says how to test them together.
  const members = (await pytestSettings(source, root)) ? [] : await membersOf(source, root);
  const folders = members.map(({ folder }) => folder);
  // The parser of shell text takes time to load.
  const { recipesOf } = await import('./recipes/recipes.ts');
  const recipes = await recipesOf(source, root);
  const tests = [await testsOf(source, root, root.folder, recipes, folders)];
  for (const member of members)
    tests.push(await testsOf(source, member, root.folder, await recipesOf(source, member), []));
  const checks = tests.flatMap((each) => each?.check ?? []);
  const wants = {
    needs: recipes.flatMap(({ needs }) => needs),
    hints: recipes.flatMap(({ hints }) => hints),
    tools: [...new Set(['pytest', ...tests.flatMap((each) => each?.tools ?? [])])],
  };

  const hasRuff =
    [root.pyproject, await readToml(source, 'pyproject.toml')].some((each) => at(each, 'tool', 'ruff')) ||
    ['ruff.toml', '.ruff.toml'].some(
      (name) => source.files.has(name) || source.files.has(posix.join(root.folder, name)),
    );
  if (!hasRuff) return { checks, wants };
  // Settings say neither which files the project lints, nor always with which release.
  checks.push({ ...checkIn(root.folder, root.folder, 'ruff', 'ruff check', RUFF), kind: 'lint', guessed: true });
  return { checks, wants: { ...wants, tools: [...wants.tools, await ruffRelease(source)] } };
}
