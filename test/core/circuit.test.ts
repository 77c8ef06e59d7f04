import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { answerGate } from '../../src/core/control.ts';
import { ProviderError } from '../../src/core/errors.ts';
import { call, newRun, oneTurn } from './harness.ts';

const ok = (text = 'ok') => vi.fn(async () => ({ failed: false, text }));
const results = (messages) => messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
const callsThenText =
  (...calls) =>
  (n) =>
    n === 0 ? { calls } : { text: 'Done.' };
const forever = (n) => ({ calls: [call('look', { n })] });

describe('the circuit ends', () => {
  it('as answered when the model replies in text', async () => {
    const { workflow, requests } = oneTurn({ reply: callsThenText(call('look')), tools: { look: { execute: ok() } } });
    const { result, usage } = await (await newRun()).drive(workflow);
    expect(result).toEqual({ kind: 'answered', text: 'Done.' });
    expect(requests[1].map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
    expect(usage).toEqual({ inputTokens: 20, outputTokens: 2, cachedTokens: 0 });
  });

  it('as a tool concludes it, without running later calls', async () => {
    const conclusion = { kind: 'gave-up', reason: 'no way' };
    const tools = { quit: { execute: async () => ({ failed: false, text: '', conclusion }) }, late: { execute: ok() } };
    const { workflow } = oneTurn({ reply: callsThenText(call('quit'), call('late')), tools });
    expect((await (await newRun()).drive(workflow)).result).toEqual(conclusion);
    expect(tools.late.execute).not.toHaveBeenCalled();
  });

  it('at the round limit, and a resume allows as many again', async () => {
    const { drive } = await newRun();
    const { workflow, requests } = oneTurn({
      reply: forever,
      tools: { look: { execute: ok() } },
      limits: { maxRounds: 3 },
    });
    expect(await drive(workflow)).toMatchObject({ state: 'paused', reason: expect.stringContaining('round limit') });
    expect(requests).toHaveLength(3);
    await drive(workflow);
    expect(requests).toHaveLength(6);
  });

  it('at the token limit', async () => {
    const { workflow, requests } = oneTurn({
      reply: forever,
      tools: { look: { execute: ok() } },
      limits: { maxTokens: 20 },
    });
    expect((await (await newRun()).drive(workflow)).reason).toContain('token limit');
    expect(requests).toHaveLength(2);
  });

  it.each([
    [0.4, 3, 'spent its $1'],
    [undefined, 1, 'price is unknown'],
  ])('at the cost limit, where a reply costs %s', async (cost, replies, reason) => {
    const { workflow, requests } = oneTurn({
      reply: forever,
      tools: { look: { execute: ok() } },
      limits: { maxCost: 1 },
      cost,
    });
    expect((await (await newRun()).drive(workflow)).reason).toContain(reason);
    expect(requests).toHaveLength(replies);
  });

  it('as stuck at the fifth identical call, after a nudge at the third', async () => {
    const { workflow, requests } = oneTurn({ reply: () => forever(0), tools: { look: { execute: ok() } } });
    expect((await (await newRun()).drive(workflow)).result.kind).toBe('stuck');
    expect(requests.map((messages) => messages.at(-1).role)).toEqual(['user', 'tool', 'tool', 'user', 'tool']);
  });

  it('as stuck when a role never gives its result', async () => {
    const { workflow, requests } = oneTurn({ reply: () => ({ text: 'Looks fine.' }), role: { resultTool: 'verdict' } });
    expect((await (await newRun()).drive(workflow)).result.kind).toBe('stuck');
    expect(requests).toHaveLength(3);
    expect(requests[1].at(-1).text).toContain('`verdict`');
  });

  it("on a provider's failure, and a resume sends the same request", async () => {
    const { drive } = await newRun();
    const reply = vi.fn().mockRejectedValueOnce(new ProviderError('no quota')).mockResolvedValue({ text: 'Done.' });
    const { workflow, requests } = oneTurn({ reply });
    expect(await drive(workflow)).toMatchObject({ state: 'paused', reason: 'no quota' });
    expect((await drive(workflow)).state).toBe('done');
    expect(requests[1]).toEqual(requests[0]);
  });
});

it.each([
  [{ empty: true }, 'empty'],
  [{ cut: 'text', text: 'Half' }, 'cut off by the output limit'],
])('a reply that stays %j is no answer', async (reply, fault) => {
  const { workflow, requests } = oneTurn({ reply: () => reply });
  const { result } = await (await newRun()).drive(workflow);
  expect([result, requests.length]).toEqual([{ kind: 'stuck', reason: expect.stringContaining(fault) }, 3]);
});

describe('a call', () => {
  it('that the output limit cut is not taken for an answer', async () => {
    const { workflow, requests } = oneTurn({ reply: (n) => (n === 0 ? { cut: 'call' } : { text: 'Done.' }) });
    expect((await (await newRun()).drive(workflow)).result.text).toBe('Done.');
    expect(requests[1].at(-1).text).toContain('output limit');
  });

  it('gets an id of its own where the server repeats or omits one', async () => {
    const reply = (n) =>
      n < 2 ? { calls: [call('look', { n }, 'call_2'), call('look'), call('look', 1, 'call_2')] } : {};
    const { workflow, requests } = oneTurn({ reply, tools: { look: { execute: ok() } } });
    await (await newRun()).drive(workflow);
    const asked = requests[2].flatMap(({ calls = [] }) => calls.map(({ id }) => id));
    expect(new Set(asked).size).toBe(6);
    expect(requests[2].flatMap((message) => message.call ?? [])).toEqual(asked);
  });

  it.each([
    ['approve', 1, 'ok'],
    ['deny', 0, 'The user denied this call. Not that.'],
  ])('waits at its gate, and obeys %s', async (choice, runs, result) => {
    const { drive, store, id } = await newRun();
    const change = { execute: ok(), question: { kind: 'tool', title: '?', detail: '', choices: ['approve', 'deny'] } };
    const { workflow, requests } = oneTurn({ reply: callsThenText(call('change')), tools: { change } });
    const { gate } = await drive(workflow);
    expect(change.execute).not.toHaveBeenCalled();
    await answerGate(store, id, { gate: gate.id, choice, text: 'Not that.' });
    await drive(workflow);
    expect(change.execute).toHaveBeenCalledTimes(runs);
    expect(results(requests[1])).toEqual([result]);
  });

  it('that has not started is dropped when a person sends a message', async () => {
    const { drive, store, id } = await newRun();
    const interruption = new AbortController();
    const slow = async () => interruption.abort() ?? { failed: true, text: 'Interrupted.' };
    const tools = { slow: { execute: slow }, next: { execute: ok() } };
    const { workflow, requests } = oneTurn({
      reply: callsThenText(call('slow'), call('next')),
      tools,
      role: { steerable: true },
    });
    expect((await drive(workflow, { signal: interruption.signal })).state).toBe('paused');
    await store.append(id, { type: 'message', text: 'hello' });
    expect((await drive(workflow)).state).toBe('done');
    expect(tools.next.execute).not.toHaveBeenCalled();
    expect(requests[1].slice(2).map(({ text }) => text)).toEqual([
      'Interrupted.',
      expect.stringMatching(/interrupted/),
      'hello',
    ]);
  });
});

it('repeats no effect and only extends its requests, wherever its process dies', async () => {
  const replies = fc.array(fc.array(fc.boolean(), { minLength: 1, maxLength: 3 }), { maxLength: 4 });
  const deaths = fc.array(fc.nat(12), { maxLength: 4 });
  const property = fc.asyncProperty(replies, deaths, async (shape, lifetimes) => {
    const { drive, store } = await newRun();
    const tools = {};
    const script = shape.map((reads, n) => ({
      calls: reads.map((readOnly, m) => {
        tools[`t${n}${m}`] = { readOnly, execute: ok() };
        return call(`t${n}${m}`);
      }),
    }));
    const { workflow, requests } = oneTurn({ reply: (n) => script[n] ?? { text: 'Done.' }, tools });

    // A dead process is one whose appends stop reaching the store.
    const append = store.append.bind(store);
    store.isAlive = async () => false;
    for (let left of lifetimes) {
      store.append = (...args) => (left-- > 0 ? append(...args) : Promise.reject(new Error('dead')));
      await drive(workflow).catch(() => {});
    }
    store.append = append;

    expect((await drive(workflow)).result).toEqual({ kind: 'answered', text: 'Done.' });
    for (const [n, request] of requests.slice(1).entries())
      expect(request.slice(0, requests[n].length)).toEqual(requests[n]);
    for (const { name, text } of requests.at(-1).filter(({ role }) => role === 'tool')) {
      if (tools[name].readOnly) expect(text).toBe('ok');
      else expect(tools[name].execute).toHaveBeenCalledTimes(1);
    }
    expect(results(requests.at(-1))).toHaveLength(shape.flat().length);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
