// An agent has no network, so when it changes a manifest the host updates the lock file for it.
import { copyInto } from '../dependencies.ts';
import { SetupError, type Site } from '../site.ts';
import { go } from './go.ts';
import { installers } from './installers.ts';
import { type Locker, type Versions, withFiles } from './locker.ts';
import { python } from './python.ts';

const LOCKERS: readonly Locker[] = [installers, python, go];

export interface Relocked {
  /** The paths that were written. */
  updated: string[];
  /** Why other lock files are still out of date. */
  problems: string[];
}

/** Brings the lock files in a workspace, whose files are `versions.now`, in step with its manifests. */
export async function relock(site: Site, versions: Versions): Promise<Relocked> {
  const { verifier } = site;
  const files = new Map<string, Buffer>();
  const problems: string[] = [];
  for (const locker of LOCKERS) {
    for (const work of await locker(versions)) {
      verifier.onProgress('Updating a lock file');
      try {
        for (const [path, content] of await work(verifier)) files.set(path, content);
      } catch (error) {
        if (!(error instanceof SetupError)) throw error;
        problems.push(error.message);
      }
    }
  }
  for (const [path, old] of await versions.now.source.read([...files.keys()])) {
    if (files.get(path)?.equals(old)) files.delete(path);
  }
  if (files.size > 0) await withFiles(verifier, files, ({ folder }) => copyInto(site, [folder]));
  return { updated: [...files.keys()], problems };
}
