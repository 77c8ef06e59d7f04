// Git LFS objects, fetched with the server's batch API. So git-lfs need not be installed, and no filter ever runs.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { allEnded } from '../core/all-ended.ts';
import { messageOf, Outage } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import type { Remote } from './clone.ts';
import { bytesOfNames, GitError, items, lines } from './git.ts';
import { describeObjects, withObjectsOf } from './packs.ts';
import { LFS_POINTER } from './revision.ts';
import { inTrees, listTree, readFiles, storeFile, type Trees } from './trees.ts';

const MAX_POINTER_BYTES = 1024;
const MAX_GIGABYTES = 2;
const BATCH = 100;
const AT_ONCE = 4;
const REQUEST_LIMIT_MS = 10 * 60_000;
const MEDIA_TYPE = 'application/vnd.git-lfs+json';

export interface Pointer {
  path: string;
  /** The SHA-256 of the content. */
  oid: string;
  size: number;
}

interface Offer {
  oid: string;
  actions?: { download?: { href: string; header?: Record<string, string> } };
  error?: { message: string };
}

/** The files of a commit that git-lfs would replace in a checkout. */
export async function pointersIn(trees: Trees, commit: string): Promise<Pointer[]> {
  const files = await listTree(trees, commit);
  const rules = [...files].filter(([path]) => /(^|\/)\.gitattributes$/.test(path)).map(([, { id }]) => id);
  if (![...(await readFiles(trees, rules)).values()].some((text) => text.includes('filter=lfs'))) return [];

  const paths = await filteredAmong(trees, commit, [...files.keys()]);
  const idOf = (path: string): string => files.get(path)?.id ?? '';
  const small = (await describeObjects(trees, paths.map(idOf))).filter(({ size }) => size < MAX_POINTER_BYTES);
  const texts = await readFiles(
    trees,
    small.map(({ id }) => id),
  );
  return paths.flatMap((path) => {
    const text = String(texts.get(idOf(path)));
    const [oid, size] = [LFS_POINTER.exec(text)?.[1], /^size (\d+)/m.exec(text)?.[1]];
    return oid && size ? { path, oid, size: Number(size) } : [];
  });
}

function filteredAmong(trees: Trees, commit: string, paths: readonly string[]): Promise<string[]> {
  return withObjectsOf([trees], trees.gitDir, async (joint) => {
    rmSync(join(joint.gitDir, 'info', 'attributes')); // They would outrank the project's own.
    await inTrees(joint, ['read-tree', commit]);
    const input = bytesOfNames(paths.map((path) => `${path}\0`).join(''));
    const answers = items(await inTrees(joint, ['check-attr', '--cached', '-z', '--stdin', 'filter'], { input }));
    return paths.filter((_, at) => answers[3 * at + 2] === 'lfs');
  });
}

/** Stores the content of these pointers, and gives git's id for each oid. A ref keeps each from being downloaded twice. */
export async function fetchContents(
  remote: Remote,
  trees: Trees,
  pointers: readonly Pointer[],
): Promise<Map<string, string>> {
  if (pointers.length === 0) return new Map();
  const refs = await inTrees(trees, ['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/lfs']);
  const ids = new Map(lines(refs).map((ref) => ref.split(' ') as [string, string]));
  const missing = [...new Map(pointers.filter(({ oid }) => !ids.has(oid)).map((each) => [each.oid, each])).values()];
  if (missing.reduce((sum, { size }) => sum + size, 0) > MAX_GIGABYTES * 1e9) {
    throw new GitError(`The Git LFS files of ${remote.name} come to over ${MAX_GIGABYTES} GB.`);
  }
  while (missing.length > 0) {
    const batch = missing.splice(0, BATCH);
    const offers = await offersFor(remote, batch);
    async function keep(pointer: Pointer): Promise<void> {
      const id = await storeFile(trees, await download(pointer, offers));
      await inTrees(trees, ['update-ref', `refs/lfs/${pointer.oid}`, id]);
      ids.set(pointer.oid, id);
    }
    while (batch.length > 0) await allEnded(batch.splice(0, AT_ONCE).map(keep));
  }
  return ids;
}

async function offersFor({ name, url, authorization }: Remote, pointers: readonly Pointer[]): Promise<Offer[]> {
  const what = `the Git LFS files of ${name}, such as ${pointers[0]?.path}`;
  if (!/^https?:/i.test(url)) throw new GitError(`Cannot fetch ${what}: Belay does that only over HTTP.`);
  const objects = pointers.map(({ oid, size }) => ({ oid, size }));
  const answer = await request(what, `${url.replace(/(\.git)?\/?$/, '.git')}/info/lfs/objects/batch`, {
    method: 'POST',
    headers: { accept: MEDIA_TYPE, 'content-type': MEDIA_TYPE, ...(authorization && { authorization }) },
    body: JSON.stringify({ operation: 'download', transfers: ['basic'], objects }),
  });
  try {
    return [...JSON.parse(String(answer)).objects];
  } catch {
    throw new GitError(`Cannot fetch ${what}: the answer is not that of an LFS server.`);
  }
}

async function download({ path, oid }: Pointer, offers: readonly Offer[]): Promise<Buffer> {
  const what = `the Git LFS file ${path}`;
  const { actions, error } = offers.find((offer) => offer.oid === oid) ?? {};
  if (!actions?.download) throw new GitError(`Cannot fetch ${what}: ${error?.message ?? 'the server lacks it'}.`);
  const content = await request(what, actions.download.href, { headers: actions.download.header ?? {} });
  if (hashOf(content) !== oid) throw new GitError(`Cannot fetch ${what}: the server sent other content.`);
  return content;
}

async function request(what: string, url: string, options: RequestInit): Promise<Buffer> {
  function unavailable(error: unknown): never {
    throw new Outage(`Cannot fetch ${what}: ${messageOf(error)}`);
  }
  const answer = await fetch(url, { ...options, signal: AbortSignal.timeout(REQUEST_LIMIT_MS) }).catch(unavailable);
  const body = Buffer.from(await answer.arrayBuffer().catch(unavailable));
  if (answer.ok) return body;
  const Failure = answer.status === 429 || answer.status >= 500 ? Outage : GitError;
  throw new Failure(`Cannot fetch ${what}: the server answered ${answer.status}.`);
}
