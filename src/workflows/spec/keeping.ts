// What is kept of a spec's run.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../config/host.ts';
import { artifactNames, runFolder, stateFolder } from '../../config/state-folder.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { save } from '../../tools/save.ts';

/** Relative to the state folder. */
export const artifactOf = (host: Host, id: string): string | undefined =>
  artifactNames(id).find((name) => existsSync(join(stateFolder(host), name)));

/** Writes the journals of a run and its subagents to one file. Resuming still reads the store. */
export async function writeJsonLines({ host, id, run }: LiveRun): Promise<void> {
  const ids = [id, ...run.journal.all('child-started').map(({ child }) => child)];
  const entries = (await Promise.all(ids.map((each) => host.store.read(each)))).flat();
  const lines = entries.map((entry) => `${JSON.stringify(entry)}\n`);
  save(join(runFolder(host, id), 'events.jsonl'), Buffer.from(lines.join('')));
}
