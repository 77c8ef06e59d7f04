import { openHost } from '../../../config/host.ts';
import { cacheFolder } from '../../../config/state-folder.ts';
import { freeLeftovers, removeExpired } from '../../../runs/leftovers.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout } from '../../../stdio/screen.ts';
import { pruneCache } from '../../../verify/cache.ts';
import { counted } from '../../../views/wording.ts';

const DAY_MS = 86_400_000;

export async function gc(flags: Flags & { days: number; rebuildList?: boolean }): Promise<number> {
  const host = await openHost(flags);
  const before = Date.now() - flags.days * DAY_MS;
  // First, since it needs no room on a disk that may be full.
  const removed = await pruneCache(cacheFolder(host), before);
  if (flags.rebuildList) note(`The list was made again from ${counted(await host.store.rebuildRows(), 'journal')}.`);
  const expired = await removeExpired(host);
  const { workspaces, blobs } = await freeLeftovers(host, before);
  if (flags.json) stdout.json({ removed, workspaces, blobs, expired });
  else
    stdout.print(
      `Removed: cache entries ${removed}, workspaces ${workspaces}, outputs ${blobs}, spec runs ${expired}.`,
    );
  return EXIT.done;
}
