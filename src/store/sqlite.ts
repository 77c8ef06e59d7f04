import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../core/errors.ts';
import type { Entry, Event, Owner } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import { LIFECYCLE, type Row, rowAfter } from '../core/status.ts';
import type { Guard, RowQuery, Store } from '../core/store.ts';
import { type Database, openDatabase, type Parameter } from './driver.ts';
import { decode, type Encoded, encode, parse, type StoredEntry, stamped } from './entries.ts';
import { migrate } from './migrations.ts';
import { isRunning, thisProcess } from './owner.ts';
import { columnsOf, lifecycleIn, REPLACE_ROW, ROW_COLUMNS, rowsOf, selectRows } from './rows.ts';

const BUSY_TIMEOUT_MS = 30_000;

const APPEND = `
  INSERT INTO entries (run, seq, at, type, data)
  SELECT id, head + 1, ?, ?, ?
  FROM (SELECT id, (SELECT coalesce(max(seq), 0) FROM entries WHERE run = id) AS head,
                   (SELECT coalesce(max(seq), 0) FROM entries WHERE type = 'claimed' AND run = id) AS claim
        FROM (SELECT ? AS id))
  WHERE head = coalesce(?, head) AND claim = coalesce(?, claim)
  RETURNING seq`;

const PUT_ROW = `INSERT INTO runs (id, ${ROW_COLUMNS}) VALUES (?, ${ROW_COLUMNS.map(() => '?')}) ${REPLACE_ROW}`;

const BLOBS_NAMED = `SELECT atom FROM entries, json_tree(data) WHERE instr(data, '"blob":') AND key = 'blob'`;
const OUTPUTS_OF_RUNS = `entries.type = 'call-finished' AND run IN (SELECT value FROM json_each(?))`;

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
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
    let database: Database | undefined;
    try {
      mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
      database = openDatabase(path);
      database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON`);
      migrate(database, path);
      const store = new SqliteStore(database, path);
      store.makeMissingRows();
      return store;
    } catch (error) {
      database?.close();
      // SQLite does not wait when two processes switch a new file to WAL at once.
      if (!messageOf(error).includes('database is locked') || Date.now() > deadline) throw storeError(path, error);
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
    const latestKey = 'SELECT max(recency) AS latest FROM runs';
    const [at, event] = await stamped(given, async () => this.#query<{ latest: string }>(latestKey)[0]?.latest);
    const head = guard && 'head' in guard ? guard.head : null;
    const claim = guard && 'claim' in guard ? guard.claim : null;
    const { data, blobs } = encode(event);
    return this.#inTransaction(() => {
      const [added] = this.#query<{ seq: number }>(APPEND, at, event.type, data, run, head, claim);
      if (!added) return undefined;
      const entry = { run, seq: added.seq, at, ...event };
      this.#putBlobs(blobs);
      if (LIFECYCLE.includes(event.type)) this.#updateRow(entry);
      return entry;
    });
  }

  async adopt(entries: readonly Entry[]): Promise<void> {
    this.#inTransaction(() => {
      for (const { run, seq, at, ...event } of entries) {
        const { data, blobs } = encode(event);
        this.#query('INSERT INTO entries VALUES (?, ?, ?, ?, ?)', run, seq, at, event.type, data);
        this.#putBlobs(blobs);
      }
      for (const row of rowsOf(entries)) this.#putRow(row);
    });
  }

  read(run: string, after = 0): Promise<Entry[]> {
    const sql = 'SELECT run, seq, at, data FROM entries WHERE run = ? AND seq > ? ORDER BY seq';
    return decode(this.#query<StoredEntry>(sql, run, after), this);
  }

  async rows(query: RowQuery): Promise<Row[]> {
    return this.#query<{ data: string }>(...selectRows('runs', query)).map(({ data }) => JSON.parse(data));
  }

  async rebuildRows(): Promise<number> {
    const runs = this.#query<{ run: string }>("SELECT run FROM entries WHERE type = 'created'");
    for (const { run } of runs) this.#inTransaction(() => this.#makeRow(run));
    return runs.length;
  }

  /** Finishes a migration. Each row is committed by itself, so that other processes need not wait for all of them. */
  makeMissingRows(): void {
    for (const { id } of this.#query<{ id: string }>('SELECT id FROM runs WHERE data IS NULL')) {
      this.#inTransaction(() => this.#makeRow(id));
    }
  }

  async find(prefix: string): Promise<string[]> {
    const sql = "SELECT run FROM entries WHERE type = 'created' AND run >= ? AND run < ? ORDER BY run";
    return this.#query<{ run: string }>(sql, prefix, `${prefix}\u{10FFFF}`).map(({ run }) => run);
  }

  async remove(run: string): Promise<void> {
    this.#inTransaction(() => {
      this.#query(freeing('run = ?'), run, run);
      this.#query('DELETE FROM entries WHERE run = ?', run);
      this.#query('DELETE FROM runs WHERE id = ?', run);
    });
  }

  async freeOutputs(runs: readonly string[]): Promise<number> {
    const [sql, list] = [freeing(OUTPUTS_OF_RUNS), JSON.stringify(runs)];
    return this.#query(sql, list, list).length;
  }

  async putBlob(content: Uint8Array): Promise<string> {
    const hash = hashOf(content);
    this.#putBlobs(new Map([[hash, Buffer.from(content)]]));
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

  #putBlobs(blobs: Encoded['blobs']): void {
    for (const [hash, content] of blobs) this.#query('INSERT OR IGNORE INTO blobs VALUES (?, ?)', hash, content);
  }

  #updateRow(entry: Entry): void {
    const [stored] = this.#query<{ data: string | null }>('SELECT data FROM runs WHERE id = ?', entry.run);
    if (stored?.data) this.#putRow(rowAfter(JSON.parse(stored.data), entry));
    else this.#makeRow(entry.run);
  }

  #makeRow(run: string): void {
    this.#putRow(rowsOf(this.#query<StoredEntry>(lifecycleIn('entries', '?'), run).map(parse))[0]);
  }

  #putRow(row: Row | undefined): void {
    const columns = row && columnsOf(row);
    if (columns) this.#query(PUT_ROW, columns.id, ...ROW_COLUMNS.map((name) => columns[name]));
  }

  /** It takes the write lock first, so that what `work` reads cannot change before it writes. */
  #inTransaction<Result>(work: () => Result): Result {
    try {
      this.#database.exec('BEGIN IMMEDIATE');
      const result = work();
      this.#database.exec('COMMIT');
      return result;
    } catch (error) {
      try {
        this.#database.exec('ROLLBACK');
      } catch {
        // After some errors, such as a full disk, SQLite has rolled back already.
      }
      throw storeError(this.#path, error);
    }
  }

  #query<Result>(sql: string, ...parameters: Parameter[]): Result[] {
    try {
      return this.#database.query(sql, ...parameters);
    } catch (error) {
      throw storeError(this.#path, error);
    }
  }
}
