// A recipe is what one of a project's own tools says about how its tests run.
import { posix } from 'node:path';
import { nodesOf, wordsOf } from '../../../../tools/commands/syntax.ts';
import type { Source } from '../../../source.ts';
import { FOR_DOCS, type Project } from '../project.ts';

export interface Recipe {
  /** Lines as in a requirements file, and `--group NAME` for a dependency group. */
  needs: string[];
  /** The same, for what the tests probably need. An install that fails with these goes on without them. */
  hints: string[];
  env: Record<string, string>;
  /** The words of each command. */
  commands: string[][];
  /** The command by which a person follows it, where that protects its file. */
  definition?: string;
}

export const recipeOf = (parts: Partial<Recipe>): Recipe => ({ needs: [], hints: [], env: {}, commands: [], ...parts });

/** The simple commands of shell text. */
export const commandsIn = (text: string): string[][] =>
  (nodesOf(text) ?? [])
    .filter((node) => node.type === 'Command')
    .sort((a, b) => a.pos - b.pos)
    .map((node) => wordsOf(node).map(({ value }) => value));

/** The variables that are written out in full, and that do not say where programs are. */
export const variablesOf = (entries: readonly (readonly unknown[])[]): Record<string, string> =>
  Object.fromEntries(
    entries
      .map(([name, value]) => [String(name), typeof value === 'object' ? '{' : String(value)] as const)
      .filter(
        ([name]) =>
          /^[A-Za-z_]\w*$/.test(name) && !/^(PATH|HOME|TMPDIR|VIRTUAL_ENV|(BELAY|COVERAGE|PIP|UV)_.*)$/.test(name),
      )
      .filter(([, value]) => !/[{$]/.test(value)),
  );

const INSTALL = /(^| )(pip3? install|uv (sync|run)|(poetry|pdm) (install|sync)|flit install) /;
/** What a workflow installs for its own sake, and not for the tests. */
const MACHINERY =
  /^(pip|pipx|pipenv|pip-tools|uv|wheel|build|twine|virtualenv|(poetry|tox|nox|hatch|pdm|flit)(-.*)?|codecov|coveralls|pre-commit)$/i;
const NAME = /^([A-Za-z][\w.-]*(?:\[[\w,-]+\])?)\s*([=<>~!].*)?$/;

/** What a command that installs asks for. Only names are taken, so that it has no say in where they come from. */
function namesInstalledBy(words: readonly string[], project: Project, has: (path: string) => boolean): string[] {
  const tool = INSTALL.exec(`${words.join(' ')} `)?.[2];
  if (!tool) return [];
  const start = words.findIndex((word) => /^(install|sync|run)$/.test(word)) + 1;
  const args = words.slice(start).flatMap((word) => (word.startsWith('--') ? word.split(/=(.*)/s, 2) : word));
  const isPip = tool.startsWith('pip');
  return args.flatMap((word, at): string | string[] => {
    const flag = args[at - 1] ?? '';
    const listed = word.split(/[, ]+/).filter((name) => /^[\w.-]+$/.test(name));
    if (word === '--all-groups')
      return [...project.groups.keys()].filter((name) => !FOR_DOCS.test(name)).map((name) => `--group ${name}`);
    if (/^(--all-extras|(-d?G)?:all)$/.test(word)) return `.[${[...project.extras.keys()]}]`.replace('[]', '');
    if (/^(--extras?|-E)$/.test(flag)) return `.[${listed}]`;
    if (/^-d?G$/.test(flag)) return [`.[${listed}]`, ...listed.map((name) => `--group ${name}`)];
    if (/^--(only-)?group$/.test(flag) || (flag === '--with' && tool.startsWith('poetry'))) {
      return listed.map((name) => `--group ${name}`);
    }
    if (/^(-r|--requirement|--with-requirements)$/.test(flag))
      return has(posix.join(project.folder, word)) && !word.endsWith('.toml') && !FOR_DOCS.test(word)
        ? `-r ${word}`
        : [];
    if (!isPip && flag !== '--with') return [];
    if (/^\.\/?(\[[\w, .-]+\])?$/.test(word)) return word;
    const isValue =
      /^(-[cfit]|--(.*-url|.*-binary|python|target|constraint|resolution|upgrade-strategy|progress-bar))$/.test(flag);
    const name = isValue || /\.(txt|whl|gz|toml)$/.test(word) ? undefined : NAME.exec(word)?.[1];
    return name && !MACHINERY.test(name) && !has(posix.join(project.folder, name, 'pyproject.toml')) ? name : [];
  });
}

export const installedBy = (commands: readonly string[][], { files }: Source, project: Project): string[] =>
  commands.flatMap((words) => namesInstalledBy(words, project, (path) => files.has(path)));
