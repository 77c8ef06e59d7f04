import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { appendNote, readMemory } from '../../../src/agent/guidance/memory.ts';
import { guidanceOf } from '../../../src/agent/guidance/record.ts';
import { treesFolder } from '../../../src/config/state-folder.ts';
import { answerGate, appendTo } from '../../../src/core/control.ts';
import { createReview } from '../../../src/runs/reviews.ts';
import { exportHandoff } from '../../../src/transfer/handoff/export.ts';
import { readHandoff } from '../../../src/transfer/handoff/format.ts';
import { importHandoff } from '../../../src/transfer/handoff/import.ts';
import { FINISH, writing } from '../../shells/cli/shop.ts';
import { contents, folder, git, writeFiles } from '../../support/files.ts';
import { checkout, driver, workspace } from '../../workflows/phased/driver.ts';
import { CHANGE, commitToBranch, reviewing, SHOP } from '../../workflows/review/shop.ts';
import { atTestApproval, cloneOf, script, sums } from './sums.ts';

const SECRET = 'dummy-secret-0123456789';
const FIXTURE = resolve('test/transfer/handoff/fixtures/format-1.handoff');

it('takes a task at a test approval to another state folder and clone, where it is finished on the same commits', async () => {
  const root = sums();
  const theirs = script(`Sums in ${root}/sum.js are wrong, with ${SECRET} too.`);
  const sender = await workspace(root, theirs);
  await sender.me.belay(['memory', 'add', `Built in ${root} with ${SECRET}.`], { cwd: root });
  await sender.me.belay(['memory', 'files', 'sum.js'], { cwd: root });
  await sender.me.belay(['agents', 'use', 'rust-reviewer'], { cwd: root });
  const sent = await atTestApproval(sender);
  const [{ id: commit }] = sent.view.commits;
  writeFiles(sent.worktree, { 'debug.log': 'ignored' });

  const file = join(folder(), 'sums.json');
  const exported = await sender.me.json(['handoff', 'export', file, sent.id], { cwd: root, env: { MY_TOKEN: SECRET } });
  expect(exported).toEqual({ artifact: file, code: 0 });
  const text = readFileSync(file, 'utf8');
  const all = text + Object.values(JSON.parse(text).blobs).map((blob) => Buffer.from(blob, 'base64'));
  for (const local of [SECRET, root, sender.me.home, sender.server.url]) expect(all).not.toContain(local);
  expect((await sender.me.belay(['handoff', 'export', file], { cwd: root })).stderr).toContain('there already');

  const clone = cloneOf(root);
  const { me, host, server } = await workspace(clone, theirs);
  expect(() => git(clone, 'cat-file', '-e', commit)).toThrow();
  const { tasks, memory } = await me.json(['handoff', 'import', file, ...server.flags], { cwd: clone });
  expect(memory).toEqual({ versions: 2, unknown: 2, becomesCurrent: true });
  const task = await driver(host, tasks[0].id).refresh();
  expect(task).toMatchObject({ state: 'paused', reason: 'imported', gate: undefined });
  expect(task.entries[0].at).toBe(sent.entries[0].at);
  expect(contents(task.worktree, { except: /^\.git$/ })).toEqual(contents(sent.worktree, { except: /^\.git$|\.log$/ }));
  expect(git(task.worktree, 'status', '--short')).toBe('?? adds.test.js\n');

  const checked = task.count('verify');
  await task.go();
  expect(task.gate).toMatchObject({ kind: 'tests', choices: ['recheck', 'ask', 'revise'] });
  expect([server.requests.length, task.count('verify')]).toEqual([0, checked]);
  await expect(task.answer('tests', 'approve')).rejects.toThrow('not "approve"');
  await task.answer('tests', 'recheck');
  expect(task.count('verify')).toBe(checked + 1);
  await task.answer('tests', 'approve');
  for (const step of ['implement', 'refactor', 'code-review', 'security-review', 'handoff'])
    await task.answer('next-step', step);

  expect(task).toMatchObject({ state: 'done', view: { receipt: { verdict: 'green' } } });
  const log = git(task.worktree, 'log', '--reverse', '--format=%H', 'main..').trim().split('\n');
  expect(log).toEqual([commit, expect.any(String), expect.any(String)]);
  expect(server.requests[0].raw).toContain('Built in <project> with [redacted].');
  expect(server.requests.filter(({ raw }) => raw.includes('Rust reviewer'))).toHaveLength(1);
  expect(guidanceOf(host, clone).agents).toEqual({});

  // And back, beside the original.
  const back = readHandoff(Buffer.from(await exportHandoff(host, clone, [task.id])));
  const [again] = (await importHandoff(sender.host, root, back, sender.launch)).tasks;
  const returned = await driver(sender.host, again.id).go();
  expect([again.as, returned.state]).toEqual(['Sums-import-1', 'done']);
  expect(git(returned.worktree, 'rev-parse', 'HEAD').trim()).toBe(log[2]);
  expect((await sent.refresh()).gate.choices).toContain('approve');
}, 240_000);

it('opens a file of format 1, also as an editor saves it, and keeps the memory that is here', async () => {
  const root = sums();
  const { host, launch } = await workspace(root, script());
  const mine = await appendNote(host, root, 'Mine.');
  const pretty = JSON.stringify(JSON.parse(readFileSync(FIXTURE, 'utf8')), null, '\t');
  const saved = readHandoff(Buffer.from(`\ufeff${pretty.replaceAll('\n', '\r\n')}`));
  expect(saved).toEqual(readHandoff(readFileSync(FIXTURE)));

  const { tasks } = await importHandoff(host, root, saved, launch);
  const task = await driver(host, tasks[0].id).go();
  expect(task.gate).toMatchObject({ kind: 'tests', diff: expect.stringContaining('adds.test.js') });
  expect(git(task.worktree, 'rev-parse', 'HEAD').trim()).toBe('7a5903f4b6f9d1a05e06e58625179d6dc8130374');
  expect(guidanceOf(host, root)).toMatchObject({ memory: mine, versions: [{ id: mine }, { origin: 'handoff' }, {}] });
});

it('has a protected change checked again before it can be allowed', async () => {
  const root = sums();
  const { host, launch, start } = await workspace(root, {
    ...script(),
    implement: [writing('Makefile', 'all:\n'), FINISH],
  });
  const sent = await start({ kind: 'feature' });
  await sent.answer('specification', 'approve');
  await sent.answer('next-step', 'implement');
  const { tasks } = await importHandoff(
    host,
    root,
    readHandoff(Buffer.from(await exportHandoff(host, root, [sent.id]))),
    launch,
  );
  const task = await driver(host, tasks[0].id).go();
  await expect(task.answer('permission', 'approve')).rejects.toThrow('not "approve"');
  await task.answer('permission', 'recheck');
  expect(task.count('verify')).toBe(sent.count('verify') + 1);
  await task.answer('permission', 'approve');
  expect(git(task.worktree, 'show', '--format=', '--name-only')).toBe('Makefile\n');
});

it('carries a review of a branch, which can be questioned on arrival', async () => {
  const root = checkout(SHOP);
  commitToBranch(root, CHANGE);
  const sender = await workspace(root, reviewing);
  const form = { name: 'Discounts', target: 'discount', reviewers: ['code'] };
  const id = await createReview(sender.host, sender.project.id, form, sender.launch);
  await sender.me.belay(['resume', id]);
  const handoff = readHandoff(Buffer.from(await exportHandoff(sender.host, root, [id])));

  const clone = cloneOf(root);
  git(clone, 'fetch', '-q', 'origin', 'discount');
  const { host, launch, me } = await workspace(clone, reviewing);
  const [arrived] = (await importHandoff(host, clone, handoff, launch)).tasks;
  expect(await me.json(['resume', arrived.id])).toMatchObject({ gate: { kind: 'review' }, findings: [{}, {}] });
  expect(await me.json(['answer', arrived.id, 'ask', 'Why?'])).toMatchObject({ answer: 'A scripted answer on code.' });
});

it('refuses to export work that is under way, a secret in a file, or a link that leaves the worktree', async () => {
  const root = sums();
  const { host, start, launch } = await workspace(root, script());
  const chat = await start({ kind: 'chat' });
  const exporting = (ids = [chat.id]) =>
    exportHandoff({ ...host, redact: (text) => text.replaceAll(SECRET, '[redacted]') }, root, ids);

  writeFiles(chat.worktree, { 'notes.txt': `KEY=${SECRET}` });
  await chat.answer('chat', 'send', 'More.');
  await expect(exporting()).rejects.toThrow('notes.txt holds a secret');
  const leaked = git(chat.worktree, 'hash-object', 'notes.txt').trim();
  rmSync(join(chat.worktree, 'notes.txt'));
  symlinkSync('../elsewhere', join(chat.worktree, 'out'));
  await expect(exporting()).rejects.toThrow('the link out leads out');
  rmSync(join(chat.worktree, 'out'));

  // The earlier state of the worktree, which had the secret, stays behind. So does a secret file.
  writeFiles(chat.worktree, { '.env': 'SHOP=Corner' });
  const secretFile = git(chat.worktree, 'hash-object', '.env').trim();
  const clone = cloneOf(root);
  const { tasks } = await importHandoff(host, clone, readHandoff(Buffer.from(await exporting())), launch);
  expect((await driver(host, tasks[0].id).go()).gate.kind).toBe('chat');
  for (const id of [leaked, secretFile]) expect(() => git(treesFolder(host, clone), 'cat-file', '-e', id)).toThrow();

  await expect(exporting(Array(31).fill(chat.id))).rejects.toThrow('30 tasks at most');
  await chat.answer('chat', 'send', 'The script has no reply to this.');
  expect(chat.state).toBe('paused');

  // A paused task travels too, with its own memory. Its stopped turn goes on only once a person says so there.
  const own = await appendNote(host, root, 'Ours.');
  await appendTo(host.store, chat.id, () => ({ type: 'pinned', memory: own }));
  const there = await workspace(cloneOf(root), () => ({ text: 'Scripted there.' }));
  await appendNote(there.host, there.project.folder, 'Theirs.');
  const file = readHandoff(Buffer.from(await exporting()));
  const arrived = await importHandoff(there.host, there.project.folder, file, there.launch);
  const paused = await driver(there.host, arrived.tasks[0].id).go();
  expect([paused.gate.kind, there.server.requests.length]).toEqual(['cut-off', 0]);
  await paused.answer('cut-off', 'continue');
  expect(there.server.requests[0].raw).toContain('The script has no reply to this.');
  await paused.answer('chat', 'send', 'Save this to project memory: New.');
  const notesOf = async (id) => (await readMemory(there.host, id)).notes;
  expect(await notesOf(paused.entries.findLast(({ type }) => type === 'pinned').memory)).toBe('Ours.\n\nNew.');
  expect(await notesOf(guidanceOf(there.host, there.project.folder).memory)).toBe('Theirs.\n\nNew.');
});

it('takes a task that was paused in a commit, or between two steps, back to where it can safely go on', async () => {
  const root = sums();
  const here = await workspace(root, script());
  const task = await atTestApproval(here);
  const there = await workspace(cloneOf(root), script());
  async function handedOff(id) {
    const file = readHandoff(Buffer.from(await exportHandoff(here.host, root, [id])));
    const { tasks } = await importHandoff(there.host, there.project.folder, file, there.launch);
    return driver(there.host, tasks[0].id).go();
  }

  git(root, 'config', 'commit.gpgSign', 'true');
  git(root, 'config', 'gpg.program', 'false');
  expect((await task.answer('tests', 'approve', 'Mind the zeros.')).state).toBe('paused');
  const unsigned = await handedOff(task.id);
  expect(unsigned.gate).toMatchObject({ kind: 'tests', choices: ['recheck', 'ask', 'revise'] });
  expect(JSON.stringify(unsigned.entries)).toContain('It said: Mind the zeros.');
  await unsigned.answer('tests', 'recheck');
  expect((await unsigned.answer('tests', 'approve')).view.commits).toHaveLength(2);

  // The checks are green, and the pause comes before the commit.
  git(root, 'config', 'commit.gpgSign', 'false');
  await answerGate(here.host.store, task.id, { gate: (await task.go()).gate.id, choice: 'implement' });
  await task.go(({ type, step }) => type === 'step-finished' && step.startsWith('guard#'));
  expect(task).toMatchObject({ state: 'paused', view: { unfinished: undefined } });
  const between = await handedOff(task.id);
  expect([between.gate.kind, between.count('verify')]).toEqual(['cut-off', task.count('verify') - 1]);
  await between.answer('cut-off', 'continue');
  expect([between.count('verify'), there.server.requests]).toEqual([task.count('verify'), []]);
  expect(git(between.worktree, 'log', '-1', '--format=%s')).toBe('Implement: Sums-import-1\n');
});
