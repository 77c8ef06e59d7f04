import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { connect } from '../../src/models/connect.ts';
import { endpointOf } from '../../src/models/endpoint.ts';
import { knownWindow } from '../../src/models/known-windows.ts';
import { isPriceUnknown } from '../../src/models/prices.ts';
import { checkRoute, chooseRoute } from '../../src/models/routes.ts';
import { folder } from '../support/files.ts';
import { ask, KEY, noLocalServers } from './harness.ts';
import { standIn } from './stand-ins.ts';

// Choosing a route by name sends nothing, so no test here reaches a vendor.
const local = await noLocalServers();
const choose = (flags, env, options) =>
  chooseRoute({ flags, config: {}, env: { ...local, ...env }, note() {}, ...options });
const GATEWAY = 'https://gateway.invalid';

it.each([
  ['openrouter/anthropic/claude-sonnet-5.5', 'OPENROUTER_API_KEY', 'https://openrouter.ai/api/v1'],
  ['deepseek/deepseek-v4-pro', 'DEEPSEEK_API_KEY', 'https://api.deepseek.com/v1'],
  ['mistral/mistral-large-latest', 'MISTRAL_API_KEY', 'https://api.mistral.ai/v1'],
  ['groq/openai/gpt-oss-120b', 'GROQ_API_KEY', 'https://api.groq.com/openai/v1'],
  ['xai/grok-4.5', 'XAI_API_KEY', 'https://api.x.ai/v1'],
  ['together/meta-llama/Llama-3.3-70B-Instruct-Turbo', 'TOGETHER_API_KEY', 'https://api.together.xyz/v1'],
  ['fireworks/accounts/fireworks/models/gpt-oss-120b', 'FIREWORKS_API_KEY', 'https://api.fireworks.ai/inference/v1'],
  ['cerebras/gpt-oss-120b', 'CEREBRAS_API_KEY', 'https://api.cerebras.ai/v1'],
  ['gemini/gemini-3.5-flash', 'GEMINI_API_KEY', 'https://generativelanguage.googleapis.com/v1beta/openai'],
  ['lmstudio/qwen/qwen3-8b', 'LM_API_TOKEN', 'http://127.0.0.1:1234/v1'],
  [
    'bedrock/global.anthropic.claude-sonnet-5-5',
    'AWS_BEARER_TOKEN_BEDROCK',
    'https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1',
  ],
  [
    'vertex/claude-sonnet-5-5',
    'CLOUDSDK_AUTH_ACCESS_TOKEN',
    'https://aiplatform.googleapis.com/v1/projects/mine/locations/global',
  ],
])('%s needs only %s, and has a price', async (model, variable, root) => {
  const env = { [variable]: KEY, AWS_REGION: 'eu-west-1', GOOGLE_CLOUD_PROJECT: 'mine' };
  const route = await choose({ model }, env);
  expect(`${route.backend}/${route.model}`).toBe(model);
  expect(endpointOf(route, { env })).toMatchObject({ root, key: { source: variable } });
  expect(await isPriceUnknown(route)).toBe(false);
  expect((await choose({ model: 'm', backend: route.backend, url: GATEWAY }, env)).key).toEqual({ from: 'none' });
});

it.each([
  ['groq/m', { GROQ_API_KEY: ' ' }, 'Set GROQ_API_KEY'],
  ['bedrock/m', { AWS_REGION: 'us-east-1' }, 'Set AWS_BEARER_TOKEN_BEDROCK'],
  ['bedrock/m', { AWS_REGION: 'x.invalid/' }, 'set AWS_REGION'],
  ['vertex/m', {}, 'set GOOGLE_CLOUD_PROJECT'],
  ['anthropic/', { ANTHROPIC_API_KEY: KEY, ANTHROPIC_MODEL: '', ANTHROPIC_BASE_URL: '' }, 'No model is named'],
])('%s with %j says what is missing', async (model, env, message) => {
  await expect(choose({ model }, env)).rejects.toThrow(message);
});

it.each([
  [{ url: GATEWAY }, {}, 'openai-compat'],
  [{}, { OPENAI_BASE_URL: GATEWAY }, 'openai-compat'],
  [{ backend: 'work', backends: { work: { url: GATEWAY } } }, {}, 'openai-compat'],
  [{ backend: 'anthropic', url: GATEWAY }, {}, 'anthropic'],
])("a gateway keeps its models' names: %j %j", async (config, more, backend) => {
  const env = { GROQ_API_KEY: KEY, ...more };
  expect(await choose({ model: 'groq/m' }, env, { config })).toMatchObject({ backend, url: GATEWAY, model: 'groq/m' });
  expect(await choose({ backend: 'groq', model: 'm' }, env, { config })).toMatchObject({ backend: 'groq' });
});

it("a service's name stays a local model's name, and that of the user's own preset", async () => {
  const config = {
    backend: 'ollama',
    backends: { bedrock: { url: GATEWAY } },
    router: { plan: 'mistral', review: 'bedrock/m' },
  };
  const at = (stage) => choose({ skipHealthCheck: true }, {}, { config, stage });
  expect(await at('plan')).toMatchObject({ backend: 'ollama', model: 'mistral' });
  expect(await at('review')).toMatchObject({ backend: 'openai-compat', url: GATEWAY });
});

it("a preset's key is discovered only where nothing else is", async () => {
  expect((await choose({ model: 'm' }, { GROQ_API_KEY: KEY })).backend).toBe('groq');
  expect((await choose({ model: 'm' }, { GROQ_API_KEY: KEY, ANTHROPIC_API_KEY: KEY })).backend).toBe('anthropic');
});

it("takes Vertex's token from gcloud, anew before it can expire, and says when that fails", async () => {
  const PATH = folder({
    gcloud: `#!/bin/sh\n[ -e "$0.used" ] && { echo Log in again >&2; exit 1; }\n: >"$0.used"; echo ${KEY}`,
  });
  chmodSync(join(PATH, 'gcloud'), 0o755);
  const server = await standIn('vertex', () => ({ text: 'hi' }));
  const env = { PATH, VERTEX_BASE_URL: server.url };
  const route = await choose({ model: `vertex/${server.model}` }, env);
  await checkRoute(route, { env });
  const model = await connect(route, { env });
  for (const _ of [1, 2]) expect((await ask(model)).message.text).toBe('hi');
  expect([server.requests.length, model.contextLimit]).toEqual([2, 1_000_000]);

  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 600_000);
  onTestFinished(() => clock.mockRestore());
  await expect(ask(model)).rejects.toThrow('`gcloud auth print-access-token` failed: Log in again');
});

it.each([
  ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 200_000],
  ['claude-opus-4-20250514', 200_000],
  ['anthropic/claude-opus-4.6', 1_000_000],
  ['claude-sonnet-5-6', 1_000_000],
  ['gpt-5-mini', 400_000],
  ['gpt-5.4-mini', 400_000],
  ['gpt-5.4', 1_000_000],
  ['models/gemini-2.5-pro', 1_000_000],
  ['my-deployment', undefined],
])('%s has a window of %s', (model, tokens) => expect(knownWindow(model)).toBe(tokens));

it.each([
  ['openai-compat', 600],
  ['groq', 600],
  ['ollama', 3600],
])('%s may be silent for %i s', (backend, seconds) => {
  expect(endpointOf({ backend, url: GATEWAY }, { env: {} }).timeout).toBe(seconds);
});
