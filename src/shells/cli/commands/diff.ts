import { findRun } from '../../../core/control.ts';
import { UsageError } from '../../../core/errors.ts';
import { patchBetween } from '../../../git/diff.ts';
import { openHost } from '../../../runtime/host.ts';
import { changeOf } from '../../../workflows/change.ts';
import { IN_A_PROGRAM } from '../../../workflows/workflows.ts';
import { printDiff } from '../changes.ts';
import { EXIT } from '../exit.ts';
import type { Flags } from '../flags.ts';
import { toJson } from '../result.ts';
import { stderr, stdout } from '../screen.ts';

export async function diff(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const found = await findRun(host.store, prefix);
  const { id, created } = found.status;
  if (created.workflow === 'chat' || created.workflow.startsWith(IN_A_PROGRAM))
    throw new UsageError(`Run ${id} works in your folder itself, and has no patch. Use \`git diff\`.`);

  const change = await changeOf(host, found);
  const patch = change ? await patchBetween(change.trees, change.from, change.to) : Buffer.alloc(0);
  if (flags.json) stdout.exactly(JSON.stringify({ ...toJson(host, found.status), diff: patch.toString() }));
  else if (patch.length === 0) stderr.print(`Run ${id} has changed nothing.`);
  else if (process.stdout.isTTY) printDiff(stdout, patch.toString());
  else process.stdout.write(patch); // Byte for byte, for `git apply`.
  return EXIT.done;
}
