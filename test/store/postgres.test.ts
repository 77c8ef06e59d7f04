import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listRuns } from '../../src/core/find.ts';
import { redactor } from '../../src/core/secrets.ts';
import { openDatabase } from '../../src/store/driver.ts';
import { secretsOfDatabase } from '../../src/store/open.ts';
import { MIGRATIONS } from '../../src/store/postgres/migrations.ts';
import { openPostgresStore } from '../../src/store/postgres/store.ts';
import { openSqliteStore } from '../../src/store/sqlite.ts';
import { folder } from '../support/files.ts';
import { freePort, postgres, sql, withPostgres } from '../support/postgres.ts';

const server = postgres();
const notice = (text) => ({ type: 'notice', text });

async function open(url) {
  const store = await openPostgresStore(url, folder());
  onTestFinished(() => store.close());
  return store;
}

describe('the PostgreSQL store', () => {
  withPostgres('waits out a crash of the server, loses nothing, and takes no owner for dead', async () => {
    const url = await server.database();
    const store = await open(url);
    const elsewhere = { ...store.self(), machine: 'another', lease: crypto.randomUUID() };
    expect(await store.isAlive(elsewhere)).toBe(false);
    await sql(url, "INSERT INTO belay.leases VALUES ($1, now() - interval '1 minute', false)", [elsewhere.lease]);
    await store.append('a', notice('before'));

    await server.crash();
    const during = store.append('a', notice('during'));
    await server.start();
    await during;
    expect((await store.read('a')).map(({ text }) => text)).toEqual(['before', 'during']);
    expect(await store.isAlive(elsewhere)).toBe(true);
  });

  withPostgres("lets a dead owner's lease and job lapse though the clock was set back", async () => {
    const url = await server.database();
    const store = await open(url);
    const elsewhere = { ...store.self(), machine: 'another', lease: crypto.randomUUID() };
    await sql(url, "INSERT INTO belay.leases VALUES ($1, now() + interval '1 day', false)", [elsewhere.lease]);
    expect(await store.isAlive(elsewhere)).toBe(true);
    expect(await sql(url, 'SELECT FROM belay.leases WHERE renewed > now()')).toEqual([]);

    const jobs = await store.sharing.openJobs(() => {});
    const runs = [{ run: 'a', at: new Date().toISOString() }];
    await jobs.offer(runs);
    const taken = [];
    for (const offset of ['1 day', '45 s', '-45 s']) {
      await sql(url, `UPDATE belay_queue.job SET state = 'active', heartbeat_on = now() + interval '${offset}'`);
      await jobs.offer(runs);
      taken.push(...(await jobs.take(1)));
    }
    await Promise.all(taken.map((job) => job.release()));
    await jobs.close();
    expect(taken.map(({ run }) => run)).toEqual(['a', 'a', 'a']);
  });

  withPostgres('appends once when the answer to a commit is lost', async () => {
    const url = new URL(await server.database());
    const port = Number(url.port);
    let losses = 0;
    const relay = createServer((client) => {
      const database = connect(port, '127.0.0.1');
      for (const socket of [client, database]) socket.on('error', () => {});
      client.pipe(database).pipe(client);
      client.on('data', (data) => {
        if (!data.includes('unheard') || losses++ > 0) return;
        database.unpipe(client).resume();
        database.once('data', () => client.destroy());
      });
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void relay.close());
    await once(relay, 'listening');
    url.port = relay.address().port;

    const store = await open(url.href);
    expect(await store.append('a', notice('unheard'), { head: 0 })).toMatchObject({ seq: 1 });
    expect([losses, (await store.read('a')).length]).toEqual([2, 1]);
  });

  withPostgres('gives up its claims when it cannot record a stop', async () => {
    const url = await server.database();
    const store = await open(url);
    const { owner, seq } = await store.append('a', { type: 'claimed', owner: store.self() });
    await sql(url, "ALTER TABLE belay.entries ADD CHECK (type != 'stopped')");
    await expect(store.append('a', { type: 'stopped' }, { claim: seq })).rejects.toThrow('Cannot use');
    expect(store.self().lease).not.toBe(owner.lease);
  });

  withPostgres('migrates what a release stored, from two processes at once', async () => {
    const [state, url] = [folder(), await server.database()];
    execFileSync('tar', ['xzf', 'test/store/format-1-tasks.tar.gz', '-C', state, 'state/belay.db']);
    const database = openDatabase(join(state, 'state/belay.db'));
    const events = database.query('SELECT * FROM events');
    database.close();
    await sql(url, `${MIGRATIONS[0]} INSERT INTO belay.formats VALUES (1)`);
    const insert = 'INSERT INTO belay.events SELECT * FROM json_populate_recordset(NULL::belay.events, $1)';
    await sql(url, insert, [JSON.stringify(events)]);

    const [store] = await Promise.all([open(url), open(url)]);
    const sqlite = await openSqliteStore(join(state, 'state'));
    onTestFinished(() => sqlite.close());
    const rows = await listRuns(store);
    expect([rows.length, rows]).toEqual([46, await listRuns(sqlite)]);
    for (const { id } of rows) expect(await store.read(id)).toEqual(await sqlite.read(id));
  });

  withPostgres('refuses a newer format, and a server that does not sync', async () => {
    const url = await server.database();
    await open(url);
    await expect(open(`${url}?options=-c%20synchronous_commit%3Doff`)).rejects.toThrow('synchronous_commit off');
    await sql(url, 'INSERT INTO belay.formats VALUES (99)');
    await expect(open(url)).rejects.toThrow(/format 99, from a newer Belay/);
  });

  withPostgres('names the cause, and never the password, where it cannot connect', async () => {
    const { host, pathname } = new URL(await server.database());
    const causes = {
      [`postgres://belay:not-the-password@${host}${pathname}`]: 'password authentication failed',
      [`postgres://belay:not-the-password@127.0.0.1:${await freePort()}/belay`]: 'ECONNREFUSED',
      [`postgres://127.0.0.1:1/not-the-password@${host}/belay`]: 'write / as %2F',
      [`mysql://belay:not-the-password@${host}/belay`]: 'must look like postgres://',
    };
    for (const [url, cause] of Object.entries(causes)) {
      const { message } = await open(url).catch((error) => error);
      expect(message).toContain(cause);
      expect(message).not.toContain('not-the-password');
    }
  });
});

it("redacts a database's password however it is written", () => {
  const redacted = (url, text) => redactor(secretsOfDatabase(url))(text);
  expect(redacted('postgres://u:p%40ss:w%rd@db/x', 'p%40ss:w%rd p@ss:w%rd')).toBe('[redacted] [redacted]');
  expect(redacted('postgres://db/x?password=long-enough&ssl=1', 'long-enough')).toBe('[redacted]');
  expect(redacted('postgres://u:short@db/x', 'URL=postgres://u:short@db/x')).toBe('URL=[redacted]');
});
