// What is kept of a spec's run, and for how long.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../config/host.ts';
import { artifactNames, runFolder, stateFolder } from '../../config/state-folder.ts';
import { listRuns } from '../../core/status.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import { removeRun } from '../../runs/remove.ts';
import { save } from '../../tools/save.ts';
import type { SpecInput } from './spec.ts';

const DAY_MS = 86_400_000;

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

/** In days. */
function retentionOf({ spec, expires }: SpecInput): number {
  const days = spec.runtime.eventRetentionDays;
  return days !== undefined && (expires || days !== 30) ? days : Number.POSITIVE_INFINITY;
}

/** Removes the runs that have ended and outlived their spec's retention, and counts them. Their artifacts stay. */
export async function removeExpired(host: Host, now = Date.now()): Promise<number> {
  const expired = (await listRuns(host.store)).filter(({ created, state, updatedAt }) => {
    if (created.workflow !== 'spec' || !['done', 'failed', 'cancelled'].includes(state)) return false;
    return now - Date.parse(updatedAt) > retentionOf(created.input as SpecInput) * DAY_MS;
  });
  for (const { id } of expired) await removeRun(host, id, { keepsArtifacts: true });
  return expired.length;
}
