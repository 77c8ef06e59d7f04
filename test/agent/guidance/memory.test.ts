import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { memoryText } from '../../../src/agent/guidance/briefing.ts';
import { appendNote, readMemory, restoreMemory, saveMemory } from '../../../src/agent/guidance/memory.ts';
import { guidanceOf } from '../../../src/agent/guidance/record.ts';
import { projectId } from '../../../src/config/state-folder.ts';
import { pinMemory } from '../../../src/runs/memory.ts';
import { FILES, task } from '../../shells/cli/shop.ts';
import { model } from '../../support/belay.ts';
import { folder, git, repository, writeFiles } from '../../support/files.ts';
import { until, world } from '../../workflows/delivery/world.ts';
import { checkout, workspace } from '../../workflows/phased/driver.ts';

const instructionsIn = ({ body }) => body.messages[0].content;

it('keeps versions of notes and committed files, and refuses what is past its limits', async () => {
  const long = `${'// filler\n'.repeat(500)}export function late() {}\n`;
  const big = Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [`${name}.txt`, name.repeat(900_000)]));
  const odd = { 'huge.txt': 'x'.repeat(1_000_001), 'logo.png': new Uint8Array([137, 0, 1]) };
  const root = checkout({ 'src/one.js': 'committed\n', 'two.js': long, ...big, ...odd });
  symlinkSync('two.js', join(root, 'link.js'));
  git(root, 'add', '-A');
  git(root, 'commit', '-qm', 'Link');
  const { host } = await workspace(root, []);
  const save = (edit) => saveMemory(host, root, { seen: guidanceOf(host, root).memory, notes: '', paths: [], ...edit });
  const textOf = async (id) => memoryText(await readMemory(host, id), root);

  writeFiles(root, { 'src/one.js': 'uncommitted\n', 'new.js': '', 'two.js': long.replaceAll('\n', '\r\n') });
  const first = await save({ notes: 'One.\r\nTwo.\r\n', paths: [' .\\SRC\\one.js\r', '', 'two.js', 'two.js'] });
  expect(await readMemory(host, first)).toMatchObject({
    notes: 'One.\nTwo.',
    sources: [{ path: 'src/one.js', content: 'committed\n' }, { path: 'two.js' }],
  });
  expect(await textOf(first)).toMatch(
    /## src\/one.js\n\nStale: this file has changed.*(\/\/ filler\n){400}\n```\n.*It declares: late$/s,
  );

  git(root, 'commit', '-qam', 'Change');
  const second = await save({ notes: 'Three.', paths: ['src/one.js'] });
  expect((await readMemory(host, second)).sources).toMatchObject([{ content: 'committed\n' }]);
  expect(await textOf(await save({ paths: ['src/one.js'], refresh: true }))).toContain('```\nuncommitted\n```');
  await expect(save({ seen: first, notes: 'Late.' })).rejects.toThrow('changed elsewhere');
  await restoreMemory(host, root, await save({}), first.slice(0, 8));
  expect(guidanceOf(host, root)).toMatchObject({
    memory: first,
    versions: [{ summary: 'One.' }, {}, {}, { summary: 'Cleared' }],
  });

  const refusals = [
    [{ notes: 'é'.repeat(16_001) }, '32002 bytes'],
    [{ paths: Array.from({ length: 25 }, (_, n) => `${n}`) }, '24 files at most'],
    [{ paths: Object.keys(big) }, '3 MB together'],
    [{ paths: ['huge.txt'] }, 'larger than 1 MB'],
    [{ paths: ['logo.png'] }, 'not text'],
    [{ paths: ['link.js'] }, 'not a regular file'],
    ...['new.js', 'src', '../outside'].map((path) => [{ paths: [path] }, 'not a file in HEAD']),
  ];
  for (const [edit, why] of refusals) await expect(save(edit)).rejects.toThrow(why);

  await Promise.all(['A.', 'B.', 'C.', 'A.'].map((note) => appendNote(host, root, note)));
  const { notes } = await readMemory(host, guidanceOf(host, root).memory);
  expect(notes.split('\n\n').sort()).toEqual(['A.', 'B.', 'C.', 'One.\nTwo.']);
});

it('saves a note from a chat only when asked, and leaves other tasks their version', async () => {
  const root = checkout(FILES);
  const note = (text) => ({ text: `Scripted.\n\n\`\`\`memory\n${text}\n\`\`\`` });
  const replies = [
    note('Unasked.'),
    { text: 'Scripted: save what?' },
    note('Jobs retry.'),
    note('Unasked.'),
    { text: 'Scripted.' },
  ];
  const { host, server, start } = await workspace(root, replies);
  const first = await appendNote(host, root, 'First.');
  const [chat, other] = [await start({ kind: 'chat' }), await start({ kind: 'chat', name: 'Other' })];
  const notices = () => chat.entries.filter(({ type }) => type === 'notice').map(({ text }) => text);

  await chat.answer('chat', 'send', 'Please remember that.');
  expect(guidanceOf(host, root).memory).toBe(first);
  await chat.answer('chat', 'send', 'That jobs retry.');
  await chat.answer('chat', 'send', 'Thanks.');
  const unasked = expect.stringMatching(/^Not saved to project memory, since you did not ask/);
  const nothing = expect.stringMatching(/^Nothing was saved to project memory/);
  expect(notices()).toEqual([unasked, nothing, 'Saved to project memory:\nJobs retry.', unasked]);
  expect(instructionsIn(server.requests.at(-1))).toMatch(/First.\n\nJobs retry.$/);
  await chat.answer('chat', 'send', `Save this to project memory: ${'x'.repeat(32_000)}`);
  expect(notices().at(-1)).toMatch(/^Not saved to project memory. .*32,000 at most. The note:\nx{32000}$/);

  await other.answer('chat', 'send', 'Go on.');
  expect(instructionsIn(server.requests.at(-1))).toMatch(/First.$/);
  await pinMemory(host, root, other.id, guidanceOf(host, root).memory);
  await other.answer('chat', 'send', 'Go on.');
  expect(instructionsIn(server.requests.at(-1))).toMatch(/Jobs retry.$/);
  const exploration = await start({ kind: 'explore', name: 'Pending' });
  await expect(pinMemory(host, root, exploration.id, first)).rejects.toThrow('only between two phases');
});

it('gives the terminal, `ask` and `run` the same memory and agents', async () => {
  const me = await task({}, { root: repository({ ...FILES, 'lib/a.js': '' }) });
  const talk = await model([{ text: 'Scripted.' }]);
  const cwd = join(me.root, 'lib');
  const input = 'Save this to project memory: every job must be safe to retry\n';
  const { stdout, stderr } = await me.belay(talk.flags, { cwd, input });
  expect(stdout + stderr).toMatch(/Saved to project memory:\s+every job must be safe to retry/);
  await me.belay(['ask', 'Hello', ...talk.flags], { cwd });
  await me.belay(['ask', 'Hello', ...talk.flags]);
  expect(talk.requests.map((request) => instructionsIn(request).includes('safe to retry'))).toEqual([
    false,
    true,
    false,
  ]);

  await me.belay(['agents', 'use', 'haskell-reviewer'], { cwd });
  const { id } = await me.run('--queue');
  await me.belay(['memory', 'add', 'Added', 'later.'], { cwd });
  expect(await me.json(['resume', id])).toMatchObject({ state: 'done' });
  const told = me.server.requests.map(instructionsIn);
  for (const text of told)
    expect([text.includes('safe to retry'), text.includes('Added later')]).toEqual([true, false]);
  expect(told.map((text) => text.includes('Haskell reviewer'))).toEqual([false, false, false, true]);
  expect(await me.json(['memory', 'history'], { cwd })).toMatchObject({
    0: { summary: 'Added later.', current: true },
    1: { origin: 'chat' },
  });
});

it("gives the daemon's work on a repository the memory and agents of the local clone that changed them last", async () => {
  const me = await world();
  // Projects are listed by their ids, so the clone that is listed first must be the outdated one.
  const [other, cwd] = [folder(), folder()].sort((a, b) => (projectId(a) < projectId(b) ? -1 : 1));
  for (const clone of [other, cwd]) git(clone, 'clone', '-q', me.hub.bare, '.');
  await me.belay(['memory', 'add', 'Outdated.'], { cwd: other });
  await me.belay(['memory', 'add', 'Jobs retry.'], { cwd });
  await me.belay(['agents', 'use', 'rust-implementer'], { cwd });
  const namesake = repository({ a: '' });
  git(namesake, 'remote', 'add', 'origin', `git@elsewhere.example:${me.hub.bare.split('/').slice(-2).join('/')}`);
  await me.belay(['memory', 'add', 'Private.'], { cwd: namesake });
  await me.label('WRITE one');
  me.daemon();
  await until(() => expect(me.prompts()).toMatch(/Rust implementer.*Jobs retry\./));
});
