export type Redact = (text: string) => string;

/** What is shown in place of a secret. */
export const PLACEHOLDER = '[redacted]';

/** Anything shorter is a placeholder such as `none`, and replacing it would garble ordinary text. */
const SHORTEST_SECRET = 8;

/** The passwords of tutorials and local databases. Everyone knows them, and they are ordinary words in a project. */
const WELL_KNOWN = new Set(
  `postgres postgresql password password1 password123 passw0rd changeme changeit minioadmin rabbitmq keycloak localhost
  localstack elasticsearch clickhouse development production undefined disabled placeholder 12345678 123456789
  1234567890 not-needed lm-studio`.split(/\s+/),
);

/** The fields of events that hold prose. The others hold ids, names and paths, which must stay exact. */
const PROSE = new Set([
  'text',
  'typed',
  'title',
  'task',
  'instructions',
  'reason',
  'detail',
  'summary',
  'answer',
  'output',
  'diff',
]);

/** The texts that give these secrets away, longest first. */
export function formsOf(secrets: Iterable<string>): string[] {
  // Line by line, since a search or a page of a file may show only part of a secret that has several.
  const lines = [...secrets].flatMap((secret) => secret.split('\n').map((line) => line.trim().toWellFormed()));
  const hidden = lines.filter((line) => line.length >= SHORTEST_SECRET && !WELL_KNOWN.has(line.toLowerCase()));
  const forms = hidden.flatMap((line) => [
    line,
    JSON.stringify(line).slice(1, -1),
    encodeURIComponent(line),
    ...inBase64(line),
  ]);
  return [...new Set(forms)].sort((a, b) => b.length - a.length);
}

/** Base64 takes three bytes at a time, so a text has three forms, depending on how much comes before it. */
function inBase64(text: string): string[] {
  const bytes = Buffer.from(text);
  return [0, 1, 2].map((start) => bytes.toString('base64', start, bytes.length - ((bytes.length - start) % 3)));
}

export function redactor(secrets: Iterable<string>): Redact {
  const forms = formsOf(secrets);
  return (text) => forms.reduce((rest, form) => rest.replaceAll(form, PLACEHOLDER), text);
}

/** A copy of a value as the journal keeps it: plain JSON, with well-formed and redacted prose. */
export function storable<T>(value: T, redact: Redact): T {
  function clean(this: object, key: string, field: unknown): unknown {
    // A test may be named after the values that it was given.
    const isProse = PROSE.has(key) || (key === 'name' && 'package' in this);
    return typeof field === 'string' && isProse ? redact(field).toWellFormed() : field;
  }
  return JSON.parse(JSON.stringify(value, clean));
}
