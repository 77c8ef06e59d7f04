import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { assignAgent } from '../../src/agent/guidance/assignments.ts';
import { appendNote } from '../../src/agent/guidance/memory.ts';
import { guidanceOf } from '../../src/agent/guidance/record.ts';
import { projectFolder } from '../../src/config/folders.ts';
import { listRuns } from '../../src/core/find.ts';
import { moveProject } from '../../src/runs/move-project.ts';
import { deleteTask } from '../../src/runs/named.ts';
import { basesIn, listProjects } from '../../src/runs/projects.ts';
import { realPathOf } from '../../src/sandbox/paths.ts';
import { Codes } from '../../src/shells/server/codes.ts';
import { nameFor, wordsForChoice } from '../../src/views/names.ts';
import { sourceOf, targetOf } from '../../src/views/origin.ts';
import { taskName } from '../../src/workflows/task/name.ts';
import { folder, git } from '../support/files.ts';
import { checkout, workspace } from '../workflows/phased/driver.ts';

it('numbers automatic names, follows a moved checkout, and deletes a task wholly or not at all', async () => {
  const root = checkout({ a: '' });
  const { host, project, start } = await workspace(root, () => ({ text: 'Scripted.' }));
  const form = { kind: 'chat', name: undefined, task: 'योग क्यों घटाता है?' };
  const [chat, second] = [await start(form), await start(form)];
  expect([chat.status.title, second.status.title]).toEqual(['योग क्यों घटाता है', 'योग क्यों घटाता है 2']);
  const memory = await appendNote(host, root, 'Kept.');

  await assignAgent(host, root, { role: 'chat', id: 'sage', repository: root });

  const moved = join(folder(), 'shop');
  renameSync(root, moved);
  await expect(basesIn(root)).rejects.toThrow(`The folder ${root} is gone`);
  await expect(moveProject(host, project.id, checkout({ a: '' }))).rejects.toThrow('not the checkout that was moved');
  await moveProject(host, project.id, moved);
  expect(listProjects(host)).toMatchObject([{ folder: moved, missing: false }]);
  expect(guidanceOf(host, moved)).toMatchObject({ memory, agents: { chat: { repository: moved } } });
  expect(await listRuns(host.store, { folder: moved })).toHaveLength(2);
  const { branch } = chat.view.input;
  expect(git(chat.worktree, 'branch', '--show-current').trim()).toBe(branch);

  git(moved, 'switch', '-q', '--ignore-other-worktrees', branch);
  await expect(deleteTask(host, chat.id, chat.status.title)).rejects.toThrow(/checked out in .*\nNothing was deleted/);
  git(moved, 'switch', '-q', '--detach');
  const lock = join(moved, '.git/refs/heads', `${branch}.lock`);
  writeFileSync(lock, '');
  await expect(deleteTask(host, chat.id, chat.status.title)).rejects.toThrow('Nothing was deleted');
  expect((await chat.answer('chat', 'send', 'Still there?')).count('chat')).toBe(2);
  await deleteTask(host, second.id, second.status.title);
  expect([existsSync(second.worktree), (await listRuns(host.store)).length]).toEqual([false, 1]);
  expect(git(moved, 'worktree', 'list')).not.toContain(second.id);
});

it('gives any text a name that is accepted, and a typed path its home', () => {
  const texts = ['ทำไมผลรวมถึงลบ'.repeat(9), `a${'𠮷'.repeat(40)}`, 'می\u200cخواهم', '\u0301?!', '🙂'];
  expect(texts.filter((text) => !taskName.safeParse(nameFor(text)).success)).toEqual([]);
  expect(nameFor('ทำไมผลรวมถึงลบ')).toBe('ทำไมผลรวมถึงลบ');
  expect(projectFolder('~')).toBe(realPathOf(homedir()));
  expect(wordsForChoice({ kind: 'findings' }, 'fix-2')).toBe('Fix: finding 2');
});

it("names a run's source and target", () => {
  const of = (input) => [sourceOf, targetOf].map((read) => read({ created: { workflow: 'delivery', input } }));
  expect(of({ folder: '/state/a/b', repository: 'a/b', issue: { number: 12 } })).toEqual(['issue #12', 'a/b']);
  expect(of({ repository: 'a/b', issue: { number: 12 }, followUp: { pull: { number: 7 } } })).toEqual(['PR #7', 'a/b']);
  expect(of({ folder: '/shop' })).toEqual(['prompt', '/shop']);
});

it('gives the token for a code once, and only for five minutes', () => {
  const codes = new Codes('token');
  const [code, late] = [codes.offer('', 0), codes.offer('', 0)];
  expect([codes.offer(code, 1000) === code, codes.offer(code, 200_000) === code]).toEqual([true, false]);
  expect([code, code, ''].map((each) => codes.redeem(each, 299_000))).toEqual(['token', undefined, undefined]);
  expect(codes.redeem(late, 300_000)).toBeUndefined();
});
