// An MCP server runs outside the sandbox, and an agent can edit a script of the project that starts one. So such a script
// is trusted as it is when its server first starts, and needs trust again after any change.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { hashOf } from '../core/hash.ts';
import { isWithin } from '../sandbox/paths.ts';
import type { McpServerSettings } from './extension-settings.ts';
import { namesIn } from './folders.ts';
import type { Places } from './places.ts';
import { isTrusted, type ProjectFile, trust } from './trust.ts';

/** Any other file among the arguments is the server's data, which changes all the time. */
const SCRIPT = /\.([cm]?[jt]s|(ba|z)?sh|py|rb|pl|php|jar)$/i;

const recordsOf = ({ state }: Places): string => join(state, 'trusted', 'server-scripts');

/** With a hash for its text, since it may be large or compiled. */
function scriptAt(path: string): ProjectFile[] {
  return existsSync(path) && statSync(path).isFile() ? [{ path, text: hashOf(readFileSync(path)) }] : [];
}

/** The scripts in a folder that have ever started a server, as they are now. */
export const serverScriptsIn = (places: Places, folder: string): ProjectFile[] =>
  namesIn(recordsOf(places))
    .map((name) => readFileSync(join(recordsOf(places), name), 'utf8'))
    .filter((path) => isWithin(folder, path))
    .flatMap(scriptAt);

/** The path of a script that keeps this server from starting, if there is one. */
export function untrustedScriptOf(places: Places, folder: string, settings: McpServerSettings): string | undefined {
  const { command, args = [], cwd = '.' } = settings;
  const words = command ? [command, ...args.filter((word) => SCRIPT.test(word))] : [];
  const paths = words.map((word) => resolve(folder, cwd, word)).filter((path) => isWithin(folder, path));
  for (const script of paths.flatMap(scriptAt)) {
    const record = join(recordsOf(places), hashOf(script.path));
    if (!existsSync(record)) {
      trust(places, script);
      mkdirSync(recordsOf(places), { recursive: true });
      writeFileSync(record, script.path);
    }
    if (!isTrusted(places, script)) return script.path;
  }
  return undefined;
}
