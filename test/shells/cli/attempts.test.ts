// Fresh attempts at a task, and what a task does about an implementer that changes nothing.
import { describe, expect, it } from 'vitest';
import { attemptsAllowed, temperatureOfRetry } from '../../../src/execution/attempts.ts';
import { calling } from '../../support/belay.ts';
import { contents, repository } from '../../support/files.ts';
import { FILES, FINISH, FIX, sum, sumTest, task, verdict, writing } from './shop.ts';

const config = { verify: { commands: ['node --test'] } };
const bodies = ({ requests }) => requests.flatMap(({ body }) => (body?.messages ? body : []));

/** A model whose conversations as the implementer each take the next list of replies. */
function inTurn(...conversations) {
  let replies = [];
  return ({ tools, messages }) => {
    if (tools.includes('verdict')) return verdict(true);
    if (!tools.includes('give_up')) return FINISH;
    if (messages.length === 1) replies = conversations.shift();
    return replies.shift() ?? FINISH;
  };
}

describe('attempts', () => {
  const wrong = () => [writing('sum.js', sum('a * b')), writing('stray.txt', 'left over')];

  it('start afresh, do not check a patch twice, share the limits, and end at the first that passes', async () => {
    const costly = { ...FINISH, usage: { inputTokens: 100 } };
    const script = inTurn([...wrong(), costly], [...wrong(), costly], [FIX]);
    const { run, json, steps, server, root } = await task(script, { config: { ...config, temperature: 0.2 } });
    const { id, ...paused } = await run('--attempts', '4', '--max-tokens', '150');
    expect(paused).toMatchObject({ state: 'paused', reason: expect.stringContaining('token limit') });

    expect(await json(['resume', id, '--max-tokens', '900'])).toMatchObject({ code: 0, receipt: { verdict: 'green' } });
    expect((await steps(id)).slice(3).join(' ')).toBe(
      'implement#1 verify#1 choose#1 implement#2 choose#2 implement#3 verify#2 review#1 deliver#1',
    );
    const openings = bodies(server).filter(({ messages }) => messages.length === 2);
    expect(openings.map(({ temperature }) => temperature)).toEqual([0.2, 0.2, 0.8, 0.8, 0.2]);
    await json(['approve', id, '--yes']);
    expect(contents(root)['sum.js']).toBe(sum('a + b'));
    expect(contents(root)).not.toHaveProperty(['stray.txt']);
  });

  it('that all fail leave the best one to be repaired, in its own conversation and on its own files', async () => {
    const twoTests = `${sumTest(5)}test('adds ones', () => assert.equal(sum(1, 1), 2));\n`;
    const root = repository({ ...FILES, 'sum.test.js': twoTests });
    const half = [writing('sum.js', sum('a + 3')), { text: 'Scripted half.' }];
    const mend = calling('edit', { path: 'sum.js', old_str: 'a + 3', new_str: 'a + b' });
    const script = inTurn([writing('sum.js', 'broken(')], half, [writing('sum.js', sum('a * b')), FINISH, mend]);
    const { run, server } = await task(script, { config, root });
    expect(await run('--attempts', '3')).toMatchObject({ code: 0, receipt: { verdict: 'green' } });
    expect(JSON.stringify(bodies(server).at(-2).messages)).toMatch(/Scripted half.*adds ones/);
  });

  const local = { backend: 'llama-cpp', url: 'http://127.0.0.1:8080/v1', model: 'm' };
  it.each([
    ['a free local model', local, 3, 0.8],
    ['one with a price', { ...local, price: { input: 1, output: 1 } }, 1, undefined],
    ['one on another machine', { ...local, url: 'https://models.example/v1' }, 1, undefined],
    ["Ollama's cloud", { ...local, backend: 'ollama', model: 'm:cloud' }, 1, undefined],
    ['a local gateway', { ...local, backend: 'openai-compat' }, 1, undefined],
  ])('have their defaults on %s', (_, implement, attempts, temperature) => {
    expect([attemptsAllowed({ routes: { implement } }), temperatureOfRetry(implement)]).toEqual([
      attempts,
      temperature,
    ]);
  });
});

describe('an implementer that changes nothing', () => {
  const inWords = { text: `Scripted: I changed it.\n\`\`\`js\n${sum('a + b')}\`\`\`` };

  it('is told so, then goes on in code blocks, as its next task does at once', async () => {
    const { json, server, root, steps } = await task(() => inWords, {
      config,
    });
    const run = () => json(['run', 'fix sum.js', '--path', root, ...server.flags]);
    const { id, ...first } = await run();
    expect(first).toMatchObject({ code: 0, receipt: { verdict: 'green' } });
    expect(first).not.toHaveProperty('review');
    expect(await steps(id)).not.toContain('plan#1');
    expect(bodies(server)[1].messages.at(-1).content).toContain('You have changed no file');

    expect(await run()).toMatchObject({ code: 0 });
    expect(bodies(server).map(({ tools }) => tools?.length)).toEqual([8, 8, undefined, undefined]);
  });

  it('keeps its tools if it shows that it can use them', async () => {
    const { run, server } = await task(
      { implement: [inWords, calling('read', { path: 'sum.js' }), FINISH] },
      { config },
    );
    expect(await run()).toMatchObject({ state: 'escalated', reason: 'Nothing was changed.' });
    expect(bodies(server).every(({ tools }) => tools)).toBe(true);
  });
});
