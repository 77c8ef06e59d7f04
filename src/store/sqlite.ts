import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../core/errors.ts';
import type { Entry, Event, Owner } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import type { Guard, Store } from '../core/store.ts';
import { type Database, openDatabase, type Parameter } from './driver.ts';
import { migrate } from './migrations.ts';
import { isRunning, thisProcess } from './owner.ts';
import { latestTimeIn, type Row, stamped, toColumns, toEntry } from './rows.ts';

const BUSY_TIMEOUT_MS = 30_000;

// One statement, so that the guard and the new number are read under the same write lock as the insert.
const APPEND = `
  INSERT INTO events (run, seq, at, type, data)
  SELECT id, head + 1, ?, ?, ?
  FROM (SELECT id, (SELECT coalesce(max(seq), 0) FROM events WHERE run = id) AS head,
                   (SELECT coalesce(max(seq), 0) FROM events WHERE type = 'claimed' AND run = id) AS claim
        FROM (SELECT ? AS id))
  WHERE head = coalesce(?, head) AND claim = coalesce(?, claim)
  RETURNING seq`;

const LATEST = latestTimeIn('events');

const ADOPT = `
  INSERT INTO events (run, seq, at, type, data)
  SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4 FROM json_each(?)`;

const BLOBS_NAMED = `SELECT atom FROM events, json_tree(data) WHERE instr(data, '"blob":') AND key = 'blob'`;
const OUTPUTS_OF_RUNS = `events.type = 'call-finished' AND run IN (SELECT value FROM json_each(?))`;

/** Deletes the blobs that no events name but those which meet a condition. It binds its parameter twice. */
const freeing = (condition: string): string => `
  DELETE FROM blobs WHERE hash IN (${BLOBS_NAMED} AND ${condition} EXCEPT ${BLOBS_NAMED} AND NOT (${condition}))
  RETURNING hash`;

/** By SQLite's own words, since the two drivers give different codes. */
const REMEDIES: [RegExp, string][] = [
  [/disk is full|ENOSPC/, 'Free some room, as `belay gc` does, and resume'],
  [/readonly|unable to open|EROFS|EACCES/i, 'Make the folder writable'],
  [/malformed|not a database/, "It was left as it is. Restore a backup, save the rest with sqlite3's .recover"],
];

function storeError(path: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const cause = messageOf(error);
  const [, remedy = 'Mend that'] = REMEDIES.find(([words]) => words.test(cause)) ?? [];
  return new UserError(`Cannot use the store ${path}: ${cause}. ${remedy}, or use another --state-dir.`);
}

export async function openSqliteStore(stateFolder: string): Promise<Store> {
  const path = join(stateFolder, 'belay.db');
  for (const deadline = performance.now() + BUSY_TIMEOUT_MS; ; ) {
    let database: Database | undefined;
    try {
      mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
      database = openDatabase(path);
      database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON`);
      migrate(database, path);
      return new SqliteStore(database, path);
    } catch (error) {
      database?.close();
      // SQLite does not wait when two processes switch a new file to WAL at once.
      if (!messageOf(error).includes('database is locked') || performance.now() > deadline)
        throw storeError(path, error);
      await new Promise((resolve) => setTimeout(resolve, Math.random() * 50));
    }
  }
}

class SqliteStore implements Store {
  readonly #database: Database;
  readonly #path: string;

  constructor(database: Database, path: string) {
    this.#database = database;
    this.#path = path;
  }

  async append(run: string, given: Event, guard?: Guard): Promise<Entry | undefined> {
    const [at, event] = await stamped(given, async () => this.#query<{ latest: string }>(LATEST)[0]?.latest);
    const head = guard && 'head' in guard ? guard.head : null;
    const claim = guard && 'claim' in guard ? guard.claim : null;
    const [row] = this.#query<{ seq: number }>(APPEND, at, event.type, JSON.stringify(event), run, head, claim);
    return row && { run, seq: row.seq, at, ...event };
  }

  async adopt(entries: readonly Entry[]): Promise<void> {
    this.#query(ADOPT, JSON.stringify(entries.map(toColumns)));
  }

  async read(run: string, after = 0): Promise<Entry[]> {
    return this.#query<Row>('SELECT * FROM events WHERE run = ? AND seq > ? ORDER BY seq', run, after).map(toEntry);
  }

  async scan(types: readonly Event['type'][]): Promise<Entry[]> {
    const marks = types.map(() => '?').join(', ');
    const sql = `SELECT * FROM events INDEXED BY events_by_type WHERE type IN (${marks}) ORDER BY run, seq`;
    return this.#query<Row>(sql, ...types).map(toEntry);
  }

  async find(prefix: string): Promise<string[]> {
    const sql = "SELECT run FROM events WHERE type = 'created' AND run >= ? AND run < ? ORDER BY run";
    return this.#query<{ run: string }>(sql, prefix, `${prefix}\u{10FFFF}`).map(({ run }) => run);
  }

  async remove(run: string): Promise<void> {
    this.#query(freeing('run = ?'), run, run);
    this.#query('DELETE FROM events WHERE run = ?', run);
  }

  async freeOutputs(runs: readonly string[]): Promise<number> {
    const [sql, list] = [freeing(OUTPUTS_OF_RUNS), JSON.stringify(runs)];
    return this.#query(sql, list, list).length;
  }

  async putBlob(content: Uint8Array): Promise<string> {
    const hash = hashOf(content);
    this.#query('INSERT OR IGNORE INTO blobs VALUES (?, ?)', hash, Buffer.from(content));
    return hash;
  }

  async getBlob(hash: string): Promise<Uint8Array | undefined> {
    const [row] = this.#query<{ content: ArrayBuffer | Uint8Array }>('SELECT content FROM blobs WHERE hash = ?', hash);
    return row && new Uint8Array(row.content);
  }

  self(): Owner {
    return thisProcess();
  }

  async isAlive(owner: Owner): Promise<boolean> {
    return isRunning(owner);
  }

  async close(): Promise<void> {
    this.#database.close();
  }

  #query<Result>(sql: string, ...parameters: Parameter[]): Result[] {
    try {
      return this.#database.query(sql, ...parameters);
    } catch (error) {
      throw storeError(this.#path, error);
    }
  }
}
