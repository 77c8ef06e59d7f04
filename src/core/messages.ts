export interface ToolCall {
  /** Unique in its conversation once stored. An adapter may leave it empty. */
  id: string;
  name: string;
  /** As the model wrote them, which need not be valid JSON. */
  arguments: string;
}

export interface Image {
  /** Such as `image/png`. */
  mediaType: string;
  /** In base64. */
  data: string;
}

/** An image as the journal keeps it. It becomes an `Image` only on its way to a model. */
export interface Attachment {
  mediaType: string;
  blob: string;
  name: string;
}

export interface UserMessage {
  role: 'user';
  text: string;
  attachments?: Attachment[] | undefined;
  images?: Image[] | undefined;
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  thinking?: string;
  /** What one wire protocol needs back verbatim, such as signed reasoning. Other protocols ignore it. */
  replay?: { protocol: string; data: unknown };
  /** The output limit ended the reply, in its text or in a call. A cut reply has no calls. */
  cut?: 'text' | 'call';
  /** The model ended its reply with no text and no call. */
  empty?: true;
}

export interface ToolMessage {
  role: 'tool';
  call: string;
  name: string;
  text: string;
  failed: boolean;
  attachments?: Attachment[] | undefined;
  images?: Image[] | undefined;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface Usage {
  /** The whole prompt, cached tokens included. */
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** The part of the prompt that was written to a cache, where that has a price of its own. */
  cacheWriteTokens?: number | undefined;
  /** In US dollars. Absent where any of it has no known price. */
  cost?: number | undefined;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, cost: 0 };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  cachedTokens: a.cachedTokens + b.cachedTokens,
  ...(a.cost !== undefined && b.cost !== undefined && { cost: a.cost + b.cost }),
  ...((a.cacheWriteTokens || b.cacheWriteTokens) && {
    cacheWriteTokens: (a.cacheWriteTokens ?? 0) + (b.cacheWriteTokens ?? 0),
  }),
});

export const totalTokens = (usage: Usage): number => usage.inputTokens + usage.outputTokens;
