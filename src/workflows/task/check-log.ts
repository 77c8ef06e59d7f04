// The report that holds all that a receipt's checks printed. The receipt itself keeps only the ends.
import { appendFileSync, rmSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { LiveRun } from '../../execution/live-run.ts';
import { reportFile } from '../../execution/reports.ts';
import type { Verifier } from '../../verify/verifier.ts';

const MOST_CHARACTERS = 20_000_000;

/** Begins `checks-3.log` for the step `verify#3`. */
export function checkLogFor(live: LiveRun, step: string): Verifier['openLog'] {
  const file = reportFile(live, `checks-${step.replace(/.*#/, '')}.log`);
  rmSync(file, { force: true });
  return (title) => {
    // A check's output is held until it ends, since a secret may lie across two pieces of it.
    let output = '';
    return {
      write(text) {
        if (output.length <= MOST_CHARACTERS) output += text;
      },
      close() {
        const isCut = output.length > MOST_CHARACTERS;
        const kept = isCut
          ? `${output.slice(0, output.lastIndexOf('\n') + 1)}[The rest was too long to keep.]`
          : output;
        appendFileSync(file, live.host.redact(`==== ${title}\n${stripVTControlCharacters(kept).trimEnd()}\n\n`));
      },
    };
  };
}
