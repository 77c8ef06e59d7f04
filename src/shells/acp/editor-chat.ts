import { setImmediate } from 'node:timers/promises';
import type { AgentContext, ContentBlock, SessionModeState, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import { openExtensions } from '../../agent/extensions.ts';
import { MODES, type Mode } from '../../config/choices.ts';
import type { Config } from '../../config/config.ts';
import type { Host } from '../../config/host.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import type { Answer, Entry, Gate, StopCause } from '../../core/events.ts';
import { statusOf } from '../../core/find.ts';
import type { Status } from '../../core/status.ts';
import type { Observer } from '../../execution/live-run.ts';
import { endBackground } from '../../runs/background.ts';
import type { Session } from '../../runs/chat-session.ts';
import { answer, requireIdle } from '../../runs/requests.ts';
import { answerTo } from '../../stdio/answers.ts';
import type { Extensions } from '../../tools/extensions.ts';
import { PURPOSES } from '../../workflows/chat/modes.ts';
import { messageFrom, type Said } from './given.ts';
import { permissionFor } from './permission.ts';
import { aside, Updates } from './updates.ts';

interface Opening {
  host: Host;
  client: AgentContext;
  session: Session;
  config: Config;
  /** For the first prompt, since an editor takes no update of a session before it knows the id. */
  warnings: string[];
}

const STOP_REASONS: Partial<Record<StopCause, StopReason>> = {
  'round-limit': 'max_turn_requests',
  'cost-limit': 'max_tokens',
  'needs-person': 'end_turn',
};

/** A chat that an editor has open. It is driven for the length of each prompt; in between, any shell may take it. */
export class EditorChat {
  readonly id: string;
  readonly #host: Host;
  readonly #client: AgentContext;
  readonly #session: Session;
  readonly #updates: Updates;
  readonly #extensions: Promise<Extensions>;
  readonly #warnings: string[];
  readonly #warned = new Set<string>();
  #shownMode: Mode;
  #sent: Promise<unknown> = Promise.resolve();
  #cancel = new AbortController();
  #prompting: Promise<StopReason> | undefined;
  /** Set until the editor's own message has come back from the journal. */
  #awaitsEcho = false;

  constructor({ host, client, session, config, warnings }: Opening) {
    this.id = session.id ?? session.idToBe;
    this.#host = host;
    this.#client = client;
    this.#session = session;
    this.#warnings = warnings;
    this.#shownMode = session.chat.mode;
    this.#updates = new Updates(session.folder, session.entries);
    this.#extensions = openExtensions(host, session.folder, config, (text) => this.#warn(text));
    this.#extensions.catch(() => {}); // The first prompt reports it.
    session.onEntry = (entry) => this.#receive(entry);
  }

  get modes(): SessionModeState {
    const availableModes = MODES.map((id) => ({ id, name: id, description: `It can ${PURPOSES[id]}.` }));
    return { currentModeId: this.#session.chat.mode, availableModes };
  }

  async switchMode(name: string): Promise<void> {
    const mode = MODES.find((each) => each === name.toLowerCase());
    if (!mode) throw new UsageError(`"${name}" is not one of ${MODES.join(', ')}.`);
    this.#shownMode = mode;
    await this.#session.configureChat({ mode: this.#shownMode });
  }

  /** Tells the editor of the command files, once the response that names this session has gone out. */
  async announceCommands(): Promise<void> {
    const commands = await this.#extensions.then(
      (extensions) => extensions.commands(),
      () => [],
    );
    if (commands.length === 0) return;
    const { callable } = await import('../../config/command-files.ts');
    const availableCommands = callable(commands, () => false).map(({ name, description, argumentHint }) => ({
      name,
      description,
      input: { hint: argumentHint ?? '' },
    }));
    await setImmediate();
    this.#send([{ sessionUpdate: 'available_commands_update', availableCommands }]);
  }

  async replay(): Promise<void> {
    this.#send(this.#updates.ofAll());
    await this.#sent;
  }

  async prompt(blocks: ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    // An editor may send its next prompt right after a cancel, while the turn is still stopping.
    if (this.#cancel.signal.aborted) await this.#prompting?.catch(() => {});
    if (this.#prompting) throw new UsageError('This session is still at its last prompt. Cancel that first.');
    this.#cancel = new AbortController();
    this.#prompting = this.#turn(blocks, AbortSignal.any([signal, this.#cancel.signal])).finally(async () => {
      await this.#sent;
      this.#prompting = undefined;
    });
    return this.#prompting;
  }

  cancel(): void {
    this.#cancel.abort();
  }

  async close(): Promise<void> {
    this.cancel();
    await this.#prompting?.catch(() => {});
    await endBackground(this.#session.id ?? this.#session.idToBe);
    await (await this.#extensions.catch(() => undefined))?.close();
  }

  async #turn(blocks: ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const session = this.#session;
    await this.#pass(await messageFrom(blocks, session.folder, this.#host.store));
    for (const text of this.#warnings.splice(0)) this.#warn(text);
    await session.drive(this.#observer(), signal);

    const { state, cause, reason = state, gate } = await this.#status();
    if (signal.aborted || state === 'cancelled') return 'cancelled';
    if (state === 'done' || gate?.kind === 'question') return 'end_turn';
    const stopReason = cause && STOP_REASONS[cause];
    if (!stopReason) throw new UserError(reason);
    this.#send(aside(reason));
    return stopReason;
  }

  /** Stores what the person said: as the answer to the model's open question, or else as a message. */
  async #pass({ text, attachments }: Said): Promise<void> {
    const session = this.#session;
    if (session.id) {
      await session.catchUp();
      const status = await this.#status();
      requireIdle(status);
      if (status.gate?.kind === 'question' && !attachments) return this.#answer(answerTo(status.gate, text));
    }
    this.#awaitsEcho = true;
    await session.append({ type: 'message', text, attachments });
  }

  #observer(): Omit<Observer, 'onEntry'> {
    return {
      staysOpen: true,
      onText: (text) => this.#send(this.#updates.ofStream('agent_message_chunk', text)),
      onThinking: (text) => this.#send(this.#updates.ofStream('agent_thought_chunk', text)),
      onProgress() {},
      onWarning: (text) => this.#warn(text),
      attend: (gate, signal) => this.#attend(gate, signal),
      extensions: () => this.#extensions,
    };
  }

  /** Asks until the gate has an answer, from the editor or from another shell, or the prompt is cancelled. */
  async #attend(gate: Gate, cancellationSignal: AbortSignal): Promise<void> {
    // A permission request carries no words, so a question ends the prompt, and the next one answers it.
    if (gate.kind === 'question') return;
    if (gate.kind === 'screenshot')
      return this.#answer({ gate: gate.id, choice: 'deny', text: 'Ask for it in your reply, and they can attach it.' });

    const request = permissionFor(gate, this.#session.conversation.unanswered[0]?.id ?? gate.id);
    const response = await this.#client
      .request(
        'session/request_permission',
        { sessionId: this.id, ...request },
        { cancellationSignal, stopWaitingOnCancel: true },
      )
      .catch((error: unknown) => {
        if (!cancellationSignal.aborted) throw error;
      });
    if (response?.outcome.outcome === 'selected')
      await this.#answer({ gate: gate.id, choice: response.outcome.optionId });
    else if (response) this.cancel();
  }

  #answer(given: Answer): Promise<void> {
    return answer(this.#host, this.id, given);
  }

  #status(): Promise<Status> {
    return statusOf(this.#session.entries, this.#host.store);
  }

  #receive(entry: Entry): void {
    const updates = this.#updates.of(entry);
    if (entry.type === 'prompted' && this.#awaitsEcho) this.#awaitsEcho = this.#session.hasPendingMessage;
    else this.#send(updates);
    const { mode } = this.#session.chat;
    if (entry.type !== 'configured' || mode === this.#shownMode) return;
    this.#shownMode = mode;
    this.#send([{ sessionUpdate: 'current_mode_update', currentModeId: mode }]);
  }

  #warn(text: string): void {
    if (!this.#prompting) this.#warnings.push(text);
    else if (!this.#warned.has(text)) {
      this.#warned.add(text);
      this.#send(aside(this.#host.redact(text)));
    }
  }

  /** An editor that has gone is noticed where the connection closes. */
  #send(updates: SessionUpdate[]): void {
    for (const update of updates)
      this.#sent = this.#client.notify('session/update', { sessionId: this.id, update }).catch(() => {});
  }
}
