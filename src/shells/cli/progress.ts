import { oneLine } from '../../core/clip.ts';
import { type Entry, type Finish, spendingIn } from '../../core/events.ts';
import { addUsage, NO_USAGE, type Usage } from '../../core/messages.ts';
import { note, type Span, stderr, toned } from '../../stdio/screen.ts';
import { standingOf, toneOfReceipt } from '../../verify/proof/words.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { Transcript } from '../../views/transcript.ts';
import { duration, spending, subjectOf } from '../../views/wording.ts';
import { verdictOf } from '../../workflows/task/verdicts.ts';

const SPINNER = '|/-\\';
const FRAME_MS = 120;
const QUIET_MS = 30_000;
const WAITING = 'waiting for the model';

interface Stage {
  name: string;
  startedAt: number;
  usage: Usage;
  activity: string;
}

/** Shows a run's stages on standard error: live in a terminal, as plain lines elsewhere. */
export class Progress {
  readonly #timer = stderr.isTerminal
    ? setInterval(() => this.#draw(), FRAME_MS)
    : setInterval(() => this.#reassure(), QUIET_MS / 3);
  #quietSince = Date.now();
  #stage: Stage | undefined;
  readonly #transcript = new Transcript();
  #asking = false;
  #toldOfScript = false;

  onEntry(entry: Entry): void {
    this.#transcript.receive(entry);
    const spent = spendingIn(entry);
    if (spent && this.#stage) this.#stage.usage = addUsage(this.#stage.usage, spent.usage);
    this.#quietSince = Date.now();
    switch (entry.type) {
      case 'step-started':
        this.#begin(entry.step.replace(/#\d+$/, ''));
        break;
      case 'step-finished':
        this.#finish(entry.result);
        break;
      case 'replied':
        if (/^scripted\/|\/scripted$/.test(entry.model)) this.#tellOfScript();
        this.#showCall();
        break;
      case 'agent-started':
        this.onProgress(`${entry.agent} is working`);
        break;
      case 'prompted':
      case 'call-finished':
        this.#showCall();
        break;
      case 'asked':
      case 'answered':
        this.#asking = entry.type === 'asked';
        break;
      case 'compacted':
        note(
          entry.how === 'masked'
            ? 'Old tool output was masked to make room.'
            : 'Earlier messages were summarised to make room.',
        );
        break;
      case 'notice':
        note(entry.text);
        break;
    }
  }

  onText(): void {
    if (this.#stage) this.#stage.activity = 'the model is writing';
  }

  /** Only a terminal shows this, on the line that it redraws. */
  onOutput(lines: string): void {
    const last = lines.split('\n').at(-1);
    if (this.#stage && last && stderr.isTerminal) this.#stage.activity = oneLine(last, 100);
  }

  onProgress(text: string): void {
    if (this.#stage) this.#stage.activity = text;
    if (!stderr.isTerminal) stderr.print(`  ${text}`);
  }

  close(): void {
    clearInterval(this.#timer);
    stderr.clear();
  }

  #begin(name: string): void {
    this.#stage = { name, startedAt: Date.now(), usage: NO_USAGE, activity: '' };
    if (!stderr.isTerminal && isListed(name)) stderr.print(`${name}: started`);
  }

  #finish(result: unknown): void {
    const stage = this.#stage;
    this.#stage = undefined;
    if (!stage || !isListed(stage.name)) return;
    const [time, used, outcome] = [
      duration(Date.now() - stage.startedAt),
      spending(stage.usage),
      outcomeOf(stage, result),
    ];
    if (!stderr.isTerminal)
      stderr.print(`${stage.name}: finished in ${[time, used].filter(Boolean).join(', ')}`, ...outcome);
    else
      stderr.print(
        `  ${stage.name.padEnd(10)}`,
        toned('faint', `${time.padStart(7)}${used && `  ${used}`}`),
        ...outcome,
      );
  }

  #showCall(): void {
    const call = this.#transcript.call?.call;
    if (call) this.onProgress(oneLine(`${call.name} ${subjectOf(call)}`, 100));
    else if (this.#stage) this.#stage.activity = WAITING;
  }

  #tellOfScript(): void {
    if (!this.#toldOfScript) note('The model is scripted: its replies were written in advance.');
    this.#toldOfScript = true;
  }

  /** Shows a log's reader that a slow model or a long check is still being waited for. */
  #reassure(): void {
    if (!this.#stage || Date.now() - this.#quietSince < QUIET_MS) return;
    this.#quietSince = Date.now();
    stderr.print(`  ${this.#stage.activity || 'working'} (${duration(Date.now() - this.#stage.startedAt)})`);
  }

  #draw(): void {
    if (!this.#stage || this.#asking) return;
    const { name, startedAt, usage, activity } = this.#stage;
    const elapsed = Date.now() - startedAt;
    const frame = SPINNER[Math.floor(elapsed / FRAME_MS) % SPINNER.length];
    const details = [duration(elapsed).padStart(7), spending(usage), activity].filter(Boolean).join('  ');
    stderr.live(`${frame} ${name.padEnd(10)}${details}`);
  }
}

/** A chat's one step needs no line of its own. */
const isListed = (stage: string): boolean => stage !== 'turn';

function outcomeOf({ name }: Stage, result: unknown): Span[] {
  const receipt = name === 'verify' && (result as { receipt?: Receipt }).receipt;
  if (receipt) {
    const standing = toned(toneOfReceipt(receipt), standingOf(receipt));
    return receipt.verdict === 'green' ? ['  ', standing] : ['  ', standing, `: ${oneLine(receipt.reason, 200)}`];
  }
  const verdict = name === 'review' ? verdictOf(result as Finish) : undefined;
  return verdict ? ['  ', verdict.approved ? 'approved' : toned('warn', 'rejected')] : [];
}
