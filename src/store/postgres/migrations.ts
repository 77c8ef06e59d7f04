import { UserError } from '../../core/errors.ts';
import type { Database } from './database.ts';

/** Entry n takes a store from format n to n + 1. A released entry never changes. */
export const MIGRATIONS = [
  // `data` is text, since jsonb refuses \u0000 and reorders keys. `attempt` tells an append that it has been made before.
  `CREATE SCHEMA IF NOT EXISTS belay;
   CREATE TABLE belay.formats (format integer PRIMARY KEY);
   CREATE TABLE belay.events (
     run text COLLATE "C" NOT NULL,
     seq integer NOT NULL,
     at text NOT NULL,
     type text NOT NULL,
     data text NOT NULL,
     attempt uuid UNIQUE,
     PRIMARY KEY (run, seq)
   );
   CREATE INDEX events_by_type ON belay.events (type, run, seq);
   CREATE TABLE belay.blobs (hash text PRIMARY KEY, content bytea NOT NULL);
   CREATE TABLE belay.leases (id uuid PRIMARY KEY, renewed timestamptz NOT NULL, is_worker boolean NOT NULL);`,
  // The table of events gets a new name, so that a Belay of format 1 that is still running cannot append without a row.
  // A row without `data` is made from its journal when the store is opened.
  `ALTER TABLE belay.events RENAME TO entries;
   CREATE TABLE belay.runs (
     id text COLLATE "C" PRIMARY KEY,
     seq integer,
     workflow text COLLATE "C", folder text COLLATE "C", state text COLLATE "C", words text COLLATE "C",
     made text COLLATE "C", recency text COLLATE "C",
     is_subagent integer, is_named integer, is_owned integer, may_need_person integer, may_go_on integer,
     data text
   );
   CREATE INDEX runs_by_making ON belay.runs (made, id);
   CREATE INDEX runs_by_recency ON belay.runs (recency, id);
   CREATE INDEX runs_by_workflow ON belay.runs (workflow, made, id);
   CREATE INDEX runs_by_folder ON belay.runs (folder, made, id);
   CREATE INDEX runs_named ON belay.runs (folder, is_named, made, id) WHERE is_named = 1;
   CREATE INDEX runs_needing_person ON belay.runs (may_need_person, recency, id) WHERE may_need_person = 1;
   CREATE INDEX runs_going_on ON belay.runs (may_go_on, made, id) WHERE may_go_on = 1;
   CREATE INDEX runs_to_make ON belay.runs (id) WHERE data IS NULL;
   INSERT INTO belay.runs (id) SELECT run FROM belay.entries WHERE type = 'created';`,
];

const SURVEY = `SELECT to_regclass('belay.formats') IS NOT NULL AS "isMade", current_setting('synchronous_commit') AS sync`;

async function formatOf(database: Database): Promise<number> {
  // Not waited for: at the start, a server that does not answer is more likely a wrong URL than a restart.
  const [server] = await database.queryOnce<{ isMade: boolean; sync: string }>(SURVEY);
  if (server?.sync === 'off') {
    throw new UserError(`${database.name} has synchronous_commit off, so a crash would lose events. Turn it on.`);
  }
  if (!server?.isMade) return 0;
  const [found] = await database.query<{ format: number }>('SELECT max(format) AS format FROM belay.formats');
  return found?.format ?? 0;
}

/** Brings a store to the current format in one transaction. A newer one is refused before anything is written. */
export async function migrate(database: Database): Promise<void> {
  const format = await formatOf(database);
  if (format === MIGRATIONS.length) return;
  if (format > MIGRATIONS.length) {
    throw new UserError(
      `The store ${database.name} has format ${format}, from a newer Belay; this one reads up to format ` +
        `${MIGRATIONS.length}. Update Belay. The store was not changed.`,
    );
  }
  const statements = [
    "SELECT pg_advisory_xact_lock(hashtext('belay migration'));",
    ...MIGRATIONS.slice(format),
    `INSERT INTO belay.formats VALUES (${MIGRATIONS.length});`,
  ];
  await database.query(statements.join('\n')).catch(async (error: unknown) => {
    if ((await formatOf(database)) !== MIGRATIONS.length) throw error; // Otherwise another process got there first.
  });
}
