import { isDeepStrictEqual } from 'node:util';

export type Table = Record<string, unknown>;

/** What decides which tests run and how strictly, as paths of keys. */
const PROTECTED = [
  ...['patch', 'replace', 'lints', 'workspace.lints', 'profile.test', 'profile.dev', 'test', 'package.autotests'],
  ...['lib.test', 'lib.doctest', 'lib.harness'],
].map((key) => key.split('.'));
const TARGETS = ['bin', 'example', 'bench'];
const TARGET_SETTINGS = ['test', 'harness'];

/** Rust under `src`, unless that is itself within tests or vendored code. `src/tests.rs` is compiled with the rest. */
export function isSource(path: string): boolean {
  const [, above] = /^(.*?\/)??src\/.*\.rs$/.exec(path) ?? [undefined, 'tests/'];
  return !/(^|\/)(tests?|testdata|fixtures|vendor)\//.test(above ?? '');
}

export const tableOf = (value: unknown): Table => (typeof value === 'object' && value ? (value as Table) : {});

export const pick = (value: unknown, keys: readonly string[]): Table =>
  Object.fromEntries(Object.entries(tableOf(value)).filter(([key]) => keys.includes(key)));

/** `undefined` where the text is not TOML. Cargo says why better than we could. */
export async function parseToml(text: string): Promise<Table | undefined> {
  const { parse } = await import('smol-toml');
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

export const toToml = async (table: Table): Promise<string> => (await import('smol-toml')).stringify(table);

export async function restoreManifest(text: string, frozen: string): Promise<string> {
  const [manifest, approved] = [await parseToml(text), await parseToml(frozen)];
  if (!manifest || !approved) return text;
  const restored = PROTECTED.map((keys) => restoreKey(manifest, approved, keys));
  for (const kind of TARGETS) {
    const [targets = [], before = []] = [manifest, approved].map((each) =>
      Object.values(tableOf(each[kind])).map(tableOf),
    );
    for (const target of targets) {
      const namesake = before.find(({ name }) => name === target.name);
      // A new benchmark or example may bring its own harness. A `bin` may have been there unlisted.
      if (!namesake && kind !== 'bin') continue;
      restored.push(...TARGET_SETTINGS.map((key) => restoreKey(target, namesake ?? {}, [key])));
    }
  }
  return restored.includes(true) ? toToml(manifest) : text;
}

/** Gives a table the value that another has at a path of keys. Returns whether that changed it. */
function restoreKey(table: Table, from: Table, [key = '', ...rest]: readonly string[]): boolean {
  if (rest.length > 0) {
    const inner = tableOf(table[key]);
    const isChanged = restoreKey(inner, tableOf(from[key]), rest);
    if (isChanged) table[key] = inner;
    return isChanged;
  }
  if (isDeepStrictEqual(table[key], from[key])) return false;
  if (from[key] === undefined) delete table[key];
  else table[key] = from[key];
  return true;
}
