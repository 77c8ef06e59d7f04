// The fixture is what a release stored: tasks of each workflow, at each kind of gate and rest and in the middle of their
// work, with their project and the repository that they push to. A title says where its task is. It is never made again.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openHost } from '../../src/config/host.ts';
import { projectId } from '../../src/config/state-folder.ts';
import { answerGate, appendTo } from '../../src/core/control.ts';
import { findRun, listRuns } from '../../src/core/find.ts';
import { execute } from '../../src/execution/execute.ts';
import { openDatabase } from '../../src/store/driver.ts';
import { workflowNamed } from '../../src/workflows/workflows.ts';
import { FINISH, verdict } from '../shells/cli/shop.ts';
import { calling, model } from '../support/belay.ts';
import { folder, git } from '../support/files.ts';
import { github } from '../support/github.ts';

const MADE_IN = '/tmp/belay-format-1';
const MADE_WITH = 'http://127.0.0.1:38783';

/** Adds a file, and leaves `a.txt` so that each of the project's versions of `test.sh` passes. */
function script({ tools, messages }) {
  if (tools.includes('verdict')) return verdict(true);
  if (!tools.includes('write') || messages.at(-1).name === 'run') return FINISH;
  return calling('run', { command: `printf 'a\\nb\\n' > a.txt; touch more-${messages.length}` });
}

/** Unpacks the fixture, and changes only the folder and the model's address that it names. */
async function unpack() {
  const [root, server] = [folder(), await model(script)];
  execFileSync('tar', ['xzf', 'test/store/format-1-tasks.tar.gz', '-C', root]);
  const ids = ['shop', 'state/repositories/ada/shop'].map((path) =>
    [MADE_IN, root].map((at) => projectId(join(at, path))),
  );
  const moves = [[MADE_IN, root], [MADE_WITH, server.url], ...ids];
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile() || !['.git', 'gitdir', 'alternates', 'project.json'].includes(entry.name)) continue;
    const path = join(entry.parentPath, entry.name);
    writeFileSync(
      path,
      moves.reduce((text, [from, to]) => text.replaceAll(from, to), readFileSync(path, 'utf8')),
    );
  }
  for (const [from, to] of ids) renameSync(join(root, 'state/projects', from), join(root, 'state/projects', to));
  const database = openDatabase(join(root, 'state/belay.db'));
  for (const [from, to] of moves) database.query('UPDATE events SET data = replace(data, ?, ?)', from, to);
  database.close();

  const host = await openHost({ stateDir: join(root, 'state') });
  onTestFinished(() => host.store.close());
  const quiet = () => {};
  const observer = { onEntry: quiet, onText: quiet, onProgress: quiet, onWarning: quiet };
  async function resume({ id, created }) {
    const workflow = await workflowNamed(created.workflow);
    await execute(host, { created, workflow, observer, signal: new AbortController().signal });
    return (await findRun(host.store, id)).status;
  }
  const rows = await listRuns(host.store);
  const runs = await Promise.all(rows.map(async ({ id }) => (await findRun(host.store, id)).status));
  return { root, server, host, resume, rows, runs };
}

it('lists each stored task as its journal has it, with a cause for its stop', async () => {
  const { rows, runs } = await unpack();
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
  const { host, server, resume, runs } = await unpack();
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
  const { root, host, resume, runs } = await unpack();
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
