import type { Redact } from './secrets.ts';

/** A copy with every string redacted, where the journal redacts only prose and knew only the secrets of its day. */
export const redactedThroughout = <T>(value: T, redact: Redact): T =>
  JSON.parse(JSON.stringify(value, (_key, field) => (typeof field === 'string' ? redact(field) : field)));
