// Beginning a phased task, and reading its reports.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Host } from '../config/host.ts';
import { reportsFolder } from '../config/state-folder.ts';
import { UsageError } from '../core/errors.ts';
import { pinBase } from '../git/revision.ts';
import { type PhasedInput, type TaskForm, taskForm } from '../workflows/phased/input.ts';
import { type Launch, taskSettings } from './launch.ts';
import { createNamed } from './named.ts';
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

/** The files in a task's report folder. */
export function reportsOf(host: Host, id: string): { name: string; text: string }[] {
  const folder = reportsFolder(host, id);
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return files.map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8') }));
}
