import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { calling, model, user } from '../../support/belay.ts';
import { contents, folder, repository } from '../../support/files.ts';
import { processesWith } from '../../support/processes.ts';
import { hasBubblewrap, needing } from '../../support/programs.ts';

const DONE = { text: 'Scripted answer.' };
const lastMessages = (server) => server.requests.at(-1).body.messages;

describe('belay ask', () => {
  it('prints only the answer, for a prompt from arguments or standard input', async () => {
    const server = await model([calling('read', { path: 'a.txt' }), DONE]);
    const [{ belay }, cwd] = [user(), folder({ 'a.txt': 'the content' })];
    expect(await belay(['ask', 'what', 'is it?', ...server.flags], { cwd })).toMatchObject({
      code: 0,
      stdout: 'Scripted answer.\n',
    });
    expect(lastMessages(server).slice(1)).toMatchObject([
      { content: 'what is it?' },
      {},
      { content: expect.stringContaining('the content') },
    ]);
    await belay(['ask', ...server.flags], { cwd, input: '\uFEFFpiped' });
    expect(lastMessages(server)[1].content).toBe('piped');
  });

  it('waits at a gate before a change, and goes on when it is answered', async () => {
    const server = await model([
      calling('write', { path: 'a.txt', content: 'new' }),
      DONE,
      { text: 'Scripted again.' },
    ]);
    const [{ json, belay }, cwd] = [user(), folder()];
    const { id, gate, ...result } = await json(['ask', 'write', ...server.flags], { cwd });
    expect([result.code, result.state, contents(cwd)]).toEqual([3, 'waiting', {}]);
    expect(await json(['status', id])).toMatchObject({ code: 0, gate });
    expect(await belay(['answer', id, 'Approve'])).toMatchObject({ code: 0, stdout: 'Scripted answer.\n' });
    expect(contents(cwd)).toEqual({ 'a.txt': 'new' });
    expect((await belay(['resume', id, '--message', 'more'])).stdout).toBe('Scripted again.\n');
  });

  it('pauses at the round limit, and resumes with a new one', async () => {
    const server = await model([
      calling('ls', { path: '.' }),
      calling('glob', { pattern: '*' }),
      calling('ls', { path: '.' }),
      DONE,
    ]);
    const { json } = user({ maxRounds: 1 });
    const { id, ...paused } = await json(['ask', 'look', ...server.flags], { cwd: folder() });
    expect(paused).toMatchObject({ code: 3, state: 'paused', reason: expect.stringContaining('round limit') });
    expect(await json(['resume', id, '--max-rounds', '3'])).toMatchObject({ code: 0, answer: DONE.text });
  });

  it('keeps a key out of the store and the conversation, and needs it again to resume', async () => {
    const key = 'dummy-key-123456';
    const server = await model([calling('read', { path: 'key.txt' }), DONE, DONE]);
    const { json, belay, state } = user();
    const { id } = await json(['ask', `is ${key} mine?`, ...server.flags, '--api-key', key], {
      cwd: folder({ 'key.txt': key }),
    });
    expect(await belay(['resume', id, '--message', key])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--api-key again'),
    });
    expect((await json(['resume', id, '--message', key, '--api-key', key])).state).toBe('done');
    expect(server.requests.at(-1).headers.authorization).toBe(`Bearer ${key}`);
    expect(JSON.stringify([contents(state), lastMessages(server)])).not.toContain(key);
  });

  it("spells out a model's control characters, and keeps them exact in JSON", async () => {
    const text = 'a\x1b]0;title\x07\x9b2J\rb\u202e';
    const { flags } = await model([{ text }]);
    const { belay, json } = user();
    expect((await belay(['ask', 'hi', ...flags])).stdout).toBe('a\\u001b]0;title\\u0007\\u009b2J\\u000db\\u202e\n');
    expect((await json(['ask', 'hi', ...flags])).answer).toBe(text);
  });

  needing('bubblewrap', hasBubblewrap)("lets git read the user's checkout, but not write its .git", async () => {
    const server = await model([
      calling('run', { command: 'git log --format=%s; echo x > .git/hooks/pre-commit' }),
      DONE,
    ]);
    const cwd = repository({ a: '' });
    await user().json(['ask', 'try', '--auto-accept', 'sandbox', ...server.flags], { cwd });
    expect(lastMessages(server).at(-1).content).toMatch(/Start\n.*Read-only/s);
    expect(existsSync(join(cwd, '.git/hooks/pre-commit'))).toBe(false);
  });
});

describe.each(['bubblewrap', 'none'])('a command that is running in sandbox %s', (sandbox) => {
  const test = sandbox === 'none' ? it : needing('bubblewrap', hasBubblewrap);

  async function running() {
    const nap = `600.${Math.floor(Math.random() * 1e9)}`;
    const server = await model([
      calling('run', { command: `echo so far; sleep 0.3; echo once >> log; sleep ${nap}` }),
      DONE,
    ]);
    const [me, cwd] = [user({ sandbox, autoAccept: 'sandbox' }), folder()];
    const started = me.start(['ask', 'work', ...server.flags], { cwd });
    await vi.waitFor(() => expect(contents(cwd).log).toBe('once\n'), 60_000);
    const [{ id, state }] = await me.json(['list']);
    expect(state).toBe('running');
    const allEnded = () => vi.waitFor(() => expect(processesWith(nap)).toEqual([]), 10_000);
    return { ...me, ...started, id, cwd, server, allEnded };
  }

  for (const [signal, code, reason] of [
    ['SIGINT', 130, 'interrupted'],
    ['SIGKILL', 'SIGKILL', 'owner died'],
  ]) {
    test(`ends on ${signal}, and a resume reports it without running it again`, async () => {
      const { child, ended, json, id, cwd, server, allEnded } = await running();
      child.kill(signal);
      expect((await ended).code).toBe(code);
      await allEnded();
      expect(await json(['status', id])).toMatchObject({ state: 'paused', reason });
      expect(await json(['resume', id])).toMatchObject({ code: 0, answer: DONE.text });
      expect(lastMessages(server).at(-1).content).toMatch(/interrupted/i);
      expect(lastMessages(server).at(-1).content).toContain('so far');
      expect(contents(cwd).log).toBe('once\n');
    });
  }

  test('keeps its run from a second owner, and ends when another shell cancels', async () => {
    const { ended, json, belay, id, allEnded } = await running();
    expect(await belay(['resume', id])).toMatchObject({ code: 2, stderr: expect.stringContaining('under way') });
    expect(await json(['cancel', id])).toMatchObject({ code: 0, state: 'cancelled' });
    expect((await ended).code).toBe(130);
    await allEnded();
    expect((await belay(['resume', id])).code).toBe(2);
  });
});
