import { expect, it } from 'vitest';
import { overlay } from '../../src/models/choices.ts';
import { priced } from '../../src/models/prices.ts';

const usage = { inputTokens: 100_000, cachedTokens: 50_000, cacheWriteTokens: 10_000, outputTokens: 1000 };
const costAt = async (backend, url, model) =>
  (await priced({ reply: async () => ({ usage }) }, { backend, url, model }).reply({})).usage.cost;

it('prices fresh, cached, cache-written and output tokens each at their own rate', async () => {
  // Per million: $3 fresh, $0.30 read, $3.75 written, $15 output.
  expect(await costAt('anthropic', 'https://api.anthropic.com', 'claude-sonnet-4-5')).toBeCloseTo(
    0.12 + 0.015 + 0.0375 + 0.015,
  );
});

it('knows a gateway by its address', async () => {
  expect(await costAt('openai-compat', 'https://api.deepseek.com', 'deepseek-chat')).toBeGreaterThan(0);
});

it('counts nothing for a model on this machine', async () => {
  expect(await costAt('ollama', 'http://127.0.0.1:11434', 'qwen3')).toBe(0);
});

it.each([
  ['anthropic', 'https://api.anthropic.com', 'a-model-of-the-future'],
  ['openai-compat', 'https://gateway.example', 'gpt-4o'],
  ['openai-compat', 'http://127.0.0.1:4000', 'gpt-4o'],
  ['ollama', 'http://127.0.0.1:11434', 'gpt-oss:120b-cloud'],
])('does not guess for %s at %s with %s', async (...route) => {
  expect(await costAt(...route)).toBeUndefined();
});

it('takes the price that the user gave, for that model alone', async () => {
  const config = { url: 'http://127.0.0.1:4000', model: 'mine', price: { input: 2, output: 10, cachedInput: 1 } };
  const route = overlay({}, config, { config, env: {} });
  const costOf = async (choice, used) =>
    (await priced({ reply: async () => ({ usage: used }) }, choice).reply({})).usage.cost;
  expect(await costOf(route, usage)).toBeCloseTo(0.1 + 0.05 + 0.01);
  expect(await costOf(route, { inputTokens: 0, outputTokens: 0, cachedTokens: 0 })).toBeUndefined();
  expect(await costOf(overlay(route, { model: 'other' }, { config, env: {} }), usage)).toBeUndefined();
});
