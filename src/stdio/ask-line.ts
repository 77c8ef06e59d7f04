import { createInterface } from 'node:readline';
import { stderr, toned } from './screen.ts';

/** One line of standard input, or `undefined` at its end or on an abort. */
export async function askLine(question: string, signal?: AbortSignal): Promise<string | undefined> {
  stderr.write(toned('strong', question), ' ');
  // The terminal's own line editing is enough, and leaves no mode to restore.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (value === undefined || !process.stdin.isTTY) stderr.print();
  return value?.trim();
}
