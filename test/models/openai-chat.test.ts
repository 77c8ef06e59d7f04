import { expect, it, onTestFinished } from 'vitest';
import { serveScript } from '../../src/models/scripted-server.ts';
import { splitThinking, thinkingSorter } from '../../src/models/thinking.ts';
import { ask, eventServer, modelAt, READ, rawServer, sendJson, sse, user } from './harness.ts';

const delta = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });
const part = (index, id, name, text) => ({ index, id, function: { name, arguments: text } });
const replyTo = async (events) => ask(modelAt('openai-compat', await eventServer(events)));
const A = '{"path":"a"}';
const B = '{"path":"b"}';
const none = undefined;

it.each([
  ['a name after its id', [part(0, 'c1', ''), part(0, none, 'ls', '{}')], [['c1', 'ls', '{}']]],
  ['an id after its name', [part(0, none, 'ls', '{'), part(0, 'c1', '', '}')], [['c1', 'ls', '{}']]],
  ['the id and name on every part', [part(0, 'c1', 'ls', '{'), part(0, 'c1', 'ls', '}')], [['c1', 'ls', '{}']]],
  ['no arguments', [part(0, 'c1', 'ls', null)], [['c1', 'ls', '{}']]],
  ['arguments as an object', [part(0, 'c1', 'ls', { path: 'a' })], [['c1', 'ls', A]]],
  ['invalid arguments', [part(0, 'c1', 'ls', '{path')], [['c1', 'ls', '{path']]],
  ['a null function', [{ index: 0, id: 'c1', function: null }, part(0, '', 'ls', A)], [['c1', 'ls', A]]],
  [
    'no indexes',
    [part(none, 'x', 'ls', A), part(none, 'y', 'ls', ''), part(none, '', '', B)],
    [
      ['x', 'ls', A],
      ['y', 'ls', B],
    ],
  ],
  [
    'every call at index 0',
    [part(0, 'x', 'ls', A), part(0, 'y', 'ls', B)],
    [
      ['x', 'ls', A],
      ['y', 'ls', B],
    ],
  ],
  [
    'no ids, all at index 0',
    [part(0, none, 'ls', A), part(0, none, 'ls', B)],
    [
      ['', 'ls', A],
      ['', 'ls', B],
    ],
  ],
  [
    'one id for all',
    [part(0, 'x', 'ls', A), part(1, 'x', 'ls', B)],
    [
      ['x', 'ls', A],
      ['x', 'ls', B],
    ],
  ],
  [
    'interleaved calls from index 1',
    [part(1, 'x', 'ls'), part(2, 'y', 'ls', B), part(1, '', '', A)],
    [
      ['x', 'ls', A],
      ['y', 'ls', B],
    ],
  ],
])('assembles calls with %s, even under finish_reason "stop"', async (_, parts, expected) => {
  const { message } = await replyTo([...parts.map((part) => delta({ tool_calls: [part] })), delta({}, 'stop')]);
  expect(message.calls.map((call) => [call.id, call.name, call.arguments])).toEqual(expected);
});

it('takes "tool_calls" with no calls for an answer, and reads usage from a last chunk with no choices', async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 2, prompt_tokens_details: { cached_tokens: 7 } };
  expect(await replyTo([delta({ content: 'hi' }, 'tool_calls'), { choices: [], usage }])).toMatchObject({
    message: { text: 'hi', calls: [] },
    usage: { inputTokens: 10, outputTokens: 2, cachedTokens: 7 },
  });
});

it("counts llama.cpp's cached tokens into the prompt", async () => {
  const { usage } = await replyTo([{ ...delta({}, 'stop'), timings: { cache_n: 7, prompt_n: 3, predicted_n: 2 } }]);
  expect(usage).toEqual({ inputTokens: 10, outputTokens: 2, cachedTokens: 7 });
});

it.each([
  { reasoning: 'hm', content: 'hi' },
  { reasoning_content: 'hm', content: '<think>hm</think>hi' },
  { content: '<think>\nhm\n</think>\n\nhi' },
])('keeps thinking out of the text in %j', async (fields) => {
  expect((await replyTo([delta(fields, 'stop')])).message).toMatchObject({ thinking: 'hm', text: 'hi' });
});

it('keeps a finished reply whose connection drops before the usage', async () => {
  const server = await rawServer((response) =>
    response.write(sse([delta({ content: 'hi' }, 'stop')]), () => response.destroy()),
  );
  expect(await ask(modelAt('openai-compat', server))).toMatchObject({ message: { text: 'hi' }, notices: [] });
});

it('reads errors that come under a 200', async () => {
  const overflow = { error: { code: 500, type: 'exceed_context_size_error', message: 'too much' } };
  const server = await rawServer((response) => sendJson(response, 200, overflow));
  await expect(ask(modelAt('llama-cpp', server))).rejects.toThrow(/^llama-cpp.*too long for the context window/);
  await expect(replyTo([{ error: { code: 402, message: 'Pay' }, ...delta({}, 'error') }])).rejects.toThrow('no quota');
  await expect(replyTo([delta({}, 'content_filter')])).rejects.toThrow('declined to answer');
});

it('stops asking for usage where the server refuses that field', async () => {
  const server = await rawServer((response, { body }) =>
    body.stream_options
      ? sendJson(response, 422, { detail: [{ loc: ['body', 'stream_options'], msg: 'Extra inputs' }] })
      : response.end(sse([delta({ content: 'hi' }, 'stop')])),
  );
  expect((await ask(modelAt('openai-compat', server))).message.text).toBe('hi');
});

it('replays reasoning and signatures to the model that sent them, and stand-ins where others demand them', async () => {
  const details = [
    { type: 'reasoning.text', text: 'h' },
    { type: 'reasoning.encrypted', data: 'x' },
  ];
  const signature = { google: { thought_signature: 'sig' } };
  const server = await eventServer([
    ...details.map((detail) => delta({ reasoning_content: 'h', reasoning_details: [detail] })),
    delta(
      { tool_calls: [{ ...part(0, 'call_1', 'ls', A), extra_content: signature }, part(1, 'call_2', 'ls', B)] },
      'stop',
    ),
  ]);
  const { message } = await ask(modelAt('openai-compat', server));
  async function sentTo(model, assistant = message) {
    await ask(modelAt('openai-compat', server, { model }), {
      messages: [user('Go'), JSON.parse(JSON.stringify(assistant))],
    });
    return server.requests.at(-1).body.messages[2];
  }

  const same = await sentTo('scripted');
  expect(same).toMatchObject({ reasoning_content: 'hh', reasoning_details: details });
  expect(same.tool_calls.map((call) => call.extra_content)).toEqual([signature, undefined]);
  expect(JSON.stringify(await sentTo('other'))).not.toMatch(/reasoning|extra_content/);
  expect((await sentTo('deepseek-chat', { ...message, thinking: undefined })).reasoning_content).toBe('');
  expect((await sentTo('gemini-3')).tool_calls[0].extra_content.google.thought_signature).toMatch(/^skip_/);
  expect((await sentTo('devstral')).tool_calls[0].id).toMatch(/^[a-z\d]{9}$/);
});

it('forces a call on llama.cpp with its schema, and reads the text back as the call', async () => {
  const server = await serveScript(() => ({ text: A }));
  onTestFinished(() => server.close());
  expect(await ask(modelAt('llama-cpp', server), { mustCall: 'read' })).toMatchObject({
    message: { text: '', calls: [{ name: 'read', arguments: A }] },
    streamed: '',
  });
  const { tools, response_format } = server.requests[0].body;
  expect([tools, response_format.json_schema.schema]).toEqual([undefined, READ.parameters]);
});

it.each([
  '<think>hm</think>hi',
  '\n<think>\nhm\n</think>\n\nhi',
  '<think></think><think>hm</think>hi',
  '<thinking>hm</thinking>\nhi',
  '[THINK]hm[/THINK]hi',
  '<seed:think>hm</seed:think>hi',
  '◁think▷hm◁/think▷hi',
  '<|channel>thought\nhm<channel|>hi',
  '<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>hi',
])('sorts %j, however it is streamed', (text) => {
  expect(splitThinking({ text, thinking: '' })).toEqual({ text: 'hi', thinking: 'hm' });
  for (const size of [1, 2, 5]) {
    const [answer, thinking] = [[], []];
    const sorter = thinkingSorter(answer.push.bind(answer), thinking.push.bind(thinking));
    for (let at = 0; at < text.length; at += size) sorter.write(text.slice(at, at + size));
    sorter.end();
    expect([answer.join(''), thinking.join('').trim()]).toEqual(['hi', 'hm']);
  }
});

it.each([
  ['hm\n</think>\n\nhi', 'hi', 'hm'],
  ['Use `a`.</think>hi', 'hi', 'Use `a`.'],
  ['</think>hi', 'hi', ''],
  ['hm<channel|>hi', 'hi', 'hm'],
  ['<think>hm, and no end', '', 'hm, and no end'],
  ['<think>hm</think>Write </think> there.', 'Write </think> there.', 'hm'],
])('finds the answer in %j, which lacks a mark or has one more', (whole, text, thinking) => {
  expect(splitThinking({ text: whole, thinking: '' })).toEqual({ text, thinking });
});

it.each([
  'Strip the </think> tag.',
  'It ends at `</think>`.',
  'Use <think>this</think> form.',
  '```\nhm\n</think>\n```',
  '{"text":"a</think>"}',
  '  <thin',
  '[TODO] later',
])('leaves the answer %j as it is', (text) => {
  expect(splitThinking({ text, thinking: '' })).toEqual({ text, thinking: '' });
});
