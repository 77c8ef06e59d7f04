// What was typed, across chats: one JSON string on each line.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../../config/host.ts';

const KEPT = 100;
const LONGEST = 10_000;

const fileOf = ({ places }: Host): string => join(places.state, 'history.jsonl');

/** Oldest first. */
export function readHistory(host: Host): string[] {
  const path = fileOf(host);
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
  if (lines.length > 4 * KEPT) writeFileSync(path, `${lines.slice(-KEPT).join('\n')}\n`);
  return lines.slice(-KEPT).flatMap((line) => {
    try {
      return String(JSON.parse(line));
    } catch {
      return []; // A crash cut it short.
    }
  });
}

/** False for a line that should not come back. */
export function remember(host: Host, line: string): boolean {
  if (line.length < 2 || /^\/apikey\s/i.test(line)) return false;
  if (line.length <= LONGEST) appendFileSync(fileOf(host), `${JSON.stringify(host.redact(line))}\n`, { mode: 0o600 });
  return true;
}
