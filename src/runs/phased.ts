// Beginning a phased task, and reading its reports.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { namesIn } from '../config/folders.ts';
import type { Host } from '../config/host.ts';
import { reportsFolder } from '../config/state-folder.ts';
import { codeOf, UsageError } from '../core/errors.ts';
import { pinBase } from '../git/revision.ts';
import { type PhasedInput, type TaskForm, taskForm } from '../workflows/phased/input.ts';
import { nameFor } from '../workflows/task/name.ts';
import { type Launch, taskSettings } from './launch.ts';
import { createNamed, freeName } from './named.ts';
import { findProject } from './projects.ts';

/** Stores a task, queued, and gives its id. */
export async function createTask(host: Host, project: string, form: TaskForm, launch: Launch): Promise<string> {
  const { data, error } = taskForm.safeParse(form);
  if (error) throw new UsageError(z.prettifyError(error));
  const { pick, base, ...wishes } = data;
  const { folder } = findProject(host, project);
  const name = data.name ?? (await freeName(host, folder, nameFor(data.task)));
  const input: Omit<PhasedInput, 'branch'> = { ...wishes, name, folder, base: await pinBase(folder, base) };
  return createNamed(host, 'phased', input, await taskSettings(host, folder, launch, pick));
}

/** The files in a task's report folder. A running task may take one away at any moment. */
export function reportsOf(host: Host, id: string): { name: string; text: string }[] {
  const folder = reportsFolder(host, id);
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    try {
      return statSync(path).isFile() ? { name, text: readFileSync(path, 'utf8') } : [];
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return [];
      throw error;
    }
  });
}
