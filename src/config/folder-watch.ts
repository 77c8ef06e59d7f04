// The system's watches on folders. A process has one queue for their events and a limited number of them.
import { type FSWatcher, readFileSync, statfsSync, watch } from 'node:fs';
import { setImmediate as nextTick } from 'node:timers/promises';

/** Where the system does not state its limits. */
const USUAL_LIMITS = { max_user_watches: 8192, max_queued_events: 16_384 };
const MOST_RETIRED = 1000;
/** ext4, Btrfs, XFS, tmpfs, overlay, ZFS, F2FS and bcachefs. Another machine or system can change any other unheard. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x9123683e, 0x58465342, 0x1021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e];

function limitOf(name: keyof typeof USUAL_LIMITS): number {
  try {
    return Number(readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8'));
  } catch {
    return USUAL_LIMITS[name];
  }
}

let limits: { watches: number; events: number } | undefined;
let watches = 0;
let eventsInARow = 0;
/** Closing a watch drops its queued events uncounted, which could hide an overflow. So many are closed at once. */
const retired: FSWatcher[] = [];
const lossListeners = new Set<() => void>();
const isLocalByDevice = new Map<number, boolean>();

/** Calls `listener` whenever events may have been lost, until the function that this returns is called. */
export function onEventsLost(listener: () => void): () => void {
  lossListeners.add(listener);
  return () => lossListeners.delete(listener);
}

/** Node does not report an overflow of the queue. It does empty the queue in one go, so a long run of events is the sign. */
function endOfRun(): void {
  const isLost = eventsInARow >= (limits?.events ?? 0) / 2 || retired.length > MOST_RETIRED;
  eventsInARow = 0;
  if (!isLost) return;
  for (const watcher of retired.splice(0)) watcher.close();
  for (const listener of lossListeners) listener();
}

function count(): void {
  if (eventsInARow++ === 0) setImmediate(endOfRun);
}

/** Settles once all events that the system has queued so far have been passed on. */
export async function eventsHeard(): Promise<void> {
  // The loop polls between these two. A run of events that it finds there ends only after the second.
  await nextTick();
  await nextTick();
  if (eventsInARow > 0) await nextTick();
}

/** Whether each change to a folder is queued as an event by the time that it has been made. */
export function reportsAllChanges(folder: string, device: number): boolean {
  if (process.platform !== 'linux') return false;
  const isLocal = isLocalByDevice.get(device) ?? LOCAL_FILE_SYSTEMS.includes(statfsSync(folder).type >>> 0);
  isLocalByDevice.set(device, isLocal);
  return isLocal;
}

/** Belay takes a quarter of the user's watches at most, since their editor and dev server need some too. */
export function hasWatchesLeft(): boolean {
  limits ??= { watches: limitOf('max_user_watches') / 4, events: limitOf('max_queued_events') };
  return watches < limits.watches;
}

/**
 * Gives a function that ends the watch, or nothing if there can be no watch. `isMove` is true where an entry was made,
 * removed or renamed. A change to the folder itself comes under the folder's own name.
 */
export function watchFolder(
  folder: string,
  onChange: (name: string, isMove: boolean) => void,
): (() => void) | undefined {
  let isRetired = false;
  try {
    const watcher = watch(folder, { persistent: false }, (kind, name) => {
      count();
      if (name && !isRetired) onChange(name, kind === 'rename');
    }).on('error', () => {});
    watches++;
    return () => {
      isRetired = true;
      watches--;
      if (retired.push(watcher) > MOST_RETIRED) count();
    };
  } catch {
    return undefined;
  }
}
