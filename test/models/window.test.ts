import { expect, it } from 'vitest';
import { modelAt, rawServer, sendJson } from './harness.ts';

const props = { '/props': { default_generation_settings: { n_ctx: 4096 } } };
const list = (fields) => ({
  '/v1/models': {
    data: [
      { id: 'other', context_length: 1 },
      { id: 'scripted', ...fields },
    ],
  },
});

it.each([
  ['llama-cpp', props, 4096],
  ['openai-compat', { ...props, '/v1/models': { data: [{ id: 'x.gguf', owned_by: 'llamacpp' }] } }, 4096],
  ['vllm', list({ max_model_len: 8000 }), 8000],
  ['openai-compat', list({ context_length: 9000 }), 9000],
  ['anthropic', { '/v1/models/scripted': { max_input_tokens: 200_000 } }, 200_000],
  ['together', { '/v1/models': [{ id: 'scripted', context_length: 7000 }] }, 7000],
  ['lmstudio', { '/api/v0/models': { data: [{ id: 'scripted', loaded_context_length: 4096 }] } }, 4096],
  ['vllm', list({ max_model_len: null }), undefined],
  ['vllm', list({ max_model_len: -1 }), undefined],
  ['openai-compat', { '/v1/models': { data: 'none' } }, undefined],
  ['llama-cpp', {}, undefined],
])('%s that answers %j has a window of %s', async (backend, answers, window) => {
  const server = await rawServer((response, { path }) => {
    const answer = answers[path.split('?')[0]];
    sendJson(response, answer ? 200 : 404, answer ?? {});
  });
  expect((await modelAt(backend, server, { contextLimit: undefined })).contextLimit).toBe(window);
});

it.each(['vllm', 'ollama', 'anthropic'])('%s is not asked for a window that was given', async (backend) => {
  const server = await rawServer(() => {});
  expect((await modelAt(backend, server, { contextLimit: 5 })).contextLimit).toBe(5);
  expect(server.requests).toEqual([]);
});

it.each([
  [{ chat_template_caps: { supports_tools: false, supports_tool_calls: false } }, false],
  [{ chat_template_caps: { supports_tools: true, supports_tool_calls: false } }, false],
  [{ chat_template_caps: { supports_tools: false }, chat_template_tool_use: '{{ tools }}' }, true],
  [{ chat_template_caps: { supports_tools: true, supports_tool_calls: true } }, true],
  [{}, true],
])('llama.cpp with the properties %j is sent tools: %s', async (properties, isSent) => {
  const server = await rawServer((response, { path }) =>
    path.startsWith('/props') ? sendJson(response, 200, properties) : sendJson(response, 400, { error: 'reached' }),
  );
  const { reply } = await modelAt('llama-cpp', server, { contextLimit: 4096 });
  const tools = [{ name: 'ls', description: '', parameters: {} }];
  const error = await reply({ tools, messages: [], signal: new AbortController().signal }).catch((error) => error);
  expect([error.kind, server.requests.length]).toEqual(isSent ? [undefined, 2] : ['no-tools', 1]);
});
