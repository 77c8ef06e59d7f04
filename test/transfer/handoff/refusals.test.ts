import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { guidanceOf } from '../../../src/agent/guidance/record.ts';
import { listRuns } from '../../../src/core/find.ts';
import { hashOf } from '../../../src/core/hash.ts';
import { readHandoff, writeHandoff } from '../../../src/transfer/handoff/format.ts';
import { importHandoff, previewHandoff } from '../../../src/transfer/handoff/import.ts';
import { contents, git } from '../../support/files.ts';
import { checkout, driver, workspace } from '../../workflows/phased/driver.ts';
import { script, sums } from './sums.ts';

const TEXT = readFileSync('test/transfer/handoff/fixtures/format-1.handoff', 'utf8');

/** The fixture with a second task that is changed, and a digest that fits. */
function altered(change) {
  const handoff = readHandoff(Buffer.from(TEXT));
  const task = structuredClone(handoff.tasks[0]);
  const entry = (type, step) => task.entries.find((each) => each.type === type && each.step === step);
  change({ handoff, task, entry });
  return writeHandoff({ ...handoff, tasks: [...handoff.tasks, task] });
}

/** A file whose second task has a worktree that `build` makes of raw objects. */
function withTree(build) {
  const cwd = sums();
  const run = (args, input) => execFileSync('git', args, { cwd, input });
  const object = (type, content) =>
    String(run(['hash-object', '-w', '--literally', '--stdin', '-t', type], content)).trim();
  const tree = (...rows) =>
    object(
      'tree',
      Buffer.concat(rows.flatMap(([mode, name, id]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, 'hex')])),
    );
  const made = [];
  const keeping =
    (make) =>
    (...args) =>
      made[made.push(make(...args)) - 1];
  const top = build({ blob: keeping((text) => object('blob', text)), tree: keeping(tree) });
  const pack = run(['pack-objects', '--stdout', '-q'], `${made.join('\n')}\n`);
  return altered(({ handoff, task }) => {
    handoff.blobs[hashOf(pack)] = pack.toString('base64');
    Object.assign(task, { tree: top, pack: hashOf(pack) });
  });
}

const under = (name) => withTree(({ blob, tree }) => tree(['40000', name, tree(['100644', 'config', blob('x')])]));

function doubling({ blob, tree }) {
  let id = tree(['100644', 'a', blob('x')]);
  for (let level = 0; level < 7; level++) id = tree(...[...'abcdefgh'].map((name) => ['40000', name, id]));
  return id;
}

it('refuses a damaged or hostile file whole, and changes nothing', async () => {
  const root = sums();
  const { host, launch, me } = await workspace(root, script());
  const before = contents(root, { except: null });
  const cases = [
    [TEXT.slice(0, -200), 'not whole JSON'],
    ['null', 'its format is not'],
    [TEXT.replace('Scripted cover', 'Scripted rover'), 'damaged or edited'],
    [TEXT.replace('"version":1', '"version":2'), 'a newer Belay'],
    [TEXT.padEnd(32 * 2 ** 20 + 1), 'larger than 32 MB'],
    [altered(({ handoff, task }) => handoff.tasks.push(...Array(29).fill(task))), 'at tasks'],
    [altered(({ task }) => Object.assign(task.reports, { '../../belay.db': task.pack })), 'at tasks.1.reports'],
    [
      altered(({ handoff }) => Object.assign(handoff.memory.versions[1].sources[0], { path: '/etc/hosts' })),
      'not a path inside',
    ],
    [altered(({ handoff }) => Object.assign(handoff.memory.versions[0], { notes: 'Other.' })), 'not what its id says'],
    [altered(({ task }) => Object.assign(task, { pack: hashOf('other') })), 'absent or damaged'],
    [altered(({ task }) => Object.assign(task, { head: task.tree })), 'a commit or a tree is absent'],
    [altered(({ entry }) => Object.assign(entry('created').input, { name: '../x' })), 'input.name'],
    [altered(({ entry }) => Object.assign(entry('created'), { workflow: 'ticket' })), 'the workflow'],
    [
      altered(({ entry }) => Object.assign(entry('step-finished', 'snapshot#1'), { result: '--output=x' })),
      'never writes',
    ],
    [altered(({ entry }) => Object.assign(entry('stopped'), { usage: null })), 'usage'],
    [altered(({ task }) => task.entries.pop()), 'does not end at a gate'],
    [under('..'), 'hasDotdot'],
    [under('.GIT'), 'hasDotgit'],
    [withTree(({ blob, tree }) => tree(['120000', 'out', blob('../../elsewhere')])), 'the link out leads out'],
    [withTree(doubling), 'more than 500,000 files'],
  ];
  for (const [text, why] of cases) {
    await expect(
      (async () => importHandoff(host, root, readHandoff(Buffer.from(text)), launch))(),
      why,
    ).rejects.toThrow(why);
  }
  expect(await listRuns(host.store)).toEqual([]);
  expect(guidanceOf(host, root).versions).toEqual([]);
  expect(existsSync(join(me.state, 'runs'))).toBe(false);
  expect(contents(root, { except: null })).toEqual(before);
});

it('names a base commit that has to be fetched, and does no step that an imported journal lacks', async () => {
  const [root, other] = [sums(), checkout({ 'a.txt': 'a' })];
  const { host, launch } = await workspace(root, script());
  const handoff = readHandoff(Buffer.from(TEXT));
  expect((await previewHandoff(host, other, handoff)).tasks).toMatchObject([{ name: 'Sums', lacksBase: true }]);
  await expect(importHandoff(host, other, handoff, launch)).rejects.toThrow(git(root, 'rev-parse', 'HEAD').trim());

  const approved = altered(({ task: { entries } }) => {
    const { gate, at } = entries.findLast(({ type }) => type === 'asked');
    entries.splice(-1, 0, { type: 'answered', at, gate: gate.id, choice: 'approve' });
  });
  const { tasks } = await importHandoff(host, root, readHandoff(Buffer.from(approved)), launch);
  const task = await driver(host, tasks[1].id).go();
  expect(task).toMatchObject({ state: 'failed', reason: expect.stringContaining('lacks the step commit#2') });
});
