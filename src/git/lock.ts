import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { type Database, openDatabase } from '../store/driver.ts';

const RETRY_MS = 25;

function take(database: Database): boolean {
  try {
    database.exec('PRAGMA busy_timeout = 0; BEGIN IMMEDIATE');
    return true;
  } catch (error) {
    if (messageOf(error).includes('database is locked')) return false;
    throw error;
  }
}

/**
 * Does some work while nothing else holds the lock on a file. Node has no file locks, but SQLite does, and the system
 * frees them when their process dies, so none is ever stale.
 */
export async function withLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  const database = openDatabase(file);
  try {
    while (!take(database)) await sleep(RETRY_MS);
    return await work().finally(() => database.exec('ROLLBACK'));
  } finally {
    database.close();
  }
}
