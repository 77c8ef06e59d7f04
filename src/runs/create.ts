// The one way in which a run comes to be.
import { pinsFor } from '../agent/guidance/pins.ts';
import type { Host } from '../config/host.ts';
import { oneLine } from '../core/clip.ts';
import { createRun } from '../core/control.ts';
import type { Event } from '../core/events.ts';
import { storable } from '../core/secrets.ts';
import type { Settings } from '../execution/settings.ts';
import { declarationOfWorkflow, IN_A_PROGRAM } from '../workflows/workflows.ts';

export interface NewRun {
  workflow: string;
  /** What the user asked for. Its start names the run. */
  text: string;
  input: object;
  settings: Settings;
  parent?: string | undefined;
  /** The id that it should have, unless that is taken. */
  id?: string | undefined;
  /** What was chosen for the user, where they can be told only through the run. */
  notices?: string[];
}

const TITLE_LENGTH = 80;

/** Stores a new run, queued, and gives its id. */
export async function enqueue(host: Host, { id: wanted, notices = [], ...run }: NewRun): Promise<string> {
  const id = await createRun(host.store, await creation(host, run), wanted);
  for (const text of notices) await host.store.append(id, { type: 'notice', text: host.redact(text) });
  return id;
}

/** Stores a run under an id that follows from its cause. Of all the processes that try, one gets `true`. */
export async function enqueueOnce(host: Host, id: string, run: NewRun): Promise<boolean> {
  return (await host.store.append(id, await creation(host, run), { head: 0 })) !== undefined;
}

type Creation = Extract<Event, { type: 'created' }>;

async function creation(host: Host, { text, ...run }: NewRun): Promise<Creation> {
  const title = oneLine(host.redact(text), TITLE_LENGTH);
  // A program has its own roles, and its workflows have no versions.
  const particulars = run.workflow.startsWith(IN_A_PROGRAM) ? { version: 1 } : await particularsOf(host, run);
  return storable({ type: 'created', title, ...run, ...particulars }, host.redact);
}

/** What is fixed when a run is made, so that a later change to the project does not alter the run. */
async function particularsOf(
  host: Host,
  { workflow, input }: Pick<NewRun, 'workflow' | 'input'>,
): Promise<Pick<Creation, 'version' | 'input' | 'pins' | 'pack'>> {
  const { load, worksIn } = declarationOfWorkflow(workflow);
  const { folder } = input as { folder: string };
  const fixed = {
    input,
    version: (await load()).version,
    pins: worksIn === 'nothing' ? undefined : await pinsFor(host, folder),
  };
  if (workflow !== 'ticket') return fixed;
  const checkedOut = await (await import('../git/revision.ts')).branchOf(folder);
  // Another machine may be the one that begins the task, and it does not have the folder.
  const pack = host.store.sharing && (await (await import('../workspace/shared-trees.ts')).sendFolder(host, folder));
  return { ...fixed, input: { ...input, checkedOut }, pack };
}
