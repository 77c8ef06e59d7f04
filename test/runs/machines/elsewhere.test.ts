// One run and several state folders, with no daemon.
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FILES, FINISH, FIX, sum, task, writing } from '../../shells/cli/shop.ts';
import { calling, user } from '../../support/belay.ts';
import { contents, repository } from '../../support/files.ts';
import { postgres, withPostgres } from '../../support/postgres.ts';

const server = postgres();

withPostgres('a task moves from SQLite in the middle of a turn, goes to another machine, and comes back', async () => {
  const root = repository({ ...FILES, 'noise.bin': randomBytes(200_000) });
  const printing = calling('run', { command: `yes | head -c 100000; echo second > second.txt` });
  const implement = [
    FIX,
    printing,
    FINISH,
    writing('third.txt', 'third'),
    FINISH,
    writing('fourth.txt', 'fourth'),
    FINISH,
  ];
  const home = await task({ implement }, { root });
  const { id, state } = await home.run('--max-rounds', '2');
  expect(state).toBe('paused');
  const before = await home.journal(id);

  const BELAY_DATABASE_URL = await server.database();
  const shared = { env: { BELAY_DATABASE_URL } };
  expect(await home.json(['migrate'], shared)).toEqual({ moved: [id], present: [], diverged: [], code: 0 });

  const away = user({}, { BELAY_DATABASE_URL });
  renameSync(root, `${root}-hidden`);
  const resumed = await away.json(['resume', id, '--max-rounds', '9', '--message', 'Go on.']);
  expect(resumed).toMatchObject({ state: 'done', receipt: { verdict: 'green' } });
  expect(await away.json(['resume', id, '--message', 'Add a third.'])).toMatchObject({ state: 'done' });
  const { conflicts } = await away.json(['approve', id, '--yes']);
  expect(conflicts[0].cause).toContain('on another machine');
  renameSync(`${root}-hidden`, root);

  // The workspace here lacks the third file, and must not be used.
  await home.json(['resume', id, '--message', 'Add a fourth.'], shared);
  const { patch } = await away.json(['status', id]);
  expect(patch.startsWith(away.state) && readFileSync(patch, 'utf8')).toMatch(/fourth.*second.*sum\.js.*third/s);
  expect(await home.json(['approve', id, '--yes'], shared)).toMatchObject({ applied: true });
  const added = { 'second.txt': 'second\n', 'third.txt': 'third', 'fourth.txt': 'fourth' };
  expect(contents(root)).toMatchObject({ 'sum.js': sum('a + b'), ...added });

  expect((await away.journal(id)).slice(0, before.length)).toEqual(before);
  expect(existsSync(join(away.state, 'belay.db'))).toBe(false);
  expect(await home.json(['migrate'], shared)).toMatchObject({ moved: [], present: [id], code: 0 });
  await home.json(['cancel', id]);
  expect(await home.json(['migrate'], shared)).toMatchObject({ diverged: [id], code: 3 });
});
