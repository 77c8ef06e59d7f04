import { expect, it } from 'vitest';
import { reopenTask } from '../../../src/runs/requests.ts';
import { exportHandoff } from '../../../src/transfer/handoff/export.ts';
import { readHandoff } from '../../../src/transfer/handoff/format.ts';
import { importHandoff } from '../../../src/transfer/handoff/import.ts';
import { FINISH, verdict, writing } from '../../shells/cli/shop.ts';
import { checkout, driver, workspace } from '../../workflows/phased/driver.ts';

it("hands a task off only with this machine's receipt, whatever the sender's said", async () => {
  const root = checkout({ 'a.txt': 'a\n' });
  const { host, launch, start } = await workspace(root, {
    chat: [FINISH],
    implement: [writing('b.txt', 'b\n'), FINISH, FINISH, FINISH],
    review: [verdict(true)],
  });
  launch.flags.verify = ['true'];
  const sent = await start({ kind: 'explore' });
  await sent.answer('exploration', 'other');
  for (const step of ['implement', 'code-review', 'security-review', 'handoff']) await sent.answer('next-step', step);
  const file = readHandoff(Buffer.from(await exportHandoff(host, root, [sent.id])));

  async function handOffWith(check) {
    launch.flags.verify = [check];
    const task = await driver(host, (await importHandoff(host, root, file, launch)).tasks[0].id);
    expect(task.reports()).not.toHaveProperty(['pr-description.md']);
    await task.go();
    expect([task.state, task.status.result.receipt, task.view.pullRequest]).toEqual(['done', undefined, undefined]);
    await reopenTask(host, task.id);
    await task.go();
    expect(task.reports()).not.toHaveProperty(['pr-description.md']);
    return task.answer('next-step', 'handoff');
  }

  const failing = await handOffWith('test ! -f b.txt');
  expect([failing.gate.kind, failing.reports()['pr-description.md']]).toEqual(['blocked', undefined]);
  const passing = await handOffWith('test -f a.txt');
  expect(passing.status.result.receipt).toMatchObject({ verdict: 'green', checks: [{ command: 'test -f a.txt' }] });
  expect(passing.reports()['pr-description.md']).toContain('test -f a.txt: passed');
  expect(passing.view.commits).toMatchObject([{ id: sent.view.commits[0].id }]);
});
