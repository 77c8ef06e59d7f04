import { realpathSync, statSync } from 'node:fs';
import { pinsFor } from '../agent/guidance/pins.ts';
import type { Host } from '../config/host.ts';
import { createRun } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import type { Event, Pack } from '../core/events.ts';
import { storable } from '../core/secrets.ts';
import type { Settings } from '../execution/settings.ts';
import { oneLine } from '../views/wording.ts';
import type { TaskInput } from '../workflows/task/task.ts';
import { workflowNamed } from '../workflows/workflows.ts';

/** The real path of the folder that the user means. */
export function projectFolder(path = '.', advice = 'Check --path.'): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) throw new UsageError(`${path} ${stats ? 'is not a folder' : 'does not exist'}. ${advice}`);
  return realpathSync(path);
}

export interface NewRun {
  workflow: string;
  /** What the user asked for. Its start names the run. */
  text: string;
  input: object;
  settings: Settings;
  parent?: string | undefined;
  id?: string;
}

/** Stores a new run, queued, and gives its id. */
export async function enqueue(host: Host, { id, ...run }: NewRun): Promise<string> {
  return createRun(host.store, await creation(host, run), id);
}

/** Stores a run under an id that follows from its cause. Of all the processes that try, one gets `true`. */
export async function enqueueOnce(host: Host, id: string, run: NewRun): Promise<boolean> {
  return (await host.store.append(id, await creation(host, run), { head: 0 })) !== undefined;
}

async function creation(host: Host, { workflow, text, ...rest }: NewRun): Promise<Extract<Event, { type: 'created' }>> {
  const { version } = await workflowNamed(workflow);
  const pins = await pinsFor(host, (rest.input as { folder?: string }).folder);
  const title = oneLine(host.redact(text), 80);
  const pack = workflow === 'ticket' ? await sentAlong(host, rest.input as TaskInput) : undefined;
  const input = workflow === 'ticket' ? await withBranch(rest.input as TaskInput) : rest.input;
  return storable({ type: 'created', workflow, version, title, pins, pack, ...rest, input }, host.redact);
}

const withBranch = async (input: TaskInput): Promise<TaskInput> => ({
  ...input,
  checkedOut: await (await import('../git/revision.ts')).branchOf(input.folder),
});

async function sentAlong(host: Host, { folder }: TaskInput): Promise<Pack | undefined> {
  return host.store.sharing && (await import('../workspace/shared-trees.ts')).sendFolder(host, folder);
}
