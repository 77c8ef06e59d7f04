// The fixture is what a release stored: tasks of each workflow, at each kind of gate and rest and in the middle of their
// work, with their project and the repository that they push to. A title says where its task is. It is never made again.

import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { answerGate, appendTo } from '../../src/core/control.ts';
import { findRun } from '../../src/core/find.ts';
import { FINISH, verdict } from '../shells/cli/shop.ts';
import { calling } from '../support/belay.ts';
import { git } from '../support/files.ts';
import { github } from '../support/github.ts';
import { unpack } from './released.ts';

/** Adds a file, and leaves `a.txt` so that each of the project's versions of `test.sh` passes. */
function script({ tools, messages }) {
  if (tools.includes('verdict')) return verdict(true);
  if (!tools.includes('write') || messages.at(-1).name === 'run') return FINISH;
  return calling('run', { command: `printf 'a\\nb\\n' > a.txt; touch more-${messages.length}` });
}

const opened = () => unpack('format-1-tasks', 'http://127.0.0.1:38783', script);

it('lists each stored task as its journal has it, with a cause for its stop', async () => {
  const { rows, runs } = await opened();
  const listed = ({ id, title, state, cause, gate, result }) => [
    id,
    title,
    state,
    cause,
    gate?.id,
    result?.receipt?.verdict,
  ];
  expect(rows.map(listed)).toEqual(runs.map(listed));
  const causes = Object.fromEntries(
    rows.filter(({ state }) => state === 'paused').map(({ title, cause }) => [title, cause]),
  );
  expect(causes).toMatchInlineSnapshot(`
    {
      "delivery paused REPAIRING": "provider-failure",
      "paused REPAIRING": "provider-failure",
      "reviewed GOOD-import-1": "imported",
      "ticket killed in its checks SLOW": "owner-died",
      "ticket paused REPAIRING": "provider-failure",
      "ticket paused REVIEWING": "provider-failure",
      "ticket paused WRITING": "provider-failure",
    }
  `);
  expect(
    [...new Set(rows.map(({ created, gate, state }) => `${created.workflow} ${gate?.kind ?? state}`))].sort(),
  ).toMatchInlineSnapshot(`
    [
      "delivery done",
      "delivery escalated",
      "delivery failed",
      "delivery paused",
      "delivery tests-changed",
      "phased baseline",
      "phased blocked",
      "phased chat",
      "phased checks",
      "phased done",
      "phased exploration",
      "phased findings",
      "phased interview",
      "phased next-step",
      "phased paused",
      "phased permission",
      "phased scope",
      "phased specification",
      "phased tests",
      "phased walkthrough",
      "ticket done",
      "ticket escalated",
      "ticket paused",
      "ticket queued",
      "ticket tests-changed",
      "ticket tool",
    ]
  `);
});

it('brings each stored task back to the same gate or outcome, with no new step', async () => {
  const { host, server, resume, runs } = await opened();
  const stopped = runs.filter(({ state, result }) => ['waiting', 'done', 'escalated'].includes(state) && result);
  expect([runs.length, stopped.length]).toEqual([46, 35]);
  for (const before of stopped) {
    const { steps } = (await findRun(host.store, before.id)).status;
    const after = await resume(before);
    expect([after.state, after.gate, after.steps], before.title).toEqual([before.state, before.gate, steps]);
    if (!before.title.includes('import')) expect(after.result, before.title).toMatchObject(before.result);
  }
  expect(server.requests).toEqual([]);
});

it('goes on with stored tasks', async () => {
  const hub = await github({ 'a.txt': '' });
  for (const [name, value] of Object.entries(hub.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const { root, host, resume, runs } = await opened();
  git(join(root, 'remote.git'), 'push', '--mirror', hub.bare);

  /** Gives the task's gate these answers in turn, or else a message if it is at rest, and tells where it then is. */
  async function after(title, ...choices) {
    let status = runs.find((run) => run.title === title);
    if (['done', 'escalated'].includes(status.state)) {
      await appendTo(host.store, status.id, () => ({ type: 'message', text: 'More.' }));
    }
    if (!status.gate) status = await resume(status);
    for (const choice of choices) {
      await answerGate(host.store, status.id, { gate: status.gate.id, choice });
      status = await resume(status);
    }
    const { state, gate, reason, result } = status;
    return [gate?.kind ?? state, result?.receipt?.verdict ?? reason].filter(Boolean).join(' ');
  }

  expect(await after('ticket at tests-changed WEAK', 'approve')).toBe('done tests-changed');
  expect(await after('ticket at a tool DENIED', 'deny')).toMatch(/^escalated Nothing was changed/);
  expect(await after('ticket approved WEAK')).toBe('done green');
  // The release did not take `test.sh` for a check.
  expect(await after('ticket done unchecked GOOD')).toBe('done green');
  expect(await after('ticket escalated RED')).toBe('done green');
  expect(await after('ticket paused REPAIRING')).toBe('done green');
  expect(await after('ticket paused REVIEWING')).toBe('done green');
  expect(await after('ticket killed in its checks SLOW')).toBe('done green');

  expect(await after('delivery paused REPAIRING')).toBe('done green');
  expect(await after('delivery pushed but not proposed WEAK')).toBe('done tests-changed');
  expect((await hub.api('GET /pulls')).map(({ draft }) => draft).sort()).toEqual([false, true]);

  expect(await after('at checks GOOD', 'approve')).toBe('next-step Choose the next step.');
  expect(await after('at tests GOOD', 'approve')).toBe('done no-worse');
  expect(await after('at permission WEAK', 'approve', 'code-review', 'security-review', 'handoff')).toBe('done green');
  expect(await after('at blocked RED', 'repair', 'code-review', 'security-review', 'handoff')).toBe('done green');
  expect(await after('reviewed GOOD-import-1', 'handoff')).toBe('done green');
});
