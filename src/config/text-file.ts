import { readFileSync, statSync } from 'node:fs';
import { codeOf, messageOf, UsageError } from '../core/errors.ts';
import { readExactly } from '../sandbox/exact.ts';

const MAX_BYTES = 4 * 1024 * 1024;

/** The text of a file that a person wrote, without its BOM, or `undefined` where there is no such file. */
export const readText = (path: string): string | undefined => textFrom(path, readFileSync);

/** The same for a real path where an agent can write. It follows no link that has come into the way. */
export const readTextExactly = (path: string): string | undefined => textFrom(path, readExactly);

function textFrom(path: string, read: (path: string) => Buffer): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > MAX_BYTES) throw new Error('it is larger than 4 MiB');
    return new TextDecoder('utf-8', { fatal: true }).decode(read(path));
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    const cause = codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'save it as UTF-8' : messageOf(error);
    throw new UsageError(`Cannot read ${path}: ${cause}.`);
  }
}
