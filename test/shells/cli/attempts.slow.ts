// Kills Belay at each journal position between two attempts, and where it goes back to the best one.
import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { contents } from '../../support/files.ts';
import { FINISH, FIX, sum, task, verdict, writing } from './shop.ts';

/** The first attempt is wrong, the second is worse, and the repair of the first is right. */
function script({ tools, messages }, isRetry) {
  if (tools.includes('verdict')) return verdict(true);
  const replies = isRetry
    ? [writing('sum.js', 'broken('), writing('stray.txt', 'left over'), FINISH]
    : [writing('sum.js', sum('a * b')), writing('first.txt', 'kept'), FINISH, FIX, FINISH];
  return replies[messages.filter(({ role }) => role === 'assistant').length];
}

async function liveThrough(killAt) {
  const config = { verify: { commands: ['node --test'] }, attempts: 2, temperature: 0 };
  const me = await task((request) => script(request, me.server.requests.at(-1).body.temperature > 0), { config });
  const env = killAt && { NODE_OPTIONS: `--require "${resolve('test/shells/cli/kill-at.cjs')}"`, KILL_AT: killAt };
  const { code } = await me.belay(me.args.with(1, 'fix sum.js'), { env });
  expect(code).toBe(killAt ? 'SIGKILL' : 0);
  const [{ id }] = await me.json(['list']);
  if (killAt) await me.json(['resume', id]);
  await me.json(['approve', id, '--yes']);
  const { 'sum.js': source, 'first.txt': first, 'stray.txt': stray } = contents(me.root);
  expect([source, first, stray]).toEqual([sum('a + b'), 'kept', undefined]);
  return { journal: await me.journal(id), steps: await me.steps(id) };
}

it('delivers the best attempt, and nothing of another, wherever the search is killed', { timeout: 0 }, async () => {
  const whole = await liveThrough();
  const starts = whole.journal.filter(({ type, step }) => type === 'step-started' && step.startsWith('choose'));
  expect(starts).toHaveLength(2);
  for (const position of starts.flatMap(({ seq }) => [`after:${seq}`, `after:${seq + 2}`, `after:${seq + 3}`])) {
    expect((await liveThrough(position)).steps, position).toEqual(whole.steps);
  }
});
