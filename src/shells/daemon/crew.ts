import { messageOf } from '../../core/errors.ts';
import type { Job } from '../../core/store.ts';
import type { Daemon } from './context.ts';
import { holdOn } from './holds.ts';
import type { Queue } from './queue.ts';
import { workOn } from './worker.ts';

/** The runs that this process is executing. */
export class Crew {
  readonly #daemon: Daemon;
  readonly #queue: Queue;
  readonly #working = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  /** Runs that could not even be claimed, such as a newer Belay's, and until when they are passed over. */
  readonly #shunned = new Map<string, number>();
  #hold: string | undefined;

  constructor(daemon: Daemon, queue: Queue) {
    this.#daemon = daemon;
    this.#queue = queue;
    daemon.signal.addEventListener('abort', () => {
      for (const { stop } of this.#working.values()) stop.abort();
    });
  }

  /** One promise for each of those runs, which settles when the run has stopped. */
  get endings(): Promise<void>[] {
    return [...this.#working.values()].map(({ ended }) => ended);
  }

  /** Starts as many runs as there is room for. */
  async fill(): Promise<void> {
    const { concurrency, signal, log } = this.#daemon;
    if (this.#working.size >= concurrency) return;
    for (const [id, until] of this.#shunned) if (until < performance.now()) this.#shunned.delete(id);
    const due = (await this.#queue.due()).filter(({ id }) => this.#wants(id));
    if (due.length === 0) return;

    const hold = await holdOn(this.#daemon, due);
    if (hold !== this.#hold) log(hold ? 'warn' : 'info', hold ? 'held' : 'released', { reason: hold });
    this.#hold = hold;
    if (hold || signal.aborted) return;
    for (const job of await this.#queue.take(due, concurrency - this.#working.size)) {
      if (this.#wants(job.run) && !signal.aborted) this.#start(job);
      else await job.release();
    }
  }

  #wants(id: string): boolean {
    return !this.#working.has(id) && !this.#shunned.has(id);
  }

  #start({ run: id, release }: Job): void {
    const stop = new AbortController();
    const ended = workOn(this.#daemon, id, stop.signal)
      .catch((error: unknown) => {
        this.#shunned.set(id, performance.now() + this.#daemon.pollMs);
        this.#daemon.log('error', 'run-failed', { run: id, reason: messageOf(error) });
      })
      .then(release)
      .finally(() => this.#working.delete(id));
    this.#working.set(id, { stop, ended });
  }
}
