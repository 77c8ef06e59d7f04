// What a person can ask of a run, from any shell. Each is checked and stored here. Going on with the run is `drive`.
import type { Host } from '../config/host.ts';
import { answerGate, appendTo, refuseCancelled, refuseOwned } from '../core/control.ts';
import { UsageError } from '../core/errors.ts';
import type { Answer, Entry, Event } from '../core/events.ts';
import { findRun } from '../core/find.ts';
import { storable } from '../core/secrets.ts';
import { attentionOf, isAtRest, type Row, type Status } from '../core/status.ts';
import type { Settings } from '../execution/settings.ts';
import { acceptsRequest, declarationOfWorkflow, type RequestKind } from '../workflows/workflows.ts';
import { type Announcer, announce } from './announce.ts';
import { offersChecks, resultOf } from './result.ts';

/** How a refusal names each kind of request. */
const REFUSALS: Record<RequestKind, string> = {
  message: 'takes no messages',
  approved: 'has no patch to apply',
  recheck: 'has no checks to run again',
  compact: 'has no conversation to summarise',
  rewind: 'has no turns to take back',
  edited: 'has no message to edit',
  reopen: 'cannot be reopened, but a message takes it further',
  discarded: 'has no patch to discard',
};

/** Throws unless a run's workflow takes this kind of request, and the run can still go on. */
export function requireAccepted(row: Row, kind: RequestKind): void {
  const { workflow } = row.created;
  if (!declarationOfWorkflow(workflow).accepts.includes(kind)) {
    throw new UsageError(`Run ${row.id} is a ${workflow} run, which ${REFUSALS[kind]}.`);
  }
  refuseCancelled(row);
}

/** Stores what `decide` makes of a request, against the run as it stands then. `known` is the start of its journal. */
export async function submit(
  host: Host,
  id: string,
  kind: RequestKind,
  decide: (status: Status) => Event,
  known?: readonly Entry[],
): Promise<Entry> {
  const accepted = (status: Status): Event => {
    requireAccepted(status, kind);
    return storable(decide(status), host.redact);
  };
  return (await appendTo(host.store, id, accepted, known)).entry;
}

/** Answers a run's open gate. An answer that names no gate is for whichever is open. */
export async function answer(
  host: Host,
  id: string,
  given: Omit<Answer, 'gate'> & { gate?: string | undefined },
): Promise<void> {
  const { entries, status } = await findRun(host.store, id);
  const { gate = status.gate?.id, choice, text } = given;
  if (gate === undefined) throw new UsageError(`Run ${status.id} is ${status.state}, and waits at no gate.`);
  await answerGate(host.store, status.id, { gate, choice, text: text ? host.redact(text) : undefined }, entries);
}

/** A message steers a run that is under way, and takes one at rest further. */
export const sendMessage = (host: Host, id: string, text: string): Promise<Entry> =>
  submit(host, id, 'message', () => ({ type: 'message', text }));

/** The same from the program that holds a conversation, which takes one turn at a time. */
export async function sendFromProgram(host: Host, id: string, text: string): Promise<void> {
  await appendTo(host.store, id, (status) => {
    requireIdle(status);
    return { type: 'message', text: host.redact(text) };
  });
}

export function requireIdle(row: Row): void {
  refuseCancelled(row);
  refuseOwned(row);
}

/** Has a stopped turn begin again with other words. The model sees nothing of the first attempt. */
export async function editPrevious(host: Host, id: string, text: string): Promise<void> {
  if (!text.trim()) throw new UsageError('The message is empty. To send the same again, retry instead.');
  await submit(host, id, 'edited', (status) => {
    refuseOwned(status);
    const { turns = [] } = declarationOfWorkflow(status.created.workflow);
    const { step = '' } = status.steps?.findLast(({ ms }) => ms === undefined) ?? {};
    if (status.gate || !turns.some((name) => step.startsWith(`${name}#`))) {
      throw new UsageError('Only a message whose reply was stopped or has failed can be edited.');
    }
    return { type: 'edited', step, text: text.trim() };
  });
}

/** Takes a finished task or review back to the choice of a next step. */
export async function reopenTask(host: Host, id: string): Promise<void> {
  await submit(host, id, 'reopen', (status) => {
    const { state, title } = status;
    if (!isAtRest(status)) throw new UsageError(`"${title}" is ${state}, and only a finished task can be reopened.`);
    return { type: 'message', text: '' };
  });
}

/** The event that has a task check its work again, if the task stands where it can. */
export function recheckOf(status: Status): Event | undefined {
  const { created, gate, owner } = status;
  const { receipt, patch, applied, pullRequest } = resultOf(status);
  const { isUnattended } = declarationOfWorkflow(created.workflow);
  if (owner) return undefined;
  if (gate) {
    // An unattended task's gates do not offer this choice, but those that rest on the checks take it.
    const takesIt = isUnattended ? receipt || gate.kind === 'config' : gate.choices.includes('recheck');
    return takesIt ? { type: 'answered', gate: gate.id, choice: 'recheck' } : undefined;
  }
  const hasLeft = applied || (pullRequest && status.state === 'done');
  return isUnattended && isAtRest(status) && patch && !hasLeft ? { type: 'recheck' } : undefined;
}

/** The settings are stored first, since another process may be the one that goes on. */
export async function requestRecheck(host: Host, id: string, settings: Settings): Promise<void> {
  await submit(host, id, 'recheck', () => ({ type: 'configured', settings }));
  await submit(host, id, 'recheck', (status) => {
    const event = recheckOf(status);
    if (!event) throw new UsageError(`Run ${id} has moved on meanwhile. See \`belay status ${id}\`.`);
    return event;
  });
}

/** Has a chat run the checks that it has offered. */
export async function acceptOffer(host: Host, id: string): Promise<void> {
  await submit(host, id, 'recheck', (status) => {
    if (!offersChecks(status.result)) throw new UsageError(`Run ${status.id} has no checks on offer.`);
    return { type: 'recheck' };
  });
}

/** Whether a discard would take a run off the list of what waits for a person. */
export const canDiscard = (row: Row): boolean =>
  isAtRest(row) && attentionOf(row) !== undefined && acceptsRequest(row.created.workflow, 'discarded');

/** Puts a delivered or escalated task away. Its work stays, and an approval or a message takes it up again. */
export async function discard(host: Host, id: string): Promise<void> {
  await submit(host, id, 'discarded', (status) => {
    if (resultOf(status).applied) throw new UsageError(`The patch of run ${status.id} is applied already.`);
    if (isAtRest(status)) return { type: 'discarded' };
    throw new UsageError(
      `Run ${status.id} is ${status.state}. \`belay cancel ${status.id}\` ends a task that is not finished.`,
    );
  });
}

/** Stops the model or the checks, in whichever process. The run pauses, and resuming it is the retry. */
export async function stopWork(host: Host, id: string): Promise<void> {
  await appendTo(host.store, id, ({ owner, title }) => {
    if (!owner) throw new UsageError(`"${title}" is not running.`);
    return { type: 'pause' };
  });
}

/** Ends a run for good. If it has an owner, that process stops it and tells of it. */
export async function cancel(announcer: Announcer, id: string): Promise<void> {
  const { store } = announcer.host;
  const { status } = await findRun(store, id);
  if (status.isCancelled) return;
  await appendTo(store, status.id, ({ state }) => {
    if (state === 'done') throw new UsageError(`Run ${status.id} is done, so there is nothing to cancel.`);
    return { type: 'cancel' };
  });
  await announce(announcer, (await findRun(store, status.id)).status);
}
