import { posix } from 'node:path';
import { ciJobs } from '../../../ci/ci.ts';
import { guideOf, settingsCopiedBy } from '../../../guide.ts';
import type { Source } from '../../../source.ts';
import { at, entriesOf, listOf, readText, readToml, stringsOf } from '../manifests.ts';
import type { Project } from '../project.ts';
import { commandsIn, installedBy, type Recipe, recipeOf, variablesOf } from './recipe.ts';
import { toxRecipe } from './tox.ts';

const RUNS_TESTS = /\b(pytest|py\.test|unittest|tests?|run_?tests|tox|nox)\b(?!-)/;
const SETS_UP =
  /^(install|init|setup|sync|bootstrap|dev|develop|deps|(install|setup)[-_](dev|tests?|deps)|dev[-_](install|setup))$/;
/** A guide also shows how to run a single test, so only commands that run all are taken. */
const PYTEST_IN_GUIDE = /(?:^|[`$]|-m|run) *(pytest(?: -v+)? (?:\.\/)?tests?\/?)(?: -v+)? *(?:`|\r?$)/m;
const UNITTEST_IN_GUIDE = /\b(python3? -m unittest(?: -v)?(?: discover(?: [\w ./-]*)?)?) *(?:`|\r?$)/m;
const HATCH_ENVIRONMENTS = ['default', 'test', 'tests', 'hatch-test'];

/** Those that developers follow come before that of CI, which may have services that no check has. */
export async function recipesOf(source: Source, project: Project): Promise<Recipe[]> {
  const readers = [
    toxRecipe,
    noxRecipe,
    hatchRecipe,
    taskRecipe,
    makeRecipe,
    justRecipe,
    ciRecipe,
    scriptRecipe,
    guideRecipe,
  ];
  return Promise.all(readers.map((read) => read(source, project)));
}

async function hatchRecipe(source: Source, { folder, pyproject }: Project): Promise<Recipe> {
  const all = (await readToml(source, posix.join(folder, 'hatch.toml'))).envs ?? at(pyproject, 'tool', 'hatch', 'envs');
  // The loop meets the templates that it adds.
  const names = new Set(HATCH_ENVIRONMENTS);
  for (const name of names) for (const template of stringsOf(at(all, name, 'template'))) names.add(template);
  const setting = (...keys: string[]): unknown[] => [...names].flatMap((name) => listOf(at(all, name, ...keys)));
  const scripts = stringsOf([...setting('scripts', 'test'), ...setting('scripts', 'run')]);
  return recipeOf({
    needs: [
      ...stringsOf([...setting('dependencies'), ...setting('extra-dependencies')]).filter(
        (line) => !/\{(?!root:)/.test(line),
      ),
      ...stringsOf(setting('features')).map((name) => `.[${name}]`),
      ...stringsOf(setting('dependency-groups')).map((name) => `--group ${name}`),
    ],
    // `hatch test` brings these itself.
    hints: at(all, 'hatch-test') ? ['pytest-mock', 'pytest-rerunfailures'] : [],
    env: variablesOf(setting('env-vars').flatMap(entriesOf)),
    commands: scripts.flatMap((text) => commandsIn(text.replace(/\{args(?::([^{}]*))?\}/g, '$1'))),
  });
}

/** noxfile.py is read and not run, so only arguments that are written out are seen. */
async function noxRecipe(source: Source, project: Project): Promise<Recipe> {
  const text = await readText(source, posix.join(project.folder, 'noxfile.py'));
  const body = /^def (?:unit_?)?(?:py)?tests?\(.*\n((?:[ \t)].*\n?|\n)*)/m.exec(text.replaceAll('\r', ''))?.[1] ?? '';
  const calls = [...body.matchAll(/\bsession\.(install|run\w*)\(((?:[^()]|\([^()]*\))*)\)/g)];
  const stringsIn = (code = ''): string[] =>
    [...code.matchAll(/(f?)(["'])(.*?)\2/g)].map(([, f, , value = '']) => (f ? `$${value}` : value));
  const commands = calls.map(([, method, args = '']) => [
    ...(method === 'install' ? ['pip', 'install'] : []),
    ...stringsIn(args.split(/,\s*\w+=/)[0]),
  ]);
  const groups = [...body.matchAll(/dependency_groups\(([^()]*)\)/g)].flatMap(([, args]) => stringsIn(args));
  return recipeOf({
    hints: [...installedBy(commands, source, project), ...groups.map((name) => `--group ${name}`)],
    commands,
  });
}

/** The `test` task of PDM, Poe, taskipy or Rye. */
function taskRecipe(_: Source, { pyproject }: Project): Recipe {
  const tables = [
    ['pdm', 'scripts'],
    ['poe', 'tasks'],
    ['taskipy', 'tasks'],
    ['rye', 'scripts'],
  ];
  const tasks = tables.flatMap((keys) => at(pyproject, 'tool', ...keys, 'test') ?? []);
  return recipeOf({
    env: variablesOf(tasks.flatMap((task) => entriesOf(at(task, 'env')))),
    commands: tasks.flatMap((task) => commandsIn(stringsOf(at(task, 'cmd') ?? at(task, 'shell') ?? task).join(' '))),
  });
}

const makeRecipe = (source: Source, project: Project): Promise<Recipe> =>
  targetsRecipe(source, project, ['Makefile', 'makefile'], 'make test');

const justRecipe = (source: Source, project: Project): Promise<Recipe> =>
  targetsRecipe(source, project, ['justfile', 'Justfile', '.justfile'], 'just test');

/** The `test` target of a Makefile or a justfile, and what its targets for setting up install. */
async function targetsRecipe(source: Source, project: Project, names: string[], definition: string): Promise<Recipe> {
  const text = (await textsOf(source, project, names)).replace(/\\\r?\n/g, ' ').replaceAll('\r', '');
  const targets = [...text.matchAll(/^@?([\w-]+)(?: [^:\n]*)?:(?!=).*\n((?:[\t ].*\n?)+)/gm)].map(
    ([, name = '', body = '']) => ({
      name,
      body: body
        .replace(/^\s+[@-]*/gm, '')
        .replace(/\$[({](PYTHON|PYTEST|PIP|UV|POETRY)[)}]/g, (_, program) => program.toLowerCase())
        .replace(/\$[({]\w+[)}]|\{\{.*?\}\}/g, '$X'),
    }),
  );
  const testing = targets.find(({ name }) => /^tests?$/.test(name))?.body ?? '';
  // What runs in another folder, or in a container, says nothing of this one.
  const plain = /\b(cd|docker\S*) /.test(testing) ? '' : testing;
  const assigned = [...plain.matchAll(/(?:^|\s)([A-Z_]+)=([^\s"']+)/g)].map((match) => match.slice(1));
  const commands = commandsIn(plain);
  const installing = targets.filter(({ name }) => SETS_UP.test(name)).flatMap(({ body }) => commandsIn(body));
  return recipeOf({
    hints: installedBy([...installing, ...commands], source, project),
    env: variablesOf(assigned),
    commands,
    definition,
  });
}

async function ciRecipe(source: Source, project: Project): Promise<Recipe> {
  for (const job of await ciJobs(source)) {
    const here = job.commands.filter(({ folder }) => folder === project.folder);
    const testing = here.find(({ words }) => !words.includes('install') && RUNS_TESTS.test(words.join(' ')));
    if (!testing || !here.some(({ words }) => /^(py|pip|uv|poetry|pdm|hatch|tox|nox|coverage)/.test(words[0] ?? '')))
      continue;
    const commands = here.map(({ words }) => words);
    // The variables of a job with services lead to those. Without them, a project often falls back to SQLite.
    const env = Object.entries(testing.env).filter(
      ([name]) => job.services.length === 0 || /SECRET|KEY|SETTINGS/.test(name),
    );
    return recipeOf({ hints: installedBy(commands, source, project), env: variablesOf(env), commands });
  }
  return recipeOf({});
}

/** What the project's install script, and the settings of CI services that are not read whole, install. */
async function scriptRecipe(source: Source, project: Project): Promise<Recipe> {
  const names = ['scripts/install', 'scripts/install.sh', 'script/setup', '.travis.yml', '.circleci/config.yml'];
  return recipeOf({ hints: installedBy(installsIn(await textsOf(source, project, names)), source, project) });
}

/** Of what a guide installs, only the project's own extras, groups and files count. The rest is often for its users. */
async function guideRecipe(source: Source, project: Project): Promise<Recipe> {
  const guide = await guideOf(source, project.folder);
  const usesPytest = /pytest|py\.test/.test(guide + JSON.stringify(project.pyproject));
  const testing = (usesPytest ? PYTEST_IN_GUIDE : UNITTEST_IN_GUIDE).exec(guide)?.[1];
  return recipeOf({
    commands: [
      ...settingsCopiedBy(guide, source, project.folder),
      ...(guide.includes('manage.py collectstatic') ? [['python', 'manage.py', 'collectstatic', '--noinput']] : []),
      ...commandsIn(testing ?? ''),
    ],
    hints: installedBy(installsIn(guide), source, project).filter((line) => /^(\.\/?\[|-)/.test(line)),
  });
}

/** The commands that install, in text that is not all shell. */
const installsIn = (text: string): string[][] =>
  [...text.matchAll(/\b(?:pip3? install|uv sync|(?:poetry|pdm) install) [^`\r\n]*/g)].flatMap(([line]) =>
    commandsIn(line),
  );

const textsOf = async (source: Source, { folder }: Project, names: readonly string[]): Promise<string> =>
  (await Promise.all(names.map((name) => readText(source, posix.join(folder, name))))).join('\n');
