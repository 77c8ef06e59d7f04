// The one filter at each way out of the process, so that no caller can forget it.
import type { Redact } from './secrets.ts';

let filter: Redact = (text) => text;

/** A text without the secrets that this process knows. */
export const outgoing: Redact = (text) => filter(text);

export function filterOutgoingWith(redact: Redact): void {
  filter = redact;
}

/** JSON with each of its strings filtered, which leaves it valid whatever a secret looks like. */
export const outgoingJson = (value: unknown): string =>
  JSON.stringify(value, (_key, field) => (typeof field === 'string' ? outgoing(field) : field));
