import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { Store } from '../core/store.ts';
import { openDatabase } from './driver.ts';
import { openSqliteStore } from './sqlite.ts';

export interface Inventory {
  path: string;
  store: Store;
  /** Runs, and the journals that belong to none. */
  journals: string[];
  blobs: string[];
}

/** All that a state folder's SQLite store holds. */
export async function inventoryOf(stateFolder: string): Promise<Inventory> {
  const path = join(stateFolder, 'belay.db');
  if (!existsSync(path)) throw new UsageError(`There is no SQLite store ${path}. Name its folder with --state-dir.`);
  const store = await openSqliteStore(stateFolder);
  const database = openDatabase(path);
  const names = (sql: string): string[] => database.query<{ name: string }>(sql).map(({ name }) => name);
  const journals = names('SELECT run AS name FROM entries WHERE seq = 1');
  const blobs = names('SELECT hash AS name FROM blobs');
  database.close();
  return { path, store, journals, blobs };
}
