// Receipts for the user's own folder, which is only read.
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { cacheFolder, scratchFolder, treesFolder } from '../config/state-folder.ts';
import { allEnded } from '../core/all-ended.ts';
import { UsageError } from '../core/errors.ts';
import { storable } from '../core/secrets.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { historyOf } from '../git/history.ts';
import { treeAt } from '../git/revision.ts';
import { openTrees, type Trees } from '../git/trees.ts';
import { isWithin } from '../sandbox/paths.ts';
import type { Receipt } from '../verify/receipt.ts';
import type { Verifier } from '../verify/verifier.ts';
import { leftOutNote, snapshotUsersFolder, withoutSecretFiles } from './secret-files.ts';

/** An agent may be opened in any folder, and Belay must not quietly copy one full of downloads. */
export const MOST_GIGABYTES = 1;

interface Terms extends Pick<Verifier, 'folder' | 'sandbox' | 'settings' | 'signal' | 'onProgress'> {
  mustPass?: string[] | undefined;
  /** The config's `secretFiles`, where the config as it is now must have no say. */
  secretFiles?: readonly string[] | undefined;
  /**
   * Set where the change is not the user's own, so that its installs are guarded. It is the run whose agent made it, or
   * else says that it comes from a pull request.
   */
  askedBy?: LiveRun | 'pull-request' | undefined;
}

export interface Comparison extends Terms {
  base: string;
  candidate: string;
  /** The commit whose history the checks see. Default: HEAD. */
  historyAt?: string | undefined;
}

interface Request extends Terms {
  /** Default: HEAD. */
  revision: string | undefined;
  /** Judged in place of the folder as it is now. */
  commit?: string | undefined;
}

export const treesOfFolder = (host: Host, folder: string): Promise<Trees> => openTrees(treesFolder(host, folder));

/** The tree of a folder in which an agent works, as a base or a candidate. */
export async function snapshotForReceipt(host: Host, folder: string, globs: readonly string[] = []): Promise<string> {
  if (isWithin(folder, realpathSync(homedir()))) throw new UsageError('Belay does not snapshot your home folder.');
  return snapshotUsersFolder(host, await treesOfFolder(host, folder), folder, { globs, gigabytes: MOST_GIGABYTES });
}

/** A receipt for a folder as it is now, against a revision of it. It belongs to no run. */
export async function verifyWorkingTree(host: Host, { revision, commit, ...terms }: Request): Promise<Receipt> {
  const { folder, secretFiles: globs, onProgress } = terms;
  const trees = await treesOfFolder(host, folder);
  const onLeftOut = (names: string[]): void => onProgress(leftOutNote(names));
  const [now, receiptFor] = await allEnded([
    snapshotUsersFolder(host, trees, folder, { globs, onLeftOut }),
    prepareReceipt(host, trees, { ...terms, historyAt: commit && revision }),
  ]);
  const base = await treeAt(trees, folder, now, revision);
  return receiptFor(base, commit ? await treeAt(trees, folder, now, commit) : now);
}

/** A receipt for one of a folder's trees against another. */
export async function verifyTrees(host: Host, { base, candidate, ...terms }: Comparison): Promise<Receipt> {
  const receiptFor = await prepareReceipt(host, await treesOfFolder(host, terms.folder), terms);
  return receiptFor(base, candidate);
}

/** Does all that can be done before the trees are known, and gives a function that does the rest. */
async function prepareReceipt(
  host: Host,
  trees: Trees,
  { historyAt, mustPass, secretFiles, askedBy, ...given }: Omit<Comparison, 'base' | 'candidate'>,
): Promise<(base: string, candidate: string) => Promise<Receipt>> {
  const [{ makeReceipt }, { remove }, history, sandbox] = await Promise.all([
    import('../verify/verify.ts'),
    import('../verify/site.ts'),
    historyOf(trees, given.folder, historyAt),
    withoutSecretFiles(host, { ...given, secretFiles }),
  ]);
  return async (base, candidate) => {
    mkdirSync(scratchFolder(host), { recursive: true });
    const scratch = mkdtempSync(join(scratchFolder(host), 'verify-'));
    try {
      const verifier: Verifier = {
        ...given,
        sandbox,
        trees,
        history,
        cache: cacheFolder(host),
        scratch,
        env: host.env,
        async vetDownloads(downloads) {
          if (!askedBy) return undefined;
          const { vetDownloads } = await import('./download-hosts.ts');
          return vetDownloads(askedBy === 'pull-request' ? { host } : askedBy, verifier, base, downloads);
        },
      };
      return storable(await makeReceipt(verifier, { base, candidate, mustPass }), host.redact);
    } finally {
      await remove(scratch);
    }
  };
}
