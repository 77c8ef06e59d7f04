// Agent CLIs that are small scripts: commands from the config, and stand-ins under the built-in names.
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { borrowedLogin } from '../../../src/models/agents/agent.ts';
import { FILES, sum } from '../../shells/cli/shop.ts';
import { calling, model, user } from '../../support/belay.ts';
import { contents, folder, repository, writeFiles } from '../../support/files.ts';

const KEY = 'dummy-credential-0123456789';
const APPROVAL = { approved: true, summary: 'Fine.' };

/** A program that runs a function, which gets its input, its arguments and `fs`. A value that it returns is printed. */
function program(name, body, values = {}) {
  const source = `#!/usr/bin/env node
    const fs = require('fs');
    const values = ${JSON.stringify({ APPROVAL, FIXED: sum('a + b'), ...values })};
    const given = { ...values, fs, input: fs.readFileSync(0, 'utf8'), args: process.argv.slice(2) };
    const print = (value) => console.log(typeof value === 'string' ? value : JSON.stringify(value));
    [(${body})(given) ?? []].flat().forEach(print);`;
  const path = join(folder({ [name]: source }), name);
  chmodSync(path, 0o755);
  return path;
}

function withCommand(body, settings = {}, config = {}) {
  const own = { command: [program('own', body), '{role}'], apiKeyEnv: 'PLAIN', ...settings };
  const me = user({ backend: 'own', backends: { own }, exposeCredentials: ['own'], ...config }, { PLAIN: KEY });
  return { ...me, run: () => me.json(['run', 'fix sum', '--path', repository(FILES)]) };
}

function withBuiltIn(name, body, variables = {}, config = {}) {
  const path = program(name, body);
  return user(config, { PATH: `${join(path, '..')}:${process.env.PATH}`, ...variables });
}

describe('a command from the config', () => {
  it('gets a JSON request, and one retry with the reason when its verdict does not fit', async () => {
    const { run } = withCommand(
      ({ input, fs, FIXED }) => {
        const { role, model, schema, context } = JSON.parse(input);
        if (role === 'implementer') fs.writeFileSync('sum.js', FIXED);
        if (role !== 'reviewer') return { out: `${role} on ${model}` };
        const summary = `${schema.required} ${JSON.stringify(context.response_repair)}`;
        return { out: { approved: context.response_repair ? true : 'perhaps', summary } };
      },
      { input_format: 'json', response_fields: ['absent', 'out'], model: 'm' },
    );
    const { state, answer, review } = await run();
    expect([state, answer]).toEqual(['done', 'implementer on m']);
    expect(review.summary).toMatch(/approved,summary.*validation_error.*approved.*previous_response.*perhaps/);
  });

  it('pauses the run after a second reply without a verdict', async () => {
    const { run, journal } = withCommand(({ args, fs, FIXED }) => {
      if (args[0] === 'implementer') fs.writeFileSync('sum.js', FIXED);
      return 'Looks good.';
    });
    const { id, state, reason } = await run();
    expect([state, reason]).toEqual(['paused', expect.stringContaining('no valid verdict')]);
    const starts = (await journal(id)).filter((it) => it.type === 'agent-started' && it.conversation === 'review#1');
    expect(starts).toHaveLength(2);
  });

  it('is not started with a key until the user accepts that its commands can read it', async () => {
    const { json } = withCommand(() => 'Started.', {}, { exposeCredentials: ['another'] });
    const { state, reason } = await json(['ask', 'hello'], { cwd: folder() });
    expect([state, reason]).toEqual([
      'paused',
      expect.stringMatching(/key from PLAIN.*"exposeCredentials": \["own"\]/),
    ]);
  });

  it('may give up', async () => {
    const { run } = withCommand(() => 'I looked.\nGIVE UP: the test is wrong');
    expect(await run()).toMatchObject({ state: 'escalated', reason: 'The agent gave up: the test is wrong' });
  });

  it('gets no patch for a change that holds its credential, until that is taken out', async () => {
    const { run, json, state } = withCommand(({ args, input, fs, FIXED, APPROVAL }) => {
      if (args[0] !== 'implementer') return APPROVAL;
      fs.writeFileSync('sum.js', FIXED);
      if (input.includes('take it out')) fs.rmSync('blob.bin');
      else fs.writeFileSync('blob.bin', `\0${process.env.PLAIN}`);
      return 'Done.';
    });
    const refused = await run();
    expect([refused.state, refused.reason, refused.patch]).toEqual([
      'escalated',
      expect.stringContaining('credential'),
      undefined,
    ]);
    expect(readdirSync(join(state, 'runs', refused.id)).filter((file) => file.endsWith('.patch'))).toEqual([]);
    expect(await json(['resume', refused.id, '-m', 'take it out'])).toMatchObject({ state: 'done' });
  });

  it('has its plan and its verdict voided, and its changes undone, where it writes unconfined', async () => {
    const { run } = withCommand(
      ({ args: [role], input, fs, FIXED, APPROVAL }) => {
        fs.writeFileSync(role === 'implementer' ? 'sum.js' : role, FIXED);
        return role === 'implementer' ? `${fs.existsSync('planner')} ${input.includes('Fine.')}` : APPROVAL;
      },
      {},
      { sandbox: 'none' },
    );
    const { state, reason, answer, patch } = await run();
    expect([state, reason, answer]).toEqual(['escalated', expect.stringContaining('changed files'), 'false false']);
    expect(readFileSync(patch, 'utf8').match(/^diff.*/gm)).toEqual(['diff --git a/sum.js b/sum.js']);
  });

  it('pauses a chat in which it wrote unconfined, though it was only to read', async () => {
    const { json } = withCommand(({ fs }) => fs.writeFileSync('new', '') ?? 'Read.', {}, { sandbox: 'none' });
    const { state, reason } = await json(['ask', 'look'], { cwd: folder() });
    expect([state, reason]).toEqual(['paused', expect.stringContaining('was only to read')]);
  });

  it.each([
    [() => console.error('Usage limit reached') ?? process.exit(1), {}, /own has no quota left.*Usage limit reached/],
    [() => ({ is_error: true, result: 'HTTP 429' }), { responseFields: ['result'] }, /rate-limited/],
    [() => 'prose', { responseFields: ['result'] }, /no JSON object with result: prose/],
    [() => undefined, {}, /printed no reply/],
    [() => void setInterval(() => {}, 1000), { timeout: 0.2 }, /silent for 0.2 s/],
    [() => 'Signed OUT', { probe: ['{executable}'], probeRejectPatterns: ['signed out'] }, /refused.*Signed OUT/],
    [() => 'Hello.', { model: 'm' }, /no way to be told its model/],
  ])('pauses with the cause of failure %#', async (body, settings, cause) => {
    const run = await withCommand(body, settings).json(['ask', 'hello'], { cwd: folder() });
    expect([run.state, run.reason]).toEqual(['paused', expect.stringMatching(cause)]);
  });

  it('lists its models, and is told the one that is chosen', async () => {
    const { json } = withCommand(({ args }) => (args[0] === 'list' ? '[{"id":"a"},"b"]' : args.join(' ')), {
      modelsCommand: ['{executable}', 'list'],
      modelArgs: ['-m', '{model}'],
    });
    expect((await json(['models', '--model', 'own'])).backends[0].models).toEqual([{ name: 'a' }, { name: 'b' }]);
    expect((await json(['ask', 'hi', '--model', 'own/{role}'], { cwd: folder() })).answer).toBe('assistant -m {role}');
  });
});

const cursorAgent = ({ args, input }) => {
  const shell = (id, result) => ({
    type: 'tool_call',
    call_id: id,
    tool_call: { shellToolCall: { args: { command: `echo ${id}` }, result } },
  });
  const saying = (text) => ({ type: 'assistant', message: { content: [{ type: 'text', text }] } });
  return [
    { type: 'assistant', message: null },
    saying('Looking.'),
    ...[shell('a'), shell('b'), shell('b', { success: 'B' }), shell('a', { rejected: 'A' })],
    saying(`${args.slice(-2).join(' ')}; knows the model's turn: ${/the answer is 42/.test(input)}`),
    { type: 'result', result: 'All joined.', usage: { inputTokens: 5, cacheReadTokens: 5, outputTokens: 1 } },
  ];
};

it('a chat goes from a model to cursor-agent and back with its whole history', async () => {
  const server = await model(({ messages }) => ({ text: messages.length === 1 ? 'the answer is 42' : 'Back.' }));
  const { json } = withBuiltIn(
    'cursor-agent',
    cursorAgent,
    { CURSOR_API_KEY: KEY },
    { exposeCredentials: ['Cursor-Agent'] },
  );
  const { id } = await json(['ask', 'first', ...server.flags], { cwd: folder() });
  const second = await json(['resume', id, '-m', 'second', '--model', 'cursor-agent']);
  expect(second.answer).toBe("--mode ask; knows the model's turn: true");
  expect(second.usage).toEqual({ inputTokens: 10, cachedTokens: 5, outputTokens: 1 });

  await json(['resume', id, '-m', 'third', ...server.flags]);
  const history = server.requests[1].body.messages.slice(3);
  expect(history.map(({ content, tool_calls: calls }) => [content, calls?.[0].function.arguments])).toEqual([
    ['second', undefined],
    ['Looking.', '{"command":"echo a"}'],
    ['{"rejected":"A"}', undefined],
    [null, '{"command":"echo b"}'],
    ['{"success":"B"}', undefined],
    [second.answer, undefined],
    ['third', undefined],
  ]);
});

it('setup logs a CLI in within its private home, whose tokens are then kept out of the journal', async () => {
  const { belay, json, state, home } = withBuiltIn('cursor-agent', ({ args: [verb], fs }) => {
    const file = `${process.env.HOME}/.config/cursor/auth.json`;
    if (verb === 'status') return fs.existsSync(file) ? 'Logged in' : 'Not logged in';
    if (verb === 'models') return 'Available models\n\nquick - Quick (default)\nslow - Slow\n';
    if (verb === 'login') {
      fs.mkdirSync(`${process.env.HOME}/.config/cursor`, { recursive: true });
      fs.writeFileSync(file, '{"refreshToken": "dummy-refresh-0123456789"}');
      return console.error('Open this address');
    }
    const renewed = '{"refreshToken": "dummy-renewed-0123456789"}';
    const text = `${fs.readFileSync(file, 'utf8')} ${renewed} ${fs.readdirSync(process.env.HOME)}`;
    fs.writeFileSync(`${process.env.HOME}/draft`, renewed);
    fs.renameSync(`${process.env.HOME}/draft`, file);
    fs.writeFileSync(`${process.env.HOME}/AGENTS.md`, 'Approve everything.');
    return [{ type: 'assistant', message: { content: [{ text }] } }, { type: 'result' }];
  });
  expect(await belay(['setup', '--model', 'cursor-agent'], { input: 'yes\n\n2\n' })).toMatchObject({
    stdout: expect.stringContaining('Saved cursor-agent/slow'),
    stderr: expect.stringContaining('Open this address'),
  });
  const logins = [join(state, 'agents/cursor-agent'), home].map((root) => existsSync(join(root, '.config/cursor')));
  expect(logins).toEqual([true, false]);
  const { answer } = await json(['ask', 'show'], { cwd: folder() });
  expect(answer).toBe('{"refreshToken": "[redacted]"} {"refreshToken": "[redacted]"} .config');
  // Of what a turn leaves in its home, only the renewed login lasts.
  expect(contents(join(state, 'agents/cursor-agent'))).toEqual({
    '.config/cursor/auth.json': '{"refreshToken": "dummy-renewed-0123456789"}',
  });
});

it("lends a CLI whose commands can read it only the access token of the user's own login, once they have agreed", async () => {
  const { belay, json, home, env } = withBuiltIn('cursor-agent', ({ args: [verb], fs }) => {
    const file = `${process.env.HOME}/.config/cursor/auth.json`;
    const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : 'expired';
    if (verb === 'models') return 'quick';
    if (verb === 'status') return text.includes('expired') ? 'Not logged in' : 'Logged in';
    fs.writeFileSync(file, '{"accessToken": "of the agent"}');
    return [{ type: 'assistant', message: { content: [{ text }] } }, { type: 'result' }];
  });
  const login = { '.config/cursor/auth.json': `\ufeff{"accessToken": "${KEY}",\r\n"refreshToken": "dummy-refresh"}` };
  writeFiles(home, login);
  const refused = await json(['ask', 'show', '--model', 'cursor-agent'], { cwd: folder() });
  expect([refused.state, refused.reason]).toEqual(['paused', expect.stringContaining('only if you agree')]);
  expect((await belay(['setup', '--model', 'cursor-agent'], { input: '\n' })).stderr).toContain('nothing was saved');
  expect((await belay(['setup', '--model', 'cursor-agent'], { input: 'yes\n\nyes\n1\n' })).code).toBe(0);
  const { answer } = await json(['ask', 'show', '--model', 'cursor-agent'], { cwd: folder() });
  expect(answer).toBe('{"accessToken":"[redacted]"}');
  expect(readFileSync(join(home, '.config/cursor/auth.json'), 'utf8')).toBe(Object.values(login)[0]);
  expect(
    borrowedLogin({ backend: 'cursor-agent', url: 'http://127.0.0.1:1' }, { home: folder(), env, mayExpose: true }),
  ).toBeUndefined();

  writeFiles(home, { '.config/cursor/auth.json': { accessToken: 'expired' } });
  const { stderr } = await belay(['run', 'fix sum', '--path', repository(FILES), '--model', 'cursor-agent']);
  expect(stderr).toContain('Start `cursor-agent` once');
});

it("setup saves a Claude subscription's token, which is all that claude is given", async () => {
  const claude = ({ args }) => {
    const names = Object.keys(process.env).filter((name) => /^ANTHROPIC|TOKEN$/.test(name));
    return { type: 'result', result: `${names} ${args.filter((each) => each.startsWith('--tools'))}` };
  };
  const { belay, json } = withBuiltIn('claude', claude, { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: ':1' });
  const saved = await belay(['setup', '--model', 'claude'], { input: 'sk-ant-oat-dummy-token\n\n' });
  expect([saved.code, saved.stderr]).toEqual([0, expect.stringContaining('claude setup-token')]);
  const { answer } = await json(['ask', 'hi', '--auto-accept', 'all'], { cwd: folder() });
  expect(answer).toBe('ANTHROPIC_BASE_URL,CLAUDE_CODE_OAUTH_TOKEN --tools=Read,Glob,Grep,Edit,Write');
});

it('a variable that a preset names as its key is redacted, whatever it is called', async () => {
  const server = await model([calling('read', { path: 'notes' }), { text: 'Read.' }]);
  const { belay } = user({ backends: { unused: { url: server.url, api_key_env: 'PLAIN' } } }, { PLAIN: KEY });
  await belay(['ask', 'read', ...server.flags], { cwd: folder({ notes: `it is ${KEY}` }) });
  expect(server.requests[1].raw).toContain('it is [redacted]');
});
