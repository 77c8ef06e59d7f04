// What a journal stores of tools and their results.
import type { Attachment } from './messages.ts';

/** How the model itself ends a turn. */
export type Conclusion =
  | { kind: 'answered'; text: string; result?: unknown }
  /** `by` is set where it was not the model that gave up. */
  | { kind: 'gave-up'; reason: string; by?: 'hook' };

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
