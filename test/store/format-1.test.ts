// The fixture is what a release stored, for a project at /srv/shop. It is never made again.
import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { FINISH, FIX, sum, verdict, writing } from '../shells/cli/shop.ts';
import { jsonLines, model, user } from '../support/belay.ts';
import { folder } from '../support/files.ts';

it('opens a state folder of format 1 whole, and goes on with its task', async () => {
  const state = folder();
  execFileSync('tar', ['xzf', 'test/store/format-1.tar.gz', '-C', state]);
  const { belay, json } = user({}, { BELAY_STATE_DIR: state });

  const [chat, task] = await json(['list']);
  expect(chat).toMatchObject({ workflow: 'chat', state: 'waiting', gate: { choices: ['approve', 'deny'] } });
  expect(task).toMatchObject({ workflow: 'ticket', state: 'done', receipt: { verdict: 'green' } });
  expect(jsonLines((await belay(['export', task.id])).stdout)).toHaveLength(34);
  expect((await belay(['diff', task.id])).stdout).toContain(`+${sum('a + b')}`);

  const { flags } = await model({
    implement: [FIX, FINISH, writing('more.txt', 'more'), FINISH],
    review: [verdict(true), verdict(true)],
  });
  const resumed = await json(['resume', task.id, '--message', 'Add a file.', ...flags]);
  expect(resumed).toMatchObject({ state: 'done', receipt: { verdict: 'green' } });
  expect((await belay(['diff', task.id])).stdout).toMatch(/\+more.*\+export const sum/s);
});
