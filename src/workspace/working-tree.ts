import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { cacheFolder, treesFolder } from '../config/state-folder.ts';
import { storable } from '../core/secrets.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { historyOf } from '../git/history.ts';
import { treeAt } from '../git/revision.ts';
import { openTrees } from '../git/trees.ts';
import type { Receipt } from '../verify/receipt.ts';
import { remove } from '../verify/site.ts';
import type { Verifier } from '../verify/verifier.ts';
import { makeReceipt } from '../verify/verify.ts';
import { leftOutNote, snapshotUsersFolder, withoutSecretFiles } from './secret-files.ts';

interface Request extends Pick<Verifier, 'folder' | 'sandbox' | 'settings' | 'signal' | 'onProgress'> {
  /** Default: HEAD. */
  revision: string | undefined;
  /** Judged in place of the folder as it is now. */
  commit?: string | undefined;
  mustPass: string[] | undefined;
  /** Set where an agent asks for the receipt, and not a person. What differs from the revision then counts as its work. */
  askedBy?: LiveRun;
}

/** A receipt for a folder as it is now, against a revision of it. It belongs to no run. */
export async function verifyWorkingTree(
  host: Host,
  { revision, commit, mustPass, askedBy, ...given }: Request,
): Promise<Receipt> {
  const trees = await openTrees(treesFolder(host, given.folder));
  const [now, history] = await Promise.all([
    snapshotUsersFolder(host, trees, given.folder, { onLeftOut: (names) => given.onProgress(leftOutNote(names)) }),
    historyOf(trees, given.folder, commit && revision),
  ]);
  const base = await treeAt(trees, given.folder, now, revision);
  const candidate = commit ? await treeAt(trees, given.folder, now, commit) : now;

  // In the cache, so that pruning clears up after a killed process.
  const cache = cacheFolder(host);
  mkdirSync(join(cache, 'scratch'), { recursive: true });
  const scratch = mkdtempSync(join(cache, 'scratch', 'verify-'));
  try {
    const verifier: Verifier = {
      ...given,
      sandbox: await withoutSecretFiles(host, given),
      trees,
      history,
      cache,
      scratch,
      env: host.env,
      vetDownloads: async (downloads) =>
        askedBy && (await import('./download-hosts.ts')).vetDownloads(askedBy, verifier, base, downloads),
    };
    return storable(await makeReceipt(verifier, { base, candidate, mustPass }), host.redact);
  } finally {
    await remove(scratch);
  }
}
