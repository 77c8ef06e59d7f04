import { linkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { contents, folder, repository, writeFiles } from '../../support/files.ts';
import { chatting, order } from './chat.ts';

const config = { autoAccept: 'sandbox' };
const run = (command) => order('run', { command });
const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n';
const edit = (from, to) => order('edit', { path: 'a', old_str: from, new_str: to });
const asked = (messages) => messages.flatMap(({ role, content }) => (role === 'user' ? content : []));

it("takes back files and conversation together, sparing the user's edits and their git metadata", async () => {
  const cwd = repository({ a: LINES, gone: 'text', '.gitignore': 'local\n' });
  writeFiles(cwd, { local: 'mine' });
  const elsewhere = folder();
  linkSync(join(cwd, 'local'), join(elsewhere, 'link'));
  const metadata = contents(join(cwd, '.git'));
  const { pipe, sent } = await chatting({ cwd, config });
  const work = [
    'keep this',
    edit('1', 'one'),
    '!sed -i s/5/five/ a; echo mine > new',
    edit('9', 'nine'),
    run('rm gone; mkdir d; echo x > d/x; chmod +x a'),
    order('write', { path: 'local', content: 'theirs' }),
  ];
  const { stdout } = await pipe([...work, '/diff']);
  const diff = stdout.slice(stdout.indexOf('--- a/a'));
  expect(diff.match(/^[-+](?![-+]).*/gm)).toEqual(['-1', '+one', '-9', '+nine', '+x', '-text', '-mine', '+theirs']);

  await pipe(['/undo'], '-c');
  expect(contents(cwd)).toMatchObject({ local: 'mine', 'd/x': 'x\n' });
  expect((await pipe(['/rewind', '2', '/diff', 'next'], '-c')).stdout).toMatch(/Took back 3 turns.*changed no files/s);
  expect(contents(cwd)).toEqual({
    a: LINES.replace('5', 'five'),
    gone: 'text',
    new: 'mine\n',
    local: 'mine',
    '.gitignore': 'local\n',
  });
  expect(contents(elsewhere)).toEqual({ link: 'mine' });
  expect([asked(sent()), contents(join(cwd, '.git'))]).toEqual([['keep this', 'next'], metadata]);
});

it('changes nothing where the user has edited the same lines, and can then leave the files', async () => {
  const { pipe, sent, cwd } = await chatting({ cwd: folder({ a: LINES }), config });
  const { stderr } = await pipe([
    run('sed -i s/1/one/ a; touch b'),
    '!sed -i s/one/uno/ a',
    '/undo',
    'still',
    '/rewind 1 keep',
    'afresh',
  ]);
  expect(stderr).toMatch(/Nothing was taken back.*\n {2}a: you and the undo/);
  expect([asked(sent(-2)).length, asked(sent())]).toEqual([2, ['afresh']]);
  expect(contents(cwd)).toEqual({ a: LINES.replace('1', 'uno'), b: '' });
});

it('asks before it takes back what a person may have changed while a command ran, and keeps copies', async () => {
  const { pipe, cwd } = await chatting({ cwd: folder({ a: LINES, mine: 'old' }), config });
  // A command that does not name its file looks just like the person's editor.
  const working = run('echo x >> a; sh -c "printf edited > mine"');
  const left = await pipe([working, '/undo', 'n']);
  expect(left.stderr).toMatch(/may be yours.*\n\s+mine changed.*\+edited/s);
  expect(contents(cwd)).toEqual({ a: LINES, mine: 'edited' });

  writeFiles(cwd, { mine: 'old' });
  expect((await pipe([working, '/undo'])).code).toBe(3);
  const { stderr } = await pipe(['y'], '-c');
  expect(contents(cwd)).toEqual({ a: LINES, mine: 'old' });
  expect(contents(/Copies .* are in (\S+)/.exec(stderr)[1])).toEqual({ a: `${LINES}x\n`, mine: 'edited' });
});

it('does not delete a file that only stopped being ignored', async () => {
  const files = { '.gitignore': 'secret\n*.log\n', secret: 'mine', 'old.log': 'mine' };
  const { pipe, cwd } = await chatting({ cwd: folder(files), config });
  await pipe([run('rm .gitignore; touch made'), '/undo']);
  expect(contents(cwd)).toEqual(files);
});

it("puts back the person's ignored files, and names the ignored ones that it cannot", async () => {
  const cwd = repository({ '.gitignore': '*.local\nnotes\ndist\n*.log\n.env\n' });
  const own = { 'notes/2024/plan': 'plan', 'new/a.local': 'mine', 'new/b': 'b', '.env': 'A=1', 'quiet.log': '' };
  writeFiles(cwd, { ...own, 'dist/app.js': 'built', 'large.local': 'x'.repeat(10e6 + 1) });
  const { pipe } = await chatting({ cwd, config });
  const { stdout } = await pipe([
    run('rm -r notes dist/app.js; echo x | tee new/a.local large.local made.local'),
    '/undo',
  ]);
  expect(contents(cwd)).toEqual({
    ...own,
    '.gitignore': expect.any(String),
    'large.local': 'x\n',
    'made.local': 'x\n',
  });
  expect(stdout).toContain('no earlier copy of large.local, made.local, dist/, so');
});

it('asks again for a call that was approved in a turn that is gone', async () => {
  const { pipe, cwd } = await chatting();
  const writing = order('write', { path: 'a', content: '' });
  expect([(await pipe([writing, 'y', '/undo', writing])).code, contents(cwd)]).toEqual([3, {}]);
});

it('goes back to before a summary', async () => {
  const { pipe, sent } = await chatting();
  await pipe(['one', 'two', 'three', 'four', '/compact', 'five', '/rewind 3', 'again']);
  expect(asked(sent())).toEqual(['one', 'two', 'again']);
});

it('takes back a turn that a kill cut short, without going on with it', async () => {
  const { start, pipe, server, cwd } = await chatting({
    config,
    replies: { stall: { text: 'never whole', fault: 'stall' } },
  });
  const { child, ended } = start(server.flags, { cwd, input: `${run('touch a')}\nstall\n` });
  await vi.waitFor(() => expect(server.requests).toHaveLength(3), 30_000);
  child.kill('SIGKILL');
  await ended;
  expect(await pipe(['/undo', '/undo'], '-c')).toMatchObject({ code: 0 });
  expect([server.requests.length, contents(cwd)]).toEqual([3, {}]);
});

it('takes back what an agent CLI changed', async () => {
  const backends = { mine: { command: ['sh', '-c', 'touch made; echo Made it.'] } };
  const { belay, cwd } = await chatting({ config: { ...config, backends, backend: 'mine' } });
  const { stdout, stderr } = await belay([], { cwd, input: 'make it\n!ls\n/compact\n/undo\ny\n' });
  expect([stdout, contents(cwd)]).toEqual([expect.stringMatching(/^Made it\..*made.*changes to made/s), {}]);
  expect(stderr).toContain('is an agent CLI');
});

it('says that it keeps no snapshot of a home folder', async () => {
  const { belay, server, home } = await chatting({ config });
  const { stderr } = await belay(server.flags, { cwd: home, input: `${order('write', { path: 'a', content: '' })}\n` });
  expect([stderr, contents(home).a]).toEqual([expect.stringContaining('cannot be undone'), '']);
});
