import { messageOf } from '../core/errors.ts';
import { type AmendStop, type Attend, Halt } from '../core/run.ts';
import type { Status } from '../core/status.ts';
import type { Observer } from '../execution/live-run.ts';
import { type Driver, drive } from '../runs/drive.ts';
import { answer } from '../runs/requests.ts';
import type { Outcome, Splices } from './api.d.ts';
import type { Wiring } from './wiring.ts';

interface Splicing extends Pick<Driver, 'workflow' | 'settings' | 'signal'> {
  splices: Splices;
}

/** Takes a run as far as it goes, with a program's observers and gate spliced in. */
export async function driveSpliced<Result>(
  wiring: Wiring,
  id: string,
  { splices, ...driver }: Splicing,
): Promise<Outcome<Result>> {
  let cause: unknown;
  const amendStop: AmendStop = (stop, thrown) => {
    cause = thrown instanceof Halt ? undefined : thrown;
    return stop;
  };
  return outcomeOf(
    await drive(wiring.host, id, { ...driver, amendStop, observer: observerOf(wiring, id, splices) }),
    cause,
  );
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
  async function tell<T>(observe: ((value: T) => void) | undefined, value: T): Promise<void> {
    try {
      await observe?.(structuredClone(value));
    } catch (error) {
      warn(`An observer of run ${id} threw: ${messageOf(error)}`);
    }
  }

  const attend: Attend = async (gate, moot) => {
    // The abort is listened for first, so that it wins over a question that throws when it is aborted.
    const reply = await Promise.race([
      new Promise<undefined>((resolve) => moot.addEventListener('abort', () => resolve(undefined))),
      onGate?.(structuredClone(gate), moot),
    ]);
    if (reply) await answer(host, id, { gate: gate.id, choice: reply.choice, text: reply.text });
  };

  return {
    onEntry: (entry) => void tell(onEntry, entry),
    onText: (text) => void tell(onText, text),
    onThinking: (text) => void tell(onThinking, text),
    onProgress() {},
    onWarning: warn,
    attend: onGate && attend,
  };
}
