// What may never come from a draft into the user's repository, in a commit or in the index.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { idOfFile, pastVersions, type Version } from '../obeyed.ts';
import { SUBMODULE } from '../revision.ts';
import type { Draft } from './draft.ts';

/** Says why a draft's changes are not kept. */
export class DraftRefused extends UserError {}

/** As a file system that ignores letter case compares names. */
const folded = (path: string): string => `${path.normalize('NFC').toLowerCase()}/`;

/** A file in the place of a folder above a path replaces that path too. */
const touches = (path: string, guarded: readonly string[]): boolean =>
  guarded.some((other) => folded(path).startsWith(folded(other)) || folded(other).startsWith(folded(path)));

/** Throws unless each of these is an ordinary file, or is something that the user had put at that path themselves. */
export async function vet(
  { place, obeyed, secret }: Draft,
  staged: Version[],
  committed: Version[],
  indexed: Version[],
): Promise<void> {
  // A file that git tracks is not secret.
  const exposed = staged.find(({ path }) => secret.some((other) => folded(other) === folded(path)));
  if (exposed) throw new DraftRefused(`${exposed.path} is a secret file, which must not be added to git.`);

  const isAmong = (known: Version[], { mode, id, path }: Version): boolean =>
    known.some((other) => other.path === path && other.mode === mode && (mode === SUBMODULE || other.id === id));
  const doubtful = [...staged, ...committed]
    .filter(({ mode, path }) => mode === SUBMODULE || touches(path, [...obeyed, ...secret]))
    .filter((version) => !isAmong(indexed, version));
  if (doubtful.length === 0) return;

  const past = await pastVersions(place.root, [...new Set(doubtful.map(({ path }) => path))]);
  for (const { mode, id, path } of doubtful.filter((version) => !isAmong(past, version))) {
    if (mode === SUBMODULE) {
      throw new DraftRefused(
        `${path} is a repository of its own, and only the user may add a submodule. Ignore it, or add its files.`,
      );
    }
    // No command can write what git obeys, so the file as it stands is the user's.
    const file = join(place.root, path);
    const isFile = mode.startsWith('100') && lstatSync(file, { throwIfNoEntry: false })?.isFile();
    const isObeyed = obeyed.some((other) => folded(path).startsWith(folded(other)));
    if (isFile && isObeyed && (await idOfFile(place.root, file)) === id) continue;
    throw new DraftRefused(`Only the user may change ${path}, since it is a secret file or their git obeys it.`);
  }
}
