import type { Host } from '../config/host.ts';
import type { TaskInput } from '../workflows/task/task.ts';
import { enqueue } from './create.ts';
import { checkBackends, checkSandbox, type Launch, type ModelPick, taskSettings } from './launch.ts';
import { findProject } from './projects.ts';

/** Stores what `belay run` would in a project's folder, queued, and gives its id. Its sandbox and models are known to work. */
export async function createTicket(
  host: Host,
  project: string,
  { task, pick }: { task: string; pick?: ModelPick | undefined },
  launch: Launch,
): Promise<string> {
  const { folder } = findProject(host, project);
  const settings = await taskSettings(host, folder, launch, pick);
  await checkSandbox(host, settings);
  if (!launch.flags.skipHealthCheck) await checkBackends(host, settings, launch.note);
  const input: TaskInput = { task, folder, mustPass: [] };
  return enqueue(host, { workflow: 'ticket', text: task, input, settings });
}
