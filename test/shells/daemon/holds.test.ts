import { expect, it } from 'vitest';
import { isDue } from '../../../src/runs/schedule.ts';
import { calling, jsonLines, model, user } from '../../support/belay.ts';
import { repository } from '../../support/files.ts';
import { FINISH } from '../cli/shop.ts';

it('takes no run whose cost a daily cap could not count, until its model has a price', async () => {
  const usage = { inputTokens: 1_000_000 };
  const server = await model(({ tools }) => ({
    ...(tools.includes('give_up') ? calling('give_up', { reason: 'Scripted.' }) : FINISH),
    usage,
  }));
  const me = user({ daemon: { concurrency: 1, maxDailyCost: 3 } });
  const cwd = repository({ a: '' });
  for (const task of ['one', 'two'])
    await me.belay(['run', task, '--queue', '--verify', 'true', ...server.flags], { cwd });
  const round = async () => jsonLines((await me.belay(['daemon', '--once'])).stdout);
  const held = (log) => log.find(({ event }) => event === 'held')?.reason;

  expect(held(await round())).toMatch(/cost of openai-compat\/scripted is unknown.*"price"/);
  expect(server.requests).toEqual([]);
  me.configure({ model: 'scripted', price: { input: 2, output: 2 } });
  const log = await round();
  expect(log.filter(({ event }) => event === 'stopped').map((line) => line.usage.cost)).toEqual([4]);
  expect(held(log)).toContain('cost cap of $3');
});

it('ends a wait that began before the clock was set back', () => {
  const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
  const paused = (hours) => ({
    created: { workflow: 'ticket' },
    state: 'paused',
    updatedAt: inHours(hours),
    retryAt: inHours(hours + 1),
  });
  expect([-2, -0.5, 24].map((hours) => isDue(paused(hours), {}))).toEqual([true, false, true]);
});
