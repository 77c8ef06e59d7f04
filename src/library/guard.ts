import { AsyncLocalStorage } from 'node:async_hooks';
import { UsageError } from '../core/errors.ts';
import { Halt } from '../core/run.ts';

/** Enforces the rules that a replay relies on in a program's own workflow, such as that steps do not nest. */
export class Guard {
  readonly #signal: AbortSignal;
  readonly #within = new AsyncLocalStorage<string>();
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #taken = new Set<string>();
  #halt: unknown;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /**
   * Runs the workflow. A halt takes effect even if the workflow catches it, so that no `catch` gets past a gate or a
   * limit.
   */
  async around<Result>(perform: () => Promise<Result>): Promise<Result> {
    const [outcome] = await Promise.allSettled([(async () => perform())()]);
    while (this.#underWay.size > 0) await Promise.allSettled(this.#underWay);
    this.#within.disable();
    if (this.#halt) throw this.#halt;
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  /** Runs a step or a gate. `alone` names something, such as a role, that only one of them may use at a time. */
  async admit<Result>(name: string, work: () => Promise<Result>, alone?: string): Promise<Result> {
    const outer = this.#within.getStore();
    if (outer) throw new Error(`Steps do not nest, and ${name} is inside ${outer}. Move it out.`);
    if (alone && this.#taken.has(alone)) throw new Error(`${alone} can do one thing at a time. Await the last first.`);
    if (this.#halt) throw this.#halt;

    if (alone) this.#taken.add(alone);
    const result = this.#within.run(name, work);
    this.#underWay.add(result);
    try {
      return await result;
    } catch (error) {
      if (error instanceof Halt || error instanceof UsageError || this.#signal.aborted) this.#halt ??= error;
      throw error;
    } finally {
      this.#underWay.delete(result);
      if (alone) this.#taken.delete(alone);
    }
  }
}
