// Whatever the machine does, Belay says what happened and loses nothing that it had stored.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { calling, LAUNCHER, model, user } from '../../support/belay.ts';
import { contents, folder, writeFiles } from '../../support/files.ts';
import { bubblewrap, hasBubblewrap, needing } from '../../support/programs.ts';
import { FINISH, FIX, sum, task, writing } from './shop.ts';

const mounting = needing('bubblewrap', hasBubblewrap);
const STACK_TRACE = /^\s+at /m;

/** Runs a shell script, in which `belay` is a command, with other mounts. */
function withMounts(mounts, script, env) {
  const argv = ['--dev-bind', '/', '/', ...mounts, 'sh', '-c', `belay() { node "$0" "$@"; }; ${script}`, LAUNCHER];
  return bubblewrap(argv, { env, cwd: folder() });
}

mounting('on a full disk, says so, and goes on once there is room', async () => {
  const disk = folder();
  const fill = calling('run', { command: `echo ran >>log; cat /dev/zero >${disk}/filler` });
  const script = join(folder({ 'script.json': [fill, FINISH] }), 'script.json');
  const { stdout, stderr } = withMounts(
    ['--size', '4000000', '--tmpfs', disk],
    `belay ask Go --model scripted/${script} --sandbox none --auto-accept sandbox; echo "exit $?"; rm ${disk}/filler
     belay resume "$(belay list --json | node -p 'JSON.parse(fs.readFileSync(0))[0].id')"; cat log`,
    { ...user().env, BELAY_STATE_DIR: join(disk, 'state') },
  );
  expect(stderr).toMatch(/belay\.db: .*disk is full\. Free some room/);
  expect(stderr).not.toMatch(STACK_TRACE);
  expect(stdout).toBe(`exit 1\n${FINISH.text}\nran\n`);
});

mounting('in a read-only state folder, says so, and changes nothing', async () => {
  const { run, env, state, json } = await task();
  const { id } = await run('--queue');
  const { status, stderr } = withMounts(['--ro-bind', state, state], `belay resume ${id}`, env);
  expect(stderr).toMatch(/^belay: Cannot use the store .*belay\.db: .* Make the folder writable/);
  expect(status).toBe(1);
  expect(await json(['resume', id])).toMatchObject({ state: 'done' });
});

it('leaves a damaged database as it is, and says how to save what is in it', async () => {
  const { run, state, belay } = await task();
  const { id } = await run('--queue');
  const path = join(state, 'belay.db');
  const damaged = readFileSync(path).fill(0xff, 4096);
  writeFileSync(path, damaged);
  rmSync(`${path}-wal`, { force: true });
  for (const args of [['list'], ['resume', id]]) {
    expect(await belay(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(/malformed\. .*\.recover/) });
  }
  expect(readFileSync(path).equals(damaged)).toBe(true);
});

it('pauses when a provider stalls, and asks again on resume', async () => {
  let isStalling = true;
  const { flags } = await model(() => ({ ...FINISH, ...(isStalling && { fault: 'stall' }) }));
  const { json } = user({ timeout: 0.5, retries: 0 });
  const { id, ...paused } = await json(['ask', 'Go', ...flags]);
  expect(paused).toMatchObject({ code: 3, state: 'paused', reason: expect.stringMatching(/silent for too long/) });
  isStalling = false;
  expect(await json(['resume', id])).toMatchObject({ state: 'done', answer: FINISH.text });
});

it('gc frees a workspace only if its checkpoint holds all of it, and a message rebuilds it', async () => {
  const noisy = calling('run', { command: 'seq 100000' });
  const { run, json, state, root } = await task({ implement: [noisy, FIX, FINISH, writing('more.txt', ''), FINISH] });
  const { id } = await run();
  const workspace = join(state, 'runs', id, 'workspace');
  const gc = () => json(['gc', '--days', '0']);
  expect(await json(['gc'])).toMatchObject({ workspaces: 0, blobs: 0 });
  writeFiles(workspace, { 'mine.txt': 'by hand' });
  expect(await gc()).toMatchObject({ workspaces: 0, blobs: 1 });
  rmSync(join(workspace, 'mine.txt'));
  expect((await gc()).workspaces).toBe(1);
  expect(existsSync(workspace)).toBe(false);

  await json(['resume', id, '--message', 'Add a file.']);
  expect(contents(workspace)).toEqual({ ...contents(root), 'sum.js': sum('a + b'), 'more.txt': '' });
});
