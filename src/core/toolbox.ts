import type { Conclusion, Question } from './events.ts';
import type { Attachment, ToolCall } from './messages.ts';

/** A tool as the model is told of it. */
export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema for an object. */
  parameters: Record<string, unknown>;
}

/** A file as a model has come to know it. `replaced` is the version that the model itself changed. */
export interface Sighting {
  path: string;
  version: string;
  replaced?: string;
  /** Set where the file was only named or edited, which shows no more of it than the model had seen. */
  isUnread?: true;
  /** Set where the model was shown only the bytes from `start` up to `end`. */
  part?: { start: number; end: number; size: number };
}

export interface ToolResult {
  /** For the model. */
  text: string;
  failed: boolean;
  /** Why a failed call never ran: a person denied it, or something else overtook it. */
  notRun?: 'denied' | 'skipped';
  /** The blob that holds the output, where `text` is only its head and tail. */
  blob?: string;
  attachments?: Attachment[];
  seen?: Sighting[] | undefined;
  /** Set by a tool that asks for a summary before the next request. */
  summarise?: { focus: string };
  /** Set by a tool that ends the turn. */
  conclusion?: Conclusion;
}

/** A call that has been validated and judged, and has had no effect yet. */
export interface PreparedCall {
  /** What a person must approve first. */
  question?: Question;
  /** Saves the rule that the question's choice `always` stands for. */
  remember?(): Promise<void>;
  /** Whether it changes nothing, and so may run again after a crash. */
  readOnly: boolean;
  /** Faults of the call come back as a failed result. After an abort it returns promptly with the output so far. */
  execute(signal: AbortSignal): Promise<ToolResult>;
}

/** The tools of one conversation, behind their one wrapper and policy. */
export interface Toolbox {
  readonly specs: readonly ToolSpec[];
  /** An invalid or refused call is prepared too: executing it gives the reason. */
  prepare(call: ToolCall): Promise<PreparedCall>;
  /** The result of a call that a dead process had started: that it was interrupted, and its output so far. */
  salvage(call: ToolCall): Promise<ToolResult>;
  /** Passes on what has happened outside of any call, such as the end of a background command. */
  tellNews?(tell: (text: string) => Promise<void>): Promise<void>;
  /** The files that a prompt shows or names, as they are now. */
  seenIn?(prompt: string): Sighting[] | undefined;
}
