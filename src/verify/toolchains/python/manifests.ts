// The formats in which Python projects describe themselves: TOML, and the INI of setup.cfg and tox.ini.
import { messageOf } from '../../../core/errors.ts';
import { SetupError } from '../../site.ts';
import { type Source, textOf } from '../../source.ts';

export type Table = Record<string, unknown>;

/** What lies at a path of keys, whatever is found on the way. */
export const at = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((inner, key) => (Object.hasOwn(Object(inner), key) ? (inner as Table)[key] : undefined), value);

export const entriesOf = (value: unknown): [string, unknown][] =>
  typeof value === 'object' && value ? Object.entries(value) : [];

export const listOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

export const stringsOf = (value: unknown): string[] => listOf(value).filter((each) => typeof each === 'string');

/** Empty where there is no file. */
export const readText = async (source: Source, path: string): Promise<string> =>
  textOf((await source.read([path])).get(path));

export async function readToml(source: Source, path: string): Promise<Table> {
  if (!source.files.has(path)) return {};
  const { parse } = await import('smol-toml');
  const text = await readText(source, path);
  try {
    return parse(text);
  } catch (error) {
    throw new SetupError(`${path} is not valid. Mend it:\n${messageOf(error)}`);
  }
}

/** Splits INI or TOML text before each `[header]` line. Joined, the parts are the text again. */
export const sectionsOf = (text: string): string[] => text.split(/^(?=\[[^\n]*\][ \t]*(?:[#;].*)?\r?$)/m);

export const headerOf = (section: string): string => /^\[+\s*([^\]]*?)\s*\]/.exec(section)?.[1] ?? '';

/** Sections, their keys, and the lines of each value. */
export function parseIni(text: string): Record<string, Record<string, string[]>> {
  const sections = sectionsOf(text).map((section) => {
    const settings = section.replace(/^[ \t]*[#;].*|[ \t]#.*/gm, '').split(/\n(?=\S)/);
    const entries = settings.flatMap((setting) => {
      const [, key, value = ''] = /^([\w.-]+)[ \t]*[=:](.*)/s.exec(setting) ?? [];
      const lines = value.split('\n').map((line) => line.trim());
      return key ? [[key.toLowerCase().replaceAll('-', '_'), lines.filter(Boolean)]] : [];
    });
    return [headerOf(section), Object.fromEntries(entries)];
  });
  return Object.fromEntries(sections);
}
