import { EventEmitter, once } from 'node:events';
import { type Config, loadConfig } from '../../config/config.ts';
import type { Host } from '../../config/host.ts';
import { messageOf, ToolError, UserError } from '../../core/errors.ts';
import type { Gate } from '../../core/events.ts';
import type { Session } from '../../runs/chat-session.ts';
import { isNo, isYes, YES_OR_NO } from '../../stdio/answers.ts';
import type { Flags } from '../../stdio/flags.ts';
import { type Line, type Tone, toned } from '../../stdio/screen.ts';
import { textLines } from './lines.ts';
import { type Job, OpenChat } from './open-chat.ts';

/** What the next line of input answers. */
interface Asking {
  hint: Line;
  gate: Gate | undefined;
  /** Gets `undefined` where the person backs out. */
  take(line?: string): void;
}

/** What carries a line out, if it is a command and not a message. */
export type CommandReader = (line: string) => ((controller: Controller) => Promise<void> | void) | undefined;

interface Events {
  /** Something that a layout shows is different. */
  change: [];
  /** Text to put in the editor. */
  draft: [string];
  exit: [];
}

/** Takes lines of input and holds all that there is to show, for every layout. */
export class Controller extends EventEmitter<Events> {
  readonly host: Host;
  readonly flags: Flags;
  chat: OpenChat;
  /** Absent until the person has chosen. */
  showThinking: boolean | undefined;
  /** Whether any input was refused, or failed. */
  hasFailed = false;
  readonly jobs = new Map<Job, AbortController>();
  readonly #commandIn: CommandReader;
  readonly #askings = new Set<Asking>();
  readonly #warned = new Set<string>();
  #inputs = Promise.resolve();
  #unhandled = 0;

  constructor(host: Host, flags: Flags, session: Session, commandIn: CommandReader) {
    super();
    this.#commandIn = commandIn;
    this.host = host;
    this.flags = flags;
    this.chat = new OpenChat(this, session);
    this.showThinking = this.config().showThinking;
    this.#inTurn(() => this.chat.begin());
  }

  get session(): Session {
    return this.chat.session;
  }

  /** This shell's own question comes first, so that a gate that opens meanwhile cannot catch its answer. */
  get asking(): Asking | undefined {
    const all = [...this.#askings];
    return all.find(({ gate }) => !gate) ?? all[0];
  }

  /** As the files have it now. What it leaves out for want of trust was said at the start. */
  config(): Config {
    return loadConfig(this.host.places, this.session.folder, () => {});
  }

  submit(typed: string): void {
    const line = typed.trim();
    if (!line) return;
    const { asking } = this;
    // A gate can wait while the person looks around.
    const command = !asking || asking.gate ? this.#commandIn(line) : undefined;
    if (command) this.#inTurn(() => command(this));
    else if (asking) asking.take(line);
    else this.#inTurn(() => this.chat.send(line));
  }

  /** Backs out of this shell's question, or else stops all that is under way. False if there is neither. */
  interrupt(): boolean {
    const { asking } = this;
    if (asking && !asking.gate) asking.take();
    else for (const job of this.jobs.values()) job.abort();
    return asking !== undefined || this.jobs.size > 0;
  }

  /** Resolves once only the person can move things on. */
  async settled(): Promise<void> {
    for (; ; await once(this, 'change')) {
      const { asking } = this;
      if (asking && !asking.gate) return;
      if (this.#unhandled === 0 && (asking || this.jobs.size === 0)) return;
    }
  }

  async close(): Promise<void> {
    const closed = this.chat.close();
    for (const job of this.jobs.values()) job.abort();
    while (this.jobs.size > 0) await once(this, 'change');
    await closed;
  }

  async switchTo(session: Session): Promise<void> {
    await this.chat.close();
    this.chat = new OpenChat(this, session);
    await this.chat.begin();
  }

  say(lines: Line[] | string, tone?: Tone): void {
    this.chat.transcript.add('output', () => (typeof lines === 'string' ? textLines(lines, tone) : lines));
    this.emit('change');
  }

  /** Shows a warning, unless the same one has been shown before. */
  warn(text: string): void {
    if (!this.#warned.has(text)) this.#tell(text, 'warn');
    this.#warned.add(text);
  }

  /** Lets each warning be shown once more, so that silence after a new attempt means that it worked. */
  forgetWarnings(): void {
    this.#warned.clear();
  }

  fail(error: unknown): void {
    const isExpected = error instanceof UserError || error instanceof ToolError || 'syscall' in Object(error);
    this.hasFailed = true;
    this.#tell(isExpected || !(error instanceof Error) ? messageOf(error) : String(error.stack), 'bad');
  }

  /** The next line of input, or `undefined` where the person backs out or the signal aborts. */
  ask(hint: Line, { gate, signal }: { gate?: Gate; signal?: AbortSignal } = {}): Promise<string | undefined> {
    return new Promise((resolve) => {
      const take = (line?: string): void => {
        this.#askings.delete(asking);
        resolve(line);
        this.emit('change');
      };
      const asking = { hint, gate, take };
      this.#askings.add(asking);
      signal?.addEventListener('abort', () => take());
      if (signal?.aborted) take();
      else this.emit('change');
    });
  }

  async confirm(question: string): Promise<boolean> {
    for (;;) {
      const line = await this.ask([toned('warn', `${question}  `), ...YES_OR_NO]);
      if (line === undefined || isYes(line) || isNo(line)) return isYes(line ?? '');
    }
  }

  /** Does a job beside further input. Its failure is shown, and never thrown. */
  async work(label: string, perform: (job: Job) => Promise<void>): Promise<void> {
    const interruption = new AbortController();
    const job = { label, since: Date.now(), signal: interruption.signal };
    this.jobs.set(job, interruption);
    this.emit('change');
    await perform(job).catch((error) => (job.signal.aborted ? this.#tell('Interrupted.', 'warn') : this.fail(error)));
    this.jobs.delete(job);
    this.emit('change');
  }

  #tell(text: string, tone: Tone): void {
    this.chat.transcript.add('aside', () => textLines(this.host.redact(text), tone));
    this.emit('change');
  }

  /** Handles one input after the earlier ones, so that lines take effect in the order in which they were typed. */
  #inTurn(handle: () => Promise<void> | void): void {
    this.#unhandled++;
    this.#inputs = this.#inputs
      .then(handle)
      .catch((error: unknown) => this.fail(error))
      .then(() => {
        this.#unhandled--;
        this.emit('change');
      });
  }
}
