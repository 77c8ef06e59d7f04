import { readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/config.ts';
import { openSqliteStore } from '../../src/store/sqlite.ts';
import { importFiles } from '../../src/transfer/import/import.ts';
import { namedFiles } from '../../src/transfer/import/sources.ts';
import { fromWindows } from '../agent/extensions/extended.ts';
import { calling, jsonLines, model, user } from '../support/belay.ts';
import { contents, folder, writeFiles } from '../support/files.ts';

/** Imports a folder of files for a user who has these of their own. */
async function imported(theirs, mine = {}) {
  const home = folder(mine);
  const flags = { config: join(home, 'config.json'), stateDir: folder() };
  const source = typeof theirs === 'string' ? theirs : folder(theirs);
  const again = () => importFiles(namedFiles([source]), flags);
  const reports = await again();
  const files = contents(home);
  const config = parseConfig(files['config.json'] ?? '', 'config.json');
  return { reports, left: reports.flatMap(({ left }) => left).join('\n'), config, files, home, flags, again };
}

const settings = {
  last_provider: 'Vllm',
  provider_urls: { Vllm: 'http://127.0.0.1:8001', OpenAiCompat: 'http://127.0.0.1:8002/v1' },
  provider_models: { Vllm: 'small-coder' },
  preferred_mode: 'Planning',
  ollama_api_key: 'dummy-ollama-key',
  openai_compat_api_key: 'dummy-gateway-key',
  sockudo_app_id: null,
  ollama_timeout_secs: 5,
  ollama_think_type: 'High',
  show_thinking: true,
  auto_accept_mode: 'off',
  auto_compact_enabled: false,
  safe_command_prefixes: ['ls', 'env', 'make test'],
  denied_command_prefixes: ['git push'],
  project_md_files: ['TEAM.md'],
  allowed_paths: ['/srv'],
};

const tool = (name, command = 'true') => ({ name, description: '', category: 'readonly', parameters: {}, command });

describe("TinyHarness's settings", () => {
  it('become a config and a private .env, with a report of the rest', async () => {
    const { config, files, left, reports, home } = await imported({ 'settings.json': settings });
    expect(config).toEqual({
      backend: 'vllm',
      backends: {
        ollama: { think: 'high' },
        vllm: { url: 'http://127.0.0.1:8001', model: 'small-coder' },
        'openai-compat': { url: 'http://127.0.0.1:8002/v1', apiKeyEnv: 'TINYHARNESS_API_KEY' },
      },
      mode: 'planning',
      showThinking: true,
      autoCompact: false,
      autoAccept: 'off',
      safeCommands: ['make test'],
      deniedCommands: ['git push'],
      instructionFiles: ['TEAM.md'],
    });
    expect(files['.env']).toBe("OLLAMA_API_KEY='dummy-ollama-key'\nTINYHARNESS_API_KEY='dummy-gateway-key'\n");
    expect(statSync(join(home, '.env')).mode & 0o777).toBe(0o600);
    expect(left).toMatch(/ollama_timeout_secs.*safe_command_prefixes.*allowed_paths/s);
    expect(JSON.stringify(reports)).not.toContain('dummy');
  });

  it.each([
    [
      { last_provider: 'llama.cpp', last_model: 'm' },
      { backend: 'llama-cpp', backends: { 'llama-cpp': { model: 'm' } } },
    ],
    [{ auto_accept_all: true }, { autoAccept: 'all' }],
    [{ auto_accept_safe_commands: false }, { autoAccept: 'off' }],
    [{ auto_accept_mode: 'ON', auto_accept_all: true }, { autoAccept: 'safe' }],
    [{ auto_accept_mode: 'sandbox', context_limit: 9000 }, { contextLimit: 9000 }],
    [{ auto_accept_mode: 'off', context_limit: 'big' }, { autoAccept: 'off' }],
    [fromWindows('// mine\n{"Auto_Accept_Mode": "Safe",\n\n}'), { autoAccept: 'safe' }],
  ])('are read in older and hand-written forms (%#)', async (theirs, config) => {
    expect((await imported({ 'settings.json': theirs })).config).toEqual(config);
  });

  it("leave the user's own values and comments as they are, and change nothing a second time", async () => {
    const mine = {
      'config.json':
        '{\n  "model": "vllm/mine", // best\n  "autoAccept": "all",\n  "backends": {"x": {"url": "http://x"}}\n}\n',
      '.env': 'OLLAMA_API_KEY=dummy-mine\n',
      'custom_tools.json': { custom_tools: [tool('both', 'mine')] },
    };
    const theirs = { 'settings.json': settings, 'custom_tools.json': { custom_tools: [tool('both'), tool('new')] } };
    const { config, files, left, home, again } = await imported(theirs, mine);
    expect(config).toMatchObject({ model: 'vllm/mine', autoAccept: 'all', deniedCommands: ['git push'] });
    expect([config.backend, Object.keys(config.backends)]).toEqual([undefined, ['x', 'ollama', 'openai-compat']]);
    expect(files['config.json']).toContain('"vllm/mine", // best');
    expect(files['.env']).toMatch(/^OLLAMA_API_KEY=dummy-mine\nTINY/);
    expect(JSON.parse(files['custom_tools.json']).custom_tools.map(({ command }) => command)).toEqual(['mine', 'true']);
    expect(left).toMatch(/backends\.vllm.*you have set model.*autoAccept.*OLLAMA_API_KEY.*both/s);

    expect((await again()).flatMap(({ carried }) => carried)).toEqual([]);
    expect(contents(home)).toEqual(files);
  });

  it("of a project go to that project's folder, and never through a link", async () => {
    const theirs = { '.tinyharness/config.json': '{"auto_accept_mode": "all", "project_md_files": ["R.md"],\n\n}' };
    const project = folder(theirs);
    expect((await imported(project)).files).toEqual({});
    const saved = JSON.parse(readFileSync(join(project, '.belay/config.json'), 'utf8'));
    expect(saved).toEqual({ autoAccept: 'all', extraInstructionFiles: ['R.md'] });

    const [linked, elsewhere] = [folder(theirs), folder()];
    symlinkSync(elsewhere, join(linked, '.belay'));
    expect((await imported(linked)).reports[0].error).toContain('is a link');
    expect(contents(elsewhere)).toEqual({});
  });
});

it("converts dev-harness's router, and takes an endpoint only together with its key", async () => {
  const theirs = {
    'config.json': { router: { review: 'api' }, colour: 1 },
    '.env':
      'ANTHROPIC_BASE_URL=http://127.0.0.1:1\nANTHROPIC_API_KEY=\nANTHROPIC_AUTH_TOKEN=dummy-token\r  \n  # usual\nANTHROPIC_MODEL=m\n',
  };
  const { config, files, left } = await imported(theirs);
  expect(config.router).toEqual({ plan: 'claude', implement: 'api', repair: 'api', review: 'api' });
  expect([files['.env'].match(/^\w+/gm).length, left]).toEqual([3, 'colour: Belay has no such setting']);

  const mine = { '.env': 'ANTHROPIC_API_KEY=dummy-mine\n', 'config.json': '{"router": {/* why */ "plan": "x"}}' };
  const kept = await imported(theirs, mine);
  expect(kept.files).toEqual({ ...mine, '.env': `${mine['.env']}ANTHROPIC_MODEL='m'\n` });
  expect(kept.left).toContain('add it by hand: {"review":"api"}');
});

it("converts lambda-harness's backends and roles", async () => {
  const toml = `version = 1
default_backend = "inhouse"
[backends.inhouse]
command = ["llm-bridge", "{role}"]
input_format = "json"
timeout = 240
approval_command = ["x"]
[roles.explorer]
model = "quick-1"
[roles.haskell_reviewer]
backend = "local"
[roles.walkthrough]
model = "other"
[validation]
lint = ["hlint", "src"]
`;
  const { config, left } = await imported({ 'config.toml': fromWindows(toml) });
  expect(config).toEqual({
    backend: 'inhouse',
    backends: { inhouse: { command: ['llm-bridge', '{role}'], inputFormat: 'json', timeout: 240 } },
    router: { plan: { backend: 'inhouse', model: 'quick-1' }, review: { backend: 'cursor-agent' } },
  });
  expect(left).toMatch(/inhouse\.approval_command.*roles\.walkthrough.*validation\.lint/s);
});

it('chooses no backend that it could not carry over', async () => {
  const toml = 'default_backend = "mine"\n[backends.mine]\ncommand = "not a list"\n[roles.explorer]\nmodel = "m"';
  const { config, left } = await imported({ 'config.toml': toml });
  expect(config).toEqual({});
  expect(left).toMatch(/^backends\.mine: .*command.*\nbackend: there is no backend mine\nrouter\.plan: there is no/);
});

it('reports a broken or foreign file, and imports the others', async () => {
  const theirs = {
    'config.toml': 'a = 1\nb = [',
    'config.json': { name: 'x' },
    'settings.json': { context_limit: 9000 },
  };
  const { reports, config } = await imported(theirs);
  expect(reports.map(({ error }) => error)).toEqual([
    undefined,
    expect.stringContaining('is not a file of'),
    expect.stringContaining('config.toml, line 2'),
  ]);
  expect(config).toEqual({ contextLimit: 9000 });
});

const ID = '7c1e52aa-0b3d-4f60-9a11-5d2c8e4b7f09';
const said = (role, content, more) => ({ type: 'message', role, content, tool_calls: [], ...more });
const calls = (...ids) => ({
  tool_calls: ids.map((id) => ({ id, function: { name: 'ls', arguments: { path: 'lib' } } })),
});

function session(working_dir) {
  const lines = [
    { type: 'meta', id: ID, working_dir, updated_at: 1, provider: 'openai-compat', model: 'scripted', name: 'Carts' },
    said('User', 'What is in lib? My key is dummy-gateway-key.'),
    said('Assistant', '', calls('a', 'b')),
    said('Tool', 'second', { tool_call_id: 'b' }),
    said('Tool', 'first', { tool_call_id: 'a' }),
    said('Assistant', '', calls(undefined, 'a')),
    said('Tool', 'third'),
    said('User', 'And now?'),
    said('Tool', 'stray'),
    said('Assistant', 'cart.ts'),
  ];
  return `${lines.map((line) => JSON.stringify(line)).join('\n')}\n{"type":"mess`;
}

it('finds a session in its usual place, and makes of it a chat that goes on with its own model', async () => {
  const server = await model(() => ({ text: 'Still cart.ts' }));
  const [{ home, json, belay }, cwd] = [user(), folder()];
  writeFiles(home, {
    [`.local/share/tinyharness/sessions/${ID}.jsonl`]: fromWindows(session(cwd)),
    '.config/tinyharness/settings.json': {
      provider_urls: { OpenAiCompat: server.url },
      openai_compat_api_key: 'dummy-gateway-key',
    },
  });
  const originals = () => ['.config', '.local/share'].map((base) => contents(join(home, base, 'tinyharness')));
  const before = originals();
  const { stdout, code } = await belay(['import'], { cwd });
  expect(stdout).toMatch(/imported: chat 7c1e52aa0b\n.*damaged lines: 1\n.*stray results: 1\n/);
  expect([code, originals()]).toEqual([0, before]);

  expect(await json(['resume', '7c1e', '-m', 'Sure?'])).toMatchObject({ state: 'done', answer: 'Still cart.ts' });
  const { messages } = server.requests.findLast(({ body }) => body?.messages).body;
  const results = messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ content }) => content)).toEqual([
    'first',
    'second',
    'third',
    expect.stringContaining('No result'),
  ]);
  expect(new Set(results.map((result) => result.tool_call_id)).size).toBe(4);
  const asked = messages.filter(({ role }) => role === 'user').map(({ content }) => content);
  expect(asked).toEqual(['What is in lib? My key is [redacted].', 'And now?', 'Sure?']);

  expect((await json(['import'], { cwd })).files.flatMap(({ carried }) => carried)).toEqual([]);
  expect(await json(['list'])).toHaveLength(1);
});

it('completes an import that was cut short', async () => {
  const source = folder({ [`${ID}.jsonl`]: session(folder()) });
  const eventsIn = async (state) =>
    (await (await openSqliteStore(state)).read('7c1e52aa0b')).map(({ at: _, ...event }) => event);
  const { flags } = await imported(source, { 'config.json': {} });
  const whole = await eventsIn(flags.stateDir);

  const stateDir = folder();
  const store = await openSqliteStore(stateDir);
  for (const event of whole.slice(0, 5)) await store.append(event.run, event);
  await importFiles(namedFiles([source]), { ...flags, stateDir });
  expect(await eventsIn(stateDir)).toEqual(whole);
});

it('exports a run as JSON lines and as Markdown, without a secret that became known later', async () => {
  const server = await model([
    calling('read', { path: 'a.md', note: 'dummy-later-key' }),
    { text: '# Done\n```\nopen' },
  ]);
  const [{ json, belay, journal }, cwd] = [user(), folder({ 'a.md': '```\ndummy-later-key\n```\n' })];
  const { id } = await json(['ask', 'Read <it>', ...server.flags], { cwd });
  const exported = async (...flags) =>
    (await belay(['export', id, ...flags], { env: { LATER_KEY: 'dummy-later-key' } })).stdout;

  const stored = JSON.stringify(await journal(id));
  expect(stored).toContain('dummy-later-key');
  expect(jsonLines(await exported())).toEqual(JSON.parse(stored.replaceAll('dummy-later-key', '[redacted]')));
  const markdown = await exported('--markdown');
  expect(markdown).toMatch(/^# Read \\<it\\>\n/);
  expect(markdown).toContain('````\n1\t```\n2\t[redacted]\n3\t```\n````');
  expect(markdown).toContain('> # Done\n> ```\n> open\n\n## Outcome: done');
  expect(markdown).not.toContain('dummy-later-key');
});
