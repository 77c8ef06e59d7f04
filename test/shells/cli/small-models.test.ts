import { expect, it } from 'vitest';
import { throughPrompt } from '../../../src/models/small/prompted.ts';
import { calling, model, user } from '../../support/belay.ts';
import { contents, folder } from '../../support/files.ts';

const DONE = { text: 'Scripted answer.' };

it('takes a call written as text, under other names, through the same approval', async () => {
  const text = "<tool_call>{name: 'write_file', arguments: {file_path: 'a.txt', Contents: 'new',}}</tool_call>";
  const [{ flags }, { json }, cwd] = [await model([{ text }, DONE]), user(), folder()];
  const { id, state } = await json(['ask', 'write', ...flags], { cwd });
  expect([state, contents(cwd)]).toEqual(['waiting', {}]);
  expect((await json(['approve', id])).answer).toBe(DONE.text);
  expect(contents(cwd)).toEqual({ 'a.txt': 'new' });
});

it('repairs near-JSON arguments, and neither runs nor reports a truncated call', async () => {
  const { flags } = await model([
    calling('write', "{'path': 'whole', 'content': 'yes',}"),
    calling('write', '{"path": "half", "content": "no'),
    { text: '<tool_call>{"name": "write", "arguments": {"path": "half", "content": "no' },
    DONE,
  ]);
  const cwd = folder();
  expect((await user({ autoAccept: 'all' }).json(['ask', 'write', ...flags], { cwd })).answer).toBe(DONE.text);
  expect(contents(cwd)).toEqual({ whole: 'yes' });
});

it('drives a model without tool support through its prompt', async () => {
  const server = await model(({ tools, messages }) => {
    if (tools.length > 0) return { status: 400, text: 'scripted does not support tools' };
    return { text: messages.length === 1 ? '{"name": "read", "arguments": {"path": "a"}}' : messages.at(-1).text };
  });
  const args = ['ask', 'read', '--ollama', '--url', server.url, '--model', 'scripted'];
  const { answer } = await user().json(args, { cwd: folder({ a: 'the content' }) });
  expect(answer).toBe('<tool_response>\n1\tthe content\n</tool_response>');
  expect(server.requests.at(-1).body.messages[0].content).toContain('"name":"grep"');
});

it('shows such a model the images in its results', () => {
  const result = (name) => ({ role: 'tool', text: name, images: [{ name }] });
  const { messages } = throughPrompt({ instructions: '', tools: [], messages: [result('a.png'), result('b.png')] });
  expect(messages).toMatchObject([{ role: 'user', images: [{ name: 'a.png' }, { name: 'b.png' }] }]);
});

it('stops at --max-cost with the cost of each step, and goes on under a higher one', async () => {
  const usage = { inputTokens: 100_000, outputTokens: 0, cachedTokens: 0 };
  const { url } = await model([
    { ...calling('ls', { path: '.' }), usage },
    { ...DONE, usage },
  ]);
  const { json, belay } = user();
  const flags = ['--anthropic', '--url', url, '--model', 'claude-sonnet-4-5', '--context-limit', '200000'];
  const { id, ...paused } = await json(['ask', 'look', ...flags, '--max-cost', '0.25'], { cwd: folder() });
  expect(paused).toMatchObject({ code: 3, state: 'paused', steps: [{ usage: { cost: expect.closeTo(0.3) } }] });
  expect((await json(['resume', id, '--max-cost', '$1'])).usage.cost).toBeCloseTo(0.6);
  expect((await belay(['status', id])).stdout).toContain('200.0k tokens, $0.6000');
});
