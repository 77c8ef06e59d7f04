import { expect, it } from 'vitest';
import { connect } from '../../src/models/connect.ts';
import { ask, eventServer, inTurn, modelAt, user } from './harness.ts';

const block = (index, content_block, ...deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
];

it('replays thinking blocks in order, with all results in the next message', async () => {
  const usage = { input_tokens: 1, cache_creation_input_tokens: 20, cache_read_input_tokens: 300, output_tokens: 1 };
  const server = await eventServer([
    { type: 'message_start', message: { usage } },
    ...block(
      0,
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking: 'hm' },
      { type: 'signature_delta', signature: 's1' },
    ),
    ...block(1, { type: 'tool_use', id: 'a', name: 'ls', input: {} }, { type: 'input_json_delta', partial_json: '' }),
    { type: 'ping' },
    ...block(2, { type: 'redacted_thinking', data: 'opaque' }),
    ...block(3, { type: 'thinking', thinking: '' }, { type: 'signature_delta', signature: 's2' }),
    ...block(4, { type: 'tool_use', id: 'b', name: 'ls', input: {} }),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { input_tokens: null, output_tokens: 9 } },
  ]);
  const first = await ask(modelAt('anthropic', server));
  expect(first).toMatchObject({
    message: { thinking: 'hm' },
    usage: { inputTokens: 321, outputTokens: 9, cachedTokens: 300, cacheWriteTokens: 20 },
  });

  const stored = JSON.parse(JSON.stringify(first.message));
  stored.calls[1].id = 'renamed';
  const results = stored.calls.map(({ id }, n) => ({ role: 'tool', call: id, name: 'ls', text: 'x', failed: n === 1 }));
  await ask(modelAt('anthropic', server), { messages: [user('Go'), stored, ...results] });
  expect(server.requests[1].body.messages.slice(1).map(({ content }) => content)).toEqual([
    [
      { type: 'thinking', thinking: 'hm', signature: 's1' },
      { type: 'tool_use', id: 'a', name: 'ls', input: {} },
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'thinking', thinking: '', signature: 's2' },
      { type: 'tool_use', id: 'renamed', name: 'ls', input: {} },
    ],
    [
      { type: 'tool_result', tool_use_id: 'a', content: 'x', is_error: false },
      { type: 'tool_result', tool_use_id: 'renamed', content: 'x', is_error: true },
    ],
  ]);
});

it('lowers max_tokens to what the model allows', async () => {
  const server = await inTurn({ status: 400, text: 'max_tokens: 32000 > 8192, which is the maximum' }, { text: 'hi' });
  await ask(modelAt('anthropic', server));
  expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 8192]);
});

it('sends an auth token as a bearer token, and only so', async () => {
  const { url, requests } = await inTurn({ text: 'hi' });
  const route = { backend: 'anthropic', url, model: 'm', key: { from: 'variable', name: 'ANTHROPIC_AUTH_TOKEN' } };
  await ask(connect(route, { env: { ANTHROPIC_AUTH_TOKEN: 'dummy\r\n' } }));
  expect(requests[0].headers.authorization).toBe('Bearer dummy');
  expect(requests[0].headers).not.toHaveProperty('x-api-key');
});

it('marks cache breakpoints after the instructions and at the end, in whichever way a gateway takes', async () => {
  const refusal = { status: 400, text: 'cache_control: Extra inputs are not permitted' };
  const server = await inTurn(refusal, refusal, { text: 'hi' });
  await ask(modelAt('anthropic', server));
  const mark = { cache_control: { type: 'ephemeral' } };
  const system = [{ text: 'Be brief.', ...mark }];
  expect(server.requests[0].body).toMatchObject({ ...mark, system });
  expect(server.requests[1].body).toMatchObject({ system, messages: [{ content: [{ text: 'Hello', ...mark }] }] });
  expect(server.requests[1].body).not.toHaveProperty('cache_control');
  expect(server.requests[2].raw).not.toContain('cache_control');
});

it('gives a budget to a model that has no adaptive thinking', async () => {
  const server = await inTurn({ status: 400, text: 'adaptive thinking is not supported' }, { text: 'hi' });
  expect((await ask(modelAt('anthropic', server, { think: 'low' }))).notices).toEqual([]);
  expect(server.requests[1].body.thinking).toEqual({ type: 'enabled', budget_tokens: 2048 });
});
