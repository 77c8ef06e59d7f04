import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { STAGES } from '../../../src/config/choices.ts';
import { parseJsonc } from '../../../src/config/jsonc.ts';
import { modelSettings } from '../../../src/config/model-settings.ts';
import { newSettings, revisedSettings } from '../../../src/execution/settings.ts';
import { model } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';
import { deadUrl } from '../harness.ts';

const dead = await deadUrl();
const SUBSCRIPTION = { CLAUDE_CODE_OAUTH_TOKEN: 'dummy' };
const BOTH = { ...SUBSCRIPTION, ANTHROPIC_AUTH_TOKEN: 'dummy', ANTHROPIC_BASE_URL: dead, ANTHROPIC_MODEL: 'm' };
const SPLIT = { plan: 'claude', implement: 'api', repair: 'api', review: 'claude' };
const [CLAUDE, API] = ['claude/default', 'anthropic/m'];

function sources(env, config = {}, flags = {}) {
  const PATH = folder({ claude: '' });
  chmodSync(join(PATH, 'claude'), 0o755);
  return { flags, config, env: { PATH, OLLAMA_HOST: dead, LLAMA_CPP_URL: dead, VLLM_URL: dead, ...env }, note() {} };
}
const named = ({ routes }) => Object.values(routes).map(({ backend, model }) => `${backend}/${model}`);

it.each([
  ['both credentials', BOTH, {}, {}, [CLAUDE, API, API, CLAUDE]],
  ['only a subscription', SUBSCRIPTION, {}, {}, [CLAUDE, CLAUDE, CLAUDE, CLAUDE]],
  ['a router', BOTH, { router: { ...SPLIT, plan: 'api', repair: 'claude/x' } }, {}, [API, API, 'claude/x', CLAUDE]],
  ['the fallback', BOTH, { router: { ...SPLIT, claudeFallbackToApi: true } }, {}, [API, API, API, API]],
  ['the fallback alone', BOTH, { router: { claudeFallbackToApi: true } }, {}, [API, API, API, API]],
  ['a default backend', BOTH, { backend: 'anthropic' }, {}, [API, API, API, API]],
  ['a flag', BOTH, { router: { claudeFallbackToApi: true } }, { model: 'claude' }, [CLAUDE, CLAUDE, CLAUDE, CLAUDE]],
])('the stages of a task with %s', async (_, env, config, flags, routes) => {
  expect(named(await newSettings(STAGES, sources(env, config, flags)))).toEqual(routes);
});

it("gives each provider its own credential, and no other server the subscription's", async () => {
  const { routes } = await newSettings(STAGES, sources(BOTH));
  expect([routes.plan.url, routes.plan.key.name]).toEqual([undefined, 'CLAUDE_CODE_OAUTH_TOKEN']);
  expect([routes.implement.url, routes.implement.key.name]).toEqual([dead, 'ANTHROPIC_AUTH_TOKEN']);
  const elsewhere = await newSettings(['chat'], sources(BOTH, { backend: 'claude', url: dead }));
  expect(elsewhere.routes.chat.key).toEqual({ from: 'none' });
});

it("takes the endpoint's first model for `api` where ANTHROPIC_MODEL is empty", async () => {
  const { url } = await model([]);
  const settings = await newSettings(STAGES, sources({ ...BOTH, ANTHROPIC_BASE_URL: url, ANTHROPIC_MODEL: '' }));
  expect(settings.routes.implement.model).toBe('scripted');
});

it("moves a paused run's stages off claude once the fallback is set", async () => {
  const paused = await newSettings(STAGES, sources(BOTH));
  expect(named(await revisedSettings(paused, sources(BOTH)))).toEqual([CLAUDE, API, API, CLAUDE]);
  const config = { router: { claudeFallbackToApi: true } };
  expect(named(await revisedSettings(paused, sources(BOTH, config)))).toEqual([API, API, API, API]);
});

it.each([
  [{ command: 'my-agent --print' }, /list of arguments/],
  [{ command: ['a'], url: 'b' }, /no "backend" or "url"/],
  [{ backend: 'claude', probe: ['a'] }, /there is no "command"/],
  [{ command: ['a'], modelArgs: ['--model={model}'] }, /One whole argument/],
])('refuses the preset %j', (own, cause) => {
  expect(() => parseJsonc(JSON.stringify({ backends: { own } }), 'config.json', modelSettings)).toThrow(cause);
});
