import type { Turn } from '../../core/backend.ts';
import { clip } from '../../core/clip.ts';
import { withUniqueIds } from '../../core/conversation.ts';
import { NO_USAGE } from '../../core/messages.ts';
import { argumentsText } from '../../core/nesting.ts';
import type { Redact } from '../../core/secrets.ts';
import type { Act, End } from './cli.ts';
import type { Objection } from './relay.ts';

const MAX_RESULT_CHARACTERS = 32_000;
const CUT_OFF = 'This call gave no result. Its outcome is unknown, and it was not run again.';

interface Call {
  text: string;
  name: string;
  input: unknown;
  isStored?: boolean;
  result?: { text: string; failed: boolean };
}

/**
 * Journals what a CLI does as replies and calls, so that screens show it and a model can take the conversation over.
 * Calls that it runs side by side are stored one after the other, each followed by its result.
 */
export class Recorder {
  /** Aborts if the journal refuses, since nothing may go on unrecorded. */
  readonly failed = new AbortController();
  /** Aborts once what the CLI reports may come from a secret file. Nothing more of it is recorded. */
  readonly withheld = new AbortController();
  readonly #objection: Objection | undefined;
  readonly #turn: Turn;
  readonly #model: string;
  readonly #redact: Redact;
  readonly #waiting = new Map<string, Call>();
  #texts: string[] = [];
  #writing = Promise.resolve();

  constructor(turn: Turn, model: string, redact: Redact, objection?: Objection) {
    this.#objection = objection;
    this.#turn = turn;
    this.#model = model;
    this.#redact = redact;
  }

  add(act: Exclude<Act, End>): void {
    this.#writing = this.#writing.then(() => this.#record(act)).catch((error: unknown) => this.failed.abort(error));
  }

  /** Stores what is still waiting, and gives the text since the last call. */
  async finish(): Promise<string> {
    await this.#writing;
    this.failed.signal.throwIfAborted();
    for (const call of this.#waiting.values()) call.result ??= { failed: true, text: CUT_OFF };
    await this.#store();
    await this.#turn.checkpoint?.();
    return this.#takeText();
  }

  async #record(act: Exclude<Act, End>): Promise<void> {
    if (act.kind === 'result' && (await this.#objection?.())) this.withheld.abort();
    if (this.withheld.signal.aborted) return;
    switch (act.kind) {
      case 'text':
        this.#texts.push(act.text);
        break;
      case 'notice':
        await this.#turn.run.journal.append({ type: 'notice', text: this.#redact(`${this.#model}: ${act.text}`) });
        break;
      case 'call':
        if (!this.#waiting.has(act.id)) this.#waiting.set(act.id, { ...act, text: this.#takeText() });
        break;
      case 'result': {
        const call = this.#waiting.get(act.id);
        if (call) call.result = { text: clip(this.#redact(act.text), MAX_RESULT_CHARACTERS), failed: act.failed };
        break;
      }
    }
    await this.#store();
  }

  async #store(): Promise<void> {
    const { run, conversation, onText } = this.#turn;
    const at = { conversation: conversation.name };
    for (const [id, call] of this.#waiting) {
      const { text, name, input = {}, result } = call;
      if (!call.isStored) {
        if (text) onText(text);
        const calls = withUniqueIds(conversation, [{ id: '', name, arguments: this.#redact(argumentsText(input)) }]);
        const message = { role: 'assistant', text, calls } as const;
        await run.journal.append({ type: 'replied', ...at, model: this.#model, message, usage: NO_USAGE });
        call.isStored = true;
      }
      const [open] = conversation.unanswered;
      if (!result || !open) return;
      await this.#turn.checkpoint?.();
      await run.journal.append({ type: 'call-finished', ...at, call: open.id, result });
      this.#waiting.delete(id);
    }
  }

  #takeText(): string {
    return this.#redact(this.#texts.splice(0).join('\n\n').trim());
  }
}
