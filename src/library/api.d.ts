// All that `belay-harness` offers, written by hand: a release may add to it, and changes nothing of it.
// A user's compiler reads every file that this one reaches, so those hold only plain data types.
import type * as z from 'zod';
import type { Entry, Finish, Gate } from '../core/events.ts';
import type { Usage } from '../core/messages.ts';
import type { Proof, Receipt, Suspicion, Verdict } from '../verify/receipt.ts';

export type { Entry, Finish, Gate, Proof, Receipt, Suspicion, Usage, Verdict };

/** Opens the store. Whatever the options leave out comes from Belay's config, as it does for the command. */
export function openHarness(options?: Options): Promise<Harness>;

/** Infers the type of a tool's arguments from its schema. */
export function tool<Schema extends z.ZodObject>(definition: Tool<Schema>): Tool;

/** Why `belay verify` would not exit 0 for a receipt. It is empty if the receipt passes. */
export function concernsWith(receipt: Receipt, requirement?: Requirement): { cause: string; reason: string }[];

/** Each is the flag of that name. */
export interface Requirement {
  /** Default: `none`. */
  require?: 'proven' | 'covered' | 'partial' | 'none' | undefined;
  accept?: Verdict[] | undefined;
}

/** Each is the flag of that name. */
export interface Options {
  /** Where the built-in tools work, and what `verify` judges. Default: the current folder. */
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
  /** Default: print it to standard error. */
  onWarning?: ((text: string) => void) | undefined;
}

export interface Harness {
  /** A conversation with a role: a new one, or the one with this id. It is stored at its first message. */
  converse(role: Role, id?: string): Conversation;
  start<Input, Result>(workflow: Workflow<Input, Result>, input: Input, splices?: Splices): Promise<Outcome<Result>>;
  /** Calls a run's workflow again. Its finished steps and answered gates are read from the journal. */
  resume<Input, Result>(workflow: Workflow<Input, Result>, id: string, splices?: Splices): Promise<Outcome<Result>>;
  /** A receipt for the folder as it is now. It needs no model. */
  verify(request?: Verification & { signal?: AbortSignal | undefined }): Promise<Receipt>;
  /** Pauses the runs that are under way, and closes the store. */
  close(): Promise<void>;
}

export interface Role {
  /** In a workflow, it names the role's one conversation, and its steps. */
  name: string;
  instructions: string;
  tools?: readonly (Tool | BuiltInTool)[] | undefined;
}

/** They keep to the folder, the sandbox and `autoAccept`. */
export type BuiltInTool = 'ls' | 'read' | 'grep' | 'glob' | 'write' | 'edit' | 'run';

/** A function of your program. No sandbox holds it. */
export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  parameters: Schema;
  /** `read` may run again after a crash. `change`, the default, never does. `ask` also waits at a gate first. */
  effect?: 'read' | 'change' | 'ask' | undefined;
  /** The model gets what this returns, as JSON unless it is a string, or the message of what it throws. */
  execute(args: z.output<Schema>, call: { signal: AbortSignal }): unknown;
}

export interface Conversation {
  readonly id: string;
  /** Takes one turn, after any that is under way. A turn that was left unfinished is set aside. */
  say(text: string, splices?: Splices): Promise<Outcome<string>>;
  /** Goes on with the last turn: after a crash, a limit or a failure, or at its gate. */
  resume(splices?: Splices): Promise<Outcome<string>>;
}

/** What a shell adds around the circuit. An observer that throws costs a warning, and not the run. */
export interface Splices {
  /** The reply as it streams. After a `notice` entry it may start over. */
  onText?: ((text: string) => void) | undefined;
  onThinking?: ((text: string) => void) | undefined;
  /** A copy of each new entry of the journal, once it is stored. */
  onEntry?: ((entry: Entry) => void) | undefined;
  /**
   * Answers a gate. Without an answer, the run is left `waiting`. The signal aborts where the question is moot: another
   * shell has answered it, or the run was interrupted.
   */
  onGate?: ((gate: Gate, signal: AbortSignal) => Reply | undefined | Promise<Reply | undefined>) | undefined;
  /** Aborting pauses the run. */
  signal?: AbortSignal | undefined;
}

export interface Reply {
  /** One of the gate's choices. */
  choice: string;
  text?: string | undefined;
}

/** Only `done` has a result, so that a limit or a failure cannot pass for an answer. */
export type Outcome<Result> = { id: string; usage: Usage } & (
  | { state: 'done'; result: Result }
  | { state: 'waiting'; reason: string; gate: Gate }
  /** `cause` is what was thrown, if anything was. */
  | { state: 'paused' | 'escalated' | 'failed' | 'cancelled'; reason: string; cause?: unknown }
);

/** Its input, its result and those of its steps are stored as JSON. */
export interface Workflow<Input, Result> {
  name: string;
  perform(run: Run, input: Input): Promise<Result>;
}

export interface Run {
  readonly id: string;
  /** Aborts when the run is interrupted or cancelled. */
  readonly signal: AbortSignal;
  /** Does work once and keeps its result. Work that was cut short starts again. Steps do not nest. */
  step<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result>;
  /** Waits for a person, beyond this process if need be. The choices default to `approve` and `deny`. */
  gate(question: { title: string; detail?: string; choices?: readonly string[] }): Promise<Reply>;
  /** A step: one turn of the circuit, which builds on the role's earlier ones. */
  consult(role: Role, prompt: string): Promise<Finish>;
  /** A step: a receipt for the folder as it is now. */
  verify(request?: Verification): Promise<Receipt>;
}

export interface Verification {
  /** The revision to compare with. Default: HEAD. */
  base?: string | undefined;
  /** Checks to run in place of the detected ones. */
  commands?: string[] | undefined;
  mustPass?: string[] | undefined;
  /** `false` skips the proof, whose level is then `unknown`. */
  proof?: boolean | undefined;
}
