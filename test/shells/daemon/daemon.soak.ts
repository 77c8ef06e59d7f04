// `npm run soak`: labelled issues go through a daemon that is killed again and again.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { git } from '../../support/files.ts';
import { world } from '../../workflows/delivery/world.ts';

const TASKS = 100;
/** In steps, of which a task has twelve. */
const LONGEST_LIFE = 80;
const IDLE_MS = 15_000;

it(`makes one pull request, branch and comment for each of ${TASKS} issues under kill -9`, async () => {
  const me = await world({ config: { daemon: { pollSeconds: 10 } } });
  const numbers = [];
  for (let n = 0; n < TASKS; n++) numbers.push(await me.label(`WRITE task${n}`));

  const started = Date.now();
  let [kills, cutShort] = [0, 0];
  const isTold = async (number) => (await me.said(number)).some((body) => body.includes('/pull/'));
  for (const untold = [...numbers]; untold.length > 0; kills++) {
    const { child, ended, logged } = me.daemon();
    // Its life is counted in steps, so that a slow machine gets as far with each as a fast one.
    const life = Math.random() * LONGEST_LIFE;
    const isAtWork = () => logged('claimed').length > logged('stopped').length;
    for (let idle = 0; idle < IDLE_MS && logged('step').length < life; idle = isAtWork() ? 0 : idle + 50) {
      await sleep(50);
    }
    await sleep(Math.random() * 200);
    child.kill('SIGKILL');
    expect((await ended).code).toBe('SIGKILL');
    expect(logged('stopped').filter(({ state }) => state !== 'done')).toEqual([]);
    cutShort += logged('claimed').length - logged('stopped').length;
    while (untold.length > 0 && (await isTold(untold[0]))) untold.shift();
  }

  const pulls = await me.pulls();
  const closed = pulls.map(({ body }) => Number(/^Closes #(\d+)/.exec(body)[1]));
  expect(closed.sort((a, b) => a - b)).toEqual(numbers);
  expect(me.branches()).toEqual(pulls.map(({ head }) => head.ref).sort());
  for (const { title, head, body, html_url: url } of pulls) {
    expect(git(me.hub.bare, 'log', '--name-only', '--format=', `main..${head.ref}`).trim()).toBe(
      `${title.slice(6)}.txt`,
    );
    expect(await me.said(/#(\d+)/.exec(body)[1])).toEqual([expect.stringContaining(`${url},`)]);
  }
  expect((await me.json(['list'])).map(({ state }) => state)).toEqual(numbers.map(() => 'done'));
  const seconds = Math.round((Date.now() - started) / 1000);
  console.log(
    `${pulls.length} pull requests after ${kills} kills, which cut runs short ${cutShort} times, in ${seconds} s.`,
  );
});
