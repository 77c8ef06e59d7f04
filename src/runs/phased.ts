// What a person does to a phased task besides answering its gates. Executing the run afterwards is the shell's part.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Host } from '../config/host.ts';
import { reportsFolder } from '../config/state-folder.ts';
import { appendTo, findRun, refuseCancelled, refuseOwned } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import { isAtRest } from '../core/status.ts';
import { taskView } from '../views/phased.ts';
import { type PhasedInput, type TaskForm, taskForm } from '../workflows/phased/input.ts';
import { type Launch, taskSettings } from './launch.ts';
import { createNamed, pinBase } from './named.ts';
import { findProject } from './projects.ts';

/** Stores a task, queued, and gives its id. */
export async function createTask(host: Host, project: string, form: TaskForm, launch: Launch): Promise<string> {
  const { data, error } = taskForm.safeParse(form);
  if (error) throw new UsageError(z.prettifyError(error));
  const { pick, base, ...wishes } = data;
  const { folder } = findProject(host, project);
  const input: Omit<PhasedInput, 'branch'> = { ...wishes, folder, base: await pinBase(folder, base) };
  return createNamed(host, 'phased', input, await taskSettings(host, folder, launch, pick));
}

/** Has a stopped turn begin again with other words. The model sees nothing of the first attempt. */
export async function editPrevious(host: Host, id: string, text: string): Promise<void> {
  if (!text.trim()) throw new UsageError('The message is empty. To send the same again, retry instead.');
  const { entries } = await findRun(host.store, id);
  const { unfinished } = taskView(entries);
  await appendTo(host.store, id, (status) => {
    refuseCancelled(status);
    refuseOwned(status);
    if (status.created.workflow !== 'phased' || unfinished?.by !== 'model' || status.gate) {
      throw new UsageError('Only a message whose reply was stopped or has failed can be edited.');
    }
    return { type: 'edited', step: unfinished.step, text: host.redact(text.trim()) };
  });
}

/** Takes a finished task back to the choice of a next step. */
export async function reopenTask(host: Host, id: string): Promise<void> {
  await appendTo(host.store, id, (status) => {
    const { state, title } = status;
    if (!isAtRest(status)) throw new UsageError(`"${title}" is ${state}, and only a finished task can be reopened.`);
    return { type: 'message', text: '' };
  });
}

/** The files in a task's report folder. */
export function reportsOf(host: Host, id: string): { name: string; text: string }[] {
  const folder = reportsFolder(host, id);
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return files.map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8') }));
}
