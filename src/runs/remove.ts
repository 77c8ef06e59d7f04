import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { artifactNames, runFolder, stateFolder } from '../config/state-folder.ts';
import { endBackground } from '../workspace/background.ts';

/** Deletes a run with its subagents and files. Its own journal goes last, so that a removal cut short can be repeated. */
export async function removeRun(host: Host, id: string, { keepsArtifacts = false } = {}): Promise<void> {
  await endBackground(id);
  for (const entry of await host.store.read(id))
    if (entry.type === 'child-started') await removeRun(host, entry.child, { keepsArtifacts });
  const artifacts = keepsArtifacts ? [] : artifactNames(id).map((name) => join(stateFolder(host), name));
  (await import('../workspace/project.ts')).dropWorkspace(host, id);
  for (const path of [runFolder(host, id), ...artifacts])
    rmSync(path, { recursive: true, force: true, maxRetries: 10 });
  await host.store.remove(id);
}
