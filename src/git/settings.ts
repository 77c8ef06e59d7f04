import { resolve } from 'node:path';
import { items, usersGit } from './git.ts';

/** One line of git's config. Its section and its last part are in lower case. */
export interface Setting {
  key: string;
  value: string;
  /** The file that holds it. */
  file: string;
}

/** The user's settings as git has them in a folder, in order. With `file`, they are those of that file alone. */
export async function gitSettings(folder: string, file?: string): Promise<Setting[]> {
  const source = file ? ['--file', file, '--no-includes'] : [];
  const listed = items(await usersGit(['config', ...source, '--list', '--show-origin', '-z'], file ? '/' : folder));
  return listed.flatMap((origin, at) => {
    if (at % 2 === 1 || !origin.startsWith('file:')) return [];
    const [key = '', ...lines] = (listed[at + 1] ?? '').split('\n');
    return { key, value: lines.length > 0 ? lines.join('\n') : 'true', file: resolve(folder, origin.slice(5)) };
  });
}

/** The value that holds for a key, which is its last one. */
export const settingOf = (settings: readonly Setting[], key: string): string | undefined =>
  settings.findLast((setting) => setting.key === key)?.value;

export const isOn = (value: string | undefined): boolean => /^(true|yes|on|1)$/i.test(value ?? '');

/** The file that a setting names, from the folder that git reads it in. */
export const pathIn = (folder: string, value: string): string =>
  resolve(folder, value.replace(/^~(?=\/|$)/, process.env.HOME ?? '~'));

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** The text of a config file with these settings. */
export const configText = (settings: readonly Pick<Setting, 'key' | 'value'>[]): string =>
  settings
    .map(({ key, value }) => {
      const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
      return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join('');
