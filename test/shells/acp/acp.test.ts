// The protocol's own client drives the real command.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { expect, it, onTestFinished, vi } from 'vitest';
import { calling, LAUNCHER } from '../../support/belay.ts';
import { contents, folder } from '../../support/files.ts';
import { processesWith } from '../../support/processes.ts';
import { chatting, order, PNG } from '../terminal/chat.ts';

const selecting = (optionId) => () => ({ outcome: { outcome: 'selected', optionId } });
const unanswered = () => new Promise(() => {});

async function editorFor({ env, server, cwd }, ...flags) {
  const child = spawn(process.execPath, [LAUNCHER, 'acp', ...server.flags, ...flags], {
    env,
    cwd: folder(),
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => child.kill('SIGKILL'));
  const editor = { child, updates: [], asked: [], decide: selecting('approve') };
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void editor.updates.push(params.update))
    .onRequest('session/request_permission', ({ params }) => editor.asked.push(params) && editor.decide())
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const greeting = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION });
  return Object.assign(editor, {
    agent,
    greeting,
    begin: async (mcpServers = []) => (await agent.request('session/new', { cwd, mcpServers })).sessionId,
    async say(sessionId, said) {
      editor.updates.length = 0;
      const prompt = typeof said === 'string' ? [{ type: 'text', text: said }] : said;
      return (await agent.request('session/prompt', { sessionId, prompt })).stopReason;
    },
    text: (kind = 'agent_message_chunk') =>
      editor.updates.flatMap((update) => (update.sessionUpdate === kind ? update.content.text : [])).join(''),
  });
}

it('streams a chat, puts its gates to the editor, and takes what the editor supplies', async () => {
  const chat = await chatting({ cwd: folder({ 'a.txt': 'kept\nold\n' }) });
  const { cwd, sent } = chat;
  const editor = await editorFor(chat);
  const { agent, say, text, updates, asked } = editor;
  expect(editor.greeting).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } });
  const id = await editor.begin();
  expect((await agent.request('session/list', {})).sessions).toEqual([]);

  expect(await say(id, 'hello there')).toBe('end_turn');
  expect([text(), text('user_message_chunk')]).toEqual(['Heard: hello there', '']);

  const edit = order('edit', { path: 'a.txt', old_str: 'old', new_str: 'new' });
  editor.decide = selecting('deny');
  await say(id, edit);
  expect([contents(cwd)['a.txt'], sent().at(-1).content]).toEqual(['kept\nold\n', 'The user denied this call.']);
  expect(asked[0].options.map(({ kind }) => kind)).toEqual(['allow_once', 'allow_always', 'reject_once']);
  expect(asked[0].toolCall).toMatchObject({ toolCallId: updates[0].toolCallId, title: 'Edit a.txt' });
  expect(asked[0].toolCall.content[0].content.text).toContain(' kept\n-old\n+new');

  editor.decide = selecting('approve');
  await say(id, edit);
  const path = join(cwd, 'a.txt');
  expect(contents(cwd)['a.txt']).toBe('kept\nnew\n');
  expect(updates.slice(0, 3)).toMatchObject([
    { sessionUpdate: 'tool_call', kind: 'edit', status: 'pending', locations: [{ path }] },
    { status: 'in_progress' },
    { status: 'completed', content: [{ type: 'diff', path, oldText: 'old', newText: 'new' }] },
  ]);

  expect(await say(id, order('question', { question: 'Which?', answers: ['red', 'blue'] }))).toBe('end_turn');
  expect(text()).toContain('Which?\n1. red\n2. blue');
  await say(id, '2');
  expect(sent().at(-1).content).toBe('The user answered: blue');

  await say(id, [
    { type: 'text', text: 'compare' },
    { type: 'resource_link', name: 'a.txt', uri: pathToFileURL(path).href },
    { type: 'text', text: ' with ' },
    { type: 'resource', resource: { uri: `${pathToFileURL(join(cwd, 'b c.js'))}#L2`, text: 'unsaved' } },
    { type: 'image', mimeType: 'image/png', data: PNG.toString('base64') },
  ]);
  expect(sent().at(-1).content).toMatchObject([
    { text: 'compare a.txt with b c.js#L2\n\nb c.js#L2:\n```\nunsaved\n```' },
    { image_url: { url: `data:image/png;base64,${PNG.toString('base64')}` } },
  ]);

  await agent.request('session/set_mode', { sessionId: id, modeId: 'planning' });
  await say(id, order('switch_mode', { mode: 'agent' }));
  expect([chat.tools(-2).includes('write'), chat.tools().includes('write')]).toEqual([false, true]);
  expect(updates).toContainEqual({ sessionUpdate: 'current_mode_update', currentModeId: 'agent' });

  const everything = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const other = await editor.begin([
    { name: 'all', command: process.execPath, args: [everything, 'stdio', cwd], env: [] },
  ]);
  await say(other, 'hi');
  // A server that is slow to start is reached through `mcp_call`.
  const [name, args] = ['all__echo', { message: 'there' }];
  await vi.waitFor(
    async () => {
      await say(other, chat.tools().includes(name) ? order(name, args) : order('mcp_call', { name, arguments: args }));
      expect(sent().at(-1).content).toContain('Echo: there');
    },
    { timeout: 60_000, interval: 500 },
  );

  editor.child.stdin.end();
  expect(await once(editor.child, 'exit')).toEqual([0, null]);
  await vi.waitFor(() => expect(processesWith(cwd)).toEqual([]), 10_000);
});

it('cancels, takes an answer from another shell, and loads a session after a kill', async () => {
  const chat = await chatting({ replies: { stall: { text: 'Half of a reply, never whole', fault: 'stall' } } });
  const { cwd, sent } = chat;
  const first = await editorFor(chat);
  const sessionId = await first.begin();
  first.decide = unanswered;
  const reached = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

  const stalled = first.say(sessionId, 'stall');
  await reached(() => expect(first.text()).toContain('Half'));
  await expect(first.say(sessionId, 'too soon')).rejects.toThrow('still at its last prompt');
  await first.agent.notify('session/cancel', { sessionId });
  const refused = first.say(sessionId, order('write', { path: 'never', content: '' }));
  expect(await stalled).toBe('cancelled');
  await reached(() => expect(first.asked).toHaveLength(1));
  await first.agent.notify('session/cancel', { sessionId });
  expect(await refused).toBe('cancelled');

  const elsewhere = first.say(sessionId, order('write', { path: 'approved', content: '' }));
  await reached(() => expect(first.asked).toHaveLength(2));
  await chat.belay(['approve', sessionId]);
  expect(await elsewhere).toBe('end_turn');
  await chat.pipe(['taken back', '/undo', 'from the terminal'], '-c');

  first.say(sessionId, order('write', { path: 'killed', content: '' })).catch(() => {});
  await reached(() => expect(first.asked).toHaveLength(3));
  first.child.kill('SIGKILL');
  await once(first.child, 'exit');

  const second = await editorFor(chat);
  expect((await second.agent.request('session/list', { cwd })).sessions).toMatchObject([{ sessionId, title: 'stall' }]);
  await second.agent.request('session/load', { sessionId, cwd, mcpServers: [] });
  expect(second.text('user_message_chunk')).toMatch(/^stall.*never.*approved[^}]*\}from the terminal.*killed/);
  expect(second.text()).toBe('Finished.Heard: from the terminal');
  expect(await second.say(sessionId, 'go on')).toBe('end_turn');
  expect([sent()[1].content, second.text(), contents(cwd)]).toEqual(['stall', 'Heard: go on', { approved: '' }]);
});

it('names the cause of a limit, a failure and a bad request, and goes on', async () => {
  const replies = { look: calling('ls', { path: '.' }), fail: { status: 400, text: 'Scripted refusal' } };
  const chat = await chatting({ replies, cwd: folder({ '.belay/config.json': { autoAccept: 'all' } }) });
  const { agent, begin, say, text } = await editorFor(chat, '--max-rounds', '1');
  const id = await begin();
  expect(await say(id, 'look')).toBe('max_turn_requests');
  expect(text()).toMatch(/belay trust.*round limit/s);
  await expect(say(id, 'fail')).rejects.toThrow('Scripted refusal');
  await expect(say(id, ' ')).rejects.toThrow('empty');
  await expect(say('unknown', 'hi')).rejects.toThrow('not found');
  await expect(agent.request('session/new', { cwd: 'here', mcpServers: [] })).rejects.toThrow('absolute');
  await expect(agent.request('session/set_mode', { sessionId: id, modeId: 'yolo' })).rejects.toThrow('not one of');
  expect([await say(id, 'again'), text()]).toEqual(['end_turn', 'Heard: again']);
});
