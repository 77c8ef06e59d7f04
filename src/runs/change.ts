import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Host } from '../config/host.ts';
import { runFolder, treesFolder } from '../config/state-folder.ts';
import { UsageError } from '../core/errors.ts';
import type { Found } from '../core/find.ts';
import type { Status } from '../core/status.ts';
import { patchFor } from '../git/diff.ts';
import { openTrees, type Trees } from '../git/trees.ts';
import type { TaskInput, TaskResult } from '../workflows/task/task.ts';
import { declarationOfWorkflow, IN_A_PROGRAM } from '../workflows/workflows.ts';
import { hasMovedOn, packsIn, receivePacks } from '../workspace/shared-trees.ts';

interface TreeChange {
  trees: Trees;
  from: string;
  to: string;
}

/** A task's trees. Where another machine made them, they and the patch file are first fetched from the store. */
export async function treesOf(host: Host, { id, created, result }: Status): Promise<Trees> {
  const { folder } = created.input as TaskInput;
  const gitDir = treesFolder(host, folder);
  const packs = host.store.sharing ? packsIn(await host.store.read(id)) : [];
  if (packs.length === 0) return { gitDir };
  const trees = await openTrees(gitDir);
  await receivePacks(host.store, trees, packs);

  const { patch } = (result ?? {}) as TaskResult;
  const file = patch && join(runFolder(host, id), patch.file);
  if (file && !existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    const draft = `${file}.${randomUUID()}`;
    writeFileSync(draft, await patchFor(folder, trees, patch.from, patch.to), { flush: true });
    renameSync(draft, file);
  }
  return trees;
}

/** What a task has changed: the patch that it rests with, or else its work so far. */
export async function changeOf(host: Host, { entries, status }: Found): Promise<TreeChange | undefined> {
  const { workflow } = status.created;
  const worksIn = workflow.startsWith(IN_A_PROGRAM) ? 'folder' : declarationOfWorkflow(workflow).worksIn;
  if (worksIn === 'folder')
    throw new UsageError(`Run ${status.id} works in your folder itself, and has no patch. Use \`git diff\`.`);
  if (worksIn === 'nothing') throw new UsageError(`Run ${status.id} changes no project, and has no patch.`);
  const trees = await treesOf(host, status);
  const patch = (status.result as TaskResult | undefined)?.patch;
  if (patch) return { trees, ...patch };

  let base: string | undefined;
  let landed: string | undefined;
  let checkpoint: string | undefined;
  for (const entry of entries) {
    if (entry.type === 'step-finished' && entry.step === 'snapshot#1') base = entry.result as string;
    if (entry.type === 'checkpoint') checkpoint = entry.tree;
    const result = entry.type === 'stopped' ? (entry.result as TaskResult | undefined) : undefined;
    if (result?.applied) landed = result.patch?.to;
  }
  if (!base) return undefined;
  const { currentTree } = await import('../workspace/project.ts');
  const current = hasMovedOn(host, status.id, entries) ? undefined : await currentTree(host, status.id, trees, base);
  return { trees, from: landed ?? base, to: current ?? checkpoint ?? base };
}
