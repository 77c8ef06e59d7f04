// A task whose owner loses the store again and again, as a killed one does. `npm run test:crash` has that happen at
// every position of the journal, and `npm test` at every twelfth.
import { expect, it } from 'vitest';
import { FINISH, verdict, writing } from '../../shells/cli/shop.ts';
import { calling } from '../../support/belay.ts';
import { git } from '../../support/files.ts';
import { checkout, driver, workspace } from './driver.ts';

const STRIDE = import.meta.env.MODE === 'every-position' ? 1 : 12;
/** What every resume appends before it gets any further, and what stands between a write's intent and its effect. */
const REPEATED = ['claimed', 'step-started', 'configured', 'asked', 'stopped', 'changing'];

const SCRIPT = {
  'when You interview': [
    calling('specify', { reply: 'Here.', specification: { problem: 'p', behaviour: 'b', criteria: ['c'] } }),
  ],
  'when You find out how': [calling('propose_checks', { summary: 'One.', commands: ['sh letter.test.sh'] })],
  'when You write tests': [
    writing('letter.test.sh', 'grep -q b a.txt'),
    calling('submit_tests', { summary: 'One.', tests: ['sh letter.test.sh'] }),
  ],
  'when You refactor': [FINISH],
  implement: [writing('letter.test.sh', 'true'), FINISH, writing('a.txt', 'b'), FINISH],
  review: [verdict(true)],
};

it('loses no answer and repeats no commit, wherever its owner dies', async () => {
  const root = checkout({ 'a.txt': 'a', 'letter.test.sh': 'true\n' });
  const { host, start } = await workspace(root, SCRIPT);
  const { id } = await start({ kind: 'feature', pace: 'full' });

  let [left, deaths] = [0, 0];
  const append = (run, event, guard) => {
    if (guard?.claim && (left < 0 || (!REPEATED.includes(event.type) && --left < 0))) throw new Error('Killed.');
    return host.store.append(run, event, guard);
  };
  const dying = { append, isAlive: async () => false };
  const store = new Proxy(host.store, { get: (real, name) => dying[name] ?? real[name]?.bind(real) });
  const task = await driver({ ...host, store }, id).refresh();

  async function answer(kind, choice) {
    for (let attempt = () => task.answer(kind, choice); ; attempt = task.go, deaths++) {
      left = STRIDE;
      const error = await attempt().then(
        () => undefined,
        (thrown) => thrown,
      );
      if (!error) return;
      expect(error.message).toBe('Killed.');
    }
  }
  await answer('specification', 'approve');
  await answer('checks', 'approve');
  await answer('tests', 'approve');
  await answer('permission', 'deny');

  expect(deaths).toBeGreaterThan(50 / STRIDE);
  expect([task.state, task.view.receipt.verdict]).toEqual(['done', 'green']);
  const commits = git(root, 'log', '--reverse', '--format=%H', `main..${task.view.input.branch}`).trim().split('\n');
  expect(commits).toEqual(task.view.commits.map((commit) => commit.id));
  expect(git(root, 'show', `${commits[1]}:letter.test.sh`)).toBe('grep -q b a.txt');
}, 600_000);
