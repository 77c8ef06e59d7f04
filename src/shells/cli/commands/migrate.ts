import { openHost } from '../../../config/host.ts';
import { UsageError } from '../../../core/errors.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { stdout } from '../../../stdio/screen.ts';
import { inventoryOf } from '../../../store/inventory.ts';
import { moveStore } from '../../../transfer/move.ts';

export async function migrate(flags: Flags): Promise<number> {
  const host = await openHost(flags);
  const { sharing } = host.store;
  if (!sharing) throw new UsageError('Set BELAY_DATABASE_URL to the PostgreSQL database that the runs should go to.');
  const source = await inventoryOf(host.places.state);
  const move = await moveStore(host, source);

  const { moved, present, diverged } = move;
  if (flags.json) stdout.json(move);
  else {
    stdout.print(`Runs moved to ${sharing.name}: ${moved.length}. There already: ${present.length}.`);
    if (diverged.length > 0)
      stdout.print(`Not updated, having gone on in SQLite since their move: ${diverged.join(', ')}.`);
    stdout.print(`${source.path} is unchanged, and is not used while BELAY_DATABASE_URL is set.`);
  }
  return diverged.length > 0 ? EXIT.needsPerson : EXIT.done;
}
