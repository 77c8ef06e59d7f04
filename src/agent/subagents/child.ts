import { answerGate } from '../../core/control.ts';
import { type EntryOf, type Gate, type Stop, spendingIn } from '../../core/events.ts';
import { findRun } from '../../core/find.ts';
import { hashOf } from '../../core/hash.ts';
import { type Attend, Halt } from '../../core/run.ts';
import { storable } from '../../core/secrets.ts';
import { oneAtATime } from '../../core/slots.ts';
import type { Status } from '../../core/status.ts';
import { execute } from '../../execution/execute.ts';
import type { LiveRun, Observer } from '../../execution/live-run.ts';

const VERSION = 1;
const TITLE_LENGTH = 80;

export interface Assignment {
  /** The parent's step, the call in it, and this task's place in that. */
  step: string;
  call: string;
  index: number;
  task: string;
  folder: string;
  work(child: LiveRun, task: string): Promise<Stop>;
}

/** A run that serves one task of its parent's call. Only the parent's owner takes it further. */
export class Child {
  /** It is derived from the call, so that a call that runs again finds the same children. */
  readonly id: string;
  readonly #parent: LiveRun;
  readonly #assignment: Assignment;
  readonly #inOrder = oneAtATime();

  constructor(parent: LiveRun, assignment: Assignment) {
    this.#parent = parent;
    this.#assignment = assignment;
    this.id = hashOf([parent.id, assignment.step, assignment.call, assignment.index].join('\n')).slice(0, 10);
  }

  /** Runs the subagent until it stops, and records its cost and its end in the parent's journal. */
  async advance(attend: Attend | undefined): Promise<Status> {
    const { host, run } = this.#parent;
    await this.#create();
    let { status } = await findRun(host.store, this.id);
    if (!isOver(status)) {
      await this.#execute(status.created, attend);
      ({ status } = await findRun(host.store, this.id));
    }
    await this.#charge();
    if (isOver(status) && !run.journal.all('child-finished').some(({ child }) => child === this.id)) {
      const entry = (await host.store.read(this.id)).length;
      await run.journal.append({ type: 'child-finished', child: this.id, entry, state: status.state });
    }
    return status;
  }

  /**
   * Asks the subagent's question at a gate of the parent, which is the run that people follow. Halts if there is no
   * answer yet.
   */
  async relay({ id, hash: _, ...question }: Gate): Promise<void> {
    const { host, run } = this.#parent;
    await this.#charge();
    const title = `Subagent ${this.#assignment.index + 1}: ${question.title}`;
    const { choice, text } = await run.gate({ ...question, title, subagent: this.id }, { key: `${this.id}/${id}` });
    await answerGate(host.store, this.id, { gate: id, choice, text });
  }

  async #create(): Promise<void> {
    const { id: parent, host, run, settings } = this.#parent;
    const { call, task, folder } = this.#assignment;
    if (!run.journal.all('child-started').some(({ child }) => child === this.id)) {
      await run.journal.append({ type: 'child-started', call, child: this.id, task });
    }
    const title = host.redact(task).replace(/\s+/g, ' ').slice(0, TITLE_LENGTH);
    const created = { workflow: 'subagent', version: VERSION, title, input: { task, folder }, settings, parent, call };
    await host.store.append(this.id, storable({ type: 'created', ...created } as const, host.redact), { head: 0 });
  }

  #execute(created: EntryOf<'created'>, attend: Attend | undefined): Promise<void> {
    const parent = this.#parent;
    const { index, task, work } = this.#assignment;
    const show = (text: string): void => parent.observer.onProgress(`subagent ${index + 1}: ${text}`);
    const observer: Observer = {
      attend,
      onText() {},
      onProgress: show,
      onWarning: parent.observer.onWarning,
      onEntry: (entry) => {
        if (entry.type === 'notice') show(entry.text);
        if (entry.type === 'replied') show(entry.message.calls.map(({ name }) => name).join(', ') || 'reporting');
        // A store that fails here fails again when the child stops, which reports it.
        if (spendingIn(entry)) this.#charge().catch(() => {});
      },
    };
    const perform = async (child: LiveRun): Promise<never> => {
      throw new Halt(await work(child, task));
    };
    const workflow = { version: VERSION, perform };
    return execute(parent.host, { created, workflow, observer, parent, signal: parent.run.signal });
  }

  /** Adds what the subagent has spent since the last time to the parent's cost. A crash cannot make it count twice. */
  #charge(): Promise<void> {
    const { host, run } = this.#parent;
    return this.#inOrder(async () => {
      const charged = run.journal.all('child-spent').findLast(({ child }) => child === this.id)?.entry;
      for (const entry of await host.store.read(this.id, charged)) {
        const { model, usage } = spendingIn(entry) ?? {};
        if (!model || !usage) continue;
        await run.journal.append({ type: 'child-spent', child: this.id, entry: entry.seq, model, usage });
      }
    });
  }
}

const isOver = ({ state }: Status): boolean => ['done', 'escalated', 'failed', 'cancelled'].includes(state);
