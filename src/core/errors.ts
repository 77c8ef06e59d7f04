/** For the user: what happened, where, and what to do next. Shown without a stack trace. */
export class UserError extends Error {}

/** A user error in how Belay was called or configured. */
export class UsageError extends UserError {}

/** An outside service is down or limits our rate. The same work may succeed later, so a run only pauses. */
export class Outage extends UserError {
  /** The time before which the service wants no request, or 0 where it did not say. */
  readonly until: number;

  constructor(message: string, until = 0) {
    super(message);
    this.until = until;
  }
}

/** For the model: why a call failed and how to retry it. */
export class ToolError extends Error {}

/** A provider gave no whole reply, retries included. The run pauses with this message. */
export class ProviderError extends Error {
  /** Set where another request might succeed: a shorter one, one that declares no tools, or one with more quota. */
  readonly kind: 'overflow' | 'no-tools' | 'quota' | undefined;

  constructor(message: string, kind?: ProviderError['kind']) {
    super(message);
    this.kind = kind;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of a system error, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;
