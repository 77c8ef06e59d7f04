// The fixture is what a release stored of its other workflows, at each kind of gate. It is never made again.
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { findRun } from '../../src/core/find.ts';
import { openHarness } from '../../src/index.ts';
import { answer } from '../../src/runs/requests.ts';
import { github } from '../support/github.ts';
import { unpack } from './released.ts';

/** By title: where the run is, the answer that it is given, and where it is then. */
const RUNS = {
  'chat at a tool WRITE': ['tool', 'approve', 'done'],
  'chat at a subagent DELEGATE': ['tool', 'approve', 'done'],
  'chat at a QUESTION': ['question', 'two', 'done'],
  'chat at a SCREENSHOT': ['screenshot', 'deny', 'done'],
  'chat at a MODE': ['mode', 'approve', 'done'],
  'chat killed at an offer OUTSIDE': ['unconfined', 'deny', 'done'],
  'plain: spec at a tool WRITE': ['tool', 'approve', 'done'],
  'Review HEAD': ['review', 'finish', 'done'],
  'New agent: a reviewer': ['agent', 'save', 'agent'],
  'delivery at a tool DENIED': ['tool', 'deny', 'escalated'],
  'at a tool': ['tool', 'deny', 'scope'],
};

it('answers each gate that a release left open, and goes on', async () => {
  const hub = await github({ 'a.txt': '' });
  for (const [name, value] of Object.entries(hub.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const { root, host, resume, rows, runs } = await unpack('format-1-others', 'http://127.0.0.1:35089', () => ({
    text: 'Scripted.',
  }));
  expect(rows.map(({ id, state, cause }) => [id, state, cause])).toEqual(
    runs.map(({ id, state, cause }) => [id, state, cause]),
  );
  expect(rows.filter(({ gate }) => !gate).map(({ cause }) => cause)).toEqual([
    'finished',
    'finished',
    'round-limit',
    'finished',
  ]);

  for (const [title, [kind, choice, then]] of Object.entries(RUNS)) {
    const before = runs.find((run) => run.title === title && run.gate);
    await answer(host, before.id, { choice });
    const after = await resume(before);
    expect([before.gate.kind, after.gate?.kind ?? after.state], `${title}: ${after.reason}`).toEqual([kind, then]);
    const asked = (await findRun(host.store, before.id)).entries.filter(({ type }) => type === 'asked');
    expect(asked.at(-1).gate.id === before.gate.id, title).toBe(!after.gate);
  }

  const harness = await openHarness({ folder: join(root, 'shop'), stateDir: join(root, 'state') });
  onTestFinished(harness.close);
  const perform = async (run) => [await run.step('one', () => 2), (await run.gate({ title: 'Go on?' })).choice];
  const resumed = await harness.resume({ name: 'own', perform }, rows[0].id, { onGate: () => ({ choice: 'approve' }) });
  expect(resumed.result).toEqual([1, 'approve']);
});
