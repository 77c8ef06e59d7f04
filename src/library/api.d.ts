// The public interface of `belay-harness`. A later release may add to it, but never changes or removes anything.
// It is written by hand. Your compiler also reads the files that it imports, so those hold only plain data types.
import type * as z from 'zod';
import type { Entry, Finish, Gate } from '../core/events.ts';
import type { Usage } from '../core/messages.ts';
import type { Proof, Receipt, Suspicion, Verdict } from '../verify/receipt.ts';

export type { Entry, Finish, Gate, Proof, Receipt, Suspicion, Usage, Verdict };

/**
 * Opens Belay's store of runs. An option that you leave out is taken from Belay's config, as it is for the `belay`
 * command.
 */
export function openHarness(options?: Options): Promise<Harness>;

/** Returns the tool unchanged. It exists so that the arguments of `execute` get their type from the schema. */
export function tool<Schema extends z.ZodObject>(definition: Tool<Schema>): Tool;

/** Lists the reasons why `belay verify` would not exit 0 for a receipt. The list is empty if the receipt passes. */
export function concernsWith(receipt: Receipt, requirement?: Requirement): { cause: string; reason: string }[];

/** What a receipt must meet in order to pass. */
export interface Requirement {
  /** The lowest level of proof that passes, as with `--require`. Default: `none`. */
  require?: 'proven' | 'covered' | 'partial' | 'none' | undefined;
  /** Verdicts that pass besides `green`, as with `--accept`. */
  accept?: Verdict[] | undefined;
}

/** An option without a comment means the same as the command-line flag of that name: `maxCost` is `--max-cost`. */
export interface Options {
  /** The folder in which the built-in tools work, and which `verify` judges. Default: the current folder. */
  folder?: string | undefined;
  backend?: string | undefined;
  model?: string | undefined;
  url?: string | undefined;
  apiKey?: string | undefined;
  contextLimit?: number | undefined;
  maxRounds?: number | undefined;
  maxTokens?: number | undefined;
  maxCost?: number | undefined;
  autoAccept?: 'off' | 'safe' | 'all' | 'sandbox' | undefined;
  sandbox?: string | undefined;
  stateDir?: string | undefined;
  config?: string | undefined;
  /** Receives Belay's warnings. Default: they are printed to standard error. */
  onWarning?: ((text: string) => void) | undefined;
}

export interface Harness {
  /** Begins a conversation with a role, or reopens the one with this id. Nothing is stored until its first message. */
  converse(role: Role, id?: string): Conversation;
  /** Stores a new run of a workflow, and resolves when the run has finished or can go no further. */
  start<Input, Result>(workflow: Workflow<Input, Result>, input: Input, splices?: Splices): Promise<Outcome<Result>>;
  /**
   * Goes on with a run by calling its workflow again. Finished steps and answered gates return their stored results.
   */
  resume<Input, Result>(workflow: Workflow<Input, Result>, id: string, splices?: Splices): Promise<Outcome<Result>>;
  /** Runs the project's checks on the folder as it is now, and returns the receipt. No model is called. */
  verify(request?: Verification & { signal?: AbortSignal | undefined }): Promise<Receipt>;
  /** Pauses the runs that are under way, and closes the store. */
  close(): Promise<void>;
}

/** The instructions and tools that a model works with. */
export interface Role {
  /** In a workflow, each role has one conversation. That conversation and its steps are stored under this name. */
  name: string;
  instructions: string;
  tools?: readonly (Tool | BuiltInTool)[] | undefined;
}

/** Belay's own tools. They work only in the folder, run commands in the sandbox, and ask as `autoAccept` says. */
export type BuiltInTool = 'ls' | 'read' | 'grep' | 'glob' | 'write' | 'edit' | 'run';

/** A function of your program that the model may call. It runs in your process, outside any sandbox. */
export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  parameters: Schema;
  /**
   * What a call does. A `read` call changes nothing, so it may run again after a crash. A `change` call, which is the
   * default, never runs twice. An `ask` call is a `change` that a person must approve first.
   */
  effect?: 'read' | 'change' | 'ask' | undefined;
  /**
   * The model receives the return value, as JSON unless it is a string. If this throws, it receives the error's
   * message.
   */
  execute(args: z.output<Schema>, call: { signal: AbortSignal }): unknown;
}

export interface Conversation {
  readonly id: string;
  /**
   * Sends a message and resolves with the answer. It waits for a turn that is under way, and abandons one that had
   * stopped.
   */
  say(text: string, splices?: Splices): Promise<Outcome<string>>;
  /** Goes on with the last turn, if that was stopped by a crash, a limit or a failure, or waits at a gate. */
  resume(splices?: Splices): Promise<Outcome<string>>;
}

/**
 * Callbacks with which your program follows a run and answers it. If `onText`, `onThinking` or `onEntry` throws, the
 * run goes on with a warning.
 */
export interface Splices {
  /**
   * Receives the model's reply as it streams. After a `notice` entry, such as that of a retry, the reply may start
   * again.
   */
  onText?: ((text: string) => void) | undefined;
  /** The same for the model's reasoning. */
  onThinking?: ((text: string) => void) | undefined;
  /** Receives a copy of each new entry of the run's journal, once that is stored. */
  onEntry?: ((entry: Entry) => void) | undefined;
  /**
   * Answers a gate, which is a question to a person. If it returns nothing, the run is left `waiting`. The signal aborts
   * when no answer is needed any more, because the gate was answered elsewhere or the run was interrupted.
   */
  onGate?: ((gate: Gate, signal: AbortSignal) => Reply | undefined | Promise<Reply | undefined>) | undefined;
  /** Aborting this signal pauses the run. */
  signal?: AbortSignal | undefined;
}

/** An answer to a gate. */
export interface Reply {
  /** One of the gate's choices. */
  choice: string;
  text?: string | undefined;
}

/** Where a run has stopped. Only `done` has a result, so that you cannot mistake a limit or a failure for an answer. */
export type Outcome<Result> = { id: string; usage: Usage } & (
  | { state: 'done'; result: Result }
  | { state: 'waiting'; reason: string; gate: Gate }
  /** `cause` is the error that stopped the run, if one was thrown. */
  | { state: 'paused' | 'escalated' | 'failed' | 'cancelled'; reason: string; cause?: unknown }
);

/**
 * An async function made of steps and gates. Its input, its result and its steps' results must survive
 * `JSON.stringify`.
 */
export interface Workflow<Input, Result> {
  name: string;
  perform(run: Run, input: Input): Promise<Result>;
}

/** What a workflow does its work through, so that the work survives a crash. */
export interface Run {
  readonly id: string;
  /** Aborts when the run is interrupted or cancelled. */
  readonly signal: AbortSignal;
  /**
   * Does some work once and stores its result. Work that a crash cut short starts again. A step cannot contain
   * another.
   */
  step<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result>;
  /**
   * Asks a person and waits, even if the answer comes after this process has ended. The choices default to `approve`
   * and `deny`.
   */
  gate(question: { title: string; detail?: string; choices?: readonly string[] }): Promise<Reply>;
  /**
   * A step in which the role's model works with its tools until it answers. It sees the role's earlier turns in this
   * run.
   */
  consult(role: Role, prompt: string): Promise<Finish>;
  /** A step that runs the project's checks on the folder as it is now, and returns the receipt. */
  verify(request?: Verification): Promise<Receipt>;
}

/** How a receipt is made. */
export interface Verification {
  /** The revision to compare with. Default: HEAD. */
  base?: string | undefined;
  /** Commands to run in place of the checks that Belay detects, as with `--verify`. */
  commands?: string[] | undefined;
  /** The names of tests that have to pass, as with `--must-pass`. */
  mustPass?: string[] | undefined;
  /** `false` skips the proof, whose level is then `unknown`. */
  proof?: boolean | undefined;
}
