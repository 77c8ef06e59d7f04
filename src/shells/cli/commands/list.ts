import { openHost } from '../../../config/host.ts';
import { listRuns } from '../../../core/status.ts';
import type { Flags } from '../../../program/flags.ts';
import { EXIT } from '../../../stdio/exit.ts';
import { stderr, stdout, toned } from '../../../stdio/screen.ts';
import { STATE_TONES } from '../../../stdio/summary.ts';
import { standingOf } from '../../../verify/proof/words.ts';
import { resultOf, toJson } from '../../../views/result.ts';
import { duration } from '../../../views/wording.ts';

export async function list(flags: Flags): Promise<number> {
  const host = await openHost(flags);
  const runs = await listRuns(host.store);
  if (flags.json) stdout.json(runs.map((run) => toJson(host, run)));
  else if (runs.length === 0) stderr.print('There are no runs yet. Start one with `belay run "a task"`.');
  else {
    stdout.print(toned('faint', 'ID          STATE      KIND      RECEIPT                        AGE  TITLE'));
    for (const run of runs) {
      const { id, state, created } = run;
      const { receipt } = resultOf(run);
      const standing = receipt ? standingOf(receipt) : '';
      const kind = created.workflow.replace(/:.*/s, '');
      const age = duration(Date.now() - Date.parse(created.at));
      const rest = `  ${kind.padEnd(8)}  ${standing.padEnd(25)}  ${age.padStart(7)}  ${run.title}`;
      stdout.print(`${id}  `, toned(STATE_TONES[state], state.padEnd(9)), rest);
    }
  }
  return EXIT.done;
}
