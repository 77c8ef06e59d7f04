import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { chatting, order } from '../../shells/terminal/chat.ts';
import { calling, model, user } from '../../support/belay.ts';
import { contents, folder } from '../../support/files.ts';

const usage = { inputTokens: 10, outputTokens: 0 };

/** The parent delegates these tasks and repeats the reports. A subagent does as `child` says. */
const delegating = (tasks, child) => async (request) => {
  const { instructions, messages } = request;
  if (instructions.includes('You are a subagent')) return { usage, ...(await child(messages[0].text, request)) };
  return { usage, ...(messages.length === 1 ? calling('delegate', { tasks }) : { text: messages.at(-1).text }) };
};
const writing = (task, { messages }) =>
  messages.length === 1 ? calling('write', { path: task, content: task }) : { text: messages.at(-1).text };
const childrenIn = (entries) => entries.filter(({ type }) => type === 'child-started').map(({ child }) => child);

it('runs subagents side by side up to the limit, each on its own, at the cost of the parent', async () => {
  let [working, most] = [0, 0];
  const server = await model(
    delegating(['a', 'b', 'c'], async (task, { messages, tools }) => {
      most = Math.max(most, ++working);
      while (most < 2) await sleep(10);
      await sleep(100);
      working--;
      return { text: `${task} saw ${messages.length} message, ${tools.includes('delegate') ? 'with' : 'no'} delegate` };
    }),
  );
  const { json, journal, belay } = user({ maxSubagents: 2 });
  const run = await json(['ask', 'go', ...server.flags], { cwd: folder() });
  expect(run.answer.match(/^\w saw.*/gm)).toEqual([...'abc'].map((task) => `${task} saw 1 message, no delegate`));
  expect([most, run.usage.inputTokens]).toEqual([2, 50]);
  const [first] = childrenIn(await journal(run.id));
  expect(await json(['status', first])).toMatchObject({ state: 'done', usage: { inputTokens: 10 } });
  expect(await json(['list'])).toHaveLength(1);
  expect((await belay(['resume', first, '-m', 'more'])).stderr).toContain('only with its parent');
});

it("puts each subagent's gate as the parent's, and cancels those that are left with it", async () => {
  const server = await model(delegating(['a', 'b', 'c'], writing));
  const [{ json, journal }, cwd] = [user(), folder()];
  const { id, gate } = await json(['ask', 'go', ...server.flags], { cwd });
  expect([gate.title, contents(cwd)]).toEqual(['Subagent 1: Write a', {}]);
  expect((await json(['approve', id])).gate.title).toBe('Subagent 2: Write b');
  expect((await json(['deny', id])).gate.title).toBe('Subagent 3: Write c');
  await json(['cancel', id]);
  const states = await Promise.all(childrenIn(await journal(id)).map((child) => json(['status', child])));
  expect([states.map(({ state }) => state), contents(cwd)]).toEqual([['done', 'done', 'cancelled'], { a: 'a' }]);
});

it('holds the token limit for all of them together', async () => {
  const looking = (_task, { messages }) => calling('glob', { pattern: `${messages.length}` });
  const server = await model(delegating(['a', 'b'], looking));
  const run = await user().json(['ask', 'go', '--max-tokens', '60', ...server.flags], { cwd: folder() });
  expect(run).toMatchObject({ state: 'paused', reason: expect.stringContaining('token limit') });
  expect(run.usage.inputTokens).toBeLessThanOrEqual(80);
});

it('goes on after a kill between a reply and its charge, and repeats neither', async () => {
  const server = await model(delegating(['a'], writing));
  const [{ json, belay, journal }, cwd] = [user({ autoAccept: 'all' }), folder()];
  // The parent has stored 7 events by then, and the subagent's first reply is its sixth.
  const env = { KILL_AT: 'after:13', NODE_OPTIONS: `--require ${resolve('test/shells/cli/kill-at.cjs')}` };
  expect((await belay(['ask', 'go', ...server.flags], { cwd, env })).code).toBe('SIGKILL');
  const [{ id }] = await json(['list']);
  const killed = await journal(id);
  expect([killed.at(-1).type, (await journal(childrenIn(killed)[0])).at(-1).type]).toEqual([
    'child-started',
    'replied',
  ]);
  expect(await json(['resume', id])).toMatchObject({ state: 'done', usage: { inputTokens: 40 } });
  expect([server.requests.length, contents(cwd)]).toEqual([4, { a: 'a' }]);
});

it('asks for a subagent in the terminal, takes its change back, and gives it no more than the mode allows', async () => {
  const { pipe, cwd, tools } = await chatting();
  const delegation = order('delegate', { tasks: [order('write', { path: 'a.txt', content: 'new' })] });
  const { stdout, stderr } = await pipe([delegation, 'y', '!cat a.txt', '/undo', '/mode planning', delegation]);
  expect(stderr + stdout).toMatch(/Subagent 1: Write a.txt[\s\S]*cat a.txt\n\s*new/);
  expect([contents(cwd), tools(-2)]).toEqual([{}, ['ls', 'read', 'grep', 'glob', 'web_fetch']]);
});

it('takes back what subagents wrote to files that git ignores', async () => {
  const files = { '.gitignore': '*.local\n', 'old.local': 'mine' };
  const { pipe, cwd } = await chatting({ cwd: folder(files), config: { autoAccept: 'all' } });
  const tasks = ['old.local', 'new.local', 'plain'].map((path) => order('write', { path, content: 'theirs' }));
  await pipe([order('delegate', { tasks })]);
  expect(contents(cwd)).toEqual({ ...files, 'old.local': 'theirs', 'new.local': 'theirs', plain: 'theirs' });
  await pipe(['/undo'], '-c');
  expect(contents(cwd)).toEqual(files);
});
