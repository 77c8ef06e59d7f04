import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../config/host.ts';
import { runFolder } from '../config/state-folder.ts';
import { fetchedHistory, type History, historyOf } from '../git/history.ts';
import type { Trees } from '../git/trees.ts';

/** The commit that a task began at. */
export interface Start {
  commit: string;
  /** Brings it into the project's trees, where it comes from a server and not from the user's checkout. */
  fetch?(): Promise<void>;
}

/** A run's history as it was when first asked for, so that the user may commit or switch branches meanwhile. */
export async function pinnedHistory(
  host: Host,
  id: string,
  trees: Trees,
  folder: string,
  start: Start | undefined,
): Promise<History | undefined> {
  const file = join(runFolder(host, id), 'history.json');
  if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'));
  await start?.fetch?.();
  const history = await (start?.fetch ? fetchedHistory(trees, start.commit) : historyOf(trees, folder, start?.commit));
  if (history) {
    writeFileSync(`${file}.draft`, JSON.stringify(history), { flush: true });
    renameSync(`${file}.draft`, file);
  }
  return history;
}
