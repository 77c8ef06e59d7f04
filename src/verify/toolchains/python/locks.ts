// A lock file becomes constraints, so one installer serves them all and a dependency not yet locked still installs.
import { posix } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import type { Source } from '../../source.ts';
import { at, entriesOf, listOf, readText, readToml, stringsOf } from './manifests.ts';

export async function lockedVersions(source: Source, folder: string): Promise<string[]> {
  const paths = ['uv.lock', 'poetry.lock', 'pdm.lock'].map((name) => posix.join(folder, name));
  const path = paths.find((each) => source.files.has(each));
  if (path) {
    const lock = await readToml(source, path);
    return pinsOf(listOf(lock.package), Boolean(lock.conflicts));
  }

  const pipenv: unknown = parseJson(await readText(source, posix.join(folder, 'Pipfile.lock')));
  const locked = new Map(['develop', 'default'].flatMap((group) => entriesOf(at(pipenv, group))));
  return [...locked].flatMap(([name, entry]) => stringsOf(at(entry, 'version')).map((version) => name + version));
}

/** With `hasConflicts`, the versions of one package may be for different groups, which markers do not tell apart. */
function pinsOf(packages: readonly unknown[], hasConflicts: boolean): string[] {
  const counts = new Map<unknown, number>();
  for (const entry of packages) counts.set(at(entry, 'name'), (counts.get(at(entry, 'name')) ?? 0) + 1);
  return packages.filter(isFromIndex).flatMap((entry) => {
    const pin = `${at(entry, 'name')}==${at(entry, 'version')}`;
    if (counts.get(at(entry, 'name')) === 1) return pin;
    // They are listed from the oldest to the newest.
    const isNewest = packages.findLast((other) => at(other, 'name') === at(entry, 'name')) === entry;
    if (hasConflicts) return isNewest ? pin.replace('==', '<=') : [];
    // A package is locked at several versions where platforms or Pythons differ.
    const markers = stringsOf(at(entry, 'resolution-markers') ?? at(entry, 'markers') ?? at(entry, 'marker'));
    return markers.length > 0 ? `${pin} ; ${markers.map((marker) => `(${marker})`).join(' or ')}` : [];
  });
}

function isFromIndex(entry: unknown): boolean {
  const source = at(entry, 'source');
  if (!source) return !['git', 'path', 'url'].some((key) => at(entry, key));
  return Boolean(at(source, 'registry')) || at(source, 'type') === 'legacy';
}
