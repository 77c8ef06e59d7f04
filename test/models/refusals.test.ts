// What providers refuse or leave out, each in its own words.
import { expect, it } from 'vitest';
import { backendNamed } from '../../src/models/backends.ts';
import { Fault, kindOf } from '../../src/models/faults.ts';
import { quirksOf } from '../../src/models/quirks.ts';
import { withPlainSchema } from '../../src/models/schemas.ts';
import { ask, eventServer, modelAt, rawServer, sendJson, sse, user } from './harness.ts';

const HELLO = sse([{ choices: [{ delta: { content: 'hi' }, finish_reason: 'stop' }] }]);
const failingOnce = (fail) => rawServer((response, _, n) => (n === 1 ? fail(response) : response.end(HELLO)));

it.each([
  'Input is too long for requested model.',
  'prompt too long; exceeded max context length by 12 tokens',
  'Input length 9 exceeds the maximum allowed input length of 8 tokens.',
  'Your request exceeded model token limit: 262144',
  'invalid params, context window exceeds limit',
  'Range of input length should be [1, 129024]',
  'The decoder prompt (length 21535) is longer than the maximum model length of 16384.',
  'The prompt (total length 25938) is too long to fit into the model (context length 4096).',
])('takes "%s" for an overflow, but not from a rate limit', (message) => {
  expect([400, 429].map((status) => kindOf(new Fault(message, { status })))).toEqual(['overflow', undefined]);
});

const GROQ = { error: { type: 'invalid_request_error', code: 'tool_use_failed', message: 'did not match schema' } };
it.each([
  ['Groq', (response) => sendJson(response, 400, GROQ)],
  ['Groq in a stream', (response) => response.end(sse([GROQ]))],
  [
    'Ollama, which quotes the call',
    (response) => sendJson(response, 500, { error: `error parsing tool call: raw='{"a": "prompt too long", "format'` }),
  ],
  [
    'llama.cpp',
    (response) =>
      sendJson(response, 500, {
        error: { message: 'The model produced output that does not match the expected peg-native format' },
      }),
  ],
  [
    'Gemini',
    (response) =>
      response.end(sse([{ choices: [{ finish_reason: 'function_call_filter: MALFORMED_FUNCTION_CALL' }] }])),
  ],
])('asks again, with the same request, after a malformed call at %s', async (_, fail) => {
  const server = await failingOnce(fail);
  const onNotice = (text) => Promise.reject(new Error(text));
  await expect(ask(modelAt('groq', server), { mustCall: 'read', onNotice })).rejects.toThrow(
    /malformed tool call.*Retry 1/,
  );
});

it("waits as long as Google's body asks", async () => {
  const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '45.8s' }];
  const server = await failingOnce((response) => sendJson(response, 429, [{ error: { message: 'Quota', details } }]));
  const onNotice = (text) => Promise.reject(new Error(text));
  await expect(ask(modelAt('gemini', server), { onNotice })).rejects.toThrow('in 45.8 s');
});

it.each([
  ['anthropic', 'event: ping\ndata: {"type": "ping"}\n\n'],
  ['openrouter', ': OPENROUTER PROCESSING\n\n'],
])('gives up on a stream of %s that holds only pings', async (backend, ping) => {
  const server = await rawServer((response) => {
    const timer = setInterval(() => response.write(ping), 20);
    response.on('close', () => clearInterval(timer));
  });
  await expect(ask(modelAt(backend, server, { timeout: 0.2, retries: 0 }))).rejects.toThrow('silent for too long');
});

it("asks OpenRouter to cache Claude's prompt, and counts what it wrote", async () => {
  const usage = { prompt_tokens: 9, prompt_tokens_details: { cached_tokens: 2, cache_write_tokens: 5 } };
  const server = await eventServer([{ choices: [{ delta: { content: 'hi' }, finish_reason: 'stop' }], usage }]);
  const reply = await ask(modelAt('openrouter', server, { model: 'anthropic/claude-sonnet-5.5' }));
  await ask(modelAt('openrouter', server, { model: 'openai/gpt-5.5' }));
  expect(reply.usage).toMatchObject({ cachedTokens: 2, cacheWriteTokens: 5 });
  expect(server.requests.map(({ body }) => body.cache_control)).toEqual([{ type: 'ephemeral' }, undefined]);
  const byUrl = { kind: backendNamed('openai-compat'), url: 'https://openrouter.ai/api/v1' };
  expect(quirksOf(byUrl, 'anthropic/claude-sonnet-5.5').cachesOnRequest).toBe(true);
});

it("gives OpenAI each message's phase back, with no reasoning too, and counts what it wrote to the cache", async () => {
  const said = (phase, text) => ({
    type: 'response.output_item.done',
    item: { type: 'message', id: 'msg_1', role: 'assistant', phase, content: [{ type: 'output_text', text }] },
  });
  const usage = { input_tokens: 9, output_tokens: 1, input_tokens_details: { cache_write_tokens: 5 } };
  const completed = { type: 'response.completed', response: { usage } };
  const server = await eventServer([said('commentary', 'Looking.'), said('final_answer', 'Done.'), completed]);
  const reply = await ask(modelAt('openai', server));
  await ask(modelAt('openai', server), { messages: [user('Go'), reply.message] });
  expect(reply.usage.cacheWriteTokens).toBe(5);
  expect(server.requests[1].body.input.slice(1)).toEqual([
    { role: 'assistant', content: 'Looking.', phase: 'commentary' },
    { role: 'assistant', content: 'Done.', phase: 'final_answer' },
  ]);
});

it('makes one object of a schema with alternatives at its top, even if it refers to itself', () => {
  const [text, number] = [{ type: 'string' }, { type: 'number' }];
  const $defs = {
    byUrl: { properties: { id: number, url: text }, required: ['id', 'url'] },
    loop: { $ref: '#/$defs/loop' },
  };
  const oneOf = [{ properties: { id: text, body: text }, required: ['id', 'body'] }, { $ref: '#/$defs/byUrl' }];
  const allOf = [{ properties: { name: text }, required: ['name'] }, { $ref: '#/$defs/loop' }];
  expect(withPlainSchema({ name: 'a', description: 'Upload', parameters: { $defs, oneOf, allOf, not: {} } })).toEqual({
    name: 'a',
    description: 'Upload\nGive one of these sets of arguments: (id, body) or (id, url).',
    parameters: {
      $defs,
      type: 'object',
      properties: { id: { anyOf: [text, number] }, body: text, url: text, name: text },
      required: ['name', 'id'],
    },
  });
});
