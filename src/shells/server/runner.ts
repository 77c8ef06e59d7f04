import { EventEmitter } from 'node:events';
import type { Host } from '../../config/host.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { findRun } from '../../core/find.ts';
import type { Observer } from '../../execution/live-run.ts';
import type { Settings } from '../../execution/settings.ts';
import { endBackground } from '../../runs/background.ts';
import { drive } from '../../runs/drive.ts';
import type { Launch } from '../../runs/launch.ts';
import { followLaunch } from '../../runs/named.ts';
import { isDue } from '../../runs/schedule.ts';
import { IN_A_PROGRAM } from '../../workflows/workflows.ts';

const THINKING_SHOWN = 1000;

/** What a run is doing that its journal does not have yet. */
export interface Doing {
  /** The reply so far. */
  text: string;
  /** The end of what the model has thought for that reply. */
  thinking: string;
  /** Such as the check that is running. */
  activity: string;
  /** The last lines of the command that is running. */
  output: string;
}

interface Job extends Doing {
  interruption: AbortController;
  /** Settles once the run is claimed, or cannot be. */
  claimed: Promise<void>;
  ended: Promise<void>;
  hasStopped?: boolean;
}

/** Drives runs in the background of the server. They go on whether or not a browser is connected. */
export class Runner {
  /** Emits a run's id when it has something new to show. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  readonly #host: Host;
  readonly #launch: Launch;
  readonly #jobs = new Map<string, Job>();
  #closed = false;

  constructor(host: Host, launch: Launch) {
    this.#host = host;
    this.#launch = launch;
  }

  /**
   * Takes a run as far as it goes, in the background. Resolves once the run has an owner, or has been left to a
   * daemon.
   */
  async go(id: string, settings?: Settings): Promise<void> {
    const { store } = this.#host;
    if (!settings) await followLaunch(this.#host, id, this.#launch);
    const { entries, status } = await findRun(store, id);
    if (status.owner || status.created.workflow.startsWith(IN_A_PROGRAM)) return;
    if (!settings && isDue(status, store) && (await store.sharing?.hasWorkers())) return;
    if (this.#closed) return;
    const earlier = this.#jobs.get(status.id);
    // It may have stopped, and only be telling of that. The run then needs an owner again.
    if (earlier?.hasStopped) return earlier.ended.then(() => this.go(id, settings));
    if (earlier) return earlier.claimed;

    const interruption = new AbortController();
    const { signal } = interruption;
    const job = { text: '', thinking: '', activity: '', output: '', interruption } as Job;
    this.#jobs.set(status.id, job);
    job.claimed = new Promise((resolve, reject) => {
      const observer = this.#observer(status.id, job, resolve);
      job.ended = drive(this.#host, status.id, { observer, settings, signal, known: entries })
        .finally(() => this.#jobs.delete(status.id))
        .then(() => void this.changes.emit(status.id))
        .catch((error: unknown) => {
          this.#launch.note(`Run ${status.id}: ${messageOf(error)}`);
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

  /** Pauses every run, and stops what they have left running. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#jobs.keys()].map((id) => this.stop(id)));
    await endBackground();
  }

  #observer(id: string, doing: Job, onClaim: () => void): Observer {
    const show = (change: Partial<Doing>): void => {
      Object.assign(doing, change);
      this.changes.emit(id);
    };
    return {
      onEntry({ type }) {
        if (type === 'claimed') onClaim();
        if (type === 'claimed' || type === 'stopped') doing.hasStopped = type === 'stopped';
        if (type === 'call-finished') doing.output = '';
        // A notice in the middle of a reply tells of a retry, which starts the text again.
        if (type === 'replied' || type === 'notice' || type === 'ended') show({ text: '', thinking: '' });
        else show(type.startsWith('step-') ? { activity: '' } : {});
      },
      onText: (text) => show({ text: doing.text + text }),
      onThinking: (text) => show({ thinking: (doing.thinking + text).slice(-THINKING_SHOWN) }),
      onOutput: (output) => show({ output }),
      staysOpen: true,
      onProgress: (text) => show({ activity: this.#host.redact(text) }),
      onWarning: this.#launch.note,
    };
  }
}
