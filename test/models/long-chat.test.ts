import { expect, it } from 'vitest';
import { takeTurn } from '../../src/core/backend.ts';
import { circuit } from '../../src/core/circuit.ts';
import { Context } from '../../src/core/context.ts';
import { summarise } from '../../src/core/summary.ts';
import { trial } from '../../src/models/trial.ts';
import { newRun } from '../core/harness.ts';
import { ask, modelAt, READ, user } from './harness.ts';
import { LOCAL_SERVERS, rulesWith, TEMPLATES } from './local-stand-ins.ts';
import { PROVIDERS, standIn } from './stand-ins.ts';

const UPLOAD = {
  name: 'upload',
  description: 'Upload a file',
  parameters: {
    type: 'object',
    anyOf: [READ.parameters, { properties: { url: { type: 'string' }, meta: true }, required: ['url'] }],
  },
};
const read = (...paths) => ({ calls: paths.map((path) => ({ name: 'read', arguments: { path } })) });
const SIGNED = /"signature"|"encrypted_content"/;

/** Tools, thinking, images, steering, a mode switch, compactions and resumes. Gives the stand-in that served them. */
async function longChat(backend, overrides) {
  const replies = [
    [read('a.txt', 'b.png'), { text: 'Now the next.', ...read('steer') }, { text: 'One.' }],
    [read('a.txt'), {}, { text: 'Tw', fault: 'length' }, { text: 'o.' }],
    [read('long'), read('b.png'), { tooLong: true }, read('a.txt'), { text: 'Three.' }],
    [read('a.txt'), { text: 'Four.' }],
  ].flat();
  const seen = [];
  const server = await standIn(
    backend,
    (request) => {
      if (request.tools.length === 0) return { text: 'Notes.' };
      seen.push(request);
      return replies.shift();
    },
    overrides,
  );
  const { store, id, claim } = await newRun();
  const attachments = [{ mediaType: 'image/png', name: 'b.png', blob: await store.putBlob(Buffer.from('pixels')) }];
  const streamed = { text: '', thinking: '' };

  async function execute({ path }) {
    if (path === 'steer') await store.append(id, { type: 'message', text: 'Mind the docs.' });
    return { failed: false, text: path.repeat(path === 'long' ? 5000 : 1), ...(path === 'b.png' && { attachments }) };
  }
  const prepare = async (call) => ({ readOnly: false, execute: () => execute(JSON.parse(call.arguments)) });

  /** Each turn reads the journal anew and makes a new connection, as a resumed run does. */
  async function turn(key, mode, before) {
    const run = await claim();
    const model = await modelAt(backend, server, { model: server.model, contextLimit: 100_000, retries: 0 });
    const parts = {
      run,
      conversation: run.journal.conversation('chat'),
      onText: (text) => (streamed.text += text),
      onThinking: (text) => (streamed.thinking += text),
    };
    await before?.(new Context(model, parts));
    const { text } = await takeTurn(circuit(model), {
      ...parts,
      key,
      prompt: `Do ${key}.`,
      attachments: key === 'one' ? attachments : undefined,
      role: { name: 'assistant', instructions: `You are in ${mode} mode.`, edition: mode, steerable: true },
      toolbox: { specs: mode === 'plan' ? [READ] : [READ, UPLOAD], prepare },
      limits: { maxRounds: 20 },
    });
    await run.journal.append({ type: 'stopped', state: 'paused', reason: 'interrupted', usage: run.journal.usage });
    return text;
  }

  const answers = [await turn('one', 'plan'), await turn('two', 'agent'), await turn('three', 'agent')];
  answers.push(await turn('four', 'plan', (context) => context.compact('')));

  expect(answers).toEqual(['One.', 'Two.', 'Three.', 'Four.']);
  expect(streamed.text).toBe('Now the next.One.Two.Three.Four.');
  expect(streamed.thinking.replaceAll('\n', '')).toBe('Let me see.'.repeat(13));
  expect(seen[2].messages.at(-1).text).toBe('Mind the docs.');
  expect(seen[2].messages.flatMap(({ images = [] }) => images)).toHaveLength(2);
  expect(JSON.stringify(seen[10])).not.toContain('longlong');
  expect(seen.at(-1).messages[0].text).toContain('Notes.');
  return server;
}

it.each(Object.keys(PROVIDERS))('%s takes a long chat, and finds no rule broken', async (backend) => {
  const server = await longChat(backend);
  expect(server.refusals).toEqual([]);
  // Thinking is given up only where it is stale: what was written since the last change goes back.
  const isSigned = ['anthropic', 'bedrock', 'vertex', 'openai', 'azure', 'openrouter'].includes(backend);
  expect(SIGNED.test(JSON.stringify(server.requests.at(-1).body))).toBe(isSigned);
  const field = { ollama: 'thinking', 'llama-cpp': 'reasoning_content', vllm: 'reasoning' }[backend];
  if (field) expect(server.requests.at(-1).body.messages.at(-2)[field]).toBe('Let me see.');
});

it.each(Object.keys(LOCAL_SERVERS).flatMap((backend) => Object.keys(TEMPLATES).map((name) => [backend, name])))(
  "%s takes a long chat under %s's template, whose rules are learned from its refusals",
  async (backend, template) => {
    const { refusals } = await longChat(backend, { rules: rulesWith(backend, template) });
    expect(new Set(refusals)).toEqual(new Set(Object.keys(TEMPLATES[template])));
  },
);

it('gives the instructions as a first turn to a template that has no system role', async () => {
  const words = 'System role not supported';
  const rules = [({ messages }) => messages[0].role === 'system' && words];
  const server = await standIn('vllm', () => ({ text: 'Scripted.' }), { rules });
  const model = await modelAt('vllm', server, { model: server.model });
  for (const _ of [1, 2]) await ask(model, { instructions: 'Be brief.' });
  expect(server.refusals).toEqual([words]);
  expect(server.requests.at(-1).body.messages).toMatchObject([
    { role: 'user', content: 'Be brief.' },
    { role: 'assistant' },
    { role: 'user', content: 'Hello' },
  ]);
});

it('keeps thinking to itself where the server refuses to take back what it sent', async () => {
  const words = "'messages.2' : property 'reasoning' is unsupported";
  const { refusals } = await longChat('groq', { rules: [(body) => body.messages.some((it) => it.reasoning) && words] });
  expect(new Set(refusals)).toEqual(new Set([words]));
});

/** A conversation of one reply with a call, and its result. */
async function begun(backend, route) {
  const server = await standIn(backend, () => read('a'));
  const connect = () => modelAt(backend, server, { model: server.model, ...route });
  const { message } = await ask(connect());
  const result = { role: 'tool', call: message.calls[0].id, name: 'read', text: 'x', failed: false };
  return { server, connect, message, messages: [user('Hello'), message, result] };
}

it.each(['anthropic', 'openrouter'])(
  '%s learns from one refusal that an unknown model binds its thinking',
  async (backend) => {
    const { server, connect, messages } = await begun(backend, { model: 'alias' });
    const model = await connect();
    for (const _ of [1, 2]) expect((await ask(model, { messages, instructions: 'Changed.' })).notices).toEqual([]);
    expect(server.refusals).toEqual([expect.stringContaining('bound to a different conversation')]);
  },
);

it.each(['anthropic', 'openrouter'])(
  '%s goes on from a journal that has no prefix for its thinking',
  async (backend) => {
    const { server, connect, message, messages } = await begun(backend);
    delete message.replay.data.prefix;
    await ask(connect(), { messages, instructions: 'Changed.' });
    expect(server.refusals).toEqual([]);
  },
);

it('joins the fragments of thinking that a journal holds unjoined', async () => {
  const { server, connect, message, messages } = await begun('openrouter', { model: 'anthropic/claude-sonnet-4.6' });
  const [{ text, signature, ...rest }] = message.replay.data.details;
  const details = [...[...text].map((letter) => ({ ...rest, text: letter })), { ...rest, signature }];
  message.replay.data = { from: message.replay.data.from, details };
  await ask(connect(), { messages });
  expect(server.requests.at(-1).body.messages[2].reasoning_details).toEqual([{ ...rest, text, signature }]);
  expect(server.refusals).toEqual([]);
});

it('goes on without thinking whose text was changed, as by a redaction', async () => {
  const { server, connect, message, messages } = await begun('openrouter');
  message.replay.data.details[0].text = '[redacted]';
  expect((await ask(connect(), { messages })).message.calls).toHaveLength(1);
  expect(server.refusals).toHaveLength(1);
});

it("learns Mistral's order of roles under another name, for a message that comes after a result was sent", async () => {
  const server = await standIn('mistral', () => ({ text: 'ok' }));
  const model = await modelAt('openai-compat', server);
  const call = { id: 'abcdefghi', name: 'read', arguments: '{}' };
  const messages = [
    user('Go'),
    { role: 'assistant', text: '', calls: [call] },
    { role: 'tool', call: call.id, text: 'x' },
  ];
  for (const more of [[user('Stop')], [], [user('Stop')]]) await ask(model, { messages: [...messages, ...more] });
  expect(server.refusals).toEqual(["Unexpected role 'user' after role 'tool'"]);
});

it('does not put an empty summary in the place of a conversation', async () => {
  const model = await modelAt('groq', await standIn('groq', () => ({})));
  const caller = { signal: new AbortController().signal };
  await expect(summarise(model, [user('Go')], { room: 9000 }, caller)).rejects.toThrow('empty summary');
});

const CALL = { calls: [{ name: 'door_code', arguments: { door: 'north' } }] };
const withCode = ({ messages }) => ({ text: `It is ${messages.find(({ role }) => role === 'tool').text}.` });

async function tried(backend, ...steps) {
  const server = await standIn(backend, (request) => {
    const step = steps.shift();
    return step instanceof Function ? step(request) : step;
  });
  await trial(await modelAt(backend, server, { model: server.model }), () => {});
  return { refusals: server.refusals, left: steps.length };
}

it.each(['anthropic', 'openai', 'mistral'])('a model that works passes the trial at %s', async (backend) => {
  expect(await tried(backend, CALL, withCode, withCode)).toEqual({ refusals: [], left: 0 });
});

it.each([
  [[{ text: 'No idea.' }], /step 1 of 3.*did not call door_code.*"No idea."/],
  [[{ calls: [{ name: 'door_code', arguments: '{' }] }], /step 1 of 3.*wrong arguments/],
  [[CALL, { text: 'It is 1.' }], /step 2 of 3.*did not answer with the code/],
  [[CALL, {}], /step 2 of 3.*was empty/],
  [[CALL, withCode, { tooLong: true }], /step 3 of 3.*HTTP 400: Please reduce/],
])('the trial says what failed: %#', async (steps, message) => {
  await expect(tried('groq', ...steps)).rejects.toThrow(message);
});
