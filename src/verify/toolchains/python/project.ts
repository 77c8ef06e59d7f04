// What one folder's manifests declare, in one shape.
import { posix } from 'node:path';
import type { Source } from '../../source.ts';
import { at, entriesOf, listOf, parseIni, readText, readToml, stringsOf, type Table } from './manifests.ts';
import { requirementsOf } from './poetry.ts';

export interface Project {
  folder: string;
  name?: string | undefined;
  pyproject: Table;
  /** Lines as in a requirements file, with paths from the folder. */
  requires: string[];
  extras: Map<string, string[]>;
  /** What its developers install besides, in order to run the checks. */
  forChecks: string[];
  /** The groups that they install for their other work, which the checks may need as well. */
  forDeveloping: string[];
  /** Its dependency groups: the standard ones, Poetry's and PDM's. `--group NAME` is a line that includes another. */
  groups: Map<string, string[]>;
  /** Whether it means to be installed, and not only run where it lies. */
  isPackage: boolean;
  hasSetupPy: boolean;
}

const TESTING = /^((unit|py)-?)?test(s|ing)?(-(core|base|deps))?$/;
/** The name of a group or a file of what builds the documentation, which is much, and no check needs. */
export const FOR_DOCS = /(^|[/_-])doc(s|umentation)?\b/;
const DEVELOPING = /^(dev|devel|develop|development|lint|linting)$/;

/** Names of packages, extras and groups are the same whatever their case and separators. */
export const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');

const isForChecks = (group: string): boolean => TESTING.test(normal(group)) || DEVELOPING.test(normal(group));

/** The extras that tests need. One for development is often far larger, so it only stands in. */
export function testExtras({ extras }: Project): string[] {
  const matching = (pattern: RegExp): string[] => [...extras.keys()].filter((name) => pattern.test(name));
  return matching(TESTING).length > 0 ? matching(TESTING) : matching(DEVELOPING);
}

export async function readProject(source: Source, folder: string): Promise<Project> {
  const path = (name: string): string => posix.join(folder, name);
  const pyproject = await readToml(source, path('pyproject.toml'));
  const pipfile = await readToml(source, path('Pipfile'));
  const setup = parseIni(await readText(source, path('setup.cfg')));
  const [project, poetry] = [pyproject.project, at(pyproject, 'tool', 'poetry')];
  const dynamic = at(pyproject, 'tool', 'setuptools', 'dynamic');
  const flit = at(pyproject, 'tool', 'flit', 'metadata');
  const hasSetupPy = source.files.has(path('setup.py'));

  const extras = [
    ...entriesOf(setup['options.extras_require']).map(([name, lines]) => [name, fromSetupCfg(lines)] as const),
    ...entriesOf(at(dynamic, 'optional-dependencies')).map(([name, files]) => [name, included(files)] as const),
    ...entriesOf(at(project, 'optional-dependencies') ?? at(flit, 'requires-extra')).map(
      ([name, list]) => [name, stringsOf(list)] as const,
    ),
    ...entriesOf(at(poetry, 'extras')).map(
      ([name, names]) => [name, requirementsOf(at(poetry, 'dependencies'), stringsOf(names))] as const,
    ),
  ];
  const groups = groupsOf(pyproject);
  const usual = groupsForChecks(pyproject, [...groups.keys()]);
  const [name] = stringsOf(at(project, 'name') ?? at(poetry, 'name') ?? at(flit, 'module') ?? setup.metadata?.name).map(
    normal,
  );
  // pip installs a project that names no build system with setuptools. uv leaves it where it lies.
  const module = `${name?.replaceAll('-', '_')}/__init__.py`;
  const hasModule = [module, `src/${module}`].some((each) => source.files.has(path(each)));
  const isLaidOut = hasModule && !source.files.has(path('uv.lock')) && !source.files.has(path('manage.py'));
  const isDeclared = project && (pyproject['build-system'] || at(project, 'scripts') || dynamic || isLaidOut);
  const isOptedOut = [at(poetry, 'package-mode'), at(pyproject, 'tool', 'uv', 'package')].includes(false);
  return {
    folder,
    name,
    pyproject,
    requires: [
      ...stringsOf(at(project, 'dependencies') ?? at(flit, 'requires')),
      ...included(at(dynamic, 'dependencies')),
      ...fromSetupCfg(setup.options?.install_requires),
      ...requirementsOf(at(poetry, 'dependencies')),
      ...requirementsOf(pipfile.packages),
    ],
    extras: new Map(extras.map(([name, lines]) => [normal(name), lines])),
    forChecks: [
      ...usual.filter((group) => TESTING.test(group)).map((group) => `--group ${group}`),
      ...fromSetupCfg(setup.options?.tests_require),
      ...requirementsOf(pipfile['dev-packages']),
    ],
    forDeveloping: usual.filter((group) => !TESTING.test(group)).map((group) => `--group ${group}`),
    groups,
    isPackage: Boolean(hasSetupPy || setup.options || poetry || flit || isDeclared) && !isOptedOut,
    hasSetupPy,
  };
}

const included = (setting: unknown): string[] => stringsOf(at(setting, 'file')).map((file) => `-r ${file}`);

const fromSetupCfg = (lines: unknown): string[] =>
  stringsOf(lines).flatMap((line) => (line.startsWith('file:') ? included({ file: line.slice(5).split(',') }) : line));

function groupsOf(pyproject: Table): Map<string, string[]> {
  const tool = (...keys: string[]): unknown => at(pyproject, 'tool', ...keys);
  const lineOf = (entry: unknown): string[] => [
    ...stringsOf(entry),
    ...stringsOf(at(entry, 'include-group'))
      .filter((name) => !FOR_DOCS.test(name))
      .map((name) => `--group ${name}`),
  ];
  const all: [string, string[]][] = [
    ...[...entriesOf(pyproject['dependency-groups']), ...entriesOf(tool('pdm', 'dev-dependencies'))].map(
      ([name, list]): [string, string[]] => [name, listOf(list).flatMap(lineOf)],
    ),
    ...entriesOf(tool('poetry', 'group')).map(([name, group]): [string, string[]] => [
      name,
      requirementsOf(at(group, 'dependencies')),
    ]),
    [
      'dev',
      [
        ...stringsOf(tool('uv', 'dev-dependencies') ?? tool('rye', 'dev-dependencies')),
        ...requirementsOf(tool('poetry', 'dev-dependencies')),
      ],
    ],
  ];
  const groups = new Map<string, string[]>();
  for (const [name, lines] of all) groups.set(normal(name), [...(groups.get(normal(name)) ?? []), ...lines]);
  return groups;
}

/** The groups that are named for checks, and those that the project's own tool installs unasked, but for docs. */
function groupsForChecks(pyproject: Table, names: readonly string[]): string[] {
  const tool = (...keys: string[]): unknown => at(pyproject, 'tool', ...keys);
  const defaults = [
    ...stringsOf(tool('uv', 'default-groups')).flatMap((name) => (name === 'all' ? names : name)),
    ...entriesOf(tool('poetry', 'group')).flatMap(([name, group]) => (at(group, 'optional') ? [] : name)),
  ].map(normal);
  return names.filter((name) => isForChecks(name) || (defaults.includes(name) && !FOR_DOCS.test(name)));
}
