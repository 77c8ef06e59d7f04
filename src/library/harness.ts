import { UsageError } from '../core/errors.ts';
import { findRun } from '../core/find.ts';
import { newRunId } from '../core/hash.ts';
import type { Workflow } from '../execution/live-run.ts';
import type { Settings } from '../execution/settings.ts';
import { enqueue } from '../runs/create.ts';
import { sendFromProgram } from '../runs/requests.ts';
import { IN_A_PROGRAM } from '../workflows/workflows.ts';
import type * as Api from './api.d.ts';
import { driveSpliced } from './drive.ts';
import { castOf } from './roles.ts';
import { wire } from './wiring.ts';
import { conversation, programmed, type Stored } from './workflows.ts';

/** A workflow with the name that its runs record. */
interface Named {
  name: string;
  workflow: Workflow<Stored>;
  settings: Settings;
}

export const openHarness: typeof Api.openHarness = async (options = {}) => {
  const wiring = await wire(options);
  const { folder, host } = wiring;
  const closing = new AbortController();
  const underWay = new Set<Promise<unknown>>();

  /** Runs `work`. Closing the harness interrupts it, and waits until it has ended. */
  async function open<T>(given: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (closing.signal.aborted) throw new UsageError('The harness is closed.');
    const result = work(AbortSignal.any([closing.signal, ...(given ? [given] : [])]));
    underWay.add(result);
    return result.finally(() => underWay.delete(result));
  }

  const create = ({ name, settings }: Named, text: string, value?: unknown, id?: string): Promise<string> =>
    enqueue(host, { workflow: name, text, input: { folder, value } satisfies Stored, settings, id });

  /** Refuses a run that is another workflow's or another folder's, since its journal would mislead this one. */
  async function find({ name }: Named, id: string): Promise<string> {
    const { created } = (await findRun(host.store, id)).status;
    const { folder: its } = created.input as Stored;
    if (created.workflow !== name) throw new UsageError(`Run ${id} belongs to "${created.workflow}", not "${name}".`);
    if (its !== folder) throw new UsageError(`Run ${id} works in ${its}. Open the harness there.`);
    return created.run;
  }

  const goOn = async <Result>(
    named: Named,
    id: string,
    splices: Api.Splices,
    signal: AbortSignal,
  ): Promise<Api.Outcome<Result>> =>
    driveSpliced(wiring, await find(named, id), {
      workflow: named.workflow,
      settings: named.settings,
      splices,
      signal,
    });

  const namedOf = (own: Api.Workflow<never, unknown>): Named => {
    if (!own.name) throw new UsageError('A workflow needs a name.');
    return { name: IN_A_PROGRAM + own.name, workflow: programmed(own, wiring), settings: wiring.settings };
  };

  function converse(role: Api.Role, earlier?: string): Api.Conversation {
    const [name, workflow] = [`${IN_A_PROGRAM}conversation:${role.name}`, conversation(castOf(role))];
    const id = earlier ?? newRunId();
    let isStored = earlier !== undefined;
    let last: Promise<unknown> = Promise.resolve();

    async function turn(
      text: string | undefined,
      splices: Api.Splices,
      signal: AbortSignal,
    ): Promise<Api.Outcome<string>> {
      const named = { name, workflow, settings: await wiring.settingsWithModel() };
      if (text !== undefined) {
        if (!isStored) await create(named, text, undefined, id);
        isStored = true;
        await find(named, id);
        await sendFromProgram(host, id, text);
      }
      return goOn(named, id, splices, signal);
    }

    const inTurn = (text: string | undefined, splices: Api.Splices = {}): Promise<Api.Outcome<string>> =>
      open(splices.signal, (signal) => {
        const outcome = last.then(() => turn(text, splices, signal));
        last = outcome.catch(() => {});
        return outcome;
      });

    return {
      id,
      say: async (text, splices) => {
        if (typeof text !== 'string' || !text.trim()) throw new UsageError('There is nothing to say. Give some text.');
        return inTurn(text, splices);
      },
      resume: (splices) => inTurn(undefined, splices),
    };
  }

  return {
    converse,
    start: (own, input, splices = {}) =>
      open(splices.signal, async (signal) => {
        const named = namedOf(own);
        return goOn(named, await create(named, own.name, input), splices, signal);
      }),
    resume: (own, id, splices = {}) => open(splices.signal, async (signal) => goOn(namedOf(own), id, splices, signal)),
    verify: (request = {}) => open(request.signal, (signal) => wiring.verify(request, signal)),
    async close() {
      if (closing.signal.aborted) return;
      closing.abort();
      await Promise.allSettled(underWay);
      await host.store.close();
    },
  };
};
