// The commands that a conversation has left running, in the sandbox that all of its commands share.
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ToolError, UsageError } from '../core/errors.ts';
import type { Command, Sandbox } from '../core/sandbox.ts';
import type { Redact } from '../core/secrets.ts';
import { LastingSandbox } from '../sandbox/lasting.ts';
import { latestLines, plain } from './plain-output.ts';

const MOST_RUNNING = 8;
/** Characters kept of what a command has printed. */
const KEPT = 256_000;
const POLL_MS = 150;

interface Moment {
  isCallUnderWay(): boolean;
  /** Whether a command is running in the foreground. */
  isBesideAnother: boolean;
  hasEnded: boolean;
}

/** Why a command must stop. */
interface Danger {
  why: string;
  /** Given where it could read a secret file, and called once it has ended. */
  quarantine?(): Promise<void>;
}

/** What keeps a running command from files that need hiding or protecting only after it has started. */
export interface Watch {
  /** Called just before a command starts. It gives a function that says why the command must now stop, if it must.
   * A file that has appeared during a call may turn out to be the agent's own, so it is judged only afterwards. */
  begin(command: Command, lent: readonly string[]): Promise<(moment: Moment) => Promise<Danger | undefined>>;
  /** Looks at the files again. Until `close`, `onChange` is called whenever that is due. */
  look(onChange: () => void): Promise<void>;
  close(): void;
}

/** Where the conversation's background commands are written down. */
export interface Ledger {
  /** Gives the command its number. */
  started(line: string): Promise<number>;
  /** Notes that the model knows of its end. */
  ended(id: number): Promise<void>;
}

export class Job {
  readonly id: number;
  readonly line: string;
  readonly sandbox: Sandbox;
  /** Aborts when the command is stopped or has ended. */
  readonly life = new AbortController();
  /** How it ended, in words that follow its name. */
  ending: string | undefined;
  /** Its exit status, if it ended by itself. */
  code: number | undefined;
  ended: Promise<void> = Promise.resolve();
  ports: () => Promise<number[]> = async () => [];
  danger: (moment: Moment) => Promise<Danger | undefined> = async () => undefined;
  /** The addresses that the person has opened, by port. */
  readonly addresses = new Map<number, Promise<string>>();
  withheldFor: Danger | undefined;
  isAwaited = false;
  readonly #redact: Redact;
  readonly #decoder = new StringDecoder();
  #output = '';
  #unread = 0;

  constructor(id: number, line: string, sandbox: Sandbox, redact: Redact) {
    this.id = id;
    this.line = line;
    this.sandbox = sandbox;
    this.#redact = redact;
  }

  add(chunk: Buffer): void {
    if (this.withheldFor) return;
    const text = this.#decoder.write(chunk);
    this.#output += text;
    this.#unread += text.length;
    // Cut at a line's start, since half of a secret would not be recognised.
    if (this.#output.length > 2 * KEPT) this.#output = this.#output.slice(-KEPT).replace(/^.{0,8192}\n?/, '');
  }

  /** How many characters the model has not been given. */
  get unread(): number {
    return this.#unread;
  }

  /** What it has printed since the last call. An unfinished line waits, for the same reason. */
  take(): string {
    const dropped = this.#unread - this.#output.length;
    const unread = this.#output.slice(Math.max(-dropped, 0));
    const end = this.ending ? unread.length : Math.max(unread.lastIndexOf('\n'), unread.lastIndexOf('\r')) + 1;
    this.#unread = unread.length - end;
    const text = this.#redact(plain([Buffer.from(unread.slice(0, end))]));
    return dropped > 0 ? `[... ${dropped} earlier characters not kept ...]\n${text}` : text;
  }

  /** Its last lines, for a screen. */
  get latest(): string {
    return latestLines(this.#output, this.#redact);
  }

  /** Forgets what it has printed, which may come from a secret file. */
  withhold(danger: Danger): void {
    [this.#output, this.#unread, this.withheldFor] = ['', 0, danger];
  }

  async stop(ending: string): Promise<void> {
    this.ending ??= ending;
    this.life.abort();
    await this.ended;
  }

  /** Waits until it has ended, `until` holds, the time is up or the signal aborts. */
  async wait(seconds: number, signal: AbortSignal, until?: () => Promise<boolean>): Promise<void> {
    const deadline = performance.now() + seconds * 1000;
    this.isAwaited = true;
    while (!this.life.signal.aborted && !signal.aborted && performance.now() < deadline && !(await until?.())) {
      await sleep(POLL_MS, undefined, { signal: AbortSignal.any([signal, this.life.signal]) }).catch(() => {});
    }
    if (this.life.signal.aborted) await this.ended;
    this.isAwaited = false;
  }
}

export class BackgroundCommands {
  /** Those that run, and those whose end the model has not been told of. */
  readonly jobs = new Map<number, Job>();
  ledger: Ledger;
  readonly #watch: Watch;
  /** It is given a command that has ended though nobody stopped it or was waiting for it. */
  readonly #onChange: (unexpected?: Job) => void;
  readonly #sandbox = new LastingSandbox();
  #callsUnderWay = 0;
  #inForeground = 0;
  #checking: Promise<void> = Promise.resolve();
  #isCheckDue = false;

  constructor(ledger: Ledger, watch: Watch, onChange: (unexpected?: Job) => void) {
    this.ledger = ledger;
    this.#watch = watch;
    this.#onChange = onChange;
  }

  get running(): Job[] {
    return [...this.jobs.values()].filter(({ ending }) => !ending);
  }

  /** Runs a command in the foreground. */
  exec(sandbox: Sandbox, command: Command): ReturnType<Sandbox['exec']> {
    this.#inForeground++;
    return this.#sandbox.exec(sandbox, command).finally(() => this.#inForeground--);
  }

  /** `lent` are the secret files that the person has let it see. */
  async start(
    sandbox: Sandbox,
    given: Omit<Command, 'timeoutMs' | 'signal' | 'onOutput'>,
    { line, redact, lent = [] }: { line: string; redact: Redact; lent?: readonly string[] | undefined },
  ): Promise<Job> {
    if (this.running.length >= MOST_RUNNING) {
      throw new ToolError(`${MOST_RUNNING} commands run in the background already. Stop one with \`kill %N\`.`);
    }
    const job = new Job(await this.ledger.started(line), line, sandbox, redact);
    const command: Command = {
      ...given,
      timeoutMs: Number.POSITIVE_INFINITY,
      signal: job.life.signal,
      onOutput: (chunk) => job.add(chunk),
      onStarted(ports) {
        job.ports = ports;
      },
    };
    const perform = async (): Promise<string> => {
      if (sandbox.confined) job.danger = await this.#watch.begin(command, lent);
      void this.check();
      const exit = await this.#sandbox.exec(sandbox, command);
      if (exit.kind === 'exited') job.code = exit.code;
      // It may have read a file and ended before anyone looked.
      const danger = sandbox.confined && !job.withheldFor && (await (await this.#look())(job, true));
      if (danger) {
        job.withhold(danger);
        job.ending = `has ended, and its output is withheld, because ${danger.why}`;
      }
      if (job.withheldFor?.quarantine) {
        await job.withheldFor.quarantine();
        this.dropTemporaryFiles();
      }
      return exit.kind === 'exited' ? `ended with exit status ${exit.code}` : 'was stopped';
    };
    job.ended = perform()
      .catch((error: unknown) => `could not start. ${messageOf(error).replace(/\.$/, '')}`)
      .then((ending) => {
        const isUnexpected = job.withheldFor || (!job.ending && !job.isAwaited);
        job.ending ??= ending;
        job.life.abort();
        if (this.running.length === 0) this.#watch.close();
        this.#onChange(isUnexpected ? job : undefined);
      });
    this.jobs.set(job.id, job);
    this.#onChange();
    return job;
  }

  /** For when a command may have copied a secret file there. */
  dropTemporaryFiles(): void {
    this.#sandbox.dropTemporaryFiles();
  }

  /** Lets go of a command whose end the model has been told of. */
  async forget(job: Job): Promise<void> {
    if (job.ending && this.jobs.delete(job.id)) await this.ledger.ended(job.id);
  }

  /** The address at which the person's browser reaches a port of a command. */
  open(job: Job, port: number): Promise<string> {
    const address =
      job.addresses.get(port) ??
      this.#sandbox.open(job.sandbox, port, job.life.signal).catch((error: unknown) => {
        job.addresses.delete(port);
        throw new UsageError(`Port ${port} could not be opened. ${messageOf(error)}`);
      });
    job.addresses.set(port, address);
    return address;
  }

  /** Makes a call with every running command known to be safe. */
  async around<T>(call: () => Promise<T>): Promise<T> {
    await this.check();
    this.#callsUnderWay++;
    try {
      return await call();
    } finally {
      this.#callsUnderWay--;
      await this.check();
    }
  }

  /** Stops each command that can reach a file which a new one could not. Their own mounts can no longer be changed. */
  check(): Promise<void> {
    if (this.#isCheckDue) return this.#checking;
    this.#isCheckDue = true;
    this.#checking = this.#checking.then(async () => {
      this.#isCheckDue = false;
      if (this.running.length === 0) return;
      const dangerOf = await this.#look();
      if (this.running.length === 0) this.#watch.close();
      const stops = this.running.map(async (job) => {
        const danger = await dangerOf(job, false);
        if (!danger) return undefined;
        job.withhold(danger);
        return job.stop(`was stopped, because ${danger.why}. It can be started again`);
      });
      await Promise.all(stops);
    });
    return this.#checking;
  }

  /** Looks at the files again, and gives a function that judges a command by them. */
  async #look(): Promise<(job: Job, hasEnded: boolean) => Promise<Danger | undefined>> {
    const [wasCallUnderWay, wasBesideAnother] = [this.#callsUnderWay > 0, this.#inForeground > 0];
    const unsearched = (failure: string): Danger => ({
      why: `the workspace could not be searched for secret files (${failure})`,
    });
    const failure = await this.#watch.look(() => void this.check()).catch(messageOf);
    if (failure) return async () => unsearched(failure);
    const isCallUnderWay = (): boolean => wasCallUnderWay || this.#callsUnderWay > 0;
    const isBesideAnother = wasBesideAnother || this.#inForeground > 0;
    return (job, hasEnded) =>
      job.danger({ isCallUnderWay, isBesideAnother, hasEnded }).catch((error) => unsearched(messageOf(error)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.jobs.values()].map((job) => job.stop('was stopped')));
    this.#watch.close();
    await this.#sandbox.close();
  }
}
