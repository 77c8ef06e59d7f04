import { posix } from 'node:path';
import picomatch from 'picomatch';
import { type Source, textOf } from '../../source.ts';
import { parseToml, type Table, tableOf } from './manifest.ts';

/** The names of the packages that a plain `cargo test` takes in a workspace, and none if it takes all of them. */
export async function defaultMembers(source: Source, root: string, manifest: Table): Promise<string[]> {
  function manifestsIn(folders: unknown): string[] {
    const globs = Object.values(tableOf(folders)).map((folder) => posix.join(root, String(folder), 'Cargo.toml'));
    const matches = picomatch(globs);
    return [...source.files.keys()].filter((path) => matches(path));
  }
  const workspace = tableOf(manifest.workspace);
  const own = manifest.package ? ['.'] : [];
  const chosen = manifestsIn(workspace['default-members'] ?? own);
  if ([...manifestsIn(own), ...manifestsIn(workspace.members)].every((path) => chosen.includes(path))) return [];
  const tables = await Promise.all([...(await source.read(chosen)).values()].map((each) => parseToml(textOf(each))));
  return tables.map((table) => tableOf(table?.package).name).filter((name) => typeof name === 'string');
}
