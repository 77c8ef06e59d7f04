import { openHost } from '../../../config/host.ts';
import { findRun } from '../../../core/find.ts';
import { discard } from '../../../runs/requests.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { stdout } from '../../../stdio/screen.ts';
import { standBy } from '../follow.ts';
export async function discardTask(flags: Flags, prefix: string): Promise<number> {
  const host = await openHost(flags);
  await discard(host, prefix);
  const { id } = (await findRun(host.store, prefix)).status;
  if (flags.json || flags.events) await standBy(host, flags, id);
  else stdout.print(`Run ${id} is put away. \`belay diff ${id}\` still shows its work.`);
  return EXIT.done;
}
