import type { Question } from './events.ts';
import type { ToolCall } from './messages.ts';
import type { Sighting, ToolResult, ToolSpec } from './tool-result.ts';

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
