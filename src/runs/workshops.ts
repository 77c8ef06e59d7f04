import type { Host } from '../config/host.ts';
import { stateFolder } from '../config/state-folder.ts';
import type { WorkshopInput } from '../workflows/workshop/workshop.ts';
import { enqueue } from './create.ts';
import { type Launch, type ModelPick, taskSettings } from './launch.ts';
/** Stores a workshop, queued, and gives its id. */
export async function createWorkshop(
  host: Host,
  wish: Pick<WorkshopInput, 'text' | 'agent'>,
  launch: Launch,
  pick?: ModelPick,
): Promise<string> {
  const input = { ...wish, folder: stateFolder(host), repository: host.places.agentsRepo };
  const settings = await taskSettings(host, input.folder, launch, pick);
  const text = input.agent ? `Edit ${input.agent.name}` : `New agent: ${input.text}`;
  return enqueue(host, { workflow: 'workshop', text, input, settings });
}
