import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import { type Host, openHost } from '../../../config/host.ts';
import { oneLine } from '../../../core/clip.ts';
import { eachRun, findRun } from '../../../core/find.ts';
import { outgoingJson } from '../../../core/outgoing.ts';
import type { Row } from '../../../core/status.ts';
import { isWithin } from '../../../sandbox/paths.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { toJson } from '../../../stdio/json.ts';
import { note, stderr, stdout, toned } from '../../../stdio/screen.ts';
import { STATE_TONES } from '../../../stdio/summary.ts';
import { standingOf } from '../../../verify/proof/words.ts';
import type { Receipt } from '../../../verify/receipt.ts';
import { sourceOf, targetOf } from '../../../views/origin.ts';
import { duration } from '../../../views/wording.ts';

const USUAL_LIMIT = 100;
const SOURCE_WIDTH = 14;
const TARGET_WIDTH = 22;

export async function list(flags: Flags & { search?: string; limit?: number; all?: boolean }): Promise<number> {
  const host = await openHost(flags);
  const { search, limit = flags.all || flags.json ? Number.POSITIVE_INFINITY : USUAL_LIMIT } = flags;
  let count = 0;
  for await (const row of eachRun(host.store, { search }, USUAL_LIMIT + 1)) {
    if (count === limit) {
      if (!flags.json) note('There are older runs. --all lists them too, and --search narrows the list.');
      break;
    }
    if (flags.json) await printAsJson(host, row, count === 0 ? '[' : ',');
    else printLine(row, count === 0);
    count++;
  }
  if (flags.json) stdout.exactly(count === 0 ? '[]' : ']');
  else if (count === 0)
    stderr.print(search ? 'No run has those words.' : 'There are no runs yet. Start one with `belay run "a task"`.');
  return EXIT.done;
}

/** The JSON has each run's whole receipt, so runs are read and printed one at a time. */
async function printAsJson(host: Host, { id }: Row, before: string): Promise<void> {
  const { status } = await findRun(host.store, id);
  const run = { ...toJson(host, { ...status, steps: undefined }), source: sourceOf(status), target: targetOf(status) };
  await stdout.partOfLine(before + outgoingJson(run));
}

/** Two columns. A long target keeps its end, which tells one folder from another. */
function origin(source: string, target = ''): string {
  const short = [
    ...oneLine(
      isAbsolute(target) && isWithin(homedir(), target) ? `~${target.slice(homedir().length)}` : target,
      Infinity,
    ),
  ];
  const shown = short.length > TARGET_WIDTH ? ['…', ...short.slice(1 - TARGET_WIDTH)] : short;
  return `${source.padEnd(SOURCE_WIDTH)}  ${shown.join('').padEnd(TARGET_WIDTH)}`;
}

function printLine(row: Row, isFirst: boolean): void {
  if (isFirst)
    stdout.print(
      toned(
        'faint',
        `ID          STATE      KIND      RECEIPT                        AGE  ${origin('SOURCE', 'TARGET')}  TITLE`,
      ),
    );
  const { id, state, created, title, isDiscarded } = row;
  const receipt = row.result?.receipt as Receipt | undefined;
  const standing = isDiscarded ? 'discarded' : receipt ? standingOf(receipt) : '';
  const kind = created.workflow.replace(/:.*/s, '');
  const age = duration(Date.now() - Date.parse(created.at));
  const rest = `  ${kind.padEnd(8)}  ${standing.padEnd(25)}  ${age.padStart(7)}  ${origin(sourceOf(row), targetOf(row))}  ${title}`;
  stdout.print(`${id}  `, toned(STATE_TONES[state], state.padEnd(9)), rest);
}
