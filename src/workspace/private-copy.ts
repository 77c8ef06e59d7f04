import { mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { makeStandIn, plainPathFor } from '../config/plain-folders.ts';
import { cacheFolder, repositoryFolder, stateFolder, treesFolder } from '../config/state-folder.ts';
import type { Mount } from '../core/sandbox.ts';
import { fetchClone, remoteFor } from '../git/clone.ts';
import { lendGit, objectsMount } from '../git/disposable.ts';
import { fetchedHistory, type History, historyOf } from '../git/history.ts';
import { checkOut, openTrees, type Trees } from '../git/trees.ts';
import { provision } from '../verify/dependencies.ts';
import { removeStandIn } from '../verify/plain-path.ts';
import { remove, SetupError } from '../verify/site.ts';
import type { Verifier } from '../verify/verifier.ts';
import { checkOutRepository } from './repository-files.ts';
import { snapshotUsersFolder, withoutSecretFiles } from './secret-files.ts';

interface Request extends Pick<Verifier, 'sandbox' | 'settings' | 'signal' | 'onProgress'> {
  source: { folder: string } | { repository: string };
  keep: boolean | undefined;
}

interface Copy {
  root: string;
  mounts: Mount[];
  env: Readonly<Record<string, string>>;
}

/**
 * Calls `use` with a temporary copy of a project, set up as a task's workspace would be. The copy belongs to no run.
 */
export async function withPrivateCopy<T>(host: Host, request: Request, use: (copy: Copy) => Promise<T>): Promise<T> {
  const { source, keep, ...given } = request;
  const { trees, tree, history } = await snapshotOf(host, source);
  // Pruning the cache clears up after a killed process, and must not take what was kept.
  const cache = cacheFolder(host);
  const parent = keep ? join(stateFolder(host), 'kept') : join(cache, 'scratch');
  mkdirSync(parent, { recursive: true });
  const place = mkdtempSync(join(parent, 'sandbox-'));
  const plain = plainPathFor(place);
  const [root, scratch] = [join(plain, 'workspace'), join(place, 'scratch')];
  try {
    if (plain !== place) {
      makeStandIn(plain, place);
      symlinkSync(root, join(place, 'workspace'));
    }
    await checkOut(trees, tree, root);
    await lendGit(trees, tree, root, history);
    const folder = 'folder' in source ? source.folder : root;
    const sandbox = await withoutSecretFiles(host, { ...given, folder });
    const verifier = { ...given, sandbox, folder, trees, history, cache, scratch, env: host.env };
    // A person may well have come to find out why this fails.
    const { env, mounts } = await provision(verifier, tree, root).catch((error: unknown) => {
      if (!(error instanceof SetupError)) throw error;
      given.onProgress(`Going on without dependencies. ${error.message}`);
      return { env: {}, mounts: [] };
    });
    return await use({ root, env, mounts: [{ path: root, writable: true }, objectsMount(trees), ...mounts] });
  } finally {
    if (!keep && plain !== place) await removeStandIn(plain);
    await remove(keep ? scratch : place);
  }
}

interface Snapshot {
  trees: Trees;
  tree: string;
  history: History | undefined;
}

async function snapshotOf(host: Host, source: Request['source']): Promise<Snapshot> {
  if ('repository' in source) {
    const remote = remoteFor(source.repository, host.env);
    const trees = await openTrees(treesFolder(host, repositoryFolder(host, remote.name)));
    const { commit } = await fetchClone(remote, trees);
    const tree = await checkOutRepository(host, trees, { repository: remote.name, commit });
    return { trees, tree, history: await fetchedHistory(trees, commit) };
  }
  const trees = await openTrees(treesFolder(host, source.folder));
  const tree = await snapshotUsersFolder(host, trees, source.folder);
  return { trees, tree, history: await historyOf(trees, source.folder) };
}
