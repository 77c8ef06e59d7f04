import type { Host } from '../../config/host.ts';
import { UsageError } from '../../core/errors.ts';
import type { Attend } from '../../core/run.ts';
import { answer } from '../../runs/requests.ts';
import { askLine } from '../../stdio/ask-line.ts';
import { printGate } from '../../stdio/changes.ts';
import { stderr } from '../../stdio/screen.ts';

const SHORTHANDS: Record<string, string> = { y: 'approve', yes: 'approve', n: 'deny', no: 'deny' };

/** Asks at the terminal until the gate has an answer, from here or from another shell. */
export const attendAtTerminal =
  (host: Host, id: string): Attend =>
  async (gate, signal) => {
    printGate(stderr, gate);
    while (!signal.aborted) {
      const line = await askLine(`${gate.choices.join(' or ')}? [y / n, then a reason if you like]`, signal);
      if (line === undefined) return;
      const [, word = '', text] = /^([^\s,]*)[\s,]*(.*)$/.exec(line) ?? [];
      try {
        return await answer(host, id, { gate: gate.id, choice: SHORTHANDS[word.toLowerCase()] ?? word, text });
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        stderr.print(error.message);
      }
    }
  };
