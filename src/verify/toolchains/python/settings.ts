// The protected parts of pyproject.toml, setup.cfg, setup.py and tox.ini.
import { isDeepStrictEqual } from 'node:util';
import { at, headerOf, parseIni, sectionsOf, type Table } from './manifests.ts';

const TOOLS = 'pytest ruff coverage mypy pyright flake8 pylint black isort tox'.split(' ');
const KEYS = [
  ...TOOLS.map((tool) => ['tool', tool]),
  // Belay takes the variables and the arguments of the tests from these.
  ...['default', 'test', 'tests', 'hatch-test'].flatMap((name) =>
    ['env-vars', 'scripts'].map((key) => ['tool', 'hatch', 'envs', name, key]),
  ),
  ...['pdm.scripts', 'poe.tasks', 'taskipy.tasks', 'rye.scripts'].map((table) => ['tool', ...table.split('.'), 'test']),
  // A package's own plugins load into its test run.
  ['project', 'entry-points', 'pytest11'],
  ['tool', 'poetry', 'plugins', 'pytest11'],
];
const ENTRY_POINTS = 'options.entry_points';
const INI_SECTION = new RegExp(`^(tool:)?(${TOOLS.join('|')}|pycodestyle)\\b`);

/** `text` with the chosen sections as in `frozen`, each in its place where it has one. */
function swapSections(text: string, frozen: string, isChosen: (header: string) => boolean): string {
  const ended = (section: string): string => section.replace(/[^\n]$/, '$&\n');
  const originals = sectionsOf(frozen).filter((section) => isChosen(headerOf(section)));
  const kept = sectionsOf(text).flatMap((section) =>
    isChosen(headerOf(section)) ? (originals.shift() ?? []) : section,
  );
  return [...kept, ...originals].map(ended).join('');
}

function restoreIni(text: string, frozen: string): string {
  const plugins = (ini: string): unknown => at(parseIni(ini), ENTRY_POINTS, 'pytest11');
  const hasOtherPlugins = !isDeepStrictEqual(plugins(text), plugins(frozen));
  const isProtected = (header: string): boolean =>
    INI_SECTION.test(header) || (hasOtherPlugins && header === ENTRY_POINTS);
  const restored = swapSections(text, frozen, isProtected);
  return isDeepStrictEqual(parseIni(restored), parseIni(text)) ? text : restored;
}

function put(table: Table, [key = '', ...rest]: readonly string[], value: unknown): void {
  if (rest.length > 0 && typeof table[key] !== 'object') table[key] = {};
  if (rest.length > 0) put(table[key] as Table, rest, value);
  else table[key] = value;
}

async function restoreToml(text: string, frozenText: string): Promise<string> {
  const { parse, stringify, TomlError } = await import('smol-toml');
  function read(toml: string): Table | undefined {
    try {
      return parse(toml);
    } catch (error) {
      if (error instanceof TomlError) return undefined;
      throw error;
    }
  }
  const [now, frozen] = [read(text), read(frozenText)];
  if (!now || !frozen) return text; // That tree's own trial reports it.
  const changedIn = (table: Table): string[][] =>
    KEYS.filter((keys) => !isDeepStrictEqual(at(table, ...keys), at(frozen, ...keys)));
  const changed = changedIn(now);
  if (changed.length === 0) return text;

  // Moving whole sections keeps the diff that a person approves small. Dotted keys and inline tables defeat that.
  const swapped = swapSections(text, frozenText, (header) =>
    changed.some((keys) => `${header}.`.startsWith(`${keys.join('.')}.`)),
  );
  const result = read(swapped);
  if (result && changedIn(result).length === 0) return swapped;
  for (const keys of changed) put(now, keys, at(frozen, ...keys));
  return stringify(now);
}

/** A program cannot be restored in part. Where the plugins are all new, they are registered under a name that nothing reads. */
function restoreSetup(text: string, frozen: string): string {
  const plugins = (code: string): string =>
    String(code.match(/\bpytest11\b\W*[^\])}]*/g) ?? '').replace(/[\s"',]/g, '');
  if (plugins(text) === plugins(frozen)) return text;
  return plugins(frozen) ? frozen : text.replace(/\bpytest11\b/g, 'unused');
}

export function restoreSettings(text: string, frozen: string, path: string): Promise<string> | string {
  if (path.endsWith('.py')) return restoreSetup(text, frozen);
  return path.endsWith('.toml') ? restoreToml(text, frozen) : restoreIni(text, frozen);
}
