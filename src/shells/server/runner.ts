import { EventEmitter } from 'node:events';
import type { Host } from '../../config/host.ts';
import { findRun } from '../../core/control.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { execute, type Observer } from '../../execution/live-run.ts';
import type { Settings } from '../../execution/settings.ts';
import { workflowNamed } from '../../workflows/workflows.ts';
import { isDue } from '../daemon/queue.ts';

/** What a run is doing that its journal does not have yet. */
export interface Doing {
  /** The reply so far. */
  text: string;
  /** Such as the check that is running. */
  activity: string;
}

interface Job extends Doing {
  interruption: AbortController;
  /** Settles once the run is claimed, or cannot be. */
  claimed: Promise<void>;
  ended: Promise<void>;
}

/** Owns the runs that this server moves on. They go on whether or not a browser is there. */
export class Runner {
  /** Emits a run's id when it has something new to show. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  readonly #host: Host;
  readonly #warn: (text: string) => void;
  readonly #jobs = new Map<string, Job>();
  #closed = false;

  constructor(host: Host, warn: (text: string) => void) {
    this.#host = host;
    this.#warn = warn;
  }

  /** Takes a run as far as it goes, in the background. Resolves once it has an owner, or is left to the workers. */
  async go(id: string, settings?: Settings): Promise<void> {
    const { store } = this.#host;
    const { entries, status } = await findRun(store, id);
    if (status.owner) return;
    if (!settings && isDue(status, store) && (await store.sharing?.hasWorkers())) return;
    const workflow = await workflowNamed(status.created.workflow);
    if (this.#closed || this.#jobs.has(status.id)) return this.#jobs.get(status.id)?.claimed;

    const interruption = new AbortController();
    const { signal } = interruption;
    const job = { text: '', activity: '', interruption } as Job;
    this.#jobs.set(status.id, job);
    job.claimed = new Promise((resolve, reject) => {
      const observer = this.#observer(status.id, job, resolve);
      job.ended = execute(this.#host, { created: status.created, workflow, observer, settings, signal, known: entries })
        .finally(() => this.#jobs.delete(status.id))
        .then(() => this.#takeUpLatecomers(status.id))
        .catch((error: unknown) => {
          this.#warn(`Run ${status.id}: ${messageOf(error)}`);
          reject(error);
        });
    });
    return job.claimed;
  }

  /** Interrupts the model or the checks, and resolves once the run is paused. */
  async stop(id: string): Promise<void> {
    const job = this.#jobs.get(id);
    if (!job) throw new UsageError(`Run ${id} is not under way in this server.`);
    job.interruption.abort();
    await job.ended;
  }

  /** Absent unless the run is under way here. */
  doing(id: string): Doing | undefined {
    return this.#jobs.get(id);
  }

  /** Pauses every run. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#jobs.keys()].map((id) => this.stop(id)));
  }

  /** An answer or a message can land between the workflow's last look and its stop. */
  async #takeUpLatecomers(id: string): Promise<void> {
    this.changes.emit(id);
    const { entries, status } = await findRun(this.#host.store, id);
    const claim = entries.findLast(({ type }) => type === 'claimed')?.seq ?? 0;
    const taken = new Set(entries.map((entry) => ('request' in entry ? entry.request : undefined)));
    const isUnread = entries.slice(claim).some(({ type, seq }) => type === 'message' && !taken.has(seq));
    if (status.state === 'queued' || (status.state === 'done' && isUnread)) await this.go(id);
  }

  #observer(id: string, doing: Doing, onClaim: () => void): Observer {
    const show = (change: Partial<Doing>): void => {
      Object.assign(doing, change);
      this.changes.emit(id);
    };
    return {
      onEntry({ type }) {
        if (type === 'claimed') onClaim();
        // A notice in the middle of a reply tells of a retry, which starts the text again.
        if (type === 'replied' || type === 'notice' || type === 'ended') show({ text: '' });
        else show(type.startsWith('step-') ? { activity: '' } : {});
      },
      onText: (text) => show({ text: doing.text + text }),
      onProgress: (text) => show({ activity: this.#host.redact(text) }),
      onWarning: this.#warn,
    };
  }
}
