import { posix } from 'node:path';
import type { Source } from '../../../source.ts';
import { at, entriesOf, listOf, parseIni, readText, readToml, stringsOf } from '../manifests.ts';
import { normal, type Project } from '../project.ts';
import { commandsIn, installedBy, type Recipe, recipeOf, variablesOf } from './recipe.ts';

const CONDITION = /^([\w!,.{}-]+):\s+(.*)/;

export async function toxRecipe(source: Source, project: Project): Promise<Recipe> {
  const { folder, pyproject } = project;
  const text = [
    await readText(source, posix.join(folder, 'tox.ini')),
    ...stringsOf(at(pyproject, 'tool', 'tox', 'legacy_tox_ini')),
  ];
  const ini = parseIni(text.join('\n').replace(/\\\r?\n\s*/g, ' '));
  const toml = { ...Object(at(pyproject, 'tool', 'tox')), ...(await readToml(source, posix.join(folder, 'tox.toml'))) };
  const environments = [
    ini.testenv,
    ini['testenv:test'],
    ini['testenv:tests'],
    toml.env_run_base,
    at(toml, 'env', 'test'),
  ];
  const setting = (key: string): unknown[] => environments.flatMap((each) => listOf(at(each, key)));

  const expand = (line: string): string[] => {
    const [, section = '', key = ''] = /^\{\[(.*)\](\w+)\}$/.exec(line) ?? [];
    return key ? stringsOf(at(ini, section, key)) : [line];
  };
  const linesOf = (key: string): string[] => stringsOf(setting(key)).flatMap(expand).map(filledIn);
  /** The lines that hold in an environment with no special factor. */
  const usual = (key: string): string[] =>
    linesOf(key).flatMap((line) => {
      const [, condition, rest = line] = CONDITION.exec(line) ?? [];
      return condition && !/^(![\w.]+-?)+$|^tests?$/.test(condition) ? [] : rest;
    });
  const written = (key: string): string[] => usual(key).filter((line) => !line.includes('{'));
  const words = (command: unknown[]): string[] =>
    command.flatMap((word) => stringsOf(at(word, 'default') ?? word)).map(filledIn);

  const commands = ['commands_pre', 'commands'].flatMap((key) => [
    ...usual(key).flatMap(commandsIn),
    ...setting(key).filter(Array.isArray).map(words),
  ]);

  return recipeOf({
    needs: [
      ...written('deps'),
      ...written('extras').map((names) => `.[${names}]`),
      ...written('dependency_groups').flatMap((names) => names.split(/[\s,]+/).map((name) => `--group ${name}`)),
    ],
    hints: [...axesOf(linesOf('deps')), ...installedBy(commands, source, project)],
    env: variablesOf([
      ...[...written('setenv'), ...written('set_env')].map((line) => line.split(/\s*=\s*(.*)/s, 2)),
      ...setting('set_env').flatMap(entriesOf),
    ]),
    commands,
  });
}

const filledIn = (line: string): string =>
  line
    .replace(/\{tox_?(inidir|root)\}/g, '.')
    .replace(/\{env_?python\}/, 'python')
    .replace(/\{env_?bin_?dir\}\//, '')
    .replace(/\{env:\w+:([^{}]*)\}/g, '$1')
    .replace(/\{posargs(?::\s*([^{}]*))?\}|(?<=\s)\[\]/g, '$1');

/** The packages of which each environment has another version, such as Django, up to the newest that is tested. */
function axesOf(deps: readonly string[]): string[] {
  const versions = new Map<string, string[]>();
  for (const line of deps) {
    const [, name, version = ''] = /^\S*\d\S*:\s+([\w.-]+)\s*([=<>~].*)/.exec(line) ?? [];
    if (name && !/^py\W*\d\S*:/.test(line))
      versions.set(normal(name), [...(versions.get(normal(name)) ?? []), version]);
  }
  return [...versions].map(([name, all]) => {
    const limits = all.map((version) => /<\s*([\d.]+)/.exec(version)?.[1] ?? nextMinor(version));
    const highest = limits.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
    return limits.includes('') ? name : `${name}<${highest}`;
  });
}

function nextMinor(version: string): string {
  const [, major, minor] = /^[=~]=\s*(\d+)\.(\d+)/.exec(version) ?? [];
  return major ? `${major}.${Number(minor) + 1}` : '';
}
