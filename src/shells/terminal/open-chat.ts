import { openExtensions } from '../../agent/extensions.ts';
import type { Config } from '../../config/config.ts';
import type { Host } from '../../config/host.ts';
import { messageOf } from '../../core/errors.ts';
import type { Entry, Gate, Request } from '../../core/events.ts';
import { statusOf } from '../../core/find.ts';
import type { Attachment } from '../../core/messages.ts';
import type { Observer } from '../../execution/live-run.ts';
import { endpointOf } from '../../models/endpoint.ts';
import { checkRoute } from '../../models/routes.ts';
import { traitsOf } from '../../models/window.ts';
import { endBackground, onBackgroundChange } from '../../runs/background.ts';
import type { Session } from '../../runs/chat-session.ts';
import { answer } from '../../runs/requests.ts';
import { answerTo, hintFor } from '../../stdio/answers.ts';
import type { Flags } from '../../stdio/flags.ts';
import type { Line } from '../../stdio/screen.ts';
import type { Extensions } from '../../tools/extensions.ts';
import { attach, typedPath } from '../../tools/images.ts';
import { stopLines } from './lines.ts';
import { Transcript } from './transcript.ts';

/** Something that takes a while, and that Esc interrupts. */
export interface Job {
  label: string;
  readonly since: number;
  readonly signal: AbortSignal;
}

/** What an open chat needs of the controller that shows it. */
interface ChatController {
  readonly host: Host;
  readonly flags: Flags;
  config(): Config;
  ask(hint: Line, options: { gate: Gate; signal: AbortSignal }): Promise<string | undefined>;
  work(label: string, perform: (job: Job) => Promise<void>): Promise<void>;
  warn(text: string): void;
  forgetWarnings(): void;
  fail(error: unknown): void;
  emit(event: 'change'): unknown;
}

const POLL_MS = 500;

/** The chat that is on the screen: it is followed, driven when there is something to do, and attended at its gates. */
export class OpenChat {
  readonly session: Session;
  readonly transcript = new Transcript();
  /** How many of its blocks the chat had when it was opened. */
  readonly earlierBlocks: number;
  /** For the next message. */
  attachments: Attachment[] = [];
  /** The model's window in tokens, once it is known. */
  window: number | undefined;
  /** The last lines of the command that is running. */
  output = '';
  /** Settles when this process lets go of the run. */
  driving: Promise<void> | undefined;
  readonly #controller: ChatController;
  #extensions: Promise<Extensions> | undefined;
  #isClosed = false;
  readonly #unwatchBackground = onBackgroundChange(() => this.#controller.emit('change'));
  /** Shows what other shells do to the chat. */
  readonly #poll = setInterval(() => this.session.catchUp().catch(() => {}), POLL_MS).unref();

  constructor(controller: ChatController, session: Session) {
    this.#controller = controller;
    this.session = session;
    for (const entry of session.entries) this.transcript.receive(entry);
    this.earlierBlocks = this.transcript.blocks.length;
    session.onEntry = (entry) => this.#receive(entry);
  }

  /** Starts what the first message would otherwise wait for, and takes up where the chat was left. */
  async begin(): Promise<void> {
    void this.lookUpModel();
    await this.extensions();
    if (!this.session.id) return;
    const { state, cause } = await statusOf(this.session.entries, this.#controller.host.store);
    if (cause === 'owner-died') this.transcript.add('aside', () => stopLines({ state, cause }));
    if (state === 'waiting' && !this.#controller.flags.prompt) this.drive();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#poll);
    await this.driving;
    this.#unwatchBackground();
    await Promise.all([this.#closeExtensions(), endBackground(this.session.id ?? this.session.idToBe)]);
  }

  extensions(): Promise<Extensions> {
    const controller = this.#controller;
    this.#extensions ??= openExtensions(controller.host, this.session.folder, controller.config(), (text) =>
      controller.warn(text),
    );
    return this.#extensions;
  }

  /** Has pins, prompts, instruction files, skills and tools read again, and says again what is wrong with them. */
  async refresh(): Promise<void> {
    await this.#closeExtensions();
    await this.session.configureChat({ revision: this.session.chat.revision + 1 });
    this.#controller.forgetWarnings();
    await this.extensions();
  }

  /** Checks the server and learns its window. Neither holds up the prompt. */
  async lookUpModel(): Promise<void> {
    const { host, flags } = this.#controller;
    const { route } = this.session;
    const warn = (text: string): void => this.#controller.warn(text);
    this.window = route.contextLimit;
    try {
      if (!flags.skipHealthCheck) await checkRoute(route, host, warn);
      const { window } = route.url && !route.contextLimit ? await traitsOf(endpointOf(route, host), route.model) : {};
      if (route.model === this.session.route.model) this.window ??= window;
      this.#controller.emit('change');
    } catch (error) {
      warn(messageOf(error));
    }
  }

  /** A message steers the agent if it is at work. */
  send(text: string): Promise<void> {
    const attachments = this.attachments.length > 0 ? this.attachments.splice(0) : undefined;
    return this.request({ type: 'message', text, attachments });
  }

  async request(request: Request): Promise<void> {
    await this.session.append(request);
    this.drive();
  }

  /** Takes the run as far as it goes, unless that is happening already. */
  drive(): void {
    if (this.driving || this.#isClosed) return;
    const { session } = this;
    const known = session.entries.length;
    this.driving = this.#controller.work('', async (job) => {
      try {
        await session.drive(this.#observer(job), job.signal);
      } finally {
        this.driving = undefined;
      }
      // A message that came just before Esc is next.
      if (session.hasPendingMessage && session.entries.slice(known).some(({ type }) => type === 'message'))
        this.drive();
    });
  }

  #receive(entry: Entry): void {
    this.transcript.receive(entry);
    if (entry.type === 'call-finished' || entry.type === 'stopped') this.output = '';
    this.#controller.emit('change');
  }

  #observer(job: Job): Omit<Observer, 'onEntry'> {
    const controller = this.#controller;
    const streaming = (kind: 'reply' | 'thinking') => (text: string) => {
      this.transcript.stream(kind, text);
      controller.emit('change');
    };
    return {
      onText: streaming('reply'),
      onThinking: streaming('thinking'),
      onOutput: (lines) => {
        this.output = lines;
        controller.emit('change');
      },
      staysOpen: true,
      onProgress(text) {
        job.label = controller.host.redact(text);
      },
      onWarning: (text) => controller.warn(text),
      attend: (gate, signal) => this.#attend(gate, signal),
      extensions: () => this.extensions(),
    };
  }

  /** Asks until the gate has an answer, from here or from another shell, or the person interrupts. */
  async #attend(gate: Gate, signal: AbortSignal): Promise<void> {
    const { host } = this.#controller;
    for (;;) {
      const line = await this.#controller.ask(hintFor(gate), { gate, signal });
      if (line === undefined) return;
      try {
        const typed = answerTo(gate, line);
        // A mistyped path is the person's to mend, not the model's.
        if (typed.choice === 'attach') await attach(typedPath(line, this.session.folder), host.store);
        return await answer(host, this.session.id as string, typed);
      } catch (error) {
        this.#controller.fail(error);
      }
    }
  }

  async #closeExtensions(): Promise<void> {
    const open = this.#extensions;
    this.#extensions = undefined;
    await (await open?.catch(() => undefined))?.close();
  }
}
