import { chmodSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { backendNamed } from '../../src/models/backends.ts';
import { connect } from '../../src/models/connect.ts';
import { checkRoute, chooseRoute } from '../../src/models/routes.ts';
import { apiRoot } from '../../src/models/urls.ts';
import { folder } from '../support/files.ts';
import { deadUrl, inTurn, rawServer, sendJson } from './harness.ts';

// Every local backend is pointed at a port of ours, so that no test looks at this machine's own servers.
const dead = await deadUrl();
const NOTHING_LOCAL = { OLLAMA_HOST: dead, LLAMA_CPP_URL: dead, VLLM_URL: dead };
const choose = (flags, { env, ...options } = {}) =>
  chooseRoute({ flags, config: {}, env: { ...NOTHING_LOCAL, ...env }, note() {}, ...options });
const listing = (...ids) => rawServer((response) => sendJson(response, 200, { data: ids.map((id) => ({ id })) }));

const X = 'https://x.invalid';
const Y = 'https://y.invalid';
const NONE = { from: 'none' };
const FLAG = { from: 'flag' };
const variable = (name) => ({ from: 'variable', name });

describe('flags', () => {
  it.each([
    [{ model: 'Ollama/qwen3' }, { backend: 'ollama', model: 'qwen3' }],
    [{ model: 'llama.cpp/org/m' }, { backend: 'llama-cpp', model: 'org/m' }],
    [
      { model: 'openai/gpt-oss', backend: 'vllm' },
      { backend: 'vllm', model: 'openai/gpt-oss' },
    ],
    [
      { model: 'anthropic/m', url: `${X}/` },
      { backend: 'openai-compat', model: 'anthropic/m', url: X },
    ],
    [{ model: 'scripted/a/b.json' }, { backend: 'scripted', model: resolve('a/b.json') }],
  ])('%j', async (flags, route) => expect(await choose(flags)).toMatchObject(route));

  it.each([
    ['0.0.0.0', 'http://127.0.0.1:11434'],
    [':9000', 'http://127.0.0.1:9000'],
    ['box:80', 'http://box'],
    [' "box" ', 'http://box:11434'],
    ['[::]:9000', 'http://[::1]:9000'],
    ['::', 'http://[::1]:11434'],
    ['https://box/ollama/', 'https://box/ollama'],
  ])('reads OLLAMA_HOST=%s', async (OLLAMA_HOST, url) => {
    expect((await choose({ model: 'ollama/m' }, { env: { OLLAMA_HOST } })).url).toBe(url);
  });

  it.each([
    ['', '/v1'],
    ['/api', '/api/v1'],
    ['/v1beta/openai', '/v1beta/openai'],
    ['/inference/chat/completions', '/inference'],
  ])('finds the API under the path "%s"', (path, root) => {
    expect(apiRoot(X + path, backendNamed('openai-compat'))).toBe(X + root);
  });

  it.each([
    [{ url: 'https://me:secret@x.invalid' }, /user name, password or query/],
    [{ url: `${X}?key=secret` }, /user name, password or query/],
    [{ url: 'ftp://x.invalid' }, /not an http/],
    [{ backend: 'olama' }, /no backend "olama".*ollama/],
    [{ backend: 'openai-compat' }, /needs a URL/],
    [{ model: 'anthropic/m' }, /Set ANTHROPIC_API_KEY/],
    [{ backend: 'anthropic', apiKey: 'secret' }, /Pass --model NAME, or set ANTHROPIC_MODEL/],
    [{ apiKey: 'secret' }, /not whom it is for/],
  ])('refuses %j', async (flags, message) => {
    const error = await choose(flags).catch((error) => error);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('secret');
  });
});

describe('config', () => {
  const config = {
    backend: 'vllm',
    url: X,
    model: 'usual',
    apiKeyEnv: 'X_KEY',
    contextLimit: 5,
    backends: { Big: { backend: 'anthropic', url: Y, model: 'large', apiKeyEnv: 'Y_KEY' } },
    router: { plan: 'big', implement: 'org/coder', repair: 'ollama/small', review: { backend: 'big', model: 'other' } },
  };
  const usual = { backend: 'vllm', url: X, key: variable('X_KEY'), contextLimit: 5 };
  const big = { backend: 'anthropic', url: Y, key: variable('Y_KEY') };

  it.each([
    [undefined, {}, { ...usual, model: 'usual' }],
    ['plan', {}, { ...big, model: 'large' }],
    ['implement', {}, { ...usual, model: 'org/coder' }],
    ['repair', {}, { backend: 'ollama', url: dead, model: 'small', key: NONE }],
    ['review', {}, { ...big, model: 'other' }],
    ['plan', { model: 'mine' }, { ...usual, model: 'mine' }],
    ['plan', { backend: 'vllm' }, { ...usual, model: 'usual' }],
    ['repair', { model: 'big/mine' }, { ...big, model: 'mine' }],
    [undefined, { backend: 'vllm', url: Y }, { ...usual, url: Y, model: 'usual', key: NONE }],
    [undefined, { apiKey: '-' }, { ...usual, model: 'usual', key: NONE }],
    ['implement', { apiKey: 'k' }, { ...usual, model: 'org/coder', key: FLAG }],
    ['plan', { apiKey: 'k' }, { ...big, model: 'large' }],
  ])('stage %s with flags %j', async (stage, flags, route) => {
    expect(await choose({ ...flags, skipHealthCheck: true }, { config, stage })).toEqual(route);
  });

  it('keeps the thinking level, timeout and retries across backends, under the flags', async () => {
    const manner = { think: 'low', timeout: 9, retries: 0 };
    const options = { config: { ...config, ...manner }, stage: 'plan' };
    expect(await choose({}, options)).toMatchObject({ ...big, ...manner });
    expect(await choose({ think: 'off' }, options)).toMatchObject({ ...big, think: 'off' });
  });

  it('resumes with only what the flags change', async () => {
    const previous = { backend: 'ollama', url: Y, model: 'old', key: FLAG, contextLimit: 7 };
    const resume = (flags) => choose(flags, { config, previous, stage: 'plan' });
    expect(await resume({})).toEqual(previous);
    expect(await resume({ model: 'new' })).toEqual({ ...previous, model: 'new' });
    expect(await resume({ url: X })).toEqual({ ...previous, url: X, key: NONE });
    expect(await resume({ model: 'llama-cpp/m' })).toEqual({ backend: 'llama-cpp', url: dead, model: 'm', key: NONE });
  });
});

describe('keys', () => {
  it.each([
    [{ backend: 'openai' }, {}, variable('OPENAI_API_KEY')],
    [{ backend: 'openai', url: X }, {}, NONE],
    [{ url: X }, {}, NONE],
    [{ url: X }, { OPENAI_BASE_URL: Y }, NONE],
    [{ url: X }, { OPENAI_BASE_URL: `${X}/v1` }, variable('OPENAI_API_KEY')],
    [{ backend: 'anthropic', url: X }, {}, NONE],
    [{ backend: 'anthropic' }, { ANTHROPIC_BASE_URL: X }, variable('ANTHROPIC_API_KEY')],
  ])("a vendor's key goes only where it is tied: %j %j", async (flags, extra, key) => {
    const env = { OPENAI_API_KEY: 'dummy', ANTHROPIC_API_KEY: 'dummy', ...extra };
    const route = await choose({ model: 'm', ...flags }, { env });
    expect(route.key).toEqual(key);
    expect(JSON.stringify(route)).not.toContain('dummy');
  });

  it('must be there again to connect', async () => {
    const route = { backend: 'vllm', url: dead, model: 'm' };
    await expect(connect({ ...route, key: FLAG }, { env: {} })).rejects.toThrow('Pass --api-key again');
    await expect(connect({ ...route, key: variable('GONE') }, { env: {} })).rejects.toThrow('GONE, which is not set');
  });
});

describe('discovery', () => {
  it('uses the one server that it finds, with its first chat model, and says so', async () => {
    const { url } = await listing('nomic-embed-text', 'chat', 'other');
    const website = await rawServer((response) => response.end('<html>'));
    const notes = [];
    const route = await choose(
      {},
      { env: { VLLM_URL: url, LLAMA_CPP_URL: website.url }, note: (text) => notes.push(text) },
    );
    expect(route).toEqual({ backend: 'vllm', url, model: 'chat', key: NONE });
    expect(notes.join('\n')).toMatch(/using vllm.*Using chat/s);
  });

  it('uses a key and model from the environment', async () => {
    const route = await choose({}, { env: { ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_MODEL: 'm' } });
    expect(route).toMatchObject({ backend: 'anthropic', model: 'm', key: variable('ANTHROPIC_API_KEY') });
  });

  it('takes an agent CLI that the user is logged in to, where nothing else is found', async () => {
    const HOME = folder({ codex: '', '.codex/auth.json': { OPENAI_API_KEY: 'dummy' } });
    chmodSync(resolve(HOME, 'codex'), 0o755);
    const env = { HOME, PATH: HOME };
    expect(await choose({}, { env })).toMatchObject({ backend: 'codex', key: NONE });
    expect((await choose({ model: 'm' }, { env: { ...env, GROQ_API_KEY: 'dummy' } })).backend).toBe('groq');
    await expect(choose({}, { env: { ...env, CODEX_HOME: folder() } })).rejects.toThrow(
      'no login that Belay can use: codex',
    );
  });

  it('says what it looked for, or what it must choose between', async () => {
    await expect(choose({})).rejects.toThrow(new RegExp(`ANTHROPIC_API_KEY.*ollama at ${dead}.*--url`, 's'));
    const env = { OLLAMA_HOST: (await inTurn({})).url, OPENAI_API_KEY: 'dummy' };
    await expect(choose({}, { env })).rejects.toThrow(/Several.*--ollama.*--openai /s);
  });

  it('asks which of several to use, where it can', async () => {
    const env = { OLLAMA_HOST: (await inTurn({})).url, VLLM_URL: (await listing('chat')).url };
    const pick = async (options) => options[1].name;
    expect(await choose({}, { env, pick })).toMatchObject({ backend: 'vllm', model: 'chat' });
  });

  it('replaces a saved local model that is gone, but never one named by a flag', async () => {
    const config = { backend: 'vllm', url: (await listing('embed', 'new')).url, model: 'old' };
    const notes = [];
    expect((await choose({}, { config, note: (text) => notes.push(text) })).model).toBe('new');
    expect(notes).toEqual([expect.stringContaining('does not have old, so using new')]);
    expect((await choose({ model: 'old' }, { config })).model).toBe('old');
    expect((await choose({}, { config: { ...config, url: dead } })).model).toBe('old');
  });

  it("does not pick among a paid gateway's models", async () => {
    await expect(choose({ url: (await listing('a', 'b')).url, apiKey: 'k' })).rejects.toThrow('Pass --model');
  });
});

describe('the health check', () => {
  const check = ({ url }, route) =>
    checkRoute({ backend: 'llama-cpp', url, model: 'm', ...route }, { env: {}, apiKey: 'dummy' });
  const answering = (status) => rawServer((response) => sendJson(response, status, { error: 'no' }));

  it('names the URL and the fix', async () => {
    await expect(check({ url: dead })).rejects.toThrow(new RegExp(`${dead} is unreachable.*llama-server`));
    await expect(check(await answering(401), { key: FLAG })).rejects.toThrow('rejected the key from --api-key');
    await expect(check(await inTurn({}), { backend: 'ollama' })).rejects.toThrow('ollama pull m');
  });

  it('passes a server with no model list', async () => {
    await expect(check(await answering(404))).resolves.toBeUndefined();
  });

  it('waits for a model that is loading', async () => {
    const server = await rawServer((response, _, n) =>
      n < 3 ? sendJson(response, 503, { error: { message: 'Loading model' } }) : sendJson(response, 200, { data: [] }),
    );
    await check(server);
    expect(server.requests.filter(({ path }) => path === '/v1/models')).toHaveLength(3);
  });

  it('tries the key on llama.cpp, whose list of models is open to all', async () => {
    const server = await rawServer((response, { path }) =>
      sendJson(response, path === '/props' ? 401 : 200, { data: [] }),
    );
    await expect(check(server)).rejects.toThrow('wants a key');
  });
});
