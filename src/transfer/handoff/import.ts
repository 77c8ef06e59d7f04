import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keepVersion, withVersions } from '../../agent/guidance/memory.ts';
import { guidanceOf, reviseGuidance } from '../../agent/guidance/record.ts';
import type { Host } from '../../config/host.ts';
import { reportsFolder, runFolder, scratchFolder, treesFolder } from '../../config/state-folder.ts';
import type { Entry, Event } from '../../core/events.ts';
import { newRunId } from '../../core/hash.ts';
import { storable } from '../../core/secrets.ts';
import type { Settings } from '../../execution/settings.ts';
import { line } from '../../git/git.ts';
import { addPack, beyond, describeObjects, packOf, withObjectsOf } from '../../git/packs.ts';
import { commitOf } from '../../git/revision.ts';
import { inTrees, openTrees, type Trees } from '../../git/trees.ts';
import { addWorktree, forgetWorktree, gitDirOf } from '../../git/worktree.ts';
import { type Launch, taskSettings } from '../../runs/launch.ts';
import { namesIn, newBranch } from '../../runs/named.ts';
import { remove } from '../../verify/site.ts';
import type { Preview } from '../../views/handoff-preview.ts';
import { isVouching } from '../../workflows/phased/reports.ts';
import { withSuffix } from '../../workflows/task/name.ts';
import { buildWorkspace, dropWorkspace } from '../../workspace/project.ts';
import { type Named, worktreeOf } from '../../workspace/worktree.ts';
import { blobIn, type CarriedTask, type Handoff, refused } from './format.ts';
import { checkCode, checking, checkJournal, checkVersions, creationOf, memoryBlobs, taskBlobs } from './incoming.ts';
import { openSteps } from './journal.ts';

/** Checks all of the file, and changes nothing. */
export const previewHandoff = (host: Host, folder: string, handoff: Handoff): Promise<Preview> =>
  withChecked(host, folder, handoff, async (preview) => preview);

/** Restores each task, paused, in a new worktree. No model, check or hook runs. */
export function importHandoff(host: Host, folder: string, handoff: Handoff, launch: Launch): Promise<Preview> {
  return withChecked(host, folder, handoff, async (preview, joint) => {
    const lacking = preview.tasks.find(({ lacksBase }) => lacksBase);
    if (lacking) throw refused(`"${lacking.name}" began at commit ${lacking.base}, so fetch that into ${folder} first`);
    const settings = handoff.tasks.length > 0 ? await taskSettings(host, folder, launch) : undefined;
    const arrivals = handoff.tasks.map((task, n): Arrival => {
      const name = preview.tasks[n]?.as as string;
      return { task, id: newRunId(), named: { ...creationOf(task).input, folder, name, branch: newBranch(name) } };
    });
    try {
      for (const arrival of arrivals) await restoreFiles(host, handoff, arrival, joint);
      for (const content of memoryBlobs(handoff)) await keepVersion(host, content);
      const journals = arrivals.flatMap((arrival) => journalOf(arrival, handoff.project, settings as Settings));
      await host.store.adopt(storable(journals, host.redact));
    } catch (error) {
      for (const { id, named } of arrivals) {
        await forgetWorktree(worktreeOf(host, id, named));
        dropWorkspace(host, id);
        await remove(runFolder(host, id));
      }
      throw error;
    }
    await listVersions(host, folder, handoff.memory);
    return { ...preview, tasks: preview.tasks.map((task, n) => ({ ...task, id: arrivals[n]?.id })) };
  });
}

async function withChecked<T>(
  host: Host,
  folder: string,
  handoff: Handoff,
  use: (preview: Preview, joint: Trees) => Promise<T>,
): Promise<T> {
  await checking('its memory', () => [checkVersions(handoff), memoryBlobs(handoff)]);
  const known = guidanceOf(host, folder);
  const { current, versions } = handoff.memory;
  const unknown = versions.filter(({ id }) => !known.versions.some((each) => each.id === id)).length;
  const memory = { versions: versions.length, unknown, becomesCurrent: Boolean(current && !known.memory) };
  const taken = await namesIn(host, folder);

  return withObjectsOf([{ gitDir: await gitDirOf(folder) }], scratchFolder(host), async (joint) => {
    const tasks: Preview['tasks'] = [];
    for (const task of handoff.tasks) {
      const { name, base } = creationOf(task).input;
      const lacksBase = (await commitOf(folder, base.commit)) !== base.commit;
      await checking(`"${name}"`, async () => {
        await checkJournal(handoff, task);
        if (!lacksBase) await checkCode(joint, handoff, task);
      });
      const stop = task.entries.findLast((entry) => entry.type === 'stopped');
      const atGate = stop?.state === 'waiting' ? stop.reason : undefined;
      const waitsFor = openSteps(task.entries).length > 0 ? 'A step was stopped before its end.' : atGate;
      tasks.push({ name, as: takeName(name, taken), waitsFor, base: base.commit, lacksBase, checks: task.checks });
    }
    return use({ project: handoff.project, created: handoff.created, tasks, memory }, joint);
  });
}

function takeName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let n = 1; taken.has(name.toLowerCase()); n++) name = withSuffix(wanted, `-import-${n}`);
  taken.add(name.toLowerCase());
  return name;
}

interface Arrival {
  task: CarriedTask;
  id: string;
  named: Named;
}

async function restoreFiles(host: Host, handoff: Handoff, { task, id, named }: Arrival, joint: Trees): Promise<void> {
  const { folder, base } = named;
  const own = await openTrees(treesFolder(host, folder));
  const baseTree = line(await inTrees(joint, ['rev-parse', `${base.commit}^{tree}`]));
  const hasBase = (await describeObjects(own, [baseTree]))[0]?.type === 'tree';
  await addPack(own, await packOf(joint, [task.tree, ...task.trees, hasBase ? `^${baseTree}` : baseTree]));
  if (task.head !== base.commit) {
    await addPack({ gitDir: await gitDirOf(folder) }, await packOf(joint, beyond(base.commit, [task.head])));
  }
  await buildWorkspace(host, id, own, task.tree, () => addWorktree(worktreeOf(host, id, named), task.head));

  for (const content of taskBlobs(handoff, task)) await host.store.putBlob(content);
  mkdirSync(reportsFolder(host, id));
  for (const [name, blob] of Object.entries(task.reports)) {
    if (isVouching(name)) continue;
    writeFileSync(join(reportsFolder(host, id), name), blobIn(handoff, blob));
  }
}

/** The sender's journal, with this machine's settings in place of theirs. */
function journalOf({ task, id, named }: Arrival, from: string, settings: Settings): Entry[] {
  const text = `Imported from a handoff of ${from}. The approvals and receipts above were made on another machine.`;
  const arrival: Event[] = [
    { type: 'checkpoint', tree: task.tree },
    { type: 'imported', from },
    { type: 'notice', text },
  ];
  const at = new Date().toISOString();
  return [...task.entries, ...arrival].map((event, n): Entry => {
    const entry = { at, ...event, run: id, seq: n + 1 };
    if (entry.type === 'created') return { ...entry, title: named.name, input: named, settings };
    return entry.type === 'configured' ? { ...entry, settings } : entry;
  });
}

/** A project's own memory stays current. */
async function listVersions(host: Host, folder: string, { current, versions }: Handoff['memory']): Promise<void> {
  const incoming = versions.map(({ id, at, summary }) => ({ id, at, summary, origin: 'handoff' as const }));
  if (incoming.length === 0) return;
  await reviseGuidance(host, folder, (now) => ({
    memory: now.memory ?? current,
    versions: withVersions(now.versions, incoming),
  }));
}
