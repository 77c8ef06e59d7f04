import { posix } from 'node:path';
import { ciJobs } from '../../ci/ci.ts';
import type { Source } from '../../source.ts';
import { at, entriesOf, listOf, readText, readToml, stringsOf } from '../manifests.ts';
import type { Project } from '../project.ts';
import { commandsIn, namesInstalledBy, type Recipe, recipeOf, variablesOf } from './recipe.ts';
import { toxRecipe } from './tox.ts';

const RUNS_TESTS = /\b(pytest|py\.test|unittest|tests?|run_?tests|tox|nox)\b(?!-)/;
const HATCH_ENVIRONMENTS = ['default', 'test', 'tests', 'hatch-test'];

/** Those that developers follow come before that of CI, which may have services that no check has. */
export async function recipesOf(source: Source, project: Project): Promise<Recipe[]> {
  const readers = [toxRecipe, noxRecipe, hatchRecipe, taskRecipe, makeRecipe, ciRecipe, guideRecipe];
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

async function makeRecipe(source: Source, project: Project): Promise<Recipe> {
  const text = (await readText(source, posix.join(project.folder, 'Makefile'))).replace(/\\\r?\n|\r/g, ' ');
  const lines = /^tests?\s*:.*\n((?:\t.*\n?)+)/m.exec(text)?.[1]?.replace(/^\t[@-]*/gm, '') ?? '';
  const plain = lines
    .replace(/\$[({](PYTHON|PYTEST)[)}]/g, (_, name) => name.toLowerCase())
    .replace(/\$[({]\w+[)}]/g, '$X');
  const assigned = [...plain.matchAll(/(?:^|\s)([A-Z_]+)=([^\s"']+)/g)].map((match) => match.slice(1));
  // What runs in another folder, or in a container, says nothing of this one.
  if (/\b(cd|docker\S*) /.test(plain)) return recipeOf({});
  const commands = commandsIn(plain);
  return recipeOf({
    hints: installedBy(commands, source, project),
    env: variablesOf(assigned),
    commands,
    definition: 'make test',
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

/** The extras that the guide for contributors says to install, and Django's static files if it says to collect them. */
async function guideRecipe(source: Source, { folder }: Project): Promise<Recipe> {
  const guides = ['CONTRIBUTING.md', 'CONTRIBUTING.rst', '.github/CONTRIBUTING.md', 'README.md', 'README.rst'];
  const texts = await Promise.all(guides.map((name) => readText(source, posix.join(folder, name))));
  return recipeOf({
    commands: texts.some((text) => text.includes('manage.py collectstatic'))
      ? [['python', 'manage.py', 'collectstatic', '--noinput']]
      : [],
    hints: [...texts.join('\n').matchAll(/pip3? install (?:-e|--editable) ["']?(\.\[[\w, -]+\])/g)].flatMap(
      ([, extras]) => extras ?? [],
    ),
  });
}

const installedBy = (commands: readonly string[][], { files }: Source, project: Project): string[] =>
  commands.flatMap((words) => namesInstalledBy(words, project, (path) => files.has(path)));
