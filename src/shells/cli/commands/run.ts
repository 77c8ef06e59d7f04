import { homedir } from 'node:os';
import { type Config, loadConfig } from '../../../config/config.ts';
import { repoIn } from '../../../config/delivery-settings.ts';
import { projectFolder } from '../../../config/folders.ts';
import { type Host, openHost } from '../../../config/host.ts';
import { projectRootOf } from '../../../config/project-root.ts';
import { UsageError } from '../../../core/errors.ts';
import { distinctRoutes, type Settings } from '../../../execution/settings.ts';
import { placeOf } from '../../../git/place.ts';
import { enqueue } from '../../../runs/create.ts';
import { checkBackends, checkSandbox, newTaskSettings, usersConfig } from '../../../runs/launch.ts';
import { realPathOf } from '../../../sandbox/paths.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { pickAtTerminal } from '../../../stdio/pick.ts';
import { note, stderr, toned } from '../../../stdio/screen.ts';
import { type DeliveryInput, deliveryInput } from '../../../workflows/delivery/input.ts';
import type { TaskInput } from '../../../workflows/task/task.ts';
import { follow, standBy } from '../follow.ts';

export async function run(flags: Flags, words: string[]): Promise<number> {
  const task = words.join(' ');
  if (!task.trim()) throw new UsageError('The task is empty. Say what should be done.');
  if (flags.repo) return runOnRepository(flags, flags.repo, task);
  const input = { task, folder: await taskFolder(flags), mustPass: flags.mustPass ?? [] };
  const host = await openHost(flags);
  return startTask(host, flags, input, loadConfig(host.places, input.folder, note));
}

/** The folder that was named, or else the project that the user stands in. */
async function taskFolder({ path }: Flags): Promise<string> {
  const folder = projectFolder(path);
  const place = path === undefined ? await placeOf(folder) : undefined;
  // A home that is kept in git is no project.
  return place && place.root !== realPathOf(homedir()) ? projectRootOf(folder, place.root) : folder;
}

async function runOnRepository(flags: Flags, name: string, task: string): Promise<number> {
  const host = await openHost(flags);
  const config = usersConfig(host, note);
  const repo = repoIn(config, name);
  if (!flags.queue) await (await import('../../../services/github/client.ts')).openGitHub(host);
  const input = deliveryInput(host, repo, task, flags.mustPass);
  return startTask(host, flags, input, { ...config, verify: repo.verify });
}

export async function startTask(
  host: Host,
  flags: Flags,
  input: TaskInput | DeliveryInput,
  config: Config,
): Promise<number> {
  const settings = await ticketSettings(host, flags, config);
  const [workflow, place] = 'repository' in input ? ['delivery', input.repository] : ['ticket', input.folder];
  const id = await enqueue(host, { workflow, text: input.task, input, settings });
  if (flags.queue) return standBy(host, flags, id);
  introduce(id, place, settings);
  return follow(host, flags, id);
}

/** Unless the run is only queued, its sandbox and models are known to work. */
export async function ticketSettings(host: Host, flags: Flags, config: Config): Promise<Settings> {
  const settings = await newTaskSettings(host, config, { flags, note, pick: pickAtTerminal() });
  if (flags.queue) return settings;
  await checkSandbox(host, settings);
  if (!flags.skipHealthCheck) await checkBackends(host, settings, note);
  return settings;
}

export function introduce(id: string, place: string, settings: Settings): void {
  const models = distinctRoutes(settings).map(({ backend, model }) =>
    backend === 'scripted' ? backend : `${backend}/${model}`,
  );
  stderr.print(toned('strong', `Run ${id}`), ` on ${place}`);
  stderr.print(toned('faint', `model: ${models.join(', ')}; sandbox: ${settings.sandbox.name}`));
}
