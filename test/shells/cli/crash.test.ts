// Kills Belay at journal positions of one long task. `npm run test:crash` tries every position, just before and just
// after its commit; `npm test` tries one position for each type of event that records an effect or an answer.
import { resolve } from 'node:path';
import { expect, it, vi } from 'vitest';
import { openSqliteStore } from '../../../src/store/sqlite.ts';
import { calling, WITH_PROOF } from '../../support/belay.ts';
import { contents, git, repository } from '../../support/files.ts';
import { processesWith } from '../../support/processes.ts';
import { FILES, FINISH, FIX, sum, sumTest, task, verdict, writing } from './shop.ts';

const EFFECTS = ['first', 'second', 'third'];
const effect = (name) => calling('run', { command: `echo ${name} >> effects.log` });
const IMPLEMENT = [
  { calls: [...effect('first').calls, ...effect('second').calls] },
  writing('sum.js', sum('a * b')),
  FINISH, // The receipt is red.
  effect('third'),
  writing('sum.test.js', sumTest(6)),
  FINISH, // The tests changed, so there is a gate.
];

/** As a real model would, it tries a write again when told that it was interrupted, but not a command. */
function script({ tools, messages }) {
  const replies = messages.filter(({ role }) => role === 'assistant').length;
  if (tools.includes('verdict')) return verdict(true);
  if (!tools.includes('give_up')) return [calling('read', { path: 'sum.js' }), FINISH][replies];
  return IMPLEMENT[
    replies - messages.filter(({ name, text }) => name === 'write' && text.includes('interrupted')).length
  ];
}

/** Takes the task from start to applied patch as its user would, whatever state each command leaves it in. */
async function liveThrough(killAt) {
  // npm would double the cost of each check.
  const config = { verify: { commands: ['node --test'] } };
  const me = await task(script, { config, root: repository({ ...FILES, 'sum.js': sum('a + b') }) });
  const store = await openSqliteStore(me.state);
  const stored = async () => store.read((await store.find(''))[0] ?? '');
  const killer = { NODE_OPTIONS: `--require "${resolve('test/shells/cli/kill-at.cjs')}"`, KILL_AT: killAt };
  let survived = null;

  for (let [run] = [], commands = 0; !run?.applied; [run] = await me.json(['list'])) {
    expect(++commands, `the run is ${run?.state}: ${run?.reason}`).toBeLessThan(7);
    const isForPerson = run?.state === 'waiting' || run?.state === 'done';
    const args = run ? [...(isForPerson ? ['approve', '--yes'] : ['resume']), run.id] : me.args;
    if ((await me.belay(args, { env: killAt && !survived ? killer : {} })).code !== 'SIGKILL') continue;
    survived = await stored();
    await vi.waitFor(() => expect(processesWith(me.state)).toEqual([]), 10_000);
  }
  const journal = await stored();
  await store.close();
  const requests = me.server.requests.filter(({ body }) => body?.messages);
  return { journal, survived, requests, files: contents(me.root) };
}

const ofType = (journal, type) => journal.filter((entry) => entry.type === type);

function positionsIn(journal) {
  const positions = journal.flatMap(({ seq }) => [`before:${seq}`, `after:${seq}`]);
  if (import.meta.env.MODE === 'every-position') return positions;
  // An intent is at its worst just after its commit, and an effect just before the commit of its result.
  const telling = journal.filter(({ type }) => /^(call-|step-finished|replied|asked|answered|checkpoint)/.test(type));
  const lastOfEachType = new Map(telling.map(({ type, seq }) => [type, seq]));
  return [...lastOfEachType].map(([type, seq]) => `${type.endsWith('finished') ? 'before' : 'after'}:${seq}`);
}

it('finishes a task wherever it is killed, losing nothing and doing nothing twice', { timeout: 0 }, async () => {
  const whole = await liveThrough();
  const steps = (journal) => ofType(journal, 'step-finished').map(({ step }) => step);
  expect(whole.files['effects.log']).toBe('first\nsecond\nthird\n');
  expect(steps(whole.journal)).toEqual(expect.arrayContaining(['repair#1', 'review#1', 'deliver#1', 'apply#1']));

  async function check(position) {
    const { journal, survived, requests, files } = await liveThrough(position);
    const [moment, seq] = position.split(':');
    expect(survived, position).toEqual(journal.slice(0, seq - (moment === 'before' ? 1 : 0)));
    expect(
      journal.map(({ seq }) => seq),
      position,
    ).toEqual(journal.map((_, n) => n + 1));
    expect(steps(journal), position).toEqual(steps(whole.journal));
    expect(ofType(journal, 'answered'), position).toHaveLength(1);

    // Only a reply that was not yet stored is asked for again, and only a command that had not begun is missed.
    const { type, call } = journal[seq - 1];
    const lostReply = moment === 'before' && whole.journal[seq - 1].type === 'replied';
    expect(requests, position).toHaveLength(ofType(journal, 'replied').length + (lostReply ? 1 : 0));
    const neverBegun = moment === 'after' && type === 'call-started' ? argumentsOf(journal, call) : '';
    const effects = EFFECTS.filter((name) => !neverBegun.includes(name)).map((name) => `${name}\n`);
    expect(files, position).toEqual({ ...whole.files, 'effects.log': effects.join('') });
  }

  const positions = positionsIn(whole.journal);
  const waiting = positions.values();
  const work = async () => {
    for (const position of waiting) await check(position);
  };
  for (const worker of await Promise.allSettled([work(), work()])) if (worker.reason) throw worker.reason;
  console.log(`Survived ${positions.length} kills, in a journal of ${whole.journal.length} events.`);
});

const argumentsOf = (journal, id) =>
  ofType(journal, 'replied')
    .filter(({ conversation }) => conversation === 'implementer')
    .flatMap(({ message }) => message.calls)
    .find((call) => call.id === id).arguments;

it('makes a proof again that a kill cut short, and gives the one round to add tests once', async () => {
  const twiceTest = sumTest(8)
    .replace('adds', 'doubles')
    .replace('sum(2, 3)', 'twice(4)')
    .replace(/\bsum\b/g, 'twice');
  const implement = [
    { calls: [...FIX.calls, ...writing('twice.js', 'export function twice(n) {\n  return n * 2;\n}\n').calls] },
    FINISH,
    writing('twice.test.js', twiceTest),
    FINISH,
  ];
  const me = await task({ implement }, { config: { verify: WITH_PROOF } });
  const { child, ended } = me.start(me.args);
  child.stderr.on('data', (text) => text.includes('Proof: breaking') && child.kill('SIGKILL'));
  expect((await ended).code).toBe('SIGKILL');
  await vi.waitFor(() => expect(processesWith(me.state)).toEqual([]), 10_000);

  const [{ id }] = await me.json(['list']);
  const { receipt, patch, steps } = await me.json(['resume', id]);
  expect(receipt).toMatchObject({ verdict: 'green', proof: { level: 'proven' } });
  expect(steps.slice(4).map(({ step }) => step)).toEqual(['verify#1', 'prove#1', 'verify#2', 'review#1', 'deliver#1']);
  expect(me.server.requests.find(({ raw }) => raw.includes('broke your change')).raw).toMatch(/- twice\.js:\d/);
  git(me.root, 'apply', patch);
  expect(contents(me.root)).toMatchObject({ 'sum.js': sum('a + b'), 'twice.js': expect.stringContaining('n * 2') });
});
