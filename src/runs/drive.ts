// The one way in which a shell takes a run further.
import type { Host } from '../config/host.ts';
import { type Found, findRun } from '../core/find.ts';
import { isAtRest, type Status } from '../core/status.ts';
import { type Execution, execute } from '../execution/execute.ts';
import type { Workflow } from '../execution/live-run.ts';
import { distinctRoutes, type Settings } from '../execution/settings.ts';
import { endpointOf } from '../models/endpoint.ts';
import { declarationOfWorkflow, workflowNamed } from '../workflows/workflows.ts';
import { type Announcer, announce } from './announce.ts';
import { requireIdle } from './requests.ts';

export interface Driver extends Pick<Execution, 'observer' | 'signal' | 'settings' | 'known' | 'amendStop'> {
  /** Only a program, whose workflow Belay does not know, gives this. */
  workflow?: Workflow;
  /** The client to tell of the stop with, where the shell has one. */
  github?: Announcer['github'];
}

/** Takes a run as far as it goes without a person, tells of its stop, and gives how it stands then. */
export async function drive(host: Host, id: string, { github, ...driver }: Driver): Promise<Status> {
  let found = await findRun(host.store, id, driver.known);
  const { created } = found.status;
  const execution = { ...driver, created, workflow: driver.workflow ?? (await workflowNamed(created.workflow)) };
  await execute(host, { ...execution, known: found.entries });
  for (;;) {
    found = await findRun(host.store, created.run, found.entries);
    if (driver.signal.aborted || !hasLateRequest(found)) break;
    await execute(host, { ...execution, settings: undefined, known: found.entries }).catch(async (error: unknown) => {
      // It is no fault if the shell that made the request has been quicker.
      if (hasLateRequest(await findRun(host.store, created.run, found.entries))) throw error;
    });
  }
  await announce({ host, github, warn: driver.observer.onWarning }, found.status);
  return found.status;
}

/** An answer or a message can land between the workflow's last look and its stop. */
function hasLateRequest({ entries, status }: Found): boolean {
  if (status.state !== 'done') return status.state === 'queued';
  const sinceClaim = entries.slice(entries.findLastIndex(({ type }) => type === 'claimed'));
  const taken = new Set(sinceClaim.map((entry) => ('request' in entry ? entry.request : undefined)));
  return sinceClaim.some(({ type, seq }) => type === 'message' && !taken.has(seq));
}

/** Whether a resume with no message has anything to do. An escalation with nothing to show came from a step that can be tried again. */
export function hasWorkLeft(status: Status): boolean {
  declarationOfWorkflow(status.created.workflow); // It throws for a run that no shell can take further.
  return !(isAtRest(status) && status.result);
}

/** Refuses, before anything is stored, a run that cannot go on here or would stop at once for want of a key or a sandbox. */
export async function requireReady(host: Host, status: Status, settings: Settings): Promise<void> {
  requireIdle(status);
  const { needsSandbox } = declarationOfWorkflow(status.created.workflow);
  for (const route of distinctRoutes(settings)) if (route.url) endpointOf(route, host);
  if (needsSandbox) await (await import('./launch.ts')).checkSandbox(host, settings);
}
