import { expect, it } from 'vitest';
import { calling, model, user } from '../support/belay.ts';
import { contents, folder, writeFiles } from '../support/files.ts';
import { workbench } from './workbench.ts';

const CODE = ['import a', 'def one():', '  return 1', 'def two():', '  return 2', ''].join('\n');

it("refuses to write over a person's edit until the model has seen it", async () => {
  const cwd = folder({ read: 'old\n', 'cat.txt': 'old\n', 'named.txt': 'old\n' });
  const writing = (path) => calling('write', { path, content: 'theirs\n' });
  const replies = [
    calling('read', { path: 'read' }),
    calling('run', { command: 'cat cat.txt' }),
    ...['read', 'cat.txt', 'named.txt'].map(writing),
    calling('edit', { path: 'read', old_str: 'old', new_str: 'new' }),
    writing('read'),
    calling('read', { path: 'read' }),
    calling('run', { command: 'cat cat.txt' }),
    ...['read', 'cat.txt'].map(writing),
    { text: 'Done.' },
  ];
  const server = await model(({ messages }) => {
    const position = messages.filter(({ role }) => role === 'assistant').length;
    if (position === 2) for (const name of Object.keys(contents(cwd))) writeFiles(cwd, { [name]: 'old\nmine\n' });
    return replies[position];
  });
  await user({ autoAccept: 'sandbox' }).belay(['ask', 'Change named.txt.', ...server.flags], { cwd });
  const results = server.requests.at(-1).body.messages.filter(({ role }) => role === 'tool');
  const refused = results.flatMap(({ content }, at) => (/has changed since you last saw it/.test(content) ? at : []));
  expect(refused).toEqual([2, 3, 4, 6]);
  expect(contents(cwd)).toEqual({ read: 'theirs\n', 'cat.txt': 'theirs\n', 'named.txt': 'old\nmine\n' });
});

it('refuses to write a file until the model has read every page of it', async () => {
  const cwd = folder({ 'a.py': CODE });
  const writing = calling('write', { path: 'a.py', content: 'one\ntwo\n' });
  const reading = (page) => calling('read', { path: 'a.py', ...page });
  const editing = calling('edit', { path: 'a.py', old_str: 'import a', new_str: 'import b' });
  const server = await model([
    ...[reading({ limit: 2 }), writing, editing, writing],
    ...[reading({ offset: 3 }), writing, reading({ limit: 2 }), writing],
    ...[reading({ limit: 1 }), writing, { text: 'Done.' }],
  ]);
  await user({ autoAccept: 'sandbox' }).belay(['ask', 'Change a.py.', ...server.flags], { cwd });
  const results = server.requests.at(-1).body.messages.filter(({ role }) => role === 'tool');
  expect(results.flatMap(({ content }, at) => (/only part of a.py/.test(content) ? at : []))).toEqual([1, 3, 5]);
  expect(contents(cwd)).toEqual({ 'a.py': 'one\ntwo\n' });
});

it('refuses a write whose file changed, or appeared, while it waited for approval', async () => {
  const { root, prepare } = workbench({ old: 'one' });
  const calls = await Promise.all(['old', 'new'].map((path) => prepare('write', { path, content: 'theirs' })));
  writeFiles(root, { old: 'mine', new: 'mine' });
  for (const { execute } of calls) expect((await execute(new AbortController().signal)).text).toMatch(/Read it again/);
  expect(contents(root)).toEqual({ old: 'mine', new: 'mine' });
});

it.each([
  '# ... rest of the file unchanged',
  '// ... existing code ...',
  '/* the other functions remain the same */',
  '{/* … */}',
  '// ...',
  '<!-- rest of the document -->',
  '// Keep existing code here',
  '... (remaining lines omitted)',
  '[... 5120 bytes left out. All is saved ...]',
])('refuses a write or an edit that shortens the text with %s', async (remark) => {
  const { root, call } = workbench({ f: CODE });
  const content = `import b\n${remark}\n`;
  expect((await call('write', { path: 'f', content })).text).toMatch(/would take the place of 5 lines/);
  expect(await call('edit', { path: 'f', old_str: CODE, new_str: content })).toMatchObject({ failed: true });
  expect(contents(root)).toEqual({ f: CODE });
});

it.each([
  'def stub():\n  ...\n',
  'f(\n...rest\n)\n[...existing, other]\n',
  '# The rest of the code assumes a sorted list.\nx = 1\n',
  '// Wait for it...\nx = 1\n',
  `${CODE}# ... rest unchanged\n`,
])('writes %j, which is no abridgement', async (content) => {
  expect(await workbench({ f: CODE }).call('write', { path: 'f', content })).toMatchObject({ failed: false });
});

it('refuses at once an edit that would take too much memory', async () => {
  const { call } = workbench({ f: 'a b\n'.repeat(1_100_000) });
  const edit = async (old_str) => (await call('edit', { path: 'f', old_str, new_str: 'c', replace_all: true })).text;
  expect(await edit('a')).toMatch(/occurs over 100000 times/);
  expect(await edit('a  b')).toMatch(/not found in f. Find the text with grep/);
});

it('tells the model of a call that is nested too deeply, and goes on', async () => {
  const deep = '['.repeat(20_000) + ']'.repeat(20_000);
  const server = await model([
    calling('read', `{"path": ${deep}}`),
    calling('read', { path: 'f', limit: deep }),
    { text: 'Done.' },
  ]);
  const me = user({ contextLimit: 1e6 });
  const { code } = await me.belay(['ask', 'Go.', ...server.flags], { cwd: folder() });
  const results = server.requests.at(-1).body.messages.filter(({ role }) => role === 'tool');
  expect([code, results[0].content]).toEqual([0, expect.stringContaining('nested more than 100 deep')]);
});
