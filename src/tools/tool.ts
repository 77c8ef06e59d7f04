import type * as z from 'zod';
import type { Mode } from '../config/choices.ts';
import type { Change } from '../config/folder-index.ts';
import { ToolError } from '../core/errors.ts';
import type { Answer, Question } from '../core/events.ts';
import type { Mount, Sandbox } from '../core/sandbox.ts';
import type { Redact } from '../core/secrets.ts';
import type { Blobs } from '../core/store.ts';
import type { ToolResult } from '../core/tool-result.ts';
import type { BackgroundCommands } from './background.ts';
import type { Save } from './own-secret-files.ts';
import type { Repositories } from './repositories.ts';

export interface Policy {
  autoAccept: 'off' | 'safe' | 'all' | 'sandbox';
  /** Prefixes that are safe besides the built-in ones. */
  safeCommands?: readonly string[] | undefined;
  /** The MCP tools that the person has allowed for the rest of the chat, as `SERVER__TOOL`. */
  allowedTools?: readonly string[] | undefined;
  /** Prefixes that always ask. */
  deniedCommands: readonly string[];
  /** True for an explicit `--sandbox none`. */
  unconfinedByChoice: boolean;
}

export interface Installed {
  /** What commands need in order to find the dependencies. */
  needs: { env: Record<string, string>; mounts: readonly Mount[] };
  /** What the model should know of the install. It is empty if nothing happened. */
  news: string;
}

/** The secret files in and around a workspace, by their real paths. */
export interface SecretFiles {
  list(): Promise<string[]>;
  includes(path: string): Promise<boolean>;
  /** The mounts that keep these from a command. A file that the user lends to checks has none. */
  covers(files: readonly string[]): Mount[];
  /** Whether a file is as the agent made it in this turn. */
  isOwn(path: string): boolean;
  /** What the agent last wrote into a file in this turn. */
  textAsMade(path: string): string;
  /** Counts a file as the agent's own, until someone else changes it. */
  adopt(path: string): void;
  /** Records the files that are saved from now on. `onChange` is told of every change, once that has been recorded. */
  follow(onChange?: (change: Change) => void): Promise<Saves>;
  /**
   * For files that a command could read since a time, and may have copied. Their values are redacted from now on, in later
   * runs too, and all that was written since then, up to `until`, is put in quarantine. The earliest file comes first.
   */
  noteExposed(files: readonly string[], since: number, until?: number): Promise<Quarantine>;
  /** The entries in quarantine whose names the command may have chosen, until a person has let the model see those. */
  newNames(): Quarantine & { note: string };
}

/** The secret files that have been saved since some moment, even if they are gone again. */
export interface Saves {
  /** The earliest comes first. A file that is safe by now is forgotten. */
  paths(isSafe: (path: string) => boolean): Promise<string[]>;
  of(path: string): readonly Save[];
  close(): void;
}

/** What was written while a command could read a secret file. */
export interface Quarantine {
  paths: string[];
  /** Tells the person of it, if it holds anything. */
  announce(): void;
  /** Ends it, at the person's word. */
  waive(): void;
}

/** The way to a conversation's lasting sandbox, and to the commands that it has left running there. */
export interface Background {
  open(): Promise<BackgroundCommands>;
  /** There are none before the conversation's first command in this process. */
  opened(): BackgroundCommands | undefined;
  /** Passes on what the model should know of commands that have ended, if there are any. */
  tellOfEnds(tell: (text: string) => Promise<void>): Promise<void>;
}

export interface ToolContext {
  /** The workspace, a real path. */
  root: string;
  /** The state and config folders: out of the file tools' reach if they lie inside `root`. */
  hidden: readonly string[];
  /** Where the path of the call under way led when it was judged. It must lead nowhere else when it is used. */
  judged?: Map<string, string>;
  /** All that `run` mounts, `root` included. */
  mounts: readonly Mount[];
  /** Added to the environment of `run`. */
  env?: Record<string, string> | undefined;
  /** In a task's workspace: installs again if the manifests have changed. It is called before each command. */
  install?(): Promise<Installed>;
  /** Called for each command, so the caller memoises it. May be unconfined. */
  sandbox(): Promise<Sandbox>;
  background: Background;
  /** Given wherever the user runs their own git: in their folder, and in a task's worktree. */
  guard?(): Promise<Pick<Repositories, 'isObeyed' | 'guards'>>;
  /** Given in the user's own folder. */
  repositories?(): Promise<Repositories>;
  /** Finishes what a killed process has left undone in the user's folder, and says what the model should know. */
  settle?(): Promise<string[]>;
  /** For a screen: the last lines that the running command has printed, redacted. */
  onOutput?: ((lines: string) => void) | undefined;
  policy: Policy;
  /** A host-only folder, created on demand, for the output of calls in flight. */
  spool: string;
  blobs: Blobs;
  redact: Redact;
  /** What `redact` knows, and whether it has hidden anything yet. */
  known?: { secrets(): string[]; hasRedacted(): boolean; noteRedaction(): void };
  /** Absent in a private copy, which has none. */
  secretFiles?: SecretFiles | undefined;
  /** The secret files that the person has let this one call see. */
  lentSecrets?: readonly string[];
  /** Once its command has ended: whether what that did is kept from the model, since it could read a secret file. */
  isWithheld?(): Promise<boolean>;
  /** The hosts that the user has named or approved for the web tools. `allow` adds one to their config. */
  hosts?: { has(host: string): boolean; allow(host: string): Promise<void> };
  /** Bytes of one result that the model may get. */
  outputLimit: number;
  /** Tools from outside, such as the user's own. A role names them as it does the built-in ones, whose place they take. */
  tools?: Readonly<Record<string, Tool>> | undefined;
  chat?: Chat | undefined;
  track?: Track | undefined;
  /** The versions of a file that hold no news for this conversation. There are none if it has not seen the file. */
  versionsSeen?(name: string): string[];
  /** Whether this conversation has read only some pages of a file. */
  hasSeenOnlyPart?(name: string): boolean;
  /** When the model last heard anything, where a person works in the same folder. */
  lastHeardAt?: (() => number) | undefined;
  /** Has subagents do these tasks, and gives their reports. A call that runs again goes on with the same ones. */
  delegate?(tasks: readonly string[], call: string): Promise<Output>;
}

/**
 * Records what some work changes, so that it can be taken back. `path` is the one file that it changes, if that is known.
 * Work that makes calls of its own passes them through `inner`, so that the record covers the ignored files they write.
 */
export type Track = <T>(work: (inner?: Track) => Promise<T>, path?: string) => Promise<T>;

/** What a person has said may go ahead unasked from now on. */
export type Allowance = { kind: 'changes' } | { kind: 'commands'; prefixes: string[] } | { kind: 'tool'; name: string };

/** What calls can do only in a chat that a person keeps open. */
export interface Chat {
  /** Waits at a gate. A call that runs again gets the same answer. */
  ask(question: Question, call: string): Promise<Answer>;
  allow(allowance: Allowance): Promise<void>;
  mode(): Mode;
  switchMode(mode: Mode): Promise<void>;
  /** Where a command runs that the person has let out of the sandbox. */
  unconfined(): Promise<Sandbox>;
  /** What an install needs in order to use the person's registries. It holds no login. */
  registrySettings(): Promise<{ env: Record<string, string>; mounts: Mount[] }>;
  /** Asks whether a command that the sandbox blocked may run once more, and if so gives where. */
  offerRerun(line: string, call: string): Promise<Sandbox | undefined>;
  /** Asks whether a command may see some secret files, or whether the model may have what one did that saw them. */
  offerSecretFiles(detail: string, title: string, call: string): Promise<boolean>;
}

/** What a call would do: all that the policy judges, and all that a person is shown. */
export type Effect = {
  title: string;
  detail: string;
  /** Asks whatever the policy says. */
  guarded?: boolean;
  /** Called at the last moment. It throws if what was judged and shown no longer holds. */
  confirm?(): void;
} & (
  | { kind: 'plain' /** If not, it changes only what Belay keeps for the run. */; readOnly: boolean }
  /** `after` gives the file's whole text as it would then be. */
  | { kind: 'change'; after?(): string }
  | { kind: 'command'; line: string; cwd: string }
  /** A custom tool. The user wrote or trusted its command line, and said whether that only reads. */
  | { kind: 'custom'; line: string; readOnly: boolean }
  /** No sandbox holds these two. `granted` is whether the user's config lets this one through. */
  | { kind: 'web'; granted: boolean /** The one that a fetch goes to. */; host?: string }
  | { kind: 'mcp'; granted: boolean /** As `SERVER__TOOL`. */; name: string }
);

/** What a tool gives, before the wrapper redacts it and cuts it to size. */
export interface Output extends Pick<ToolResult, 'conclusion' | 'attachments' | 'summarise' | 'seen'> {
  text: string;
  /** Where there was too much to keep: how many bytes were dropped after `text`, and what came after those. */
  overflow?: { dropped: number; tail: string } | undefined;
  /** A short last line, which is never cut. */
  note?: string | undefined;
  failed?: boolean;
  /** Whether it seems to have failed because it was confined. */
  blocked?: boolean;
}

export interface Execution {
  signal: AbortSignal;
  /** The call's id. */
  call: string;
  /** Where this call may keep its output so far, for `salvage`. */
  spoolFile: string;
}

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A plain JSON Schema of an object, which the model gets as it is. */
export interface GivenSchema {
  json: JsonSchema;
  validator(): z.ZodType<Record<string, unknown>>;
}

export type Shape = z.ZodObject | GivenSchema;

type Arguments<Parameters extends Shape> = Parameters extends z.ZodObject
  ? z.output<Parameters>
  : Record<string, unknown>;

/** Any method throws `ToolError` to tell the model what was wrong with its call. */
export interface Tool<Parameters extends Shape = Shape> {
  description: string;
  parameters: Parameters;
  /** Set for a tool that opens the file at its argument `path`. */
  file?: 'reads' | 'changes';
  /** For a tool that only passes a call on: the tool that is meant, and its arguments. */
  meant?(args: Arguments<Parameters>): [Tool, Record<string, unknown>];
  /** For a tool whose calls differ in what they need: the one that makes this call, with the same arguments. */
  instead?(args: Arguments<Parameters>, context: ToolContext): Promise<Tool>;
  /** A tool without this changes nothing. */
  effect?(args: Arguments<Parameters>, context: ToolContext): Effect | undefined;
  execute(args: Arguments<Parameters>, context: ToolContext, execution: Execution): Output | Promise<Output>;
  /** Removes what a killed call may have left in the workspace. */
  tidy?(args: Arguments<Parameters>, context: ToolContext): void;
}

/** Infers the type of a tool's arguments from its schema. */
export const tool = <Parameters extends z.ZodObject>(definition: Tool<Parameters>): Tool<Parameters> => definition;

export function chatOf({ chat }: ToolContext): Chat {
  if (!chat) throw new ToolError('There is nobody to ask here. Decide yourself.');
  return chat;
}
