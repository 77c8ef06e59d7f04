import type { AssistantMessage, Message, Usage } from './messages.ts';
import type { ToolSpec } from './tool-result.ts';

export interface ModelRequest {
  instructions: string;
  tools: readonly ToolSpec[];
  /** Only grows between compactions, so that each request extends the one before it. */
  messages: readonly Message[];
  /** Asks for a call of this tool, held to its schema by the server where the server can do that. */
  mustCall?: string | undefined;
  /** Ends the reply at this many tokens, on the protocols that local servers speak. */
  maxOutput?: number | undefined;
  /** Ends the reply before this text, on the same protocols. */
  stopAt?: string | undefined;
  signal: AbortSignal;
  /** Streamed text, for screens only. After `onNotice` it may start over. */
  onText(text: string): void;
  /** The same for the model's reasoning. */
  onThinking?: ((text: string) => void) | undefined;
  /** Something that the user should know of, such as a retry. */
  onNotice(text: string): Promise<void>;
}

export interface Reply {
  message: AssistantMessage;
  usage: Usage;
}

export interface Model {
  /** `backend/model`, as the journal records it. */
  readonly name: string;
  /** The window in tokens, where it is known. */
  readonly contextLimit?: number | undefined;
  /** Gives a whole reply or throws a `ProviderError`. After an abort it throws at once. */
  reply(request: ModelRequest): Promise<Reply>;
}
