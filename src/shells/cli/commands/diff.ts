import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openHost } from '../../../config/host.ts';
import { findRun } from '../../../core/find.ts';
import { patchFor } from '../../../git/diff.ts';
import { checkoutRoot } from '../../../git/revision.ts';
import { changesBetween } from '../../../git/trees.ts';
import { changeOf } from '../../../runs/change.ts';
import { isWithin } from '../../../sandbox/paths.ts';
import { printDiff } from '../../../stdio/changes.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { toJson } from '../../../stdio/json.ts';
import { stderr, stdout } from '../../../stdio/screen.ts';
import type { TaskInput } from '../../../workflows/task/task.ts';

export async function diff(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  const found = await findRun(host.store, prefix);
  const { id, created } = found.status;

  const change = await changeOf(host, found);
  const { folder } = created.input as TaskInput;
  const patch = change ? await patchFor(folder, change.trees, change.from, change.to) : Buffer.alloc(0);
  if (flags.json) stdout.exactly(JSON.stringify({ ...toJson(host, found.status), diff: patch.toString() }));
  else if (patch.length === 0) stderr.print(`Run ${id} has changed nothing.`);
  else if (process.stdout.isTTY) printDiff(stdout, patch.toString());
  else {
    process.stdout.write(patch); // Byte for byte, for `git apply`.
    const changes = change ? await changesBetween(change.trees, change.from, change.to) : [];
    await warnOfSkipped(
      folder,
      changes.map(({ path }) => join(folder, path)),
    );
  }
  return EXIT.done;
}

/** In a subfolder of a checkout, `git apply` passes over the files outside it without a word. */
async function warnOfSkipped(folder: string, files: readonly string[]): Promise<void> {
  const here = process.cwd();
  if (!existsSync(folder) || files.every((file) => isWithin(here, file))) return;
  const top = await checkoutRoot(folder);
  if (top && isWithin(top, here)) {
    stderr.print(`The patch changes files outside this folder, which \`git apply\` skips here. Run it in ${folder}.`);
  }
}
