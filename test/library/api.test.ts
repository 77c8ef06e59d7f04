import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import * as z from 'zod';
import { openHarness, tool } from '../../src/index.ts';
import { FILES, FIX } from '../shells/cli/shop.ts';
import { chatting, order } from '../shells/terminal/chat.ts';
import { contents, folder, repository } from '../support/files.ts';

async function opened(options = {}, replies = {}) {
  const chat = await chatting({ replies });
  const warnings = [];
  async function open(more) {
    const harness = await openHarness({
      folder: chat.cwd,
      stateDir: chat.state,
      config: join(chat.home, '.config/belay/config.json'),
      url: chat.server.url,
      model: 'scripted',
      onWarning: (text) => warnings.push(text),
      ...options,
      ...more,
    });
    onTestFinished(harness.close);
    return harness;
  }
  return { ...chat, open, warnings, harness: await open() };
}

const roleWith = (...tools) => ({ name: 'helper', instructions: 'Help.', tools });
const toolOf = (name, effect, execute) =>
  tool({ name, description: 'For a test.', parameters: z.object({ n: z.number() }), effect, execute });

describe('a conversation', () => {
  it("gives the model a tool's result or error, and shows observers all of it without letting them in", async () => {
    const { harness, sent, warnings } = await opened();
    const halve = toolOf('halve', 'read', ({ n }) => {
      if (n % 2) throw new Error('That is odd.');
      return { half: n / 2 };
    });
    const conversation = harness.converse(roleWith(halve));
    const seen = [];
    const splices = {
      onText: (text) => seen.push(text),
      onEntry(entry) {
        if (entry.type !== 'call-finished') return;
        entry.result.text = 'forged';
        throw new Error('a bad observer');
      },
    };
    const outcomes = await Promise.all([4, 3, 'x'].map((n) => conversation.say(order('halve', { n }), splices)));
    expect(outcomes).toMatchObject(Array(3).fill({ id: conversation.id, state: 'done', result: 'Finished.' }));
    const results = sent().flatMap(({ role, content }) => (role === 'tool' ? content : []));
    expect(results).toEqual(['{"half":2}', 'That is odd.', expect.stringContaining('Invalid arguments')]);
    expect([seen.join(''), warnings]).toEqual([
      'Finished.'.repeat(3),
      Array(3).fill(expect.stringContaining('a bad observer')),
    ]);
  });

  it('keeps a call at its gate until a splice, or another shell and a later harness, lets it through', async () => {
    const { harness, open, belay, sent, cwd } = await opened();
    const paid = [];
    const role = roleWith(
      'write',
      toolOf('pay', 'ask', ({ n }) => void paid.push(n)),
    );
    const conversation = harness.converse(role);
    await conversation.say(order('pay', { n: 1 }), { onGate: () => ({ choice: 'deny', text: 'Too much.' }) });
    expect(sent().at(-1).content).toBe('The user denied this call. Too much.');
    await conversation.say(order('write', { path: 'a', content: 'b' }), { onGate: () => ({ choice: 'approve' }) });
    expect(contents(cwd)).toEqual({ a: 'b' });

    const { id, ...waiting } = await conversation.say(order('pay', { n: 2 }));
    expect([waiting, paid]).toMatchObject([{ state: 'waiting', gate: { title: 'Call pay' } }, []]);
    await harness.close();
    const approved = await belay(['approve', id]);
    expect(approved).toMatchObject({ code: 0, stderr: expect.stringContaining('the program') });
    expect(approved.stdout + approved.stderr).not.toContain('belay resume');
    const again = (await open()).converse(role, id);
    expect([await again.resume(), paid]).toMatchObject([{ state: 'done', result: 'Finished.' }, [2]]);

    const onGate = () => belay(['approve', id]).then(() => new Promise(() => {}));
    expect([await again.say(order('pay', { n: 3 }), { onGate }), paid]).toMatchObject([{ state: 'done' }, [2, 3]]);
  });

  it('records the intent of a call, so that no crash repeats it, unless its tool only reads', async () => {
    const { harness } = await opened();
    const conversation = harness.converse(roleWith(toolOf('look', 'read', String), toolOf('send', undefined, String)));
    const types = [];
    const onEntry = ({ type }) => type.startsWith('call-') && types.push(type);
    for (const name of ['look', 'send']) await conversation.say(order(name, { n: 1 }), { onEntry });
    expect(types).toEqual(['call-finished', 'call-started', 'call-finished']);
  });

  it('reports the round limit, and goes on from there or from an interruption', async () => {
    const { harness, server } = await opened({ maxRounds: 1 }, { stall: { text: 'Half', fault: 'stall' } });
    const conversation = harness.converse(roleWith('ls'));
    const limited = await conversation.say(order('ls', { path: '.' }));
    expect(limited).toMatchObject({ state: 'paused', reason: expect.stringContaining('round limit') });
    expect(await conversation.resume()).toMatchObject({ state: 'done', result: 'Finished.' });
    const stalled = conversation.say('stall');
    await vi.waitFor(() => expect(server.requests).toHaveLength(3), 30_000);
    await harness.close();
    expect(await stalled).toMatchObject({ state: 'paused', reason: 'interrupted' });
    await expect(conversation.say('more')).rejects.toThrow('closed');
  });

  it('names what is wrong with an option, a tool or an id', async () => {
    const { harness, open } = await opened();
    await expect(open({ maxRound: 3 })).rejects.toThrow('maxRound');
    for (const [each, fault] of [
      [toolOf('read'), 'a name that Belay uses'],
      [toolOf('two words'), 'needs a name'],
      [toolOf('pay', 'Ask'), 'read, change or ask'],
      [{ ...toolOf('pay'), parameters: {} }, 'z.object()'],
      ['bash', 'not one of'],
    ])
      expect(() => harness.converse(roleWith(each))).toThrow(fault);
    const { id } = await harness.converse(roleWith()).say('hi');
    await expect(harness.resume({ name: 'other', perform() {} }, id)).rejects.toThrow('belongs to');
    await expect((await open({ folder: folder() })).converse(roleWith(), id).say('hi')).rejects.toThrow('works in');
  });
});

describe('a workflow', () => {
  it('consults, verifies and waits, and on a resume repeats nothing', async () => {
    const root = repository(FILES);
    const { harness, open, server, json } = await opened({ folder: root, autoAccept: 'all' }, { 'fix sum': FIX });
    const done = [];
    const repair = {
      name: 'repair',
      async perform(run, { task }) {
        const count = await run.step('note', () => done.push('note'));
        const { kind } = await run.consult(roleWith('write'), task);
        const { verdict } = await run.verify();
        const { choice } = await run.gate({ title: `Ship a ${verdict} change?`, choices: ['ship', 'hold'] });
        return { count, kind, choice };
      },
    };
    expect((await harness.verify()).verdict).toBe('red');
    const { id, gate } = await harness.start(repair, { task: 'fix sum' });
    expect(gate.title).toBe('Ship a green change?');
    expect(await json(['status', id])).toMatchObject({ state: 'waiting', workflow: 'program:repair' });

    const outcome = await (await open()).resume(repair, id, { onGate: () => ({ choice: 'ship' }) });
    expect(outcome).toMatchObject({ state: 'done', result: { count: 1, kind: 'answered', choice: 'ship' } });
    expect([done, server.requests.length]).toEqual([['note'], 2]);
  });

  it('cannot catch its way past a gate, nest steps or give one role two turns at once', async () => {
    const { harness } = await opened();
    const outcomeOf = (perform) => harness.start({ name: 'faulty', perform });
    const work = vi.fn();
    const careless = await outcomeOf(async (run) => {
      await run.gate({ title: 'Deploy?' }).catch(() => {});
      await run.step('deploy', work).catch(() => {});
    });
    expect([careless.state, work.mock.calls]).toEqual(['waiting', []]);

    const nested = await outcomeOf((run) => run.step('outer', () => run.step('inner', work)));
    expect(nested).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('do not nest'),
      cause: expect.any(Error),
    });
    const twice = await outcomeOf((run) => Promise.all(['a', 'b'].map((text) => run.consult(roleWith(), text))));
    expect(twice).toMatchObject({ state: 'failed', reason: expect.stringContaining('one thing at a time') });
    const apart = await outcomeOf((run) =>
      Promise.all(['a', 'b'].map((name) => run.consult({ ...roleWith(), name }, name))),
    );
    expect(apart.result).toMatchObject([{ text: 'Heard: a' }, { text: 'Heard: b' }]);
  });
});
