import { lstatSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SetupError, type Site, withFolder } from '../site.ts';
import type { Survey } from '../survey.ts';
import type { Verifier } from '../verifier.ts';

export type Files = ReadonlyMap<string, string | Uint8Array>;

export interface Versions {
  base: Survey;
  /** When the lock files were last in step with the manifests. */
  before: Survey;
  now: Survey;
}

/** Gives the work that would bring lock files up to date: none where their manifests are as before. */
export type Locker = (versions: Versions) => Promise<Relocking[]>;

/** Gives the lock files as they should be. Throws `SetupError`. */
export type Relocking = (verifier: Verifier) => Promise<Map<string, Buffer>>;

/** Lends a folder that holds these files and nothing else of the project. */
export function withFiles<T>(verifier: Verifier, files: Files, use: (site: Site) => Promise<T>): Promise<T> {
  return withFolder(verifier, 'lock', (parent) => {
    // npm names a package that has no name after its folder.
    const folder = join(parent, basename(verifier.folder));
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    return use({ verifier, folder });
  });
}

/** Those of the files that exist. A package's code may have run in the folder, so no link is followed. */
export function readBack({ folder }: Site, paths: readonly string[]): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  for (const path of paths) {
    const file = join(folder, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats) continue;
    if (!stats.isFile() || realpathSync(file) !== file)
      throw new SetupError(`The install left no plain file at ${path}.`);
    files.set(path, readFileSync(file));
  }
  return files;
}
