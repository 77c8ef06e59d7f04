import { messageOf, Outage, UsageError, UserError } from './errors.ts';
import {
  type Answer,
  CAUSE_OF_STATE,
  type EntryOf,
  type Gate,
  type Question,
  REQUESTS,
  type Request,
  type Stop,
} from './events.ts';
import { hashOf } from './hash.ts';
import type { Journal } from './journal.ts';

/** Unwinds a workflow to `drive`. Calling the workflow again comes back to the same place. */
export class Halt extends Error {
  readonly stop: Stop;

  constructor(stop: Stop) {
    super(stop.reason ?? stop.state);
    this.stop = stop;
  }
}

/**
 * Puts a gate before a person, and resolves once it is answered in the store or the person has left. The signal aborts
 * when the run is interrupted, or the gate has been answered elsewhere.
 */
export type Attend = (gate: Gate, signal: AbortSignal) => Promise<void>;

/** Lets whoever drives a run change its stop before that is stored. It also gets what the workflow threw. */
export type AmendStop = (stop: Stop, thrown: unknown) => Stop;

export const INTERRUPTED: Stop = { state: 'paused', cause: 'interrupted', reason: 'interrupted' };

/** Stored format. */
const CUT_OFF: Question = {
  kind: 'cut-off',
  title: 'This task was stopped in the middle of a step. Continue it here?',
  detail: 'That calls your model or runs your checks, in your sandbox.',
  choices: ['continue'],
};

interface GateOptions {
  /** Needed inside a step: a name that is the same whenever the step comes to this question. */
  key?: string;
  /** What the run has to show while it waits. */
  result?: object;
  /**
   * Set where the question follows from the results of steps alone. Once asked, it then keeps its words, and so its
   * answer, even if a later Belay would word it otherwise.
   */
  keepsWording?: boolean;
}

const gateId = (key: string, hash: string): string => hashOf(`${key}\n${hash}`).slice(0, 8);

/** Provides a workflow's steps, gates and rests. Those that have happened before are read back from the journal. */
export class Run {
  readonly journal: Journal;
  /** Aborts when the run is interrupted or cancelled. */
  readonly signal: AbortSignal;
  readonly #attend: Attend | undefined;
  readonly #occurrences = new Map<string, number>();
  #rests = 0;
  #handoffs = 0;

  constructor(journal: Journal, signal: AbortSignal, attend?: Attend) {
    this.journal = journal;
    this.signal = signal;
    this.#attend = attend;
  }

  /** How many handoffs between machines lie before the last answer or request that the workflow has taken up. */
  get handoffs(): number {
    return this.#handoffs;
  }

  /** Whether the workflow has come only through what was imported, and nobody here has had it go further. */
  get isInImport(): boolean {
    return this.#handoffs < this.journal.all('imported').length;
  }

  /** Calls a workflow until it halts, and records where that leaves the run. */
  async drive(workflow: () => Promise<never>, amend: AmendStop = (stop) => stop): Promise<void> {
    const stop = await workflow().catch((error: unknown) => amend(this.#stopFor(error), error));
    const cause = stop.state === 'paused' ? stop.cause : CAUSE_OF_STATE[stop.state];
    await this.journal.append({ type: 'stopped', ...stop, cause, usage: this.journal.usage });
  }

  /**
   * Does a piece of work once and keeps its JSON result. Work that was cut short starts again, so it must be safe to
   * repeat or keep its own record, as a turn does. Steps may run side by side, but do not nest.
   */
  async step<Result>(name: string, work: (key: string) => Promise<Result>): Promise<Result> {
    const step = this.#nextKey(name);
    if (this.isInImport) await this.#confirmCutOff(step);
    if (!this.journal.finished(step)) {
      this.signal.throwIfAborted();
      if (this.isInImport) throw new UserError(`The imported journal lacks the step ${step}, so it cannot go on.`);
      await this.journal.append({ type: 'step-started', step });
      await this.journal.append({ type: 'step-finished', step, result: await work(step) });
    }
    return this.journal.finished(step)?.result as Result;
  }

  /** A person's answer to a question; the run waits here until there is one. It holds for exactly what was shown. */
  async gate(question: Question, options: GateOptions = {}): Promise<Answer> {
    const { key = this.#nextKey(`gate:${question.kind}`), result } = options;
    const { kind, title, detail, choices, always, diff } = question;
    const hash = hashOf(JSON.stringify([kind, title, detail, choices, ...[always, diff].filter(Boolean)]));
    const earlier = options.keepsWording ? this.#askedHere(key, question) : undefined;
    const gate = earlier ?? { id: gateId(key, hash), hash, ...question };
    const answered = (): EntryOf<'answered'> | undefined => this.#importedAnswer(key) ?? this.#answerTo(gate.id);

    if (!answered()) {
      const asked = await this.journal.append({ type: 'asked', gate });
      await this.#attend?.(asked.gate, this.signal);
      await this.journal.catchUp();
    }
    const answer = answered();
    if (answer) return this.#takeUp(answer);
    throw new Halt({ state: 'waiting', reason: gate.title, result });
  }

  /** Halts the run at `stop`. Once a person has asked for more, it gives that request instead. */
  async rest(stop: Stop): Promise<EntryOf<Request['type']>> {
    const taken = this.journal.all('reopened')[this.#rests++];
    if (taken) return this.#takeUp(this.journal.entry(taken.request) as EntryOf<Request['type']>);
    await this.journal.catchUp();
    const [request] = this.pendingRequests();
    if (!request) throw new Halt(stop);
    await this.journal.append({ type: 'reopened', request: request.seq });
    return this.#takeUp(request);
  }

  /** What people have asked for that neither a turn nor a rest has taken up, oldest first. */
  pendingRequests(): EntryOf<Request['type']>[] {
    const requests = REQUESTS.flatMap((type) => this.journal.all(type));
    if (requests.length === 0) return requests;
    const takers = [...this.journal.all('prompted'), ...this.journal.all('reopened')];
    const taken = new Set(takers.map(({ request }) => request));
    return requests.filter(({ seq }) => !taken.has(seq)).sort((a, b) => a.seq - b.seq);
  }

  /** A step that was stopped on another machine goes on only once a person here has said so. */
  async #confirmCutOff(step: string): Promise<void> {
    const started = this.journal.all('step-started').find((entry) => entry.step === step)?.seq ?? Infinity;
    const finished = this.journal.all('step-finished').find((entry) => entry.step === step)?.seq ?? Infinity;
    for (const [handoff, { seq }] of this.journal.all('imported').entries()) {
      const wasCutOff = handoff >= this.#handoffs && started < seq && seq < finished;
      if (wasCutOff) await this.gate(CUT_OFF, { key: `gate:cut-off:${handoff}:${step}` });
    }
  }

  #answerTo(id: string | undefined): EntryOf<'answered'> | undefined {
    return this.journal.all('answered').find(({ gate }) => gate === id);
  }

  /** Found by the gate's key alone: a handoff takes paths and secrets out of what was shown, which changes its hash. */
  #importedAnswer(key: string): EntryOf<'answered'> | undefined {
    const arrival = this.journal.all('imported').at(-1)?.seq ?? 0;
    const isIt = ({ seq, gate }: EntryOf<'asked'>): boolean => seq < arrival && gate.id === gateId(key, gate.hash);
    return arrival ? this.#answerTo(this.journal.all('asked').findLast(isIt)?.gate.id) : undefined;
  }

  /** The gate that this machine has put under a key, if it offered the same choices on the same diff. */
  #askedHere(key: string, { choices, diff }: Question): Gate | undefined {
    const arrival = this.journal.all('imported').at(-1)?.seq ?? 0;
    const isIt = ({ seq, gate }: EntryOf<'asked'>): boolean => seq > arrival && gate.id === gateId(key, gate.hash);
    const gate = this.journal.all('asked').findLast(isIt)?.gate;
    return gate && String(gate.choices) === String(choices) && gate.diff === diff ? gate : undefined;
  }

  #takeUp<Said extends { seq: number }>(said: Said): Said {
    this.#handoffs = this.journal.all('imported').filter(({ seq }) => seq < said.seq).length;
    return said;
  }

  #nextKey(name: string): string {
    const occurrence = (this.#occurrences.get(name) ?? 0) + 1;
    this.#occurrences.set(name, occurrence);
    return `${name}#${occurrence}`;
  }

  #stopFor(error: unknown): Stop {
    if (this.journal.all('cancel').length > 0) return { state: 'cancelled' };
    if (error instanceof Halt) return error.stop;
    if (this.signal.aborted) return INTERRUPTED;
    const reason = messageOf(error);
    if (error instanceof Outage) return { state: 'paused', cause: 'outage', reason };
    // What the user can mend, such as a missing key, only pauses the run.
    return error instanceof UsageError ? { state: 'paused', cause: 'set-up', reason } : { state: 'failed', reason };
  }
}
