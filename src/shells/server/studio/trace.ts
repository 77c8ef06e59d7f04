// A spec's run in the events of Dynamic Agent Harness. They are derived from the journal alone, in its order, so a
// number means the same event to every server and after any restart.
import type { Risk, Spec } from '../../../config/spec.ts';
import type { Entry, EntryOf } from '../../../core/events.ts';
import type { ToolCall } from '../../../core/messages.ts';
import type { Store } from '../../../core/store.ts';
import type { ToolResult } from '../../../core/tool-result.ts';
import { Transcript } from '../../../views/transcript.ts';
import { declarationOf } from '../../../workflows/spec/declared.ts';
import type { SpecResult } from '../../../workflows/spec/spec.ts';
import { meantBy } from './calls.ts';

export type WireStatus = 'created' | 'running' | 'waiting_for_approval' | 'completed' | 'failed';

export interface WireEvent {
  id: string;
  runId: string;
  sequence: number;
  type: string;
  timestamp: string;
  payload: Record<string, unknown>;
}

/** One conversation, as far as it has been told. */
interface Lane {
  /** What marks its events. Empty for the run's own. */
  marks: { subagentId?: string; isolationId?: string };
  role: string;
  read: number;
  calls: ToolCall[];
  hasStarted: boolean;
  transcript: Transcript;
}

const newLane = (role: string, marks: Lane['marks'] = {}): Lane => ({
  role,
  marks,
  read: 0,
  calls: [],
  hasStarted: false,
  transcript: new Transcript(),
});

export class Trace {
  readonly events: WireEvent[] = [];
  /** The paths that its `write` and `edit` calls have changed, as the model gave them. */
  readonly written = new Set<string>();
  status: WireStatus = 'created';
  readonly #store: Store;
  readonly #spec: Spec;
  readonly #own = newLane('harness');
  readonly #branches = new Map<string, Lane>();
  #isRunbook = false;
  #joined = 0;
  #gate: { approvalId: string; tool?: string; risk?: Risk } | undefined;
  #entry!: Entry;

  constructor(store: Store, spec: Spec) {
    this.#store = store;
    this.#spec = spec;
  }

  get isOver(): boolean {
    return this.status === 'completed' || this.status === 'failed';
  }

  /** Takes the run's next entries. */
  async take(entries: readonly Entry[]): Promise<this> {
    for (const entry of entries) {
      this.#entry = entry;
      if ('child' in entry) await this.#takeBranch(entry);
      else if ('conversation' in entry) this.#takeTalk(entry, this.#own);
      else {
        this.#own.transcript.receive(entry);
        this.#takeState(entry);
      }
    }
    return this;
  }

  #takeState(entry: Entry): void {
    switch (entry.type) {
      case 'created':
        this.#isRunbook = !(entry.settings as { routes: { chat?: object } }).routes.chat;
        break;
      case 'claimed': {
        const isFirst = this.status === 'created';
        if (this.status !== 'waiting_for_approval') this.#become('running');
        const adapter = this.#isRunbook ? 'deterministic-runbook' : 'model';
        if (isFirst) this.#emit('run.started', 'The run began', { status: 'running', adapter });
        break;
      }
      case 'asked': {
        const { id, title, subagent } = entry.gate;
        if (this.#gate?.approvalId === id) break;
        const [call] = (this.#branches.get(subagent ?? '') ?? this.#own).calls;
        this.#gate = { approvalId: id, ...(call && this.#toolOf(call)) };
        this.#become('waiting_for_approval');
        this.#emit('approval.required', title, { ...this.#gate, action: title });
        break;
      }
      case 'answered': {
        const decision = entry.choice === 'deny' ? 'deny' : 'allow';
        this.#emit('approval.resolved', `The answer was ${decision}`, { ...this.#gate, decision });
        this.#gate = undefined;
        this.#become('running');
        break;
      }
      case 'cancel':
        this.#fail('cancelled');
        break;
      case 'stopped':
        if (entry.state === 'done') this.#complete(entry.result as SpecResult);
        else if (entry.state !== 'waiting') this.#fail(entry.reason ?? entry.state);
        break;
    }
  }

  /** A subagent's own events are told as far as the parent's entry says that they had come. */
  async #takeBranch(entry: EntryOf<'child-started' | 'child-spent' | 'child-finished'>): Promise<void> {
    const { child } = entry;
    if (entry.type === 'child-started') {
      const role = /^([\w-]{1,40}): /.exec(entry.task)?.[1] ?? `subagent-${this.#branches.size + 1}`;
      const marks = { subagentId: child, isolationId: child };
      this.#branches.set(child, newLane(role, marks));
      return this.#emit('subagent.started', entry.task, { ...marks, role });
    }
    const lane = this.#branches.get(child) as Lane;
    for (const own of await this.#store.read(child, lane.read)) if (own.seq <= entry.entry) this.#takeTalk(own, lane);
    lane.read = entry.entry;
    if (entry.type === 'child-finished') {
      this.#emit('subagent.completed', `${lane.role} is ${entry.state}`, {
        ...lane.marks,
        role: lane.role,
        state: entry.state,
      });
    }
  }

  #takeTalk(entry: Entry, lane: Lane): void {
    const [item] = lane.transcript.receive(entry);
    if (entry.type === 'replied') {
      const { text, calls } = entry.message;
      lane.calls = [...calls];
      if (lane !== this.#own || !text.trim()) return;
      this.#emit('message.delta', undefined, { role: 'assistant', delta: text });
      this.#emit('message.completed', undefined, { role: 'assistant', content: text });
    } else if (entry.type === 'call-started') this.#start(lane);
    else if (entry.type === 'call-finished') {
      this.#finish(lane, entry.result, item?.type === 'call' && item.state === 'denied');
      lane.calls.shift();
      lane.hasStarted = false;
    }
  }

  #start(lane: Lane): void {
    const about = this.#toolOf(lane.calls[0] as ToolCall);
    this.#emit('tool.started', `${about.tool} began`, { ...about, ...lane.marks });
    lane.hasStarted = true;
  }

  #finish(lane: Lane, result: ToolResult, wasDenied: boolean): void {
    const call = lane.calls[0] as ToolCall;
    const about = { ...this.#toolOf(call), ...lane.marks };
    if (call.name === 'delegate' && this.#joined < this.#branches.size) this.#join();
    else if (wasDenied) this.#emit('tool.denied', `${about.tool} was denied`, about);
    else this.#succeedOrFail(lane, call, result);
  }

  #succeedOrFail(lane: Lane, call: ToolCall, result: ToolResult): void {
    const about = { ...this.#toolOf(call), ...lane.marks };
    // The journal has no start for a call that only reads.
    if (!lane.hasStarted) this.#start(lane);
    const { name, args } = meantBy(call);
    if (!result.failed && ['write', 'edit'].includes(name) && typeof args.path === 'string')
      this.written.add(args.path);
    const artifactPath = /^(blueprint|artifact)_write$/.test(name)
      ? /artifacts\/\w+\.\w+/.exec(result.text)?.[0]
      : undefined;
    const summary = `${about.tool} ${result.failed ? 'failed' : 'finished'}`;
    this.#emit('tool.completed', summary, { ...about, artifactPath });
  }

  #join(): void {
    const ids = [...this.#branches.keys()].slice(this.#joined);
    this.#joined = this.#branches.size;
    this.#emit('subagents.joined', 'The subagents have reported', { branchIds: ids, isolationIds: ids });
  }

  #toolOf(call: ToolCall): { tool: string; risk?: Risk } {
    const { name } = meantBy(call);
    const declared = declarationOf(this.#spec, name);
    return { tool: declared?.name ?? name, risk: declared?.risk };
  }

  #complete({ artifact }: SpecResult): void {
    this.#become('completed');
    this.#emit('run.completed', 'The run is done', { status: 'completed', artifactPath: artifact ?? null });
  }

  #fail(reason: string): void {
    if (this.status === 'failed') return;
    this.#become('failed');
    this.#emit('run.failed', reason, { status: 'failed' });
  }

  #become(status: WireStatus): void {
    const previousStatus = this.status;
    this.status = status;
    if (status !== previousStatus)
      this.#emit('run.status_changed', `Now ${status.replaceAll('_', ' ')}`, { previousStatus, status });
  }

  #emit(type: string, summary: string | undefined, payload: object): void {
    const [{ run: runId, at: timestamp }, sequence] = [this.#entry, this.events.length + 1];
    this.events.push({
      id: `${runId}:${sequence}`,
      runId,
      sequence,
      type,
      timestamp,
      payload: { summary, ...payload },
    });
  }
}
