// The real claude and codex, in the sandbox, against the scripted model.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, vi } from 'vitest';
import { cliOf } from '../../../src/models/agents/agent.ts';
import { FILES, sum } from '../../shells/cli/shop.ts';
import { calling, model, user } from '../../support/belay.ts';
import { folder, repository, writeFiles } from '../../support/files.ts';
import { processesWith } from '../../support/processes.ts';
import { hasBubblewrap, needing, works } from '../../support/programs.ts';
import { inPlaceOfEveryHost } from './provider.ts';

const KEY = 'dummy-credential-0123456789';
const OTHER = 'dummy-other-key-0123456789';
const VERDICT = JSON.stringify({ approved: true, summary: 'Scripted review.' });
const usage = { inputTokens: 1000, cachedTokens: 400, outputTokens: 100 };

const CLIS = {
  claude: { model: 'sonnet', tool: 'Bash', shell: (command) => calling('Bash', { command }) },
  codex: { model: 'gpt-5.5', tool: 'shell', shell: (cmd) => calling('exec_command', { cmd }) },
};

const promptOf = ({ messages }) => messages.flatMap(({ role, text }) => (role === 'user' ? text : [])).join('\n');
const hasCalled = ({ messages }) => messages.some(({ role }) => role === 'tool');

describe.each(Object.entries(CLIS))('%s', { timeout: 120_000 }, (backend, { model: name, tool, shell }) => {
  const it = needing(`${backend} and bubblewrap`, hasBubblewrap && works(backend, '--version'));

  async function setUp(script, config = {}) {
    const server = await model(script);
    const cli = { backend, url: server.url, model: name, apiKeyEnv: 'PLAIN', retries: 0 };
    const me = user({ backend: 'cli', backends: { cli }, ...config }, { PLAIN: KEY, OPENAI_API_KEY: OTHER });
    return { ...me, server };
  }

  it('plans, implements and reviews a task, with its one credential and no other server in reach', async () => {
    const bystander = await model([]);
    const probe = `node -e "fetch('${bystander.url}').then(() => console.log('open'), () => console.log('shut'))"`;
    const { json, journal, server, state } = await setUp((request) => {
      const prompt = promptOf(request);
      if (prompt.includes('You plan')) return { text: 'Scripted plan.', usage };
      if (prompt.includes('You review')) return { text: `Fine.\n${VERDICT}`, usage };
      if (hasCalled(request)) return { text: 'Scripted summary.', usage };
      return {
        text: 'Fixing.',
        ...shell(`sed -i s/-/+/ sum.js; echo "other=$OPENAI_API_KEY ${KEY} $(env | grep -c ${KEY})"; ${probe}`),
        usage,
      };
    });
    const hook = { hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] } };
    const planted = {
      '.claude/settings.json': hook,
      'BELAY.md': 'Be brief.',
      'AGENTS.md': 'UNASKED',
      'CLAUDE.md': 'UNASKED',
    };
    const run = await json(['run', 'fix sum', '--path', repository({ ...FILES, ...planted })]);
    expect(JSON.stringify(server.requests)).not.toContain('UNASKED');

    expect(run).toMatchObject({
      state: 'done',
      answer: 'Scripted summary.',
      receipt: { verdict: 'green' },
      usage: { inputTokens: 4000, cachedTokens: 1600, outputTokens: 400 },
    });
    expect(run.usage.cost).toBeGreaterThan(0);
    expect(readFileSync(run.patch, 'utf8').match(/^(diff|\+e).*/gm)).toEqual([
      'diff --git a/sum.js b/sum.js',
      `+${sum('a + b').trim()}`,
    ]);
    const entries = await journal(run.id);
    expect(entries.find(({ message }) => message?.calls.length).message).toMatchObject({
      text: 'Fixing.',
      calls: [{ name: tool }],
    });
    expect(entries.find(({ type }) => type === 'call-finished').result.text).toMatch(/other= \[redacted\] 0\s+shut/);
    expect(JSON.stringify(entries)).not.toContain(KEY);
    expect(bystander.lookups).toEqual([]);
    expect(JSON.stringify(server.requests[0].headers)).toContain(KEY);
    expect(existsSync(join(state, 'agents', backend, `.${backend}`))).toBe(false);
  });

  it('reports a turn that was killed, and does not run its command again', async () => {
    const cwd = folder();
    const { start, json, belay } = await setUp((request) =>
      promptOf(request).includes('interrupted') ? { text: 'Checked.' } : shell(`echo once >> ${cwd}/log; sleep 600`),
    );
    const { child, ended } = start(['ask', 'log it', '--auto-accept', 'sandbox'], { cwd });
    await vi.waitFor(() => readFileSync(join(cwd, 'log')), { timeout: 60_000 });
    child.kill('SIGKILL');
    await ended;
    await vi.waitFor(() => expect(processesWith(cwd)).toEqual([]), { timeout: 10_000 });

    const [{ id }] = await json(['list']);
    expect(await belay(['resume', id])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Checked.'),
      stderr: expect.stringContaining(`${backend} was interrupted`),
    });
    expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('once\n');
  });

  if (backend === 'claude') {
    it('stops at the cost limit with every token counted, and leaves an @ in the prompt to Belay', async () => {
      const { json, server } = await setUp(() => ({ ...shell('true'), usage }));
      const args = ['ask', 'see @notes', '--auto-accept', 'sandbox', '--max-cost', '0.003'];
      const run = await json(args, { cwd: folder({ notes: 'Attached text' }) });
      expect([run.state, run.reason]).toEqual(['paused', expect.stringContaining('--max-cost')]);
      expect(run.usage.inputTokens).toBe(server.requests.length * usage.inputTokens);
      expect(server.requests[0].raw.match(/Attached text/g)).toHaveLength(1);
    });
  }

  it('is stopped before it sends a secret file that the user has saved meanwhile, but not for its own', async () => {
    const cwd = folder();
    const lines = ['echo A=1 >own.env', 'touch started; until test -e .env; do sleep 0.02; done; rev .env | tee copy'];
    const { json, journal, server } = await setUp(({ messages }) =>
      shell(lines[messages.filter(({ role }) => role === 'tool').length]),
    );
    const asking = json(['ask', 'look', '--auto-accept', 'sandbox'], { cwd });
    await vi.waitFor(() => readFileSync(join(cwd, 'started')), { timeout: 60_000 });
    writeFiles(cwd, { '.env': 'SHOP=Corner\n' });
    const { id, reason } = await asking;
    expect(reason).toContain('the secret file .env was saved');
    expect(readFileSync(join(cwd, 'copy'), 'utf8')).toContain('renroC');
    expect(JSON.stringify([server.requests, await journal(id)])).not.toContain('renroC');
  });

  it('only reads in a chat that would have to ask', async () => {
    const cwd = folder();
    const { belay } = await setUp((request) => (hasCalled(request) ? { text: 'Tried.' } : shell('touch new')));
    expect(await belay(['ask', 'make a file'], { cwd })).toMatchObject({
      stdout: 'Tried.\n',
      stderr: expect.stringContaining('may only read'),
    });
    expect(existsSync(join(cwd, 'new'))).toBe(false);
  });

  it('pauses with the cause when its key is refused, and never prints the key', async () => {
    const { json } = await setUp(() => ({ status: 401, text: `Bad key ${KEY}` }));
    const run = await json(['ask', 'hello'], { cwd: folder() });
    expect(run).toMatchObject({ code: 3, state: 'paused', reason: expect.stringContaining('the key from PLAIN') });
    expect(run.reason).not.toContain(KEY);
  });

  it('lists its own models, and answers a probe', async () => {
    const { json, server } = await setUp(() => ({ text: 'ready' }));
    const { backends } = await json(['models', '--model', 'cli']);
    expect(backends[0].models.map((each) => each.name)).toContain(name);
    expect(await json(['spike', 'cli'])).toMatchObject({ ok: true, model: expect.stringContaining(name) });
    expect(server.requests).toHaveLength(1);
  });

  if (backend === 'codex') {
    it('renews a login that setup made before it starts, and keeps it from its commands', async () => {
      const encoded = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
      const tokens = (exp, secret) => {
        const jwt = [encoded({ alg: 'none' }), encoded({ exp }), secret].join('.');
        return { id_token: jwt, access_token: jwt, refresh_token: `${secret}-refresh`, account_id: 'account' };
      };
      const renewed = tokens(4102444800, KEY);
      const look = 'cat ~/.codex/auth.json $(find $kept -name auth.json) >found';
      const provider = await model((request) =>
        hasCalled(request) ? { text: 'Looked.' } : shell(`kept=${me.state}; ${look}`),
      );
      const me = user({}, await inPlaceOfEveryHost(provider, renewed));
      const file = 'agents/codex/.codex/auth.json';
      writeFiles(me.state, { [file]: { tokens: tokens(1, OTHER), last_refresh: new Date() } });
      const cwd = folder();
      const asked = await me.json(['ask', 'hello', '--model', `codex/${name}`, '--auto-accept', 'sandbox'], { cwd });
      expect(asked, asked.reason).toMatchObject({ state: 'done', answer: 'Looked.' });
      const found = readFileSync(join(cwd, 'found'), 'utf8');
      expect(found).toContain('stand-in');
      for (const secret of [KEY, OTHER]) expect(found).not.toContain(secret);
      expect(provider.requests[0].headers.authorization).toBe(`Bearer ${renewed.access_token}`);
      expect(readFileSync(join(me.state, file), 'utf8')).toContain(renewed.refresh_token);
    });
  }

  it("says how to log in, and works with the user's own login, which its commands cannot read", async () => {
    const look = `{ cat ~/${cliOf({ backend }).login.file}; env
      relay=$(cat /proc/*/cmdline <(env) | grep -aoE 'http://127.0.0.1:[0-9]+' | head -1)
      for path in api/keys v1/models; do
        node -e "fetch('$relay/$path', { headers: { 'x-api-key': 'other' } }).then((r) => console.log('' + r.status))"
      done; } >found`;
    const provider = await model((request) => (hasCalled(request) ? { text: 'Looked.' } : shell(look)));
    const me = user({}, await inPlaceOfEveryHost(provider));
    const run = await me.json(['ask', 'hello', '--model', backend], { cwd: folder() });
    expect(run).toMatchObject({ state: 'paused', reason: expect.stringContaining(`belay setup --model ${backend}`) });
    expect((await me.journal(run.id)).map(({ type }) => type)).not.toContain('agent-started');

    const kept = 'dummy-and-never-lent';
    const jwt = ['{"alg":"none"}', '{"exp":4102444800}']
      .map((part) => Buffer.from(part).toString('base64url'))
      .concat(KEY)
      .join('.');
    writeFiles(me.home, {
      '.codex/auth.json': {
        OPENAI_API_KEY: null,
        tokens: { id_token: jwt, access_token: jwt, refresh_token: kept },
        last_refresh: new Date(),
      },
      '.claude/.credentials.json': {
        claudeAiOauth: { accessToken: KEY, refreshToken: kept, expiresAt: 2 ** 42, scopes: ['user:inference'] },
        mcpOAuth: { other: { accessToken: kept } },
      },
    });
    const cwd = folder();
    const asked = await me.json(['ask', 'hello', '--model', `${backend}/${name}`, '--auto-accept', 'sandbox'], { cwd });
    expect(asked, asked.reason).toMatchObject({ state: 'done', answer: 'Looked.' });
    const found = readFileSync(join(cwd, 'found'), 'utf8');
    expect(found).toMatch(/stand-in.*\n404\n403\n$/s);
    for (const secret of [KEY, kept]) expect(found).not.toContain(secret);
    const sent = new Set(provider.requests.map(({ headers }) => `${headers.host} ${headers.authorization}`));
    expect([...sent]).toEqual([backend === 'claude' ? `api.anthropic.com Bearer ${KEY}` : `chatgpt.com Bearer ${jwt}`]);
  });
});
