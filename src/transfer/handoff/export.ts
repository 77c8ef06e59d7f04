import { basename } from 'node:path';
import { credentialsOf } from '../../agent/agent-cli.ts';
import { encodeMemory, readMemory } from '../../agent/guidance/memory.ts';
import { guidanceOf } from '../../agent/guidance/record.ts';
import type { Host } from '../../config/host.ts';
import { scratchFolder, treesFolder } from '../../config/state-folder.ts';
import { UsageError } from '../../core/errors.ts';
import { type Found, findRun } from '../../core/find.ts';
import { hashOf } from '../../core/hash.ts';
import { redactedThroughout } from '../../core/redacted.ts';
import { type Redact, redactor } from '../../core/secrets.ts';
import { type Settings, settingsIn } from '../../execution/settings.ts';
import { beyond, describeObjects, linkLeaving, objectsIn, packOf, withObjectsOf } from '../../git/packs.ts';
import { openTrees, readFiles, type Trees } from '../../git/trees.ts';
import { gitDirOf, tipOf } from '../../git/worktree.ts';
import { namedIn } from '../../runs/named.ts';
import { reportsOf } from '../../runs/phased.ts';
import { isVouching } from '../../workflows/phased/reports.ts';
import { currentTree } from '../../workspace/project.ts';
import { type Named, worktreeOf } from '../../workspace/worktree.ts';
import { noteSecretFiles } from '../../workspace/worktree-secrets.ts';
import { type CarriedTask, type Handoff, MAX_TASKS, stringsIn, writeHandoff } from './format.ts';
import { objectId, sha256 } from './journal.ts';
import { Outgoing, portable } from './outgoing.ts';
import { upToSafePoint } from './take-up.ts';

/** The text of a handoff file with a project's memory and these of its tasks. It only reads them. */
export async function exportHandoff(host: Host, folder: string, ids: readonly string[]): Promise<string> {
  if (ids.length > MAX_TASKS)
    throw new UsageError(`A handoff file holds ${MAX_TASKS} tasks at most, not ${ids.length}.`);
  const outgoing = new Outgoing(host, folder);
  const memory = await carryMemory(host, folder, outgoing);
  const tasks = new Map<string, CarriedTask>();
  for (const id of ids) {
    const found = await findRun(host.store, id);
    tasks.set(found.status.id, await carryTask(host, folder, found, outgoing));
  }
  const created = new Date().toISOString();
  return writeHandoff({
    created,
    project: basename(folder),
    memory,
    tasks: [...tasks.values()],
    blobs: outgoing.blobs,
  });
}

async function carryMemory(host: Host, folder: string, outgoing: Outgoing): Promise<Handoff['memory']> {
  const { memory: current, versions: listed } = guidanceOf(host, folder);
  const versions: Handoff['memory']['versions'] = [];
  for (const each of listed) {
    const clean = redactedThroughout(await readMemory(host, each.id), outgoing.text);
    const id = hashOf(encodeMemory(clean));
    outgoing.renamed.set(each.id, id);
    const sources = clean.sources.map((file) => ({
      ...file,
      content: outgoing.blob(Buffer.from(file.content), { exact: true }),
    }));
    versions.push({ ...each, ...clean, id, summary: outgoing.text(each.summary), sources });
  }
  return { current: current && outgoing.renamed.get(current), versions };
}

async function carryTask(host: Host, folder: string, found: Found, outgoing: Outgoing): Promise<CarriedTask> {
  const { status } = found;
  const named = namedIn(status);
  if (named?.folder !== folder) throw new UsageError(`Run ${status.id} is not a named task of ${folder}.`);
  if (status.owner) throw cannotExport(named, 'it is running. Stop it first');
  if (status.state === 'cancelled') throw cannotExport(named, 'it was cancelled');
  if (!found.entries.some(({ type }) => type === 'step-finished')) {
    throw cannotExport(named, 'it has no worktree yet. Resume it first');
  }
  const entries = upToSafePoint(found.entries, status.usage);
  for (const name of stringsIn(entries, sha256, 'blob')) {
    outgoing.renamed.set(name, outgoing.blob((await host.store.getBlob(name)) ?? new Uint8Array()));
  }
  const { pack, ...ids } = await carryCode(host, named, found);
  const reports = reportsOf(host, status.id)
    .filter(({ name }) => !isVouching(name))
    .map(({ name, text }) => [name, outgoing.blob(Buffer.from(text))]);
  return {
    ...ids,
    pack: outgoing.blob(pack, { exact: true }),
    entries: redactedThroughout(portable(entries), outgoing.text),
    reports: Object.fromEntries(reports),
    checks: (settingsIn(entries).verify.commands ?? []).map(outgoing.text),
  };
}

const cannotExport = ({ name }: Named, why: string): UsageError =>
  new UsageError(`"${name}" cannot be exported: ${why}.`);

type Code = Pick<CarriedTask, 'head' | 'tree' | 'trees'> & { pack: Buffer };

async function carryCode(host: Host, named: Named, { entries, status: { id } }: Found): Promise<Code> {
  const own = await openTrees(treesFolder(host, named.folder));
  const head = await tipOf(worktreeOf(host, id, named));
  if (!head) throw cannotExport(named, `its branch ${named.branch} is gone`);
  const start = entries.find((entry) => entry.type === 'step-finished')?.result as string;
  const checkpoint = entries.findLast((entry) => entry.type === 'checkpoint')?.tree;
  await noteSecretFiles(host, id, entries, own, start);
  const tree = (await currentTree(host, id, own, start)) ?? checkpoint ?? start;
  const settings = entries.flatMap((entry) => ('settings' in entry ? [entry.settings as Settings] : []));
  const redactLogins = redactor(credentialsOf(host, settings));
  const redact: Redact = (text) => redactLogins(host.redact(text));
  const mentioned = (await describeObjects(own, stringsIn(entries, objectId))).filter(({ type }) => type === 'tree');

  return withObjectsOf([own, { gitDir: await gitDirOf(named.folder) }], scratchFolder(host), async (joint) => {
    const { commit } = named.base;
    const leak = await secretIn(joint, beyond(commit, [head, tree, start]), redact);
    if (leak) throw cannotExport(named, `${leak} holds a secret. Take that out of the worktree and of its commits`);
    const link = await linkLeaving(joint, commit, tree);
    if (link) throw cannotExport(named, `the link ${link} leads out of the worktree`);

    // An earlier state with a secret in it stays behind.
    const trees: string[] = [];
    for (const { id } of mentioned) if (!(await secretIn(joint, beyond(commit, [id]), redact))) trees.push(id);
    return { head, tree, trees, pack: await packOf(joint, beyond(commit, [head, tree, ...trees])) };
  });
}

/** Where a known secret is among some objects. One cannot be redacted there without changing the commits' ids. */
async function secretIn(joint: Trees, revisions: string[], redact: Redact): Promise<string | undefined> {
  const objects = (await objectsIn(joint, revisions)).filter(({ type }) => type !== 'tree');
  const contents = await readFiles(
    joint,
    objects.map(({ id }) => id),
  );
  const found = objects.find(({ id }) => redact(String(contents.get(id))) !== String(contents.get(id)));
  return found && (found.path || `the message of commit ${found.id.slice(0, 10)}`);
}
