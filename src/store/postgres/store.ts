import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import type { Entry, Event, Owner } from '../../core/events.ts';
import { hashOf } from '../../core/hash.ts';
import { LIFECYCLE, type Row, rowAfter } from '../../core/status.ts';
import type { Guard, RowQuery, Sharing, Store } from '../../core/store.ts';
import { decode, encode, parse, type StoredEntry, stamped } from '../entries.ts';
import { columnsOf, lifecycleIn, REPLACE_ROW, ROW_COLUMNS, rowsOf, selectRows } from '../rows.ts';
import { Database } from './database.ts';
import { Lease } from './lease.ts';
import { migrate } from './migrations.ts';

/** Writes the rows in a JSON parameter, as they are after the entry with the number `seq`. */
const putRows = (json: string, seq: string, condition: string): string => `
  INSERT INTO belay.runs (id, seq, ${ROW_COLUMNS})
  SELECT id, ${seq}, ${ROW_COLUMNS} FROM json_populate_recordset(NULL::belay.runs, ${json}) WHERE ${condition}
  ${REPLACE_ROW}, seq = excluded.seq`;

/** A blob that is there already is written again, so that a removal which is under way sees that it is in use. */
const putBlobs = (hashes: string, contents: string, condition: string): string => `
  INSERT INTO belay.blobs SELECT * FROM unnest(${hashes}::text[], ${contents}::bytea[]) WHERE ${condition}
  ON CONFLICT (hash) DO UPDATE SET hash = excluded.hash`;

// No lock is needed. Whatever was appended since the guard was read has taken the next number, so this then adds nothing.
// $8 is the number of the entry that the new row builds on, and nothing is added either if the row has changed since.
const APPEND = `
  WITH journal AS (
    SELECT (SELECT coalesce(max(seq), 0) FROM belay.entries WHERE run = $1) AS head,
           (SELECT coalesce(max(seq), 0) FROM belay.entries WHERE type = 'claimed' AND run = $1) AS claim,
           coalesce((SELECT seq FROM belay.runs WHERE id = $1), 0) AS row_seq
  ), allowed AS (
    SELECT head, row_seq FROM journal WHERE head = coalesce($6, head) AND claim = coalesce($7, claim)
  ), added AS (
    INSERT INTO belay.entries SELECT $1, head + 1, $2, $3, $4, $5 FROM allowed WHERE row_seq = coalesce($8, row_seq)
    ON CONFLICT DO NOTHING RETURNING seq
  ), listed AS (${putRows('$9', '(SELECT seq FROM added)', 'EXISTS (SELECT FROM added)')}
  ), kept AS (${putBlobs('$10', '$11', 'EXISTS (SELECT FROM added)')})
  SELECT coalesce((SELECT seq FROM added), (SELECT seq FROM belay.entries WHERE attempt = $5)) AS seq,
         EXISTS (SELECT FROM allowed) AS "isAllowed"`;

const ADOPT = `
  WITH added AS (
    INSERT INTO belay.entries
    SELECT run, seq, at, type, data, CASE WHEN place = 1 THEN $6::uuid END
    FROM unnest($1::text[], $2::int[], $3::text[], $4::text[], $5::text[]) WITH ORDINALITY AS t(run, seq, at, type, data, place)
    WHERE NOT EXISTS (SELECT FROM belay.entries WHERE attempt = $6) RETURNING run, seq, type
  ), listed AS (${putRows('$7', '(SELECT max(seq) FROM added WHERE run = id AND type = ANY($10))', 'EXISTS (SELECT FROM added)')})
  ${putBlobs('$8', '$9', 'EXISTS (SELECT FROM added)')}`;

/** It leaves a row that a later event has written meanwhile, and makes none for a run that has been removed. */
const REMAKE_ROW = `
  ${putRows('$1', '$2', 'EXISTS (SELECT FROM belay.entries WHERE run = id)')}
  WHERE coalesce(runs.seq, 0) <= $2`;

const BLOBS_NAMED = `SELECT (regexp_matches(data, '"blob":"([0-9a-f]+)"', 'g'))[1]`;
// `xmin` changes when a blob is written again, so one that another run has just come to use is left.
const REMOVE = `
  WITH removed AS (DELETE FROM belay.entries WHERE run = $1 RETURNING data),
       unlisted AS (DELETE FROM belay.runs WHERE id = $1)
  DELETE FROM belay.blobs WHERE (hash, xmin::text) IN (SELECT hash, xmin::text FROM belay.blobs WHERE hash IN (
    ${BLOBS_NAMED} FROM removed EXCEPT ${BLOBS_NAMED} FROM belay.entries WHERE run != $1 AND strpos(data, '"blob":') > 0
  ))`;

const FREE_OUTPUTS = `
  WITH named AS (
    ${BLOBS_NAMED} AS hash, type = 'call-finished' AND run = ANY($1) AS free
    FROM belay.entries WHERE strpos(data, '"blob":') > 0
  )
  DELETE FROM belay.blobs WHERE hash IN (SELECT hash FROM named GROUP BY hash HAVING bool_and(free)) RETURNING hash`;

export async function openPostgresStore(url: string, stateFolder: string): Promise<PostgresStore> {
  const database = new Database(url);
  await migrate(database);
  mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
  const store = new PostgresStore(database);
  await store.makeRowsOf('SELECT id FROM belay.runs WHERE data IS NULL');
  return store;
}

const asJson = (rows: readonly Row[]): string => JSON.stringify(rows.map(columnsOf));

class PostgresStore implements Store {
  readonly sharing: Sharing;
  readonly #database: Database;
  readonly #lease: Lease;

  constructor(database: Database) {
    const lease = new Lease(database);
    this.#database = database;
    this.#lease = lease;
    this.sharing = {
      name: database.name,
      hasWorkers: () => lease.isHeldByAnyWorker(),
      async openJobs(warn) {
        const jobs = await (await import('./jobs.ts')).openJobs(database, warn);
        await lease.holdAsWorker();
        return jobs;
      },
    };
  }

  async append(run: string, given: Event, guard?: Guard): Promise<Entry | undefined> {
    const latestKey = 'SELECT max(recency) AS latest FROM belay.runs';
    const [at, event] = await stamped(
      given,
      async () => (await this.#database.query<{ latest: string }>(latestKey))[0]?.latest,
    );
    const head = guard && 'head' in guard ? guard.head : null;
    const claim = guard && 'claim' in guard ? guard.claim : null;
    const { data, blobs } = encode(event);
    const parameters = [run, at, event.type, data, randomUUID(), head, claim];
    try {
      if (event.type === 'claimed') await this.#lease.hold();
      for (;;) {
        const [after, rows] = await this.#rowAfter({ run, seq: 0, at, ...event });
        const [outcome] = await this.#database.query<{ seq: number | null; isAllowed: boolean }>(
          APPEND,
          ...parameters,
          after,
          asJson(rows),
          [...blobs.keys()],
          [...blobs.values()],
        );
        if (outcome?.seq) return { run, seq: outcome.seq, at, ...event };
        if (!outcome?.isAllowed) return undefined;
      }
    } catch (error) {
      // The run has no stop on record, and would count as under way here for as long as this process lives.
      if (event.type === 'claimed' || event.type === 'stopped') this.#lease.abandon();
      throw error;
    }
  }

  /** The row that an entry would leave, if it changes one, and the number of the entry that the stored row stands at. */
  async #rowAfter(entry: Entry): Promise<[seq: number | null, rows: Row[]]> {
    if (!LIFECYCLE.includes(entry.type)) return [null, []];
    const sql = 'SELECT seq, data FROM belay.runs WHERE id = $1';
    const [stored] = await this.#database.query<{ seq: number | null; data: string | null }>(sql, entry.run);
    const before = stored?.data ? JSON.parse(stored.data) : rowsOf(await this.#lifecycleOf(entry.run))[0];
    const row = rowAfter(before, entry);
    return [stored?.seq ?? 0, row ? [row] : []];
  }

  async #lifecycleOf(run: string): Promise<Entry[]> {
    return (await this.#database.query<StoredEntry>(lifecycleIn('belay.entries', '$1'), run)).map(parse);
  }

  async adopt(entries: readonly Entry[]): Promise<void> {
    const encoded = entries.map(({ run, seq, at, ...event }) => ({ run, seq, at, type: event.type, ...encode(event) }));
    const columns = (['run', 'seq', 'at', 'type', 'data'] as const).map((name) => encoded.map((each) => each[name]));
    const blobs = new Map(encoded.flatMap((each) => [...each.blobs]));
    await this.#database.query(
      ADOPT,
      ...columns,
      randomUUID(),
      asJson(rowsOf(entries)),
      [...blobs.keys()],
      [...blobs.values()],
      LIFECYCLE,
    );
  }

  async read(run: string, after = 0): Promise<Entry[]> {
    const sql = 'SELECT run, seq, at, data FROM belay.entries WHERE run = $1 AND seq > $2::bigint ORDER BY seq';
    return decode(await this.#database.query<StoredEntry>(sql, run, after), this);
  }

  async rows(query: RowQuery): Promise<Row[]> {
    const [sql, ...parameters] = selectRows('belay.runs', query);
    let count = 0;
    const numbered = sql.replaceAll('?', () => `$${++count}`);
    return (await this.#database.query<{ data: string }>(numbered, ...parameters)).map(({ data }) => JSON.parse(data));
  }

  rebuildRows(): Promise<number> {
    return this.makeRowsOf("SELECT run AS id FROM belay.entries WHERE type = 'created'");
  }

  /** Makes the rows of the runs that a statement selects from their journals, and gives their number. */
  async makeRowsOf(select: string): Promise<number> {
    const runs = await this.#database.query<{ id: string }>(select);
    for (const { id } of runs) {
      const entries = await this.#lifecycleOf(id);
      await this.#database.query(REMAKE_ROW, asJson(rowsOf(entries)), entries.at(-1)?.seq);
    }
    return runs.length;
  }

  async find(prefix: string): Promise<string[]> {
    const sql = "SELECT run FROM belay.entries WHERE type = 'created' AND run >= $1 AND run < $2 ORDER BY run";
    return (await this.#database.query<{ run: string }>(sql, prefix, `${prefix}\u{10FFFF}`)).map(({ run }) => run);
  }

  async remove(run: string): Promise<void> {
    await this.#database.query(REMOVE, run);
  }

  async freeOutputs(runs: readonly string[]): Promise<number> {
    return (await this.#database.query(FREE_OUTPUTS, runs)).length;
  }

  async putBlob(content: Uint8Array): Promise<string> {
    const hash = hashOf(content);
    await this.#database.query('INSERT INTO belay.blobs VALUES ($1, $2) ON CONFLICT DO NOTHING', hash, content);
    return hash;
  }

  async getBlob(hash: string): Promise<Uint8Array | undefined> {
    const [row] = await this.#database.query<{ content: Buffer }>(
      'SELECT content FROM belay.blobs WHERE hash = $1',
      hash,
    );
    return row && new Uint8Array(row.content);
  }

  self(): Owner {
    return this.#lease.owner;
  }

  isAlive(owner: Owner): Promise<boolean> {
    return this.#lease.isHeldBy(owner);
  }

  close(): Promise<void> {
    this.#lease.close();
    return this.#database.close();
  }
}
