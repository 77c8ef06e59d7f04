import { openHost } from '../../../config/host.ts';
import { findRun } from '../../../core/find.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { stdout, toned } from '../../../stdio/screen.ts';
import { printSummary } from '../../../stdio/summary.ts';
import { duration, spending } from '../../../views/wording.ts';
import { standBy } from '../follow.ts';

export async function status(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const { status } = await findRun(host.store, prefix);
  if (flags.json || flags.events) await standBy(host, flags, status.id);
  else {
    const { at, input } = status.created;
    stdout.print(toned('strong', status.title));
    stdout.print(toned('faint', `in ${(input as { folder: string }).folder}, since ${at}`));
    for (const { step, ms, usage, models } of status.steps ?? []) {
      const details = [(ms === undefined ? 'unfinished' : duration(ms)).padStart(10), spending(usage), ...models];
      stdout.print(`  ${step.padEnd(12)}`, toned('faint', details.filter(Boolean).join('  ')));
    }
    await printSummary(stdout, host, flags, status);
  }
  return EXIT.done;
}
