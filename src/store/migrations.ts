import { UserError } from '../core/errors.ts';
import type { Database } from './driver.ts';

/** Entry n takes a store from format n to n + 1. A released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE events (
     run TEXT NOT NULL,
     seq INTEGER NOT NULL,
     at TEXT NOT NULL,
     type TEXT NOT NULL,
     data TEXT NOT NULL,
     PRIMARY KEY (run, seq)
   );
   CREATE INDEX events_by_type ON events (type, run, seq);
   CREATE TABLE blobs (hash TEXT PRIMARY KEY, content BLOB NOT NULL);`,
  // The table of events gets a new name, so that a Belay of format 1 that is still running cannot append without a row.
  // A row without `data` is made from its journal when the store is opened.
  `ALTER TABLE events RENAME TO entries;
   CREATE TABLE runs (
     id TEXT PRIMARY KEY,
     workflow TEXT, folder TEXT, state TEXT, words TEXT,
     made TEXT, recency TEXT,
     is_subagent INTEGER, is_named INTEGER, is_owned INTEGER, may_need_person INTEGER, may_go_on INTEGER,
     data TEXT
   );
   CREATE INDEX runs_by_making ON runs (made, id);
   CREATE INDEX runs_by_recency ON runs (recency, id);
   CREATE INDEX runs_by_workflow ON runs (workflow, made, id);
   CREATE INDEX runs_by_folder ON runs (folder, made, id);
   CREATE INDEX runs_named ON runs (folder, is_named, made, id) WHERE is_named = 1;
   CREATE INDEX runs_needing_person ON runs (may_need_person, recency, id) WHERE may_need_person = 1;
   CREATE INDEX runs_going_on ON runs (may_go_on, made, id) WHERE may_go_on = 1;
   CREATE INDEX runs_to_make ON runs (id) WHERE data IS NULL;
   INSERT INTO runs (id) SELECT run FROM entries WHERE type = 'created';`,
];

const FORMAT = MIGRATIONS.length;

/** Brings a store to the current format in one transaction. A newer one is refused before anything is written. */
export function migrate(database: Database, path: string): void {
  const format = (): number => {
    const found = database.query<{ user_version: number }>('PRAGMA user_version')[0]?.user_version ?? 0;
    if (found <= FORMAT) return found;
    throw new UserError(
      `The store ${path} has format ${found}, from a newer Belay; this one reads up to format ${FORMAT}. ` +
        'Update Belay, or use another --state-dir. The store was not changed.',
    );
  };
  if (format() === FORMAT) return;
  database.exec('PRAGMA journal_mode = WAL; BEGIN IMMEDIATE');
  // Read again under the lock, as another process may have just migrated it.
  for (const migration of MIGRATIONS.slice(format())) database.exec(migration);
  database.exec(`PRAGMA user_version = ${FORMAT}; COMMIT`);
}
