import { answerGate, findRun } from '../core/control.ts';
import { messageOf } from '../core/errors.ts';
import type { EntryOf } from '../core/events.ts';
import { type Attend, Halt } from '../core/run.ts';
import type { Status } from '../core/status.ts';
import { execute, type Observer, type Workflow } from '../execution/live-run.ts';
import type { Settings } from '../execution/settings.ts';
import type { Outcome, Splices } from './api.d.ts';
import type { Wiring } from './wiring.ts';

interface Drive {
  created: EntryOf<'created'>;
  workflow: Workflow;
  settings: Settings;
  splices: Splices;
  signal: AbortSignal;
}

/** Takes a run as far as it goes, with a program's observers and gate spliced in. */
export async function drive<Result>(wiring: Wiring, { workflow, splices, ...rest }: Drive): Promise<Outcome<Result>> {
  const { run: id } = rest.created;
  let cause: unknown;
  const perform: Workflow['perform'] = (live, input) =>
    workflow.perform(live, input).catch((error: unknown) => {
      if (!(error instanceof Halt)) cause = error;
      throw error;
    });
  await execute(wiring.host, {
    ...rest,
    workflow: { ...workflow, perform },
    observer: observerOf(wiring, id, splices),
  });
  return outcomeOf((await findRun(wiring.host.store, id)).status, cause);
}

function outcomeOf<Result>(
  { id, usage, state, reason = state, gate, result }: Status,
  cause: unknown,
): Outcome<Result> {
  const { value, answer } = (result ?? {}) as { value?: Result; answer?: Result };
  if (state === 'done') return { id, usage, state, result: (answer ?? value) as Result };
  if (state === 'waiting' && gate) return { id, usage, state, reason, gate };
  if (state === 'waiting' || state === 'queued' || state === 'running')
    return { id, usage, state: 'paused', reason: 'another shell has moved the run on' };
  return { id, usage, state, reason, ...(cause !== undefined && { cause }) };
}

function observerOf({ host, warn }: Wiring, id: string, { onText, onThinking, onEntry, onGate }: Splices): Observer {
  let answered = new AbortController();

  async function tell<T>(observe: ((value: T) => void) | undefined, value: T): Promise<void> {
    try {
      await observe?.(structuredClone(value));
    } catch (error) {
      warn(`An observer of run ${id} threw: ${messageOf(error)}`);
    }
  }

  const attend: Attend = async (gate, interruption) => {
    if (interruption.aborted) return;
    answered = new AbortController();
    const moot = AbortSignal.any([interruption, answered.signal]);
    // The abort is listened for first, so that it wins over a question that throws when it is aborted.
    const reply = await Promise.race([
      new Promise<undefined>((resolve) => moot.addEventListener('abort', () => resolve(undefined))),
      onGate?.(structuredClone(gate), moot),
    ]);
    if (reply)
      await answerGate(host.store, id, {
        gate: gate.id,
        choice: reply.choice,
        text: reply.text && host.redact(reply.text),
      });
  };

  return {
    onEntry(entry) {
      if (entry.type === 'answered') answered.abort();
      void tell(onEntry, entry);
    },
    onText: (text) => void tell(onText, text),
    onThinking: (text) => void tell(onThinking, text),
    onProgress() {},
    onWarning: warn,
    attend: onGate && attend,
  };
}
