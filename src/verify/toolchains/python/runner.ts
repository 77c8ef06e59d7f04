// Which runner a project's tests need, and with which arguments.
import { posix } from 'node:path';
import { isWithin } from '../../roots.ts';
import { type Source, textOf } from '../../source.ts';
import type { Recipe } from './recipes/recipe.ts';

export interface Runner {
  /** `script` is a Python file of the project, which is then the first of `args`. */
  kind: 'pytest' | 'unittest' | 'django' | 'script';
  args: string[];
  /** Where it runs, from the project's folder. */
  cwd?: string;
  env?: Record<string, string>;
  /** The packages that it needs besides pytest. */
  tools?: string[];
  definition?: string | undefined;
}

/** Options that say which tests run, and how they load. Those for reports, coverage and speed are left out. */
const KEPT = {
  pytest: /^(-[mkpc]|--(ignore|ignore-glob|deselect|doctest-glob|ds|dc|import-mode|asyncio-mode))$/,
  unittest: /^(-[stp]|--(start-directory|top-level-directory|pattern))$/,
  django: /^(-[pt]|--(settings|pythonpath|exclude-tag|pattern|configuration))$/,
};
const SWITCH =
  /^(-[qvxsblf]+|-r\w+|-v\d|-W.+|--(verbose|quiet|no-?input|no-.*|keepdb|failfast|buffer|strict.*|showlocals|doctest-modules|cov-(branch|append)))$/;
const TEST_SCRIPT = /(^|\/)(run[-_]?tests?|load_?tests|quicktest|tests?\/run(ner)?)\.py$/;
const SCRIPT = new RegExp(`(^|/)manage\\.py$|${TEST_SCRIPT.source}`);
const RUNS_NO_TEST = /^(install|add|grep|--(version|help|collect-only|co))$/;
const SETTINGS = /(^|\/)(test_?settings|settings_tests?|settings\/test\w*|settings(\/__init__)?)\.py$/;

/** The runner that the first recipe to name one uses. `has` tells a file or folder of the project. */
export function statedRunner(recipes: readonly Recipe[], has: (path: string) => boolean): Runner | undefined {
  for (const { commands, definition } of recipes) {
    const [first, ...others] = commands.flatMap((words) => runnerIn(words, has) ?? []);
    if (!first) continue;
    const parts = [first, ...others].filter(({ kind }) => kind === first.kind);
    return { ...first, ...(first.kind === 'pytest' && { args: joined(parts, has) }), definition };
  }
  return undefined;
}

/** A recipe that runs pytest several times has each run select a part. One run takes all their folders, and what they agree on. */
function joined(parts: readonly Runner[], has: (path: string) => boolean): string[] {
  const lists = parts.map(({ args }) =>
    args.flatMap((word, at) =>
      KEPT.pytest.test(word) ? [[word, args[at + 1] ?? '']] : KEPT.pytest.test(args[at - 1] ?? '') ? [] : [[word]],
    ),
  );
  const isTarget = ([word = '']: string[]): boolean => !word.startsWith('-') && has(word);
  const isShared = (argument: string[]): boolean =>
    lists.every((list) => list.some((each) => `${each}` === `${argument}`));
  const allHaveTargets = lists.every((list) => list.some(isTarget));
  const kept = lists.flat().filter((argument) => (isTarget(argument) ? allHaveTargets : isShared(argument)));
  return [...new Map(kept.map((argument) => [`${argument}`, argument])).values()].flat();
}

function runnerIn(words: readonly string[], has: (path: string) => boolean): Runner | undefined {
  if (words.some((word) => RUNS_NO_TEST.test(word)) || /^(echo|docker|chmod)/.test(words[0] ?? '')) return undefined;
  const isProgram = (word: string, at: number): boolean =>
    !/^--(with|group|extra)$/.test(words[at - 1] ?? '') &&
    (/(^|\/)(pytest|py\.test|unittest|django|django-admin(\.py)?)$/.test(word) || (SCRIPT.test(word) && has(word)));
  const at = words.findIndex(isProgram);
  const [program, ...rest] = at < 0 ? [] : words.slice(at);
  if (!program) return undefined;
  if (/py\.?test$/.test(program)) return { kind: 'pytest', args: argumentsOf(rest, KEPT.pytest, has) };
  if (/unittest$/.test(program)) return { kind: 'unittest', args: argumentsOf(rest, KEPT.unittest, () => true) };
  if (TEST_SCRIPT.test(program)) return { kind: 'script', args: [posix.normalize(program)] };
  if (rest[0] !== 'test') return undefined;
  const args = ['test', ...argumentsOf(rest.slice(1), KEPT.django, (label) => has(label.replaceAll('.', '/')))];
  return program.endsWith('manage.py')
    ? { kind: 'script', args: [posix.normalize(program), ...args] }
    : { kind: 'django', args };
}

function argumentsOf(words: readonly string[], kept: RegExp, isTarget: (word: string) => boolean): string[] {
  const args: string[] = [];
  for (const [at, word] of words.entries()) {
    const before = words[at - 1] ?? '';
    const takesValue = kept.test(before) || (/^-[^=]+$/.test(before) && !SWITCH.test(before));
    const isValue = takesValue && !word.startsWith('-');
    if (!word || /[${]/.test(word)) continue;
    if (isValue && kept.test(before)) {
      // A selection of some tests would leave the others unchecked.
      if (!/^-[mk]$/.test(before) || word.startsWith('not ')) args.push(before, word);
    } else if (word === '--doctest-modules' || (word.includes('=') && kept.test(word.split('=')[0] ?? '')))
      args.push(word);
    else if (!isValue && !word.startsWith('-') && isTarget(word)) args.push(word);
  }
  return args;
}

/**
 * How to run the tests of a Django project or reusable app whose recipes do not say, or `undefined` for any other.
 * `prefersPytest` is set where the project has settings for pytest, or depends on pytest-django.
 */
export async function djangoRunner(
  source: Source,
  folder: string,
  testFiles: readonly string[],
  { prefersPytest, isConfigured }: { prefersPytest: boolean; isConfigured: boolean },
): Promise<Runner | undefined> {
  const inFolder = [...source.files.keys()].filter(
    (path) => isWithin(path, folder) && !/(^|\/)(docs?|\.[^/]+)\//.test(path),
  );
  const candidates = inFolder.filter(
    (path) => SCRIPT.test(path) || SETTINGS.test(path) || path.endsWith('conftest.py'),
  );
  const texts = new Map(
    [...(await source.read([...candidates, ...testFiles]))].map(([path, text]) => [path, textOf(text)]),
  );
  const find = (name: RegExp, holds: RegExp): string | undefined =>
    candidates
      .filter((path) => name.test(path) && holds.test(texts.get(path) ?? ''))
      .map((path) => posix.relative(folder, path))
      .sort((a, b) => rankOf(a) - rankOf(b))[0];
  const tests = testFiles.map((path) => texts.get(path) ?? '');
  const manage = find(/(^|\/)manage\.py$/, /django/);
  const usesDjango = tests.some((text) => /^\s*(from|import) (django|rest_framework)\b|\bdjango_db\b/m.test(text));
  if (isConfigured || (!usesDjango && manage !== 'manage.py')) return undefined;
  if (find(/conftest\.py$/, /settings\.configure|django\.setup|DJANGO_SETTINGS_MODULE/)) return undefined;

  const settings = find(SETTINGS, /INSTALLED_APPS|DATABASES|SECRET_KEY/);
  const named = /DJANGO_SETTINGS_MODULE\W+([\w.]+)/.exec(texts.get(posix.join(folder, manage ?? '')) ?? '')?.[1];
  // The manage.py of an example project does not reach the app's own tests.
  const home = posix.dirname(manage ?? '.');
  const isManaged = manage && testFiles.every((path) => isWithin(path, posix.join(folder, home)));
  const module = isManaged ? named : settings?.replace(/^src\/|(\/__init__)?\.py$/g, '').replaceAll('/', '.');

  if (prefersPytest || tests.some((text) => /^(import pytest|(async )?def test)/m.test(text))) {
    const env = module && { DJANGO_SETTINGS_MODULE: module, ...(isManaged && { PYTHONPATH: home }) };
    return env ? { kind: 'pytest', args: [], env, tools: ['django', 'pytest-django'] } : undefined;
  }
  const script = find(TEST_SCRIPT, /django/);
  if (script) return { kind: 'script', args: [script], tools: ['django'] };
  if (isManaged) return { kind: 'script', args: ['manage.py', 'test'], cwd: home };
  return module ? { kind: 'django', args: ['test', `--settings=${module}`], tools: ['django'] } : undefined;
}

/** Files that are meant for the tests come first, and then those nearest to the root. */
const rankOf = (path: string): number => path.split('/').length + (/test/.test(path) || !path.includes('/') ? 0 : 100);
