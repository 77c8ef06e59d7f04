import { describe, expect, it, vi } from 'vitest';
import { answerGate, claimRun, createRun } from '../../src/core/control.ts';
import { UsageError } from '../../src/core/errors.ts';
import { findRun, listRuns } from '../../src/core/find.ts';
import { stepsOf } from '../../src/core/steps.ts';
import { newRun } from './harness.ts';

const question = { kind: 'test', title: 'Go on?', detail: 'the details', choices: ['approve', 'deny'] };
const done = (run, result) => run.rest({ state: 'done', result });

describe('a step', () => {
  it('runs once for each occurrence of its name, however often the workflow is called', async () => {
    const { drive } = await newRun();
    let count = 0;
    const workflow = async (run) =>
      done(run, [await run.step('count', async () => ++count), await run.step('count', async () => ++count)]);
    expect((await drive(workflow)).result).toEqual([1, 2]);
    expect((await drive(workflow)).result).toEqual([1, 2]);
    expect(count).toBe(2);
  });

  it('gives the same JSON the first time as on a replay', async () => {
    const run = await (await newRun()).claim();
    expect(await run.step('s', async () => ({ at: new Date(0), gone: undefined }))).toStrictEqual({
      at: '1970-01-01T00:00:00.000Z',
    });
  });

  it.each([
    [new Error('it broke'), 'failed'],
    [new UsageError('it broke'), 'paused'],
  ])('that throws %s leaves the run %s, and is tried again', async (error, state) => {
    const { drive } = await newRun();
    const work = vi.fn().mockRejectedValueOnce(error).mockResolvedValue('fine');
    const workflow = async (run) => done(run, [await run.step('s', work)]);
    expect(await drive(workflow)).toMatchObject({ state, reason: 'it broke' });
    expect(await drive(workflow)).toMatchObject({ state: 'done', result: ['fine'] });
  });

  it('does not start once the run is interrupted', async () => {
    const work = vi.fn();
    const status = await (await newRun()).drive((run) => run.step('s', work), { signal: AbortSignal.abort() });
    expect(status).toMatchObject({ state: 'paused', reason: 'interrupted' });
    expect(work).not.toHaveBeenCalled();
  });
});

describe('a gate', () => {
  const workflow = async (run) => done(run, await run.gate(question));

  it('outlives its process, and takes exactly one of several answers', async () => {
    const { drive, store, id, status } = await newRun();
    const { state, gate } = await drive(workflow);
    expect(state).toBe('waiting');
    expect((await drive(workflow)).gate).toEqual(gate);

    const offers = ['Deny', 'approve'].map((choice) => answerGate(store, id, { gate: gate.id, choice, text: 'why' }));
    expect((await Promise.allSettled(offers)).map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
    expect((await status()).state).toBe('queued');
    expect((await drive(workflow)).result).toMatchObject({ choice: 'deny', text: 'why' });
  });

  it('refuses a choice that it does not offer', async () => {
    const { drive, store, id } = await newRun();
    const { gate } = await drive(workflow);
    await expect(answerGate(store, id, { gate: gate.id, choice: 'maybe' })).rejects.toThrow('takes approve or deny');
  });

  it('asks again when what it shows has changed', async () => {
    const { drive, store, id } = await newRun();
    const { gate } = await drive(workflow);
    await answerGate(store, id, { gate: gate.id, choice: 'approve' });
    const changed = await drive((run) => run.gate({ ...question, detail: 'other details' }));
    expect(changed.state).toBe('waiting');
    expect(changed.gate.hash).not.toBe(gate.hash);
  });

  it('goes straight on when a person attends it', async () => {
    const { drive, store, id } = await newRun();
    const attend = (gate) => answerGate(store, id, { gate: gate.id, choice: 'approve' });
    expect(await drive(workflow, { attend })).toMatchObject({ state: 'done', result: { choice: 'approve' } });
  });
});

describe('a run at rest', () => {
  it('takes up each message once, in order', async () => {
    const { drive, store, id, status } = await newRun();
    const workflow = async (run) => {
      for (const heard = []; ; ) heard.push((await done(run, heard)).text);
    };
    await drive(workflow);
    for (const text of ['one', 'two']) await store.append(id, { type: 'message', text });
    expect((await status()).state).toBe('queued');
    expect((await drive(workflow)).result).toEqual(['one', 'two']);
    expect((await drive(workflow)).result).toEqual(['one', 'two']);
  });
});

describe('ownership', () => {
  it('is refused while the owner lives', async () => {
    const { claim, status } = await newRun();
    await claim();
    expect((await status()).state).toBe('running');
    await expect(claim()).rejects.toThrow(`under way in process ${process.pid}`);
  });

  it('passes on at once when the owner has died, and fences the old one out', async () => {
    const { claim, store, status } = await newRun();
    const old = await claim();
    vi.spyOn(store, 'isAlive').mockResolvedValue(false);
    expect(await status()).toMatchObject({ state: 'paused', reason: 'owner died' });
    await claim();
    await expect(old.step('s', async () => 1)).rejects.toThrow('taken over');
  });

  it('is not given for a cancelled run', async () => {
    const { store, id, status } = await newRun();
    await store.append(id, { type: 'cancel' });
    expect((await status()).state).toBe('cancelled');
    await expect(claimRun(store, id)).rejects.toThrow('was cancelled');
  });
});

describe('the journal', () => {
  it('redacts prose, and leaves names and paths exact', async () => {
    const { drive, store, id } = await newRun(['database', 'postgres', 'short']);
    await drive((run) => done(run, { answer: 'database postgres short', folder: '/srv/database' }));
    expect((await store.read(id)).at(-1).result).toEqual({
      answer: '[redacted] postgres short',
      folder: '/srv/database',
    });
  });

  it('gives a list the same status as a full read', async () => {
    const { drive, store, status } = await newRun();
    await drive((run) => run.gate(question));
    const { steps, created, gate, ...rest } = await status();
    expect(await listRuns(store)).toMatchObject([{ ...JSON.parse(JSON.stringify(rest)), gate: { id: gate.id } }]);
  });

  it('gives each of two steps that ran side by side its own time and tokens', () => {
    const replied = (conversation, inputTokens) => ({
      type: 'replied',
      conversation,
      model: conversation,
      message: { calls: [] },
      usage: { inputTokens, outputTokens: 0, cachedTokens: 0 },
    });
    const entries = [
      { type: 'step-started', step: 'slow#1' },
      { type: 'step-started', step: 'quick#1' },
      { type: 'prompted', conversation: 'a', turn: 'slow#1' },
      { type: 'prompted', conversation: 'b', turn: 'quick#1' },
      replied('b', 1),
      { type: 'step-finished', step: 'quick#1' },
      replied('a', 10),
      { type: 'step-finished', step: 'slow#1' },
    ].map((event, second) => ({ ...event, at: new Date(second * 1000).toISOString() }));
    expect(stepsOf(entries)).toMatchObject([
      { step: 'slow#1', ms: 7000, usage: { inputTokens: 10 }, models: ['a'] },
      { step: 'quick#1', ms: 4000, usage: { inputTokens: 1 }, models: ['b'] },
    ]);
  });

  it('is found by a unique prefix only', async () => {
    const { store, id, status } = await newRun();
    const ids = [id];
    while (new Set(ids.map(([first]) => first)).size === ids.length) {
      ids.push(await createRun(store, (await status()).created));
    }
    expect((await findRun(store, id.slice(0, 8).toUpperCase())).status.id).toBe(id);
    await expect(findRun(store, ids.at(-1)[0])).rejects.toThrow('Give more of the id');
    await expect(findRun(store, '')).rejects.toThrow('No run');
  });
});
