import { createInterface } from 'node:readline';
import type { Host } from '../../config/host.ts';
import { answerGate, findRun } from '../../core/control.ts';
import { UsageError } from '../../core/errors.ts';
import type { Gate } from '../../core/events.ts';
import type { Attend } from '../../core/run.ts';
import { printGate } from '../../stdio/changes.ts';
import { stderr, toned } from '../../stdio/screen.ts';

const POLL_MS = 300;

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

const SHORTHANDS: Record<string, string> = { y: 'approve', yes: 'approve', n: 'deny', no: 'deny' };

/** Asks at the terminal until the gate has an answer, from here or from another shell. */
export const attendAtTerminal =
  (host: Host, id: string): Attend =>
  async (gate, signal) => {
    const elsewhere = new AbortController();
    const poll = setInterval(async () => {
      const found = await findRun(host.store, id).catch(() => undefined);
      if (found?.status.gate?.id !== gate.id) elsewhere.abort();
    }, POLL_MS);
    try {
      printGate(stderr, gate);
      await takeAnswer(host, id, gate, AbortSignal.any([signal, elsewhere.signal]));
    } finally {
      clearInterval(poll);
    }
  };

async function takeAnswer(host: Host, id: string, gate: Gate, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const line = await askLine(`${gate.choices.join(' or ')}? [y / n, then a reason if you like]`, signal);
    if (line === undefined) return;
    const [, word = '', text = ''] = /^([^\s,]*)[\s,]*(.*)$/.exec(line) ?? [];
    const answer = { gate: gate.id, choice: SHORTHANDS[word.toLowerCase()] ?? word, text: host.redact(text) };
    try {
      return await answerGate(host.store, id, answer);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      stderr.print(error.message);
    }
  }
}
