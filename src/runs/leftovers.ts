// Frees what stopped runs leave behind and nobody needs. Journals, snapshots and patches always stay.
import type { Host } from '../config/host.ts';
import { findRun, listRuns } from '../core/find.ts';
import type { Row, Status } from '../core/status.ts';
import type { SpecInput } from '../workflows/spec/spec.ts';
import { currentTree, dropWorkspace, hasWorkspace } from '../workspace/project.ts';
import { treesOf } from './change.ts';
import { removeRun } from './remove.ts';

const ENDED: readonly Status['state'][] = ['done', 'cancelled'];
/** A failed or escalated run waits for a person who may never come, so its workspace is freed too. */
const STOPPED: readonly Status['state'][] = [...ENDED, 'failed', 'escalated'];

/** Frees what runs that stopped before a time have left, and gives how much of each. */
export async function freeLeftovers(host: Host, before: number): Promise<{ workspaces: number; blobs: number }> {
  const hasStopped = ({ state, updatedAt }: Row): boolean => STOPPED.includes(state) && Date.parse(updatedAt) < before;
  const stopped = (await listRuns(host.store, { states: STOPPED })).filter(hasStopped);

  let workspaces = 0;
  for (const { id } of stopped.filter((run) => isPrivate(run) && hasWorkspace(host, run.id))) {
    if ((await canBeRebuilt(host, id)) && hasStopped((await findRun(host.store, id)).status)) {
      dropWorkspace(host, id);
      workspaces++;
    }
  }
  const ended = stopped.filter(({ state }) => ENDED.includes(state));
  return { workspaces, blobs: await host.store.freeOutputs(ended.map(({ id }) => id)) };
}

/** Whether a run's workspace is Belay's own. A named task's is a worktree of the user's, until they delete the task. */
const isPrivate = ({ created }: Row): boolean => !(created.input as { branch?: string }).branch;

/** Whether a workspace is as its last checkpoint has it. A person may have gone on in it by hand. */
async function canBeRebuilt(host: Host, id: string): Promise<boolean> {
  const { entries, status } = await findRun(host.store, id);
  const snapshot = entries.find((entry) => entry.type === 'step-finished' && entry.step === 'snapshot#1');
  if (snapshot?.type !== 'step-finished') return false;
  const base = snapshot.result as string;
  const saved = entries.findLast((entry) => entry.type === 'checkpoint')?.tree ?? base;
  return (await currentTree(host, id, await treesOf(host, status), base)) === saved;
}

const DAY_MS = 86_400_000;

/** In days. */
function retentionOf({ spec, expires }: SpecInput): number {
  const days = spec.runtime.eventRetentionDays;
  return days !== undefined && (expires || days !== 30) ? days : Number.POSITIVE_INFINITY;
}

/** Removes the runs of specs that have ended and outlived their spec's retention, and counts them. Their artifacts stay. */
export async function removeExpired(host: Host, now = Date.now()): Promise<number> {
  const expired = (await listRuns(host.store, { workflows: ['spec'], states: ['done', 'failed', 'cancelled'] })).filter(
    ({ created, updatedAt }) => now - Date.parse(updatedAt) > retentionOf(created.input as SpecInput) * DAY_MS,
  );
  for (const { id } of expired) await removeRun(host, id, { keepsArtifacts: true });
  return expired.length;
}
