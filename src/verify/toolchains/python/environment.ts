// Each project gets a .venv with what it needs from outside. Its own packages are added in each checkout.
import { join, posix } from 'node:path';
import { quote, SetupError } from '../../site.ts';
import type { Source } from '../../source.ts';
import type { Needs, Script } from '../toolchain.ts';
import { findPython } from './interpreter.ts';
import { lockedVersions } from './locks.ts';
import { at, listOf, stringsOf } from './manifests.ts';
import type { Project } from './project.ts';
import type { Recipe } from './recipes/recipe.ts';
import { gather, nameOf, type Requirements } from './requirements.ts';
import create from './scripts/create.py?raw';
import editable from './scripts/editable.py?raw';
import runPip from './scripts/run_pip.py?raw';
import seal from './scripts/seal.py?raw';
import setupRequires from './scripts/setup_requires.py?raw';

const SCRIPTS = { create, editable, run_pip: runPip, seal, setup_requires: setupRequires };
/** Read by the agent's shell, which so finds the environment first. */
const ACTIVATE = 'PATH=$VIRTUAL_ENV/bin:$PATH\nunset BASH_ENV\n';
/** What build backends ask for only once they run. */
const ALSO_NEEDED: Record<string, string> = { hatchling: 'editables', 'pdm-backend': 'editables', setuptools: 'wheel' };

export interface Environment {
  folder: string;
  files: Map<string, string | Uint8Array>;
  python: { script: string; wanted: string };
  prepare: Script;
}

export const venvOf = (folder: string): string => posix.join(folder, '.venv');
export const ownOf = (folder: string, name: string): string => posix.join(folder, '.venv/belay', name);

/** What the checks need besides what the manifests declare. */
export interface Wants extends Pick<Recipe, 'needs' | 'hints'> {
  /** What the checks run. Each is added unless the project names it itself. */
  tools: string[];
}

export async function environmentOf(
  source: Source,
  root: Project,
  { needs, hints, tools }: Wants,
): Promise<Environment> {
  const { folder } = root;
  // Where tox or Hatch lists what the tests need, what is for development may be stale, or need another Python.
  const declared = await gather(source, root, needs, { lean: needs.length > 0 });
  const hinted = await gather(source, root, [...needs, ...hints]).catch((error) => {
    if (error instanceof SetupError) return declared;
    throw error;
  });
  const { constraints, options, local, archives } = hinted;
  const packages = [...local.values()].filter(({ isPackage }) => isPackage);
  // With nothing declared, a project runs on what the user has installed.
  const borrows = declared.wanted.size === 0 && packages.length === 0 && !root.name;
  const locked = await lockedVersions(source, folder);
  const pinned = new Set([...locked, ...constraints].map(nameOf));
  // pip would fill in `${NAME}` from the environment of the fetch. Such an index is left to the user's own settings.
  const indexes = [...options, ...indexesOf(root)].filter((line) => !line.includes('${'));
  function withTools({ wanted }: Requirements): string[] {
    const named = new Set([...wanted].map(nameOf));
    const missing = tools.filter((tool) => !named.has(nameOf(tool)));
    return [...indexes, ...wanted, ...missing.map((tool) => (pinned.has(nameOf(tool)) ? nameOf(tool) : tool))];
  }
  const lists = {
    requirements: withTools(hinted),
    ...(hinted.wanted.size > declared.wanted.size && { declared: withTools(declared) }),
    constraints: [...locked, ...[...constraints].map((line) => line.replace(/^([\w.-]+)\[.*?\]/, '$1'))],
    build: packages.length > 0 ? [...indexes, ...new Set(packages.flatMap(buildRequirements))] : [],
  };

  const setups = [...local.values()].filter(({ hasSetupPy }) => hasSetupPy);
  const files = new Map<string, string | Uint8Array>(
    await source.read([...archives, ...setups.map((each) => posix.join(each.folder, 'setup.py'))]),
  );
  for (const [name, lines] of Object.entries(lists))
    files.set(ownOf(folder, `${name}.txt`), lines.map(checked).join(''));
  for (const [name, text] of Object.entries(SCRIPTS)) files.set(ownOf(folder, `${name}.py`), text);
  files.set(ownOf(folder, 'activate.sh'), ACTIVATE);
  const plan = { borrows, setups: Object.fromEntries(setups.map((each) => [each.folder, [...each.used]])) };
  files.set(ownOf(folder, 'plan.json'), JSON.stringify(plan));
  return { folder, files, python: await findPython(source, root), prepare: prepareOf(folder, local) };
}

function checked(line: string): string {
  if (!/\$\{|(?!\t)[\p{Cc}\p{Zl}\p{Zp}]/u.test(line)) return `${line}\n`;
  throw new SetupError(
    `The requirement ${JSON.stringify(line)} holds a variable or a line break. Write it out, and put credentials in ~/.netrc.`,
  );
}

function indexesOf({ pyproject }: Project): string[] {
  const tool = (...keys: string[]): unknown => at(pyproject, 'tool', ...keys);
  // An explicit index serves only the packages that name it. Often none does, and it is there for publishing.
  const origins = JSON.stringify([tool('uv', 'sources'), tool('poetry', 'dependencies'), tool('poetry', 'group')]);
  const isUsed = (index: unknown): boolean =>
    !(at(index, 'explicit') || at(index, 'priority') === 'explicit') ||
    origins.includes(`:${JSON.stringify(at(index, 'name'))}`);
  return [tool('uv', 'index'), tool('poetry', 'source'), tool('pdm', 'source')]
    .flatMap(listOf)
    .filter(isUsed)
    .flatMap((index) =>
      stringsOf(at(index, 'url')).map((url) => `--${at(index, 'default') ? '' : 'extra-'}index-url ${url}`),
    );
}

function buildRequirements({ pyproject }: Project): string[] {
  const usual = at(pyproject, 'tool', 'poetry') ? 'poetry-core' : 'setuptools';
  const declared = stringsOf(at(pyproject, 'build-system', 'requires') ?? usual);
  // Early projects named all of Poetry or Flit, whose backends are packages of their own.
  const lean = declared.map((line) => (/^(poetry|flit)$/.test(nameOf(line)) ? `${nameOf(line)}-core` : line));
  return lean.flatMap((line) => [line, ...stringsOf(at(ALSO_NEEDED, nameOf(line)))]);
}

function prepareOf(root: string, local: Requirements['local']): Script {
  const packages = [...local.values()].map(({ folder, pyproject, isPackage }) => {
    const declared = stringsOf(at(pyproject, 'build-system', 'build-backend'))[0]
      ?.replace(/^flit\./, 'flit_core.')
      .replace(/^poetry\.masonry/, 'poetry.core.masonry');
    const usual = at(pyproject, 'tool', 'poetry') ? 'poetry.core.masonry.api' : 'setuptools.build_meta:__legacy__';
    const paths = stringsOf(at(pyproject, 'build-system', 'backend-path'));
    const args = [posix.relative(`/${root}`, `/${folder}`) || '.', ...(isPackage ? [declared ?? usual, ...paths] : [])];
    return `.venv/bin/python -I .venv/belay/editable.py ${args.map(quote).join(' ')} || status=1`;
  });
  return { package: root, command: ['status=0', ...packages, 'exit $status'].join('\n') };
}

export function needsOf({ folder }: Environment, checkout: string): Needs {
  const venv = join(checkout, venvOf(folder));
  // `uv run` and `poetry run` then use the environment as it is.
  const env = {
    VIRTUAL_ENV: venv,
    BASH_ENV: join(venv, 'belay/activate.sh'),
    UV_NO_SYNC: '1',
    UV_PROJECT_ENVIRONMENT: venv,
  };
  return { env, mounts: [], bin: join(venv, 'bin') };
}
