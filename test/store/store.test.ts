import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eachRun, listRuns } from '../../src/core/find.ts';
import { hashOf } from '../../src/core/hash.ts';
import { openDatabase } from '../../src/store/driver.ts';
import { openPostgresStore } from '../../src/store/postgres/store.ts';
import { openSqliteStore } from '../../src/store/sqlite.ts';
import { folder } from '../support/files.ts';
import { postgres, withPostgres } from '../support/postgres.ts';

const created = { type: 'created', workflow: 'w', version: 1, title: 't', input: {}, settings: {} };
const notice = (text) => ({ type: 'notice', text });

const server = postgres();
/** Each makes a new store, and gives the way to open it. */
const STORES = [
  ['SQLite', it, async (state) => () => openSqliteStore(state)],
  ['PostgreSQL', withPostgres, (state) => server.database().then((url) => () => openPostgresStore(url, state))],
];

describe.each(STORES)('the %s store', (_name, it, make) => {
  async function openMany(count) {
    const stores = await Promise.all(Array.from({ length: count }, await make(folder())));
    onTestFinished(() => Promise.all(stores.map((store) => store.close())));
    return stores;
  }
  const open = async () => (await openMany(1))[0];

  it('lists runs in the order of their making, though the clock was set back', async () => {
    const store = await open();
    const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
    await store.adopt([{ ...created, run: 'first', seq: 1, at: tomorrow }]);
    await store.append('second', created);
    await sleep(2);
    await store.append('third', created);
    await sleep(2);
    await store.append('first', { type: 'message', text: '' });
    const runs = await listRuns(store);
    expect(runs.map(({ id }) => id)).toEqual(['third', 'second', 'first']);
    expect((await listRuns(store, { order: 'last-active' }))[0].id).toBe('first');
  });

  it('loses no append and lets one claim through, when several processes start and write at once', async () => {
    const stores = await openMany(4);
    const texts = Array.from({ length: 40 }, (_, n) => String(n));
    const entries = await Promise.all(texts.map((text, n) => stores[n % 4].append('a', notice(text))));
    expect(await stores[0].read('a')).toEqual(entries.sort((a, b) => a.seq - b.seq));
    expect(entries.map(({ seq }) => String(seq - 1))).toEqual(texts);
    const claims = stores.map((store) => store.append('a', { type: 'claimed', owner: store.self() }, { head: 40 }));
    expect((await Promise.all(claims)).filter(Boolean)).toHaveLength(1);
  });

  it('removes a run, with the blobs that no other names', async () => {
    const store = await open();
    const [own, common] = [await store.putBlob(Buffer.from('own')), await store.putBlob(Buffer.from('common'))];
    await store.append('a', { type: 'step-finished', step: 'nul\0', result: [{ blob: own }, { blob: common }] });
    await store.append('b', { type: 'step-finished', step: `"blob":"${own}"`, result: { blob: common } });
    await store.remove('a');
    expect([(await store.read('a')).length, (await store.read('b')).length]).toEqual([0, 1]);
    expect([await store.getBlob(own), await store.getBlob(common)].map(Boolean)).toEqual([false, true]);
  });

  it('frees the blobs that only the tool results of some runs name', async () => {
    const store = await open();
    const blobs = await Promise.all(['output', 'shared', 'attached'].map((text) => store.putBlob(Buffer.from(text))));
    for (const blob of blobs) await store.append('a', { type: 'call-finished', result: { blob } });
    await store.append('b', { type: 'call-finished', result: { blob: blobs[1] } });
    await store.append('a', { type: 'message', attachments: [{ blob: blobs[2] }] });
    expect(await store.freeOutputs(['a', 'c'])).toBe(1);
    expect((await Promise.all(blobs.map((blob) => store.getBlob(blob)))).map(Boolean)).toEqual([false, true, true]);
  });

  it('numbers each run from 1 without gaps', async () => {
    const store = await open();
    for (const run of ['a', 'b', 'a', 'a', 'b']) await store.append(run, notice(run));
    expect((await store.read('a')).map(({ seq }) => seq)).toEqual([1, 2, 3]);
    expect((await store.read('b', 1)).map(({ run, seq }) => [run, seq])).toEqual([['b', 2]]);
  });

  it('keeps any text whole', async () => {
    const store = await open();
    const text = `nul\0 '); DROP TABLE events; -- 🧗 ${'x'.repeat(2_000_000)}`;
    const entry = await store.append('a', notice(text));
    expect(await store.read('a')).toEqual([{ ...entry, text }]);
  });

  it('adopts a whole journal with its own times, or none of it', async () => {
    const store = await open();
    const at = '2020-01-02T03:04:05.000Z';
    const journal = (run) => [created, notice('nul\0 "🧗"')].map((event, n) => ({ run, seq: n + 1, at, ...event }));
    await store.adopt(journal('a'));
    expect(await store.read('a')).toEqual(journal('a'));
    await expect(store.adopt([...journal('b'), ...journal('a')])).rejects.toThrow();
    expect(await store.read('b')).toEqual([]);
  });

  it('appends under a head guard only where the journal ends there', async () => {
    const store = await open();
    expect(await store.append('a', created, { head: 0 })).toMatchObject({ seq: 1 });
    expect(await store.append('a', created, { head: 0 })).toBeUndefined();
    expect(await store.append('a', notice('x'), { head: 1 })).toMatchObject({ seq: 2 });
  });

  it('fences an owner out once the run is claimed again', async () => {
    const store = await open();
    const claim = () => store.append('a', { type: 'claimed', owner: store.self() });
    const first = await claim();
    await store.append('a', { type: 'message', text: 'others may append' });
    expect(await store.append('a', notice('mine'), { claim: first.seq })).toBeDefined();
    const second = await claim();
    expect(await store.append('a', notice('late'), { claim: first.seq })).toBeUndefined();
    expect(await store.append('a', notice('new'), { claim: second.seq })).toMatchObject({ seq: 5 });
  });

  it('finds runs by a literal prefix', async () => {
    const store = await open();
    for (const run of ['ab1', 'ab2', 'ac1']) await store.append(run, created);
    expect(await store.find('ab')).toEqual(['ab1', 'ab2']);
    expect(await store.find('%')).toEqual([]);
  });

  const stopped = (state, more) => ({ type: 'stopped', state, usage: {}, ...more });

  it('filters, searches and pages through the rows', async () => {
    const store = await open();
    const journals = {
      a: [{ title: 'Mend 100% of the Übel\0', input: { folder: '/shop' } }, stopped('done')],
      b: [{ workflow: 'ticket', input: { folder: '/shop' } }, stopped('done', { result: { patch: {} } })],
      c: [{ input: { name: 'n', branch: 'b' } }, { type: 'claimed', owner: { pid: 2 ** 22 + 1 } }],
      d: [{}, { type: 'claimed', owner: store.self() }],
      e: [{}, stopped('failed'), { type: 'cancel' }],
      f: [{ parent: 'a', call: 'call_1' }],
      g: [{}],
    };
    for (const [id, [first, ...events]] of Object.entries(journals)) {
      for (const event of [{ ...created, ...first }, ...events]) await store.append(id, event);
    }
    async function ids(filter) {
      let found = '';
      for await (const { id } of eachRun(store, filter, 2)) found += id;
      return found;
    }
    expect(await ids({})).toBe('gedcba');
    expect(await ids({ order: 'oldest', folder: '/shop' })).toBe('ab');
    expect(await ids({ workflows: ['ticket'] })).toBe('b');
    expect(await ids({ states: ['paused', 'cancelled'] })).toBe('ec');
    expect(await ids({ needsPerson: true })).toBe('cb');
    expect(await ids({ mayGoOn: true })).toBe('gdc');
    expect(await ids({ isNamed: true })).toBe('c');
    expect(await ids({ search: 'ÜBEL shop' })).toBe('a');
    expect(await ids({ search: '%' })).toBe('a');
    expect(await ids({ updatedSince: '2999' })).toBe('');
    expect(await ids({ updatedBefore: '2999' })).toBe('gedcba');
  });

  it('keeps a row as its journal would make it, whoever appends at once', async () => {
    const stores = await openMany(3);
    await stores[0].append('a', created);
    const events = [{ type: 'renamed', title: 'new' }, stopped('done'), { type: 'discarded' }, { type: 'cancel' }];
    await Promise.all(events.map((event, n) => stores[n % 3].append('a', event)));
    const kept = await listRuns(stores[0]);
    expect(kept).toMatchObject([{ title: 'new', isDiscarded: true, state: 'cancelled' }]);
    expect(await stores[1].rebuildRows()).toBe(1);
    expect(await listRuns(stores[0])).toEqual(kept);
    await stores[0].remove('a');
    expect(await listRuns(stores[0])).toEqual([]);
  });

  it("stores a receipt's tests once, and keeps them out of the row", async () => {
    const store = await open();
    const tests = [{ name: 'a $& "tests":', file: 'a.js' }];
    const result = { receipt: { verdict: 'green', tests } };
    const blob = hashOf(JSON.stringify(tests));
    const events = [
      created,
      { type: 'step-finished', step: 'verify#1', result },
      stopped('done', { cause: 'finished', result }),
    ];
    for (const event of events) await store.append('a', event);
    await store.adopt((await store.read('a')).map((entry) => ({ ...entry, run: 'b' })));
    expect((await listRuns(store)).map((row) => row.result)).toEqual(
      [1, 2].map(() => ({ receipt: { verdict: 'green' } })),
    );
    await store.remove('a');
    expect(await store.read('b')).toMatchObject(events);
    expect(await store.getBlob(blob)).toBeDefined();
    await store.remove('b');
    expect(await store.getBlob(blob)).toBeUndefined();
  });

  it('names a blob by its hash', async () => {
    const store = await open();
    for (const content of [new Uint8Array([0, 255, 0, 1]), new Uint8Array()]) {
      expect([await store.putBlob(content), await store.putBlob(content)]).toEqual([hashOf(content), hashOf(content)]);
      expect(await store.getBlob(hashOf(content))).toEqual(content);
    }
    expect(await store.getBlob('absent')).toBeUndefined();
  });

  it('knows a live owner from a dead one', async () => {
    const store = await open();
    const child = spawn(process.execPath, ['-e', '']);
    await once(child, 'exit');
    const { owner } = await store.append('a', { type: 'claimed', owner: store.self() });
    expect(await store.isAlive(owner)).toBe(true);
    expect(await store.isAlive({ ...owner, pid: child.pid })).toBe(false);
    expect(await store.isAlive({ pid: child.pid })).toBe(false);
    expect(await store.isAlive({ pid: process.pid, birth: 'an earlier process with this id' })).toBe(false);
  });
});

describe('the SQLite file', () => {
  it('is refused, untouched, when a newer Belay wrote it', async () => {
    const path = join(folder(), 'belay.db');
    const database = openDatabase(path);
    database.exec('CREATE TABLE future (x); PRAGMA user_version = 99');
    database.close();
    const before = readFileSync(path);
    await expect(openSqliteStore(join(path, '..'))).rejects.toThrow(/format 99, from a newer Belay/);
    expect(readFileSync(path)).toEqual(before);
  });

  it('is named, and left alone, when it is damaged', async () => {
    const path = join(folder(), 'belay.db');
    writeFileSync(path, 'not a database, but long enough to have a header'.repeat(9));
    await expect(openSqliteStore(join(path, '..'))).rejects.toThrow(`Cannot use the store ${path}`);
    expect(readFileSync(path, 'utf8')).toMatch(/^not a database/);
  });

  it('lies in a folder that only its user can enter', async () => {
    const state = join(folder(), 'state');
    await openSqliteStore(state);
    expect(statSync(state).mode & 0o777).toBe(0o700);
  });
});
