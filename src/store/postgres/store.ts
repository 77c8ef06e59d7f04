import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import type { Entry, Event, Owner } from '../../core/events.ts';
import { hashOf } from '../../core/hash.ts';
import type { Guard, Sharing, Store } from '../../core/store.ts';
import { latestTimeIn, type Row, stamped, toColumns, toEntry } from '../rows.ts';
import { Database } from './database.ts';
import { Lease } from './lease.ts';
import { migrate } from './migrations.ts';

// No lock is needed. Whatever was appended since the guard was read has taken the next number, so this then adds nothing.
const APPEND = `
  WITH journal AS (
    SELECT (SELECT coalesce(max(seq), 0) FROM belay.events WHERE run = $1) AS head,
           (SELECT coalesce(max(seq), 0) FROM belay.events WHERE type = 'claimed' AND run = $1) AS claim
  ), allowed AS (
    SELECT head FROM journal WHERE head = coalesce($6, head) AND claim = coalesce($7, claim)
  ), added AS (
    INSERT INTO belay.events SELECT $1, head + 1, $2, $3, $4, $5 FROM allowed ON CONFLICT DO NOTHING RETURNING seq
  )
  SELECT coalesce((SELECT seq FROM added), (SELECT seq FROM belay.events WHERE attempt = $5)) AS seq,
         EXISTS (SELECT FROM allowed) AS "isAllowed"`;

const LATEST = latestTimeIn('belay.events');

const ADOPT = `
  INSERT INTO belay.events
  SELECT run, seq, at, type, data, CASE WHEN place = 1 THEN $6::uuid END
  FROM unnest($1::text[], $2::int[], $3::text[], $4::text[], $5::text[]) WITH ORDINALITY AS t(run, seq, at, type, data, place)
  WHERE NOT EXISTS (SELECT FROM belay.events WHERE attempt = $6)`;

const ENTRIES = 'SELECT run, seq, at, data FROM belay.events';

const BLOBS_NAMED = `SELECT (regexp_matches(data, '"blob":"([0-9a-f]+)"', 'g'))[1]`;
const REMOVE = `
  WITH removed AS (DELETE FROM belay.events WHERE run = $1 RETURNING data)
  DELETE FROM belay.blobs WHERE hash IN (
    ${BLOBS_NAMED} FROM removed EXCEPT ${BLOBS_NAMED} FROM belay.events WHERE run != $1 AND strpos(data, '"blob":') > 0
  )`;

const FREE_OUTPUTS = `
  WITH named AS (
    ${BLOBS_NAMED} AS hash, type = 'call-finished' AND run = ANY($1) AS free
    FROM belay.events WHERE strpos(data, '"blob":') > 0
  )
  DELETE FROM belay.blobs WHERE hash IN (SELECT hash FROM named GROUP BY hash HAVING bool_and(free)) RETURNING hash`;

export async function openPostgresStore(url: string, stateFolder: string): Promise<PostgresStore> {
  const database = new Database(url);
  await migrate(database);
  mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
  return new PostgresStore(database);
}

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
    const [at, event] = await stamped(
      given,
      async () => (await this.#database.query<{ latest: string }>(LATEST))[0]?.latest,
    );
    const head = guard && 'head' in guard ? guard.head : null;
    const claim = guard && 'claim' in guard ? guard.claim : null;
    const parameters = [run, at, event.type, JSON.stringify(event), randomUUID(), head, claim];
    try {
      if (event.type === 'claimed') await this.#lease.hold();
      for (;;) {
        const [row] = await this.#database.query<{ seq: number | null; isAllowed: boolean }>(APPEND, ...parameters);
        if (row?.seq) return { run, seq: row.seq, at, ...event };
        if (!row?.isAllowed) return undefined;
      }
    } catch (error) {
      // The run has no stop on record, and would count as under way here for as long as this process lives.
      if (event.type === 'claimed' || event.type === 'stopped') this.#lease.abandon();
      throw error;
    }
  }

  async adopt(entries: readonly Entry[]): Promise<void> {
    const rows = entries.map(toColumns);
    const columns = [0, 1, 2, 3, 4].map((column) => rows.map((row) => row[column]));
    await this.#database.query(ADOPT, ...columns, randomUUID());
  }

  async read(run: string, after = 0): Promise<Entry[]> {
    const sql = `${ENTRIES} WHERE run = $1 AND seq > $2::bigint ORDER BY seq`;
    return (await this.#database.query<Row>(sql, run, after)).map(toEntry);
  }

  async scan(types: readonly Event['type'][]): Promise<Entry[]> {
    return (await this.#database.query<Row>(`${ENTRIES} WHERE type = ANY($1) ORDER BY run, seq`, types)).map(toEntry);
  }

  async find(prefix: string): Promise<string[]> {
    const sql = "SELECT run FROM belay.events WHERE type = 'created' AND run >= $1 AND run < $2 ORDER BY run";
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
